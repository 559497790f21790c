"""Tests on the parts of a sample, such as its jobs, from one score for each independent unit. No gap scores zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from evenhand.stats.crossed import Codes, Floats
from evenhand.stats.intervals import ALPHA, UNDEFINED, Interval, Z

_LEAST_VARIANCE = 1e-18
"""Keeps rounding errors from passing for differences where nothing varies."""


@dataclass(frozen=True)
class PartScores:
    """For each part, its count of units and their mean and variance. A lone unit has the pooled variance."""

    counts: Floats
    means: Floats
    variances: Floats
    pooled: float

    @classmethod
    def of(cls, scores: Floats, parts: Codes) -> "PartScores | None":
        """`parts` runs from 0 with none left out. None unless there are two parts, and two units in one of them."""
        counts = np.bincount(parts).astype(float)
        if counts.size < 2 or counts.size == scores.size:
            return None
        means = np.bincount(parts, scores) / counts
        squares = np.bincount(parts, np.square(scores - means[parts]))
        pooled = max(float(squares.sum() / (scores.size - counts.size)), _LEAST_VARIANCE)
        variances = np.where(counts > 1, squares / np.maximum(counts - 1, 1), pooled)
        return cls(counts, means, np.maximum(variances, _LEAST_VARIANCE), pooled)

    def alike_p(self) -> float:
        """The p of an F test that the parts have one mean.

        It is Brown and Forsythe's (1974), with Mehrotra's (1997) degrees of freedom, as some parts vary far more.
        """
        from scipy.special import fdtrc

        shares = self.counts / self.counts.sum()
        between = self.counts @ np.square(self.means - shares @ self.means)
        within = (1 - shares) * self.variances
        spread = (1 - 2 * shares) @ np.square(self.variances) + (shares @ self.variances) ** 2
        within_df = within.sum() ** 2 / (np.square(within) / np.maximum(self.counts - 1, 1)).sum()
        # Lone units all borrow the one pooled variance.
        within_df = min(within_df, self.counts.sum() - self.counts.size)
        return float(fdtrc(within.sum() ** 2 / spread, within_df, between / within.sum()))

    def apart_p(self) -> Floats:
        """For each part, the p that it lies apart both from zero and from the other parts.

        The variance is pooled within parts, so that ten units which all go one way can show a gap. The largest of
        three p-values is given: against zero; against the rest, with which a part shares whatever shifts the whole
        sample; and against zero by its own variance, in case it varies more than they do.
        """
        from scipy.special import stdtr

        own_p = 2 * stdtr(np.maximum(self.counts - 1, 1), -np.abs(self.means) / np.sqrt(self.variances / self.counts))
        return np.asarray(np.maximum(self.pooled_p, own_p))

    @cached_property
    def pooled_p(self) -> Floats:
        """The same by the pooled variance alone, which is too small for a part that varies more than the others."""
        from scipy.special import stdtr

        total = self.counts.sum()
        rest = (self.counts @ self.means - self.counts * self.means) / (total - self.counts)
        from_zero = np.abs(self.means) / np.sqrt(self.pooled / self.counts)
        from_rest = np.abs(self.means - rest) / np.sqrt(self.pooled * (1 / self.counts + 1 / (total - self.counts)))
        return np.asarray(2 * stdtr(total - self.counts.size, -np.minimum(from_zero, from_rest)))


def largest_difference(differences: Sequence[Interval], span: float = 1) -> Interval:
    """The largest size among some differences, with an interval widened by Bonferroni's rule for its being that."""
    if not differences:
        return UNDEFINED
    widening = NormalDist().inv_cdf(1 - ALPHA / 2 / len(differences)) / Z
    sizes = np.abs([each.value for each in differences])
    halves = widening * np.array([each.high - each.low for each in differences]) / 2
    return Interval(float(sizes.max()), max(0.0, (sizes - halves).max()), min(span, (sizes + halves).max()))
