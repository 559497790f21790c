"""Identical rows in a table with no identifier. A join or a second paste makes copies, which would pass for people."""

from collections.abc import Sequence

import polars as pl

from evenhand.errors import InputError
from evenhand.tables.table import InputTable

COPIED = "copied"
_FEWEST_UNLIKE_ROWS = 30
_FEWEST_ROWS_EACH, _MOST_ROWS_EACH = 1.05, 20
"""On average. Fewer hardly narrow an interval, and more are the cells of a coarse table."""
_FEWEST_BY_CHANCE = 12
_TIMES_RARER = 3
"""Jobs that are very segregated, on fixed rates, can reach this too. A needless question beats a false gap."""


def without_copies(table: InputTable) -> InputTable:
    """With only the first of each set of identical rows."""
    if COPIED in dict(table.left_out):
        return table
    rows = pl.concat(batch.hash_rows() for batch in table.batches())
    return table.without(~rows.is_first_distinct().to_numpy(), COPIED)


def refuse_copied_rows(rows: pl.DataFrame, groups: Sequence[str], outcomes: Sequence[str]) -> None:
    """Ask about identical rows if chance cannot explain them.

    Different people who agree in every other column would often differ in their group, or in their outcome.
    """
    distinct = rows.hash_rows().n_unique()
    if distinct < _FEWEST_UNLIKE_ROWS or not _FEWEST_ROWS_EACH <= rows.height / distinct <= _MOST_ROWS_EACH:
        return
    others = rows.drop(pl.selectors.by_name({*groups, *outcomes}))
    if not others.width:
        return
    profiles = others.hash_rows()
    judged = [rows.select(pl.selectors.by_name(set(names))).hash_rows() for names in (groups, outcomes) if names]
    if all(_seldom_differs(profiles, cells) for cells in judged):
        raise InputError(
            "Many rows are identical in every column, and no column identifies people. Copies would make chance look "
            "like a gap. Give --copies drop if they are copies, or --copies keep if they are different people.",
            option="copies",
            choices=["drop", "keep"],
        )


def _seldom_differs(profiles: pl.Series, cells: pl.Series) -> bool:
    """Whether rows of one profile differ in these cells far less often than they do when the cells are shuffled."""
    found, by_chance = (
        pl.DataFrame({"profile": profiles, "cell": each}).n_unique() - profiles.n_unique()
        for each in (cells, cells.shuffle(seed=0))
    )
    return by_chance >= max(_FEWEST_BY_CHANCE, _TIMES_RARER * found)
