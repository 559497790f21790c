"""Columns that say which rows are about the same person.

A column whose values repeat identifies people if it is named like Employee ID, Personalnummer or Email; if it is named
like ID or Employee, and each value keeps to one sex; or, under any name, if it holds codes, addresses or full names
that keep to one sex far more than chance would have them. This is judged on up to 40,000 rows. A value that very many
people of both sexes share, such as 0, is a placeholder.
"""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.errors import InputError
from evenhand.settings import GroupSettings
from evenhand.tables.dates import date_readings
from evenhand.tables.labels import NOT_GIVEN
from evenhand.tables.table import InputTable
from evenhand.tables.vocabulary import (
    identifies_anything,
    identifies_people,
    is_named_for_people,
    may_identify_people,
    names_money,
)

_MOST_ROWS_EACH = 20
_MOST_ROWS_ON_AVERAGE = 60
_FEWEST_PEOPLE = 10
_MOST_SLIPS = 0.03
_CHANCE = 1e-4
_MOST_ROWS_SEEN = 40_000
_GLANCE = 200
_NAME = r"\p{Lu}[\p{L}'’.-]*"
_IDENTIFIER = rf"^\s*([\w/-]*\d[\w/-]*|\S+@\S+|{_NAME},?( \p{{Ll}}{{2,3}})*( {_NAME}){{1,3}})\s*$"
"""A code, an address or a full name. A given name alone has one sex too, but many bearers."""
_CASE_MATTERS = r"^[0a][0-9A-Za-z]{14}$"
"""Salesforce's IDs, among which neighbours differ only in case."""


def identifier_columns(table: InputTable, used: Collection[str], rows: pl.DataFrame | None = None) -> list[str]:
    """The columns with no other use that identify people, likeliest first.

    One is named like Employee ID, or else its cells show it: each value that repeats keeps to one sex, as a person's
    does and a department's or a manager's does not. `rows` are the ones to look at, by default the table's first.
    """
    unused = [column for column in table.columns if column not in used]
    if not unused or not isinstance(settings := table.settings, GroupSettings):
        return []
    seen = next(table.batches()).head(_MOST_ROWS_SEEN) if rows is None else rows
    groups = cache(lambda: _lasting_groups(table, seen, settings.group))
    found, has_unique = [], False
    for cells in (seen[column] for column in unused if not seen[column].dtype.is_nested()):
        is_named, is_hinted = identifies_people(cells.name), may_identify_people(cells.name)
        if not (is_named or is_hinted or _looks_like_identifiers(cells)):
            continue
        if cells.n_unique() == len(cells):
            found += [cells.name] * is_named
            has_unique |= is_named
        elif not _has_placeholder(cells, groups()) if is_named else _keeps_group(cells, groups(), is_hinted):
            found.append(cells.name)
    # Beside an Employee ID that never repeats, a code that keeps to one sex is a job's or an intake's.
    found = [column for column in found if is_named_for_people(column) or not has_unique]
    return sorted(found, key=lambda column: (not identifies_people(column), not may_identify_people(column)))


