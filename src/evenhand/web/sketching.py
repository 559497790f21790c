"""Says how each of a table's columns reads, by the readers that the audits use, and what it is likely to be for."""

from contextlib import suppress

import polars as pl

from evenhand.errors import InputError
from evenhand.settings import TableSettings, TableSource
from evenhand.tables.dates import read_dates
from evenhand.tables.groups import race_of
from evenhand.tables.labels import Labelled, is_number
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import tidy
from evenhand.tables.table import InputTable
from evenhand.tables.vocabulary import identifies_anything, identifies_people
from evenhand.tables.working_time import working_time_option
from evenhand.web.roles import roles_of
from evenhand.web.sketch import ColumnKind, ColumnSketch, FileSketch

_SHOWN_ROWS, _SEEN_ROWS, _SHOWN_LABELS, _SHOWN_LENGTH = 5, 2000, 4, 80
_MOST_COLUMNS = 1000
_WORDS_OF_PROSE = 8
_SENTENCE = r"\S+\s+\S+\s+\S+[.!?]\s*$"


class _UploadSettings(TableSettings):
    file: TableSource


def sketch_file(file: str, sheet: str | None = None, encoding: str | None = None) -> FileSketch:
    settings = _UploadSettings(file=file, sheet=sheet, encoding=encoding)
    table = read_table(file, [], settings)
    if len(table.columns) > _MOST_COLUMNS:
        raise InputError(f"{table.name} has more than the page's {_MOST_COLUMNS:,} columns. Export fewer.")
    rows = next(batches := table.batches())
    if names := _two_row_header(table, rows):
        table = read_table(file, names, settings)
        rows = next(batches := table.batches())
    is_whole = rows.height <= _SEEN_ROWS and next(batches, None) is None
    # An export is often sorted, so its first rows may all be of one group.
    seen = rows.sample(_SEEN_ROWS, seed=0) if rows.height > _SEEN_ROWS else rows
    shown = [[_short("" if cell is None else cell) for cell in row] for row in rows.head(_SHOWN_ROWS).rows()]
    return FileSketch([_sketch(table, cells) for cells in seen], shown, seen.height, is_whole, list(table.omissions()))


def _two_row_header(table: InputTable, rows: pl.DataFrame) -> list[str]:
    """The names in both rows, if the first row names each column that the header left blank, and has a gap itself."""
    pairs = [(high.strip(), str(low or "").strip()) for high, low in zip(table.headers, rows.row(0), strict=True)]
    fills_blanks = any(not high for high, _ in pairs) and all(low for high, low in pairs if not high)
    repeats = any(high and low in ("", high) for high, low in pairs)
    is_header = fills_blanks and repeats and not any(is_number(low) for _, low in pairs)
    return [low or high for high, low in pairs] if is_header else []


def _sketch(table: InputTable, cells: pl.Series) -> ColumnSketch:
    try:
        kind, reading = _read(table, cells)
    except InputError as doubt:
        is_sex, is_amount = "female" in doubt.meanings, doubt.option in ("decimal", "label")
        kind = "sex" if is_sex else "numbers" if is_amount else "unclear"
        labels = _some([tidy(cell) for cell in cells.drop_nulls().unique(maintain_order=True)])
        reading = f"{labels} (you will be asked)" if is_sex or is_amount else labels
    values = [] if kind == "unclear" else cells.drop_nulls().unique().cast(pl.String).to_list()
    roles = roles_of(cells.name, kind, values)
    if kind == "numbers" and (option := working_time_option(_numbers(table, cells))):
        roles.append(option)
    return ColumnSketch(cells.name, kind, reading, roles)


def _numbers(table: InputTable, cells: pl.Series) -> pl.Series:
    """If the user is still to be asked how they are written, those that are plain."""
    try:
        return table.counts(cells)
    except InputError:
        return cells.cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)


def _read(table: InputTable, cells: pl.Series) -> tuple[ColumnKind, str]:
    if cells.dtype.is_nested() or cells.null_count() == len(cells):
        return "unclear", "lists or objects" if cells.dtype.is_nested() else "blank"
    if identifies_people(cells.name) or (identifies_anything(cells.name) and cells.n_unique() > len(cells) / 20):
        return "identifiers", ""
    texts = cells.drop_nulls().cast(pl.String)
    words = texts.str.count_matches(r"\S+").to_numpy().mean()
    if words > _WORDS_OF_PROSE or texts.str.contains(_SENTENCE).to_numpy().mean() > 0.5:
        return "text", f"about {words:.0f} words each"
    if (dates := read_dates(cells)) is not None and dates.count():
        return "dates", f"{dates.min()!s} to {dates.max()!s}"
    if sexes := _sexes(table, cells):
        return "sex", _meanings(sexes)
    for adverse in (False, True):
        with suppress(InputError):
            return "yes or no", _meanings(table.outcomes(cells, adverse=adverse))
    values = table.feature(cells)
    if values.dtype.is_float():
        ends = (end for end in dict.fromkeys([values.min(), values.max()]) if isinstance(end, float))
        # A year takes no comma.
        return "numbers", " to ".join(f"{end:,.10g}" if end > 9999 else f"{end:.6g}" for end in ends)
    labels = values.drop_nulls().unique().sort().to_list()
    return "race" if 2 * sum(map(bool, map(race_of, labels))) > len(labels) else "labels", _some(labels)


def _sexes(table: InputTable, cells: pl.Series) -> Labelled | None:
    try:
        groups = table.groups(cells)
    except InputError as doubt:
        if doubt.meanings:
            raise
        return None
    return groups if groups.is_sex else None


def _meanings(read: Labelled) -> str:
    said = {True: "yes", False: "no", None: "not known"}
    pairs = ((cell or "blank", said.get(meaning, meaning)) for cell, meaning, _ in read.readings)  # type: ignore[arg-type]
    return _some(
        [cell if cell.lower().replace("-", "") == meaning else f"{cell} = {meaning}" for cell, meaning in pairs]
    )


def _some(labels: list[str]) -> str:
    more = len(labels) - _SHOWN_LABELS
    return ", ".join(map(_short, labels[:_SHOWN_LABELS])) + (f" and {more:,} more" if more > 0 else "")


def _short(cell: object) -> str:
    text = str(cell)
    return text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…"
