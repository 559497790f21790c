"""Opens a path or a data frame as an `InputTable`."""

import codecs
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.errors import InputError
from evenhand.files import legible
from evenhand.settings import WORKBOOKS, GroupSettings, TableSettings, TableSource, as_list, as_pairs
from evenhand.tables import limits
from evenhand.tables.conditions import narrowed, read_conditions
from evenhand.tables.copies import without_copies
from evenhand.tables.labels import labelled_values
from evenhand.tables.spelling import column_key, label_key, quoted
from evenhand.tables.table import BATCH_ROWS, InputTable, Layout, distinct_names
from evenhand.tables.textfiles import TextFile, encoding_of, read_delimited, read_json_lines

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_WORKBOOK_STARTS = (b"PK", b"\xd0\xcf")


def read_table(source: TableSource | InputTable, wanted: Sequence[str], settings: TableSettings) -> InputTable:
    """Open a table, and check that it has the wanted columns. Rows are read only when asked for.

    Args:
        source: A CSV, TSV, JSONL, workbook or Parquet file, the text ones perhaps gzipped; a polars or pandas frame; or
            a table that is already open.
        wanted: The columns that the user named. They tell the header from the titles above it, and pick the sheet.
        settings: How to read it. The table keeps them, and reads each of its columns by them.
    """
    # A command's other tables, such as a lexicon, are not about people.
    people = settings if isinstance(settings, GroupSettings) and {*settings.group} & {*wanted} else None
    conditions = read_conditions(people.where) if people else []
    if isinstance(source, InputTable):
        table = source
    elif isinstance(source, str | Path):
        # Unlike Path's, this takes a name such as ~draft.csv.
        table = _open_file(Path(os.path.expanduser(source)), wanted, settings)  # noqa: PTH111
    else:
        table = _open_frame(source)
    if len(table.headers) > limits.COLUMNS:
        raise InputError(f"{table.name} has {len(table.headers):,} columns, past the limit of {limits.COLUMNS:,}.")
    for name in wanted:
        _require_column(table, name, settings)
    table = replace(table, name=legible(table.name), settings=settings, is_of_people=table.is_of_people or bool(people))
    _refuse_uncalculated(table, [*wanted, *(condition.column for condition in conditions)])
    if people:
        _refuse_idle_bands(table, wanted, people)
        _refuse_labels_of_no_column(table, wanted)
    table = narrowed(table, conditions) if conditions and not table.chosen_by else table
    return without_copies(table) if people and people.copies == "drop" else table


def _require_column(table: InputTable, name: str, settings: TableSettings) -> None:
    """The refusal carries the option that named the column."""
    try:
        table.column(name)
    except InputError as error:
        for option in type(settings).model_fields:
            if name in (value for value in as_list(getattr(settings, option)) if isinstance(value, str)):
                error.option = error.option or option
        raise


def _refuse_uncalculated(table: InputTable, used: Sequence[str]) -> None:
    """A row of totals may have such formulas, as it is skipped anyway."""
    if not table.uncalculated:
        return
    for column in map(table.column, used):
        if column in table.uncalculated and not set(table.uncalculated[column]).isdisjoint(table.places()):
            raise InputError(
                f"{column!r} holds formulas that were never calculated, so {table.name} does not have their values. "
                "Open it in a spreadsheet program, recalculate it, and save it."
            )


def _refuse_labels_of_no_column(table: InputTable, wanted: Sequence[str]) -> None:
    """A mistyped Promotd:1=no would leave every 1 a yes. A bare value may hold a colon itself."""
    columns = set(map(column_key, table.columns))
    for value in labelled_values(table.settings.label):
        names = [value[:place] for place, character in enumerate(value) if character == ":"]
        if not names or columns & {*map(column_key, names)}:
            continue
        texts = table.read([*map(table.column, wanted)]).select(pl.selectors.string(include_categorical=True))
        if not any(label_key(cell) == label_key(value) for cells in texts for cell in cells.unique()):
            raise InputError(
                f"--label names the column {names[0]!r}, which {table.name} lacks. Its columns: "
                f"{quoted(table.columns, most=40)}.",
                option="label",
                choices=table.columns,
            )