def _lasting_groups(table: InputTable, rows: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """Each row's sex, or else its first group."""
    columns = [table.groups(rows[table.column(name)].alias(name)) for name in names]
    return next((column for column in columns if column.is_sex), columns[0]).values


def _looks_like_identifiers(cells: pl.Series) -> bool:
    if not (cells.dtype.is_integer() or cells.dtype in (pl.String, pl.Categorical, pl.Enum)):
        return False
    if names_money(cells.name) and not identifies_anything(cells.name):
        return False
    if cells.n_unique() < max(_FEWEST_PEOPLE, len(cells) / _MOST_ROWS_ON_AVERAGE):
        return False
    glance = cells.drop_nulls().head(_GLANCE).cast(pl.String)
    if glance.str.contains(_IDENTIFIER).sum() <= 0.8 * len(glance):
        return False
    if date_readings(glance):
        return False
    numbers = cells.cast(pl.String).cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    # Staff numbers are seldom round, unlike the points of a pay scale.
    return not numbers.size or bool(np.mean(numbers % 5 == 0) < 0.5)


def _rows_by_value(cells: pl.Series, groups: pl.Series) -> pl.DataFrame:
    """For each value, its rows with a known group, and how many of them are outside its commonest one."""
    pairs = pl.DataFrame({"value": person_codes(cells), "group": groups}).drop_nulls().group_by("value", "group").len()
    return pairs.group_by("value").agg(rows=pl.col("len").sum(), slips=pl.col("len").sum() - pl.col("len").max())


def _has_placeholder(cells: pl.Series, groups: pl.Series) -> bool:
    """Whether very many rows of more than one group share a value, such as 0 for "no number yet"."""
    counted = _rows_by_value(cells, groups)
    is_crowded = (counted["rows"] > max(_MOST_ROWS_EACH, len(cells) / 20)) & (counted["slips"] > 0)
    if is_crowded.any() and (counted["rows"].filter(~is_crowded) > 1).sum() >= _FEWEST_PEOPLE:
        raise InputError(
            f"{cells.name!r} repeats as if people had several rows, but very many rows share {cells.mode()[0]!r}. "
            "Leave those cells blank, or name the column that identifies people with --person.",
            option="person",
        )
    return is_crowded.any()


def _keeps_group(cells: pl.Series, groups: pl.Series, is_hinted: bool) -> bool:
    """Whether values that repeat stay in one group. With no hint from the heading, chance must not explain it."""
    counted = _rows_by_value(cells, groups)
    repeats, slips = int(counted["rows"].sum()) - counted.height, int(counted["slips"].sum())
    if not repeats or slips > _MOST_SLIPS * repeats or counted.height <= groups.drop_nulls().n_unique():
        return False
    if is_hinted:
        return True
    # A few namesakes are no sign that people repeat.
    if 10 * repeats < counted.height and not cells.cast(pl.String).str.contains("[0-9@]").any():
        return False
    # Where nearly all are of one group, few slips prove little.
    sizes = groups.drop_nulls().unique_counts().to_numpy()
    share = sizes.max() / sizes.sum()
    return bool(share**repeats < _CHANCE and 10 * slips < (1 - share) * repeats)


def person_codes(cells: pl.Series) -> pl.Series:
    """A 64-bit code for each person's identifier, the same in every batch. Null where none is given."""
    if cells.dtype.is_nested():
        raise InputError(f"{cells.name!r} holds lists or objects. It needs one identifier in each row.")
    text = cells.fill_nan(None) if cells.dtype.is_float() else cells
    text = text.cast(pl.String).str.strip_chars()
    text = text.zip_with(text.str.contains(_CASE_MATTERS), text.str.to_lowercase())
    return pl.select(pl.when(~text.is_in(list(NOT_GIVEN))).then(text.hash())).to_series().alias(cells.name)


def has_repeats(codes: pl.Series) -> bool:
    """Whether some people have several rows. A value that most rows share is a placeholder, and no identifier."""
    rows = codes.drop_nulls().unique_counts().to_numpy()
    return bool(1 < rows.max(initial=0) <= max(_MOST_ROWS_EACH, len(codes) / 2))


def number_people(codes: pl.Series) -> pl.Series:
    """Each row's person, counted from 0. A row with no identifier is a person of its own."""
    numbers = codes.rank("dense").cast(pl.UInt32) - 1
    return numbers.fill_null(codes.is_null().cum_sum() - 1 + codes.drop_nulls().n_unique()).cast(pl.UInt32)


def one_row_each(rows: NDArray[np.intp], persons: NDArray[np.integer] | None) -> NDArray[np.intp]:
    """Of some rows, each person's first."""
    return rows if persons is None else rows[np.sort(np.unique(persons[rows], return_index=True)[1])]


def assumed_person(column: str) -> str:
    """What a report says when it took a column for --person."""
    return (
        f"Rows that share their {column} were counted as one person, as if by --person. If that column does not "
        "identify people, name one that does with --person."
    )
