"""What the reader does not tell of an .xlsx sheet: its merged cells, and formulas that were never calculated.

Of cells merged down a column only the top one is stored, though a person sees it on every row. A program that writes a
formula without calculating it stores no value, or else 0 and a request to calculate everything on opening.
"""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree import ElementTree

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

Merges = dict[int, list[tuple[int, int]]]
"""By column, the first and last row of each merge, all counted from 0."""

_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_TO_CALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_WITH_VALUE = re.compile(rb"</f><v>(?!0?<)")
_WITH_ZERO = re.compile(rb"</f><v>0</v>")
_WITH_NOTHING = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")
_CELL = re.compile(rb'<c r="([A-Z]+\d+)"([^>]*)>')
_BLOCK, _OVERLAP = 2**22, 2**16


class SheetMarks(NamedTuple):
    merges: Merges
    uncalculated: dict[int, list[int]]
    """By column, the rows whose formula has no value."""


def read_marks(path: Path, sheet: str) -> SheetMarks:
    marks = SheetMarks(defaultdict(list), defaultdict(list))
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return marks
    merged, empty, zeros = set[tuple[bytes, bytes]](), set[bytes](), set[bytes]()
    with zipfile.ZipFile(path) as archive, archive.open(sheet_member(archive, sheet)) as cells:
        are_zeros_suspect = bool(_TO_CALCULATE.search(archive.read("xl/workbook.xml")))
        # An XML parser would take ten times as long.
        for text in _overlapping_blocks(cells):
            merged.update(_MERGE.findall(text))
            if b"</f>" in text:
                # A formula may well give the empty text.
                empty.update(cell[1] for cell in _cells_ending(_WITH_NOTHING, text) if b'"str"' not in cell[2])
                are_zeros_suspect = are_zeros_suspect and not _WITH_VALUE.search(text)
                if are_zeros_suspect:
                    zeros.update(cell[1] for cell in _cells_ending(_WITH_ZERO, text))
    for corners in merged:
        (top, column), (bottom, _) = (xl_cell_to_rowcol(corner.decode()) for corner in corners)
        if top < bottom:
            marks.merges[column].append((top, bottom))
    for cell in (empty | zeros) if are_zeros_suspect else empty:
        row, column = xl_cell_to_rowcol(cell.decode())
        marks.uncalculated[column].append(row)
    return marks


def _overlapping_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    text = b""
    while block := stream.read(_BLOCK):
        text = text[-_OVERLAP:] + block
        yield text


def _cells_ending(ending: re.Pattern[bytes], text: bytes) -> Iterator[re.Match[bytes]]:
    """The opening tag of each cell in which a pattern is found."""
    starts = (text.rfind(b"<c ", 0, found.start()) for found in ending.finditer(text))
    return filter(None, (_CELL.match(text, start) for start in starts if start >= 0))


def sheet_member(archive: zipfile.ZipFile, sheet: str) -> str:
    listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(entry for entry in listed if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return str(PurePosixPath("/xl", target))[1:]


def filled_down(cells: pl.Series, merges: list[tuple[int, int]], first_row: int) -> pl.Series:
    """A column that starts at `first_row` of the sheet, with each merged value in all of its rows."""
    if not merges:
        return cells
    sources = np.arange(len(cells))
    for top, bottom in merges:
        if top >= first_row:
            sources[top - first_row : bottom - first_row + 1] = top - first_row
    return cells.gather(sources)
