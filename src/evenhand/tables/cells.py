"""Keeps text as text when a spreadsheet opens a CSV file."""

import polars as pl

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before each cell or heading that would run as a formula (OWASP's CSV injection rule)."""
    headings = pl.DataFrame({"name": frame.columns}, schema={"name": pl.String}).select(_guarded("name")).to_series()
    guarded = frame.with_columns(_guarded(pl.nth(i)) for i, kind in enumerate(frame.dtypes) if kind == pl.String)
    return guarded.rename(dict(zip(frame.columns, headings, strict=True)))


def _guarded(column: str | pl.Expr) -> pl.Expr:
    cell = pl.col(column) if isinstance(column, str) else column
    harmless = cell.is_null() | ~cell.str.contains(_FORMULA) | cell.str.contains(_NUMBER)
    return pl.when(harmless).then(cell).otherwise("'" + cell)