def _refuse_idle_bands(table: InputTable, wanted: Sequence[str], settings: GroupSettings) -> None:
    values = (value for option in settings.given() for value in as_list(getattr(settings, option)))
    used = {column_key(name) for name in (*wanted, *values) if isinstance(name, str)}
    names = as_pairs(settings.bands, "bands")
    if len({*map(column_key, names)}) < (1 if isinstance(settings.bands, str) else len(settings.bands)):
        raise InputError("--bands names a column twice. Give all its bands at once, as in Age=30,40.", option="bands")
    for name in names:
        if column_key(table.column(name)) not in used:
            raise InputError(f"--bands names {name!r}, which no other flag uses. Add --group {name}.", option="bands")


def _open_file(path: Path, wanted: Sequence[str], settings: TableSettings) -> InputTable:
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Give the path of a table.")
    try:
        if path.suffix.lower() in WORKBOOKS and not _is_text_called_xls(path):
            from evenhand.tables.workbooks import read_workbook

            return read_workbook(path, wanted, settings.sheet, among_others=len(settings.workbooks) > 1)
        if settings.sheet is not None and not settings.workbooks:
            raise InputError(f"--sheet is for workbooks, and {path.name} is not one.", option="sheet")
        if path.suffix.lower() in {".parquet", ".pq"}:
            return _open_parquet(path)
        file = text_file(path, settings)
        return read_json_lines(file) if file.suffix.startswith(JSON_SUFFIXES) else read_delimited(file, wanted)
    except PermissionError:
        raise InputError(f"{path} cannot be opened. Close it in other programs, and check its permissions.") from None


def text_file(path: Path, settings: TableSettings) -> TextFile:
    return TextFile(path, _codec(settings.encoding) if settings.encoding else encoding_of(path))


def _is_text_called_xls(path: Path) -> bool:
    """Many HR systems give that name to tab-separated text or a web page, so that Excel opens it."""
    with path.open("rb") as stream:
        return path.suffix.lower() == ".xls" and stream.read(2) not in _WORKBOOK_STARTS


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(
            f"--encoding {encoding!r} is not known. Common ones: utf-8, cp1252, utf-16.", option="encoding"
        ) from None
    return codecs.lookup(encoding).name


def _open_parquet(path: Path) -> InputTable:
    damaged = InputError(f"{path.name} is not a whole Parquet file. Copy or export it again.")
    try:
        scan = pl.scan_parquet(path if str(path).isprintable() else path.read_bytes(), glob=False)
        headers, rows = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    except pl.exceptions.PolarsError:
        raise damaged from None
    if rows > limits.ROWS:
        raise InputError(f"{path.name} has {rows:,} rows, past the limit of {limits.ROWS:,}. Sum it, or split it.")

    def batches() -> Iterator[pl.DataFrame]:
        try:
            yield from _named(scan, headers).collect_batches(chunk_size=BATCH_ROWS)
        except pl.exceptions.PolarsError:
            raise damaged from None

    return InputTable(path.name, headers, batches, Layout(".parquet"), path)


def _open_frame(source: Any) -> InputTable:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        headers = source.collect_schema().names()
        frame = _named(source.lazy(), headers).collect()
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        named_index = [name for name in source.index.names if name is not None and name not in source.columns]
        source = source.reset_index(named_index) if named_index else source
        headers = [str(name) for name in source.columns]
        frame = pl.DataFrame(
            {name: _from_pandas(source.iloc[:, index]) for index, name in enumerate(distinct_names(headers))}
        )
    else:
        raise InputError(f"A table is a path, or a polars or pandas frame. Got {type(source).__name__}.")
    return InputTable("The data frame", headers, lambda: frame.iter_slices(BATCH_ROWS))


def _named(frame: pl.LazyFrame, headers: Sequence[str]) -> pl.LazyFrame:
    return frame.rename(dict(zip(headers, distinct_names(headers), strict=True)))


def _from_pandas(cells: Any) -> pl.Series:
    """`pl.from_pandas` needs pyarrow, and refuses the mixed columns that `pandas.read_excel` makes."""
    cells = cells.infer_objects()
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biufmM":
        coarse = cells.dtype.kind in "mM" and cells.dt.unit == "s"
        return pl.Series((cells.dt.as_unit("ms") if coarse else cells).to_numpy(), nan_to_null=True)
    with suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        typed = pl.Series(cells.astype(object).where(cells.notna(), None).tolist())
        # A struct keeps only the first row's keys.
        if typed.dtype not in (pl.Object, pl.Struct, pl.Null):
            return typed
    return pl.Series(cells.astype("string").to_numpy(dtype=object, na_value=None).tolist(), dtype=pl.String)
