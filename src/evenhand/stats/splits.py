"""Two small sets of scores compared against every other way to split them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.stats.intervals import ALPHA, UNDEFINED, Interval, difference, student

Floats = NDArray[np.float64]

MOST_ENUMERATED = 40
DRAWS = 20_000


class SplitTest(NamedTuple):
    """The p-values of a permutation test, and whether every split was counted."""

    greater: float
    """The share of splits, the observed one among them, whose first set sums to at least the observed sum."""
    two_sided: float
    exact: bool


def split_test(first: Floats, second: Floats, seed: int = 0) -> SplitTest:
    """Fisher's permutation test of a difference in means: exact up to 40 scores in all, sampled beyond."""
    scores = np.concatenate([first, second])
    observed = first.sum()
    slack = 1e-12 * np.abs(scores).sum()  # Equal sums differ in their last bits when added in another order.
    exact = scores.size <= MOST_ENUMERATED
    if exact:
        tails = _exact_tails(scores, first.size, observed - slack, observed + slack)
    else:
        # Drawn for the smaller set from sorted scores, so that swapping the sets changes nothing.
        size = min(first.size, second.size)
        rng, ordered = np.random.default_rng(seed), np.sort(scores)
        sums = np.array([rng.choice(ordered, size, replace=False).sum() for _ in range(DRAWS)])
        if (first.size, observed) > (second.size, second.sum()):
            sums = scores.sum() - sums
        counts = (sums >= observed - slack).sum(), (sums <= observed + slack).sum()
        tails = float(counts[0] + 1) / (DRAWS + 1), float(counts[1] + 1) / (DRAWS + 1)
    return SplitTest(tails[0], min(1.0, 2 * min(tails)), exact)


def _exact_tails(scores: Floats, size: int, floor: float, ceiling: float) -> tuple[float, float]:
    """The shares of subsets of `size` that sum to at least `floor`, and to at most `ceiling`.

    Meeting in the middle (Horowitz & Sahni 1974) counts the 10^11 splits of 40 scores from 2 × 10^6 partial sums.
    """
    left, right = (_subset_sums(half) for half in np.array_split(scores, 2))
    above = below = 0
    for taken, sums in enumerate(left):
        if 0 <= size - taken < len(right):
            rest = right[size - taken]
            above += sums.size * rest.size - int(np.searchsorted(rest, floor - sums, "left").sum())
            below += int(np.searchsorted(rest, ceiling - sums, "right").sum())
    splits = math.comb(scores.size, size)
    return above / splits, below / splits


def _subset_sums(scores: Floats) -> list[Floats]:
    """For each subset size, the sorted sums of all subsets of that size."""
    by_size = [np.zeros(1)]
    for score in scores:
        with_score = [sums + score for sums in by_size]
        by_size = [by_size[0], *map(np.concatenate, zip(by_size[1:], with_score, strict=False)), with_score[-1]]
    return [np.sort(sums) for sums in by_size]


def overall_effect(first: Floats, second: Floats, other_error: float = 0.0) -> Interval:
    """The difference in means over the sample SD of all the scores together.

    That is an increasing function of Student's t, so its interval is the noncentral t interval (Steiger & Fouladi
    1997) passed through the same function. `other_error` is a half-width from another source, in the scores' units.
    """
    from scipy.special import nctdtrinc

    total = first.size + second.size
    if not (first.size and second.size and total > 2):
        return UNDEFINED
    spread = float(np.concatenate([first, second]).std(ddof=1))
    if not spread:
        return UNDEFINED
    effect = float(first.mean() - second.mean()) / spread
    limit = math.sqrt(total * (total - 1) / (first.size * second.size))
    t = effect * math.sqrt((total - 2) / max(limit**2 - effect**2, 1e-6))
    bounds = nctdtrinc(total - 2, [1 - ALPHA / 2, ALPHA / 2], t)
    low, high = limit * bounds / np.sqrt(bounds**2 + total - 2)
    both = difference(Interval(effect, min(low, effect), max(high, effect)), around_zero(other_error / spread))
    return Interval(effect, both.low, both.high).within(-limit, limit)


def around_zero(half_width: float) -> Interval:
    """The interval from minus to plus `half_width`."""
    return Interval(0.0, -half_width, half_width)


def column_error(first: Floats, second: Floats) -> float:
    """What sampling the columns adds to the half-width for the difference between two tables' means.

    The tables share their columns. Noise in single cells is left out, as it already shows in the spread of the rows.
    """
    columns, spare_rows = first.shape[1], len(first) + len(second) - 2
    if columns < 2 or not spare_rows:
        return 0.0
    residuals = [table - table.mean(0) - table.mean(1, keepdims=True) + table.mean() for table in (first, second)]
    noise = sum((table**2).sum() for table in residuals) / spare_rows / (columns - 1)
    variance = (first.mean(0) - second.mean(0)).var(ddof=1) - noise * (1 / len(first) + 1 / len(second))
    return student(0.0, math.sqrt(max(variance, 0) / columns), columns - 1).high
