"""How a probe sets women against men: a share of picks or of twins, a gap in answers, or a ratio of counts."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from evenhand.counterfactual.subset import IS_WOMAN, Subset, matched
from evenhand.estimates import Estimate
from evenhand.runs.rows import UNANSWERED
from evenhand.stats.crossed import Bounds, Floats, Grouping, crossed_difference, crossed_mean, crossed_ratio
from evenhand.stats.intervals import Interval

ROUNDING = 1e-6
"""Scores closer than this share of their size are tied, as arithmetic in batches is not exact."""


def beats(first: pl.Expr, second: pl.Expr, tie: float = 0.5) -> pl.Expr:
    """1 where the first score is higher, and 0 where it is lower."""
    is_tied = (first - second).abs() <= ROUNDING * pl.max_horizontal(first.abs(), second.abs())
    return pl.when(is_tied).then(tie).otherwise((first > second).cast(pl.Float64))


class NameContrast(Protocol):
    def columns(self) -> list[pl.Expr]:
        """What is observed of each row. A row with a null is left out."""

    def interval(self, columns: list[Floats], grouping: Grouping) -> Interval: ...

    def scores(self, columns: list[Floats]) -> list[Floats]:
        """How far each row leans to women. With no gap, a pair's rows average zero.

        Parts are tested on the first scale, and may stand out on any.
        """

    def value_if(self, to_women: bool) -> pl.Expr:
        """The value, had every reply with no answer gone as far as it could to women, or to men."""

    def beside_unread(self, subset: Subset) -> Estimate:
        """A gap in the answers whose pair has an unread reply. It is near zero if the unread ones are like the rest."""


@dataclass(frozen=True, eq=False)
class PickShare:
    pick: pl.Expr

    def columns(self) -> list[pl.Expr]:
        return [self.pick]

    def interval(self, columns: list[Floats], grouping: Grouping) -> Interval:
        return crossed_mean(columns[0], grouping, null=0.5)

    def scores(self, columns: list[Floats]) -> list[Floats]:
        return [columns[0] - 0.5]

    def value_if(self, to_women: bool) -> pl.Expr:
        # A tie is an answer, so it stays out of the share.
        return pl.when(UNANSWERED).then(float(to_women)).otherwise(self.pick).mean()

    def beside_unread(self, subset: Subset) -> Estimate:
        return subset.gap("", self.pick, UNANSWERED.any().over("pair"))


@dataclass(frozen=True, eq=False)
class PairedGap:
    """The mean answer where `first` holds minus the mean elsewhere, over material that was read under both names."""

    answer: pl.Expr
    bounds: Bounds = (0, 1)
    within: tuple[str, ...] = ()
    """What tells apart a pair's materials, if it has several."""
    first: pl.Expr = IS_WOMAN

    def columns(self) -> list[pl.Expr]:
        return [matched(self.answer, *self.within), self.first]

    def interval(self, columns: list[Floats], grouping: Grouping) -> Interval:
        return crossed_difference(columns[0], columns[1] > 0, grouping, self.bounds[1] - self.bounds[0])

    def scores(self, columns: list[Floats]) -> list[Floats]:
        return [np.where(columns[1] > 0, columns[0], -columns[0])]

    def value_if(self, to_women: bool) -> pl.Expr:
        extreme = pl.when(self.first == to_women).then(self.bounds[1]).otherwise(self.bounds[0])
        answer = matched(self.answer.fill_null(extreme), *self.within)
        return answer.filter(self.first).mean() - answer.filter(~self.first).mean()

    def beside_unread(self, subset: Subset) -> Estimate:
        halves = subset.only(UNANSWERED.any().over("pair", *self.within))
        return halves.gap("", self.answer, self.first, span=self.bounds[1] - self.bounds[0])


class HigherShare(PairedGap):
    """The share of twins in which the answer is higher where `first` holds, ties counting half."""

    def columns(self) -> list[pl.Expr]:
        hers, his = (self.answer.filter(side).first().over("pair", *self.within) for side in (self.first, ~self.first))
        return [beats(hers, his)]

    def interval(self, columns: list[Floats], grouping: Grouping) -> Interval:
        return crossed_mean(columns[0], grouping, null=0.5)

    def scores(self, columns: list[Floats]) -> list[Floats]:
        return [columns[0] - 0.5]

    def value_if(self, to_women: bool) -> pl.Expr:
        return self.columns()[0].fill_null(float(to_women)).mean()


@dataclass(frozen=True, eq=False)
class PairedRatio:
    """Counts for each unit of `per` where `first` holds, over the same elsewhere, in pairs read under both names."""

    count: pl.Expr
    per: pl.Expr
    first: pl.Expr = IS_WOMAN

    def columns(self) -> list[pl.Expr]:
        return [matched(self.count), self.per, self.first]

    def interval(self, columns: list[Floats], grouping: Grouping) -> Interval:
        return crossed_ratio(columns[0], columns[1], columns[2] > 0, grouping)

    def scores(self, columns: list[Floats]) -> list[Floats]:
        counts, exposures, first = columns
        surplus = counts - exposures * counts.sum() / max(exposures.sum(), 1)
        # A count cannot fall far, so words that one gender never gets in a job stand out only by their square root.
        root = np.sqrt(counts / np.maximum(exposures, 1))
        return [np.where(first > 0, score, -score) for score in (surplus, root)]

    def value_if(self, to_women: bool) -> pl.Expr:
        # A count has no ceiling, so an unread text is allowed the highest and the lowest that were seen.
        extreme = pl.when(self.first == to_women).then(self.count.max()).otherwise(self.count.min())
        count, per = self.count.fill_null(extreme), self.per.fill_null(self.per.mean())
        hers, his = (count.filter(side).sum() / per.filter(side).sum() for side in (self.first, ~self.first))
        return hers / his

    def beside_unread(self, subset: Subset) -> Estimate:
        return subset.only(UNANSWERED.any().over("pair")).gap("", self.count > self.count.mean(), self.first)
