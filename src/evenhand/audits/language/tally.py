"""Counts everything in one part of a corpus, and adds the parts up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from evenhand.audits.language.corpus import Comparison
from evenhand.audits.language.terms import Terms
from evenhand.audits.language.themes import Themes
from evenhand.stats.counts import Cells, Sums, compare_counts
from evenhand.text.tokens import tokenize

Tally = dict[tuple[Comparison, str], Sums]
"""By comparison and measure: "terms", "themes", "length", or a balance such as "personality vs outcomes"."""

CELL = ("stratum", "kind", "person")


@dataclass(frozen=True)
class Tallier:
    comparisons: Sequence[Comparison]
    terms: Terms
    themes: Themes
    names: pl.Series

    def tally(self, reviews: pl.DataFrame) -> Tally:
        reviews, cells, cell = in_cells(reviews)
        tokens = tokenize(reviews["text"], self.names)
        words = np.bincount(cell, tokens.lengths)
        themes, theme_words = self.themes.count(tokens, cell, cells.height)
        measures = {
            "terms": (self.terms.count(tokens, cell, cells.height), words),
            "themes": (themes, theme_words),
            "length": (sparse.csc_array(words[:, None]), np.bincount(cell).astype(float)),
        }
        for pair in self.themes.balances:
            both = themes[:, [self.themes.names.index(theme) for theme in pair]]
            measures[" vs ".join(pair)] = both[:, [0]], both.sum(1).astype(float)
        return {
            (comparison, name): compare(comparison, cells, *measure)
            for comparison in self.comparisons
            for name, measure in measures.items()
            if not (name == "terms" and comparison.is_intersection)
        }


def in_cells(reviews: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, NDArray[np.int64]]:
    """The reviews in order of cell, the cells (what was written of one person in one stratum), and each review's."""
    reviews = reviews.sort(*CELL, "row")
    cell = reviews.select(pl.struct(CELL).rle_id()).to_series().to_numpy().astype(np.int64)
    return reviews, reviews.select(CELL)[np.flatnonzero(np.diff(cell, prepend=-1))], cell


def compare(
    comparison: Comparison, cells: pl.DataFrame, counts: sparse.csc_array, exposure: NDArray[np.float64]
) -> Sums:
    """The sums for those cells that are in one of a comparison's two groups."""
    stratum, kind, person = (cells[name].to_numpy() for name in CELL)
    focal = comparison.focal.kinds[kind]
    used = np.flatnonzero((focal | comparison.reference.kinds[kind]) & (exposure > 0))
    chosen = counts if used.size == kind.size else counts[used]
    return compare_counts(chosen, Cells(person[used], stratum[used], focal[used], exposure[used]))


def add_up(tallies: Iterable[Tally]) -> Tally:
    total: Tally = {}
    for tally in tallies:
        total = {key: total[key] + sums if total else sums for key, sums in tally.items()}
    return total
