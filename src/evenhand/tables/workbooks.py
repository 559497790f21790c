"""Excel and OpenDocument workbooks."""

import logging
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from evenhand.errors import InputError
from evenhand.tables.extents import refuse_huge_workbook
from evenhand.tables.headers import HEAD_ROWS, find_header
from evenhand.tables.sheet_marks import Merges, filled_down, read_marks
from evenhand.tables.spelling import column_key, label_key, quoted
from evenhand.tables.table import BATCH_ROWS, InputTable, Layout, distinct_names

_FEWEST_ROWS_OF_DATA = 10

# It warns of every empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


def read_workbook(path: Path, wanted: Sequence[str], sheet: str | None, *, among_others: bool) -> InputTable:
    """`among_others` says that the command reads other workbooks too, for which `sheet` may be meant."""
    try:
        refuse_huge_workbook(path)
        # The reader takes only paths that are valid Unicode.
        book = fastexcel.read_excel(path if str(path).isprintable() else path.read_bytes())
        only_one = among_others and len(book.sheet_names) == 1
        candidates = _candidates(path, book.sheet_names, None if only_one else sheet)
        heads = {name: rows for name in candidates if (rows := _head(book, name))}
        name = _only_sheet(path, heads, wanted)
        merges, uncalculated = read_marks(path, name)
        head = _head(book, name, merges) if merges else heads[name]
        headers, index, _ = find_header(head, wanted)
        body = _cells(book, name, merges, index + 1, schema_sample_rows=None)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0][:200]
        raise InputError(
            f"{path.name} cannot be read as a workbook ({cause}). Save it again as .xlsx, with no password."
        ) from None
    columns, unknown = [], {}
    for (place, cells), column in zip(body.items(), distinct_names(headers), strict=False):
        if blanks := sorted(row - index - 1 for row in uncalculated[place] if 0 < row - index <= len(cells)):
            unknown[column] = blanks
            cells = cells.scatter(blanks, None)
        columns.append(_as_shown(cells).alias(column))
    frame = pl.DataFrame(columns)
    layout = Layout(
        ".xlsx", sheet=name, title_rows=index, other_sheets=tuple(other for other in heads if other != name)
    )
    return InputTable(path.name, headers, lambda: frame.iter_slices(BATCH_ROWS), layout, path, uncalculated=unknown)


def _candidates(path: Path, names: list[str], sheet: str | None) -> list[str]:
    if sheet is None:
        return names
    if found := [name for name in names if label_key(name) == label_key(sheet)]:
        return found[:1]
    raise InputError(
        f"{path.name} has no sheet {sheet!r}. Its sheets: {quoted(names, most=20)}.", option="sheet", choices=names
    )


def _cells(book: fastexcel.ExcelReader, name: str, merges: Merges, first_row: int, **how: Any) -> dict[int, pl.Series]:
    """By the place of each column in the sheet."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=first_row, **how)
    columns = zip((column.absolute_index for column in sheet.selected_columns), sheet.to_polars(), strict=True)
    return {place: filled_down(cells, merges.get(place, []), first_row) for place, cells in columns}


def _head(book: fastexcel.ExcelReader, name: str, merges: Merges | None = None) -> list[list[str]]:
    columns = _cells(book, name, merges or {}, 0, n_rows=HEAD_ROWS, dtypes="string").values()
    return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]


def _only_sheet(path: Path, heads: dict[str, list[list[str]]], wanted: Sequence[str]) -> str:
    """The one sheet that has the wanted columns. A workbook's others are usually notes or pivot tables."""
    if not heads:
        raise InputError(f"{path.name} is empty. Export it again.")
    found = {name: find_header(rows, wanted) for name, rows in heads.items()}
    most = max(header.named for header in found.values())
    best = [name for name, header in found.items() if header.named == most]
    headers = {name: header.cells for name, header in found.items()}
    # The rest of the data may be on a sheet where one column goes by another name.
    best += [
        name
        for name, rows in heads.items()
        if name not in best and len(rows) > _FEWEST_ROWS_OF_DATA and _are_twins(headers[name], headers[best[0]])
    ]
    if len(best) > 1:
        raise InputError(
            f"{path.name} has several sheets that could be meant: {quoted(best)}. Pick one with --sheet.",
            option="sheet",
            choices=best,
        )
    return best[0]


def _are_twins(one: Sequence[str], other: Sequence[str]) -> bool:
    alike = sum(column_key(first) == column_key(second) for first, second in zip(one, other, strict=False))
    return len(one) == len(other) and 2 * alike >= len(one)


def _as_shown(cells: pl.Series) -> pl.Series:
    """A workbook stores 7 as 7.0 and a date as its midnight."""
    if cells.dtype.is_float() and ((cells == cells.round()) & (cells.abs() < 2**53)).all():
        return cells.cast(pl.Int64)
    if cells.dtype == pl.Datetime and (cells == cells.dt.truncate("1d")).all():
        return cells.dt.date()
    return cells
