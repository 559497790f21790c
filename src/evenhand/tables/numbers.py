"""Columns of numbers, as people and spreadsheets write them."""

from typing import Literal

import polars as pl

from evenhand.errors import InputError
from evenhand.options import Pairs
from evenhand.tables.labels import NOT_GIVEN, is_number, meanings_for
from evenhand.tables.spelling import label_key, quoted

Mark = Literal[".", ","]

_NO_NUMBER = NOT_GIVEN | {"none", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_UNIT = r"[$€£¥₹%]"
_WRITTEN_WITH: dict[Mark, str] = {
    ".": r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?(e[+-]?\d+)?$",
    ",": r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?$",
}


def read_numbers(
    cells: pl.Series, label: Pairs | None = None, *, separator: str | None = None, decimal: Mark | None = None
) -> pl.Series:
    """A column as floats, with blanks and marks such as n/a as null. 85% is 85, and $1,200.50 is 1200.5.

    Args:
        cells: The column.
        label: The user's label map, which may give words a number, as in Rating:Exceeds=4.
        separator: The file's separator (`table.layout.separator`), which says what 1,234 means if no other cell does.
        decimal: The decimal mark, if the user named it.
    """
    given = meanings_for(cells.name, label, _gives_a_word_a_number)
    if cells.dtype.is_nested() or cells.dtype.is_temporal():
        raise InputError(f"{cells.name!r} holds dates or lists, not numbers.")
    typed = cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)
    numbers = (cells if typed else cells.cast(pl.String)).cast(pl.Float64, strict=False)
    plain = numbers.null_count() == cells.null_count() and separator != ";" and decimal != ","
    if given or not (typed or plain):
        numbers = _parse(cells.cast(pl.String), given, separator, "." if typed else decimal)
    if numbers.is_infinite().any():
        raise InputError(f"{cells.name!r} holds an infinite number. Correct it, or leave the cell blank.")
    return numbers.fill_nan(None)


def _gives_a_word_a_number(value: str, meaning: str) -> bool:
    return not is_number(value) and (is_number(meaning) or meaning == "unknown")


def _parse(cells: pl.Series, given: dict[str, str], separator: str | None, decimal: Mark | None) -> pl.Series:
    written = cells.drop_nulls().unique(maintain_order=True)
    text = pl.Series([given.get(label_key(cell), cell) for cell in written], dtype=pl.String) if given else written
    text = text.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    is_given = ~text.is_in(list(_NO_NUMBER))
    written, text = written.filter(is_given), text.filter(is_given)
    if len(units := text.str.extract(f"({_UNIT})").drop_nulls().unique().sort()) > 1:
        raise InputError(f"{cells.name!r} mixes units: {quoted(units)}. Convert it to one.")
    text = text.str.replace_all(rf"\s*{_UNIT}\s*", "").str.replace_all(r"[ '’](\d{3})", "$1").str.replace("−", "-")
    mark = decimal or _decimal_mark(cells.name, text, separator)
    numbers = text.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".", literal=True)
    numbers = numbers.cast(pl.Float64, strict=False)
    if len(strange := written.filter(numbers.is_null() | ~text.str.contains(_WRITTEN_WITH[mark]))):
        raise InputError(
            f"{cells.name!r} should hold numbers such as 12{mark}5, but has {quoted(strange.head(4))}. Correct each, "
            f'or say what it means, as in --label "{cells.name}:{strange[0][:40]}=3" (or =unknown).'
        )
    return cells.replace_strict(written, numbers, default=None, return_dtype=pl.Float64)


def _decimal_mark(column: str, text: pl.Series, separator: str | None) -> Mark:
    point, comma = (int(text.str.contains(pattern).sum()) for pattern in _WRITTEN_WITH.values())
    if point != comma:
        return "." if point > comma else ","
    either = text.filter(text.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"))
    has_comma, has_point = (either.str.contains(mark, literal=True).any() for mark in ",.")
    if either.is_empty() or separator == "," or (separator != ";" and not has_comma):
        return "."
    if separator == ";" and not has_point:
        return ","
    raise InputError(f"In {column!r}, {either[0]} may be thousands or a decimal. Name the decimal mark with --decimal.")
