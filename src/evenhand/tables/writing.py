"""Writes a table in the format of the one that the user gave."""

import csv
import gzip
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from evenhand.errors import InputError
from evenhand.folder import RunFolder
from evenhand.tables.line_copies import copied_lines
from evenhand.tables.table import InputTable

ROW = "\0row"
"""A column that is not written: which of the table's rows each is, counted from 0 and never falling."""
_SHEET_ROWS = 1_048_576
_SHEET_CELL_LENGTH = 32_767


def write_table(
    rows: pl.DataFrame | Iterable[pl.DataFrame],
    folder: RunFolder,
    stem: str,
    like: InputTable,
    changed: Sequence[str] = (),
) -> Path:
    """Write a frame, or batches in bounded memory, whole or not at all.

    A JSONL or .xlsx file's own cells are copied from it, as a frame does not hold them exactly.

    Args:
        rows: `like`'s rows in order, with its columns and any new ones. To repeat or drop some, number them in `ROW`.
        folder: The run folder to write into.
        stem: The file's name without its suffix, which comes from `like`. A data frame is written as Parquet.
        like: The table whose format, separator, encoding and headers to keep.
        changed: Those of its columns that have new texts.

    Returns:
        The file's path.
    """
    name = stem + like.layout.suffix
    folder.check(name)
    batches = iter([rows] if isinstance(rows, pl.DataFrame) else rows)
    first = next(batches)
    written = dict(zip(like.columns, like.headers, strict=True))
    headers = [written.get(column, column) for column in first.columns if column != ROW]
    batches = chain([first], batches)
    with folder.writing(name) as scratch:
        if like.layout.sheet:
            _write_workbook(pl.concat(batches), scratch, headers, like, changed)
        elif like.layout.suffix == ".parquet":
            _write_parquet((batch.drop(ROW, strict=False) for batch in batches), scratch)
        else:
            _write_text(batches, scratch, headers, like, changed)
    return folder.default_to() / name


def _numbered(batches: Iterable[pl.DataFrame], like: InputTable) -> Iterator[tuple[list[int], pl.DataFrame]]:
    """Each batch, with where its rows stand in the file among all those below the header."""
    places = np.fromiter(like.places(), np.int64) if like.layout.sheet or like.left_out else None
    start = 0
    for batch in batches:
        rows = batch[ROW].to_numpy() if ROW in batch.columns else np.arange(start, start + batch.height)
        start += batch.height
        yield (rows if places is None else places[rows]).tolist(), batch.drop(ROW, strict=False)


def _write_text(
    batches: Iterator[pl.DataFrame], path: Path, headers: list[str], like: InputTable, changed: Sequence[str]
) -> None:
    layout = like.layout
    opener = gzip.open if layout.suffix.endswith(".gz") else open
    with opener(path, "wt", encoding=layout.encoding, newline="") as stream:
        if layout.separator is None:
            stream.writelines(copied_lines(_numbered(batches, like), like, changed))
            return
        csv.writer(stream, delimiter=layout.separator, lineterminator=layout.newline).writerow(headers)
        stream.writelines(
            batch.drop(ROW, strict=False).write_csv(
                include_header=False,
                separator=layout.separator,
                line_terminator=layout.newline,
                decimal_comma=layout.separator == ";",
            )
            for batch in batches
        )


def _write_parquet(batches: Iterator[pl.DataFrame], path: Path) -> None:
    with TemporaryDirectory(dir=path.parent) as folder:
        parts: list[Path] = []
        for batch in batches:
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            batch.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False).sink_parquet(path)


def _write_workbook(
    frame: pl.DataFrame, path: Path, headers: list[str], like: InputTable, changed: Sequence[str]
) -> None:
    from evenhand.tables.sheet_copies import can_copy, copy_sheet

    too_long = any((cells.str.len_chars() > _SHEET_CELL_LENGTH).any() for cells in frame.select(pl.selectors.string()))
    if frame.height >= _SHEET_ROWS or too_long:
        raise InputError("The new table has more rows, or longer cells, than a worksheet holds. Give the input as CSV.")
    ((places, frame),) = _numbered([frame], like)
    if can_copy(like):
        copy_sheet(frame, places, headers, like, changed, path)
    else:
        _write_as_read(frame, path, headers, like.layout.sheet)


def _write_as_read(frame: pl.DataFrame, path: Path, headers: list[str], sheet: str | None) -> None:
    """For .xls, .xlsb and .ods, whose cells only the reader can parse."""
    import xlsxwriter

    settings = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(path, settings) as book:
        page = book.add_worksheet(sheet)
        dates = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Duration: "[h]:mm:ss"}
        for index, (header, cells) in enumerate(zip(headers, frame, strict=True)):
            style = book.add_format({"num_format": dates.get(cells.dtype.base_type(), "General")})
            page.write_string(0, index, header)
            # `write` would take a text in braces for an array formula, whatever the settings.
            write = page.write_string if cells.dtype == pl.String else page.write
            for row, cell in enumerate(cells, 1):
                if cell is not None:
                    write(row, index, cell, style)
