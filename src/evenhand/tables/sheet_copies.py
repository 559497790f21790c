"""Copies the cells of an .xlsx sheet, each with its type and format. A frame would give a whole column one type.

Only the cells and their styles go into the new workbook. Its other parts, such as the shared strings and pivot caches,
could hold the very text that a fix took out. A formula is copied as its value.
"""

import io
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from xml.sax.saxutils import escape, quoteattr

import fastexcel
import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from evenhand.tables.sheet_marks import read_marks, sheet_member
from evenhand.tables.table import InputTable

_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_ROW, _VALUE, _INLINE, _ITEM, _RUN, _TEXT = (f"{{{_NAMESPACE}}}{tag}" for tag in ("row", "v", "is", "si", "r", "t"))
_SHEET, _STRINGS, _STYLES = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")
_IS_TEXT = "inlineStr"


class _Cell(NamedTuple):
    kind: str
    value: str
    style: int = 0


_Sheet = dict[int, dict[int, _Cell]]
"""By row and column, both counted from 0."""


def can_copy(table: InputTable) -> bool:
    """Whether it is a workbook laid out as Excel and the common libraries save it."""
    if not table.path or table.path.suffix.lower() not in (".xlsx", ".xlsm"):
        return False
    with zipfile.ZipFile(table.path) as archive:
        return _NAMESPACE.encode() in archive.read("xl/workbook.xml")


def copy_sheet(
    frame: pl.DataFrame,
    numbers: Sequence[int],
    headers: Sequence[str],
    like: InputTable,
    changed: Sequence[str],
    path: Path,
) -> None:
    """Write the rows with these numbers below `like`'s header. Only `changed` texts and new columns are the frame's."""
    assert like.path and like.layout.sheet
    with zipfile.ZipFile(like.path) as source:
        sheet = _read_sheet(source, like.path, like.layout.sheet)
        styles = source.read(_STYLES) if _STYLES in source.namelist() else None
        from_1904 = bool(re.search(rb"""date1904=["'](1|true)""", source.read("xl/workbook.xml")))
    first = _first_column(sheet, like.path, like.layout.sheet)
    rows = [sheet[like.layout.title_rows + 1 + number] for number in numbers]
    columns = []
    for header, cells in zip(headers, frame, strict=True):
        if cells.name in like.columns:
            place = first + like.columns.index(cells.name)
            own = [row.get(place) for row in rows]
            own = list(map(_with_text, own, cells)) if cells.name in changed else own
        else:
            own = list(map(_new_cell, cells))
        columns.append([_new_cell(header), *own])
    with xlsxwriter.Workbook(empty := io.BytesIO(), {"in_memory": True, "date_1904": from_1904}) as book:
        book.add_worksheet(like.layout.sheet)
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in parts.namelist():
            if name != _SHEET:
                copy.writestr(name, styles if name == _STYLES and styles else parts.read(name))
        copy.writestr(_SHEET, "".join(_sheet_xml(columns)))


def _read_sheet(source: zipfile.ZipFile, path: Path, name: str) -> _Sheet:
    strings = []
    if member := next((each for each in source.namelist() if each.lower() == _STRINGS.lower()), None):
        strings = [_text_of(item) for item in _elements(source.open(member), _ITEM)]
    sheet: _Sheet = defaultdict(dict)
    row, places = -1, dict[str, int]()
    for element in _elements(source.open(sheet_member(source, name)), _ROW):
        # A row or cell that gives no position follows the one before it.
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            if (letters := cell.get("r", "").rstrip("0123456789")) and letters not in places:
                places[letters] = xl_cell_to_rowcol(letters + "1")[1]
            column = places[letters] if letters else column + 1
            kind, value = cell.get("t", "n"), cell.findtext(_VALUE)
            if (inline := cell.find(_INLINE)) is not None:
                kind, value = _IS_TEXT, _text_of(inline)
            elif value and kind in ("s", "str"):
                kind, value = _IS_TEXT, strings[int(value)] if kind == "s" else value
            if value:
                sheet[row][column] = _Cell(kind, value, int(cell.get("s", 0)))
    marks = read_marks(path, name)
    for column, rows in marks.uncalculated.items():
        for row in rows:
            sheet[row].pop(column, None)
    for column, merges in marks.merges.items():
        for top, bottom in merges:
            for row in range(top + 1, min(bottom, max(sheet)) + 1) if column in sheet[top] else ():
                sheet[row][column] = sheet[top][column]
    return sheet


def _elements(stream: IO[bytes], tag: str) -> Iterator[Element]:
    with stream:
        for _, element in iterparse(stream):
            if element.tag == tag:
                yield element
                element.clear()


def _text_of(item: Element) -> str:
    """Plain text, or runs of it in several fonts."""
    return "".join(part.findtext(_TEXT) or "" for part in (item, *item.findall(_RUN)))


def _first_column(sheet: _Sheet, path: Path, name: str) -> int:
    """Where the reader took the table to start."""
    if any(0 in row for row in sheet.values()):
        return 0
    read = fastexcel.read_excel(path.read_bytes()).load_sheet(name, header_row=None, skip_rows=0, n_rows=1)
    return read.selected_columns[0].absolute_index


def _with_text(cell: _Cell | None, text: str | None) -> _Cell | None:
    return cell._replace(value=text) if cell and cell.kind == _IS_TEXT and text is not None else cell


def _new_cell(value: object) -> _Cell | None:
    if isinstance(value, bool):
        return _Cell("b", str(int(value)))
    if isinstance(value, int | float):
        return _Cell("n", repr(value)) if math.isfinite(value) else None
    return None if value is None else _Cell(_IS_TEXT, str(value))


def _sheet_xml(columns: Sequence[Sequence[_Cell | None]]) -> Iterator[str]:
    letters = [xl_col_to_name(place) for place in range(len(columns))]
    yield f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?><worksheet xmlns="{_NAMESPACE}">'
    yield f'<dimension ref="A1:{letters[-1]}{len(columns[0])}"/><sheetData>'
    for number, row in enumerate(zip(*columns, strict=True), 1):
        cells = (_cell_xml(f"{letter}{number}", cell) for letter, cell in zip(letters, row, strict=True) if cell)
        yield f'<row r="{number}">{"".join(cells)}</row>'
    yield "</sheetData></worksheet>"


def _cell_xml(place: str, cell: _Cell) -> str:
    if cell.kind != _IS_TEXT:
        kind = "" if cell.kind == "n" else f" t={quoteattr(cell.kind)}"
        return f'<c r="{place}" s="{cell.style}"{kind}><v>{escape(cell.value)}</v></c>'
    text = _CONTROL.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(cell.value))
    return f'<c r="{place}" s="{cell.style}" t="{_IS_TEXT}"><is><t xml:space="preserve">{text}</t></is></c>'
