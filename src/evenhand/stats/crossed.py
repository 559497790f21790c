"""Means, differences and ratios of bounded observations whose units share crossed clusters.

An observation belongs to one unit (a pair of CVs under two names), and a unit to one cluster of each kind (its CVs,
each of its names). The variance is that between units, plus whatever each kind of cluster adds to it: the multiway
estimator of Cameron, Gelbach and Miller (2011), with no kind allowed to subtract, and Satterthwaite's degrees of
freedom. The interval is Wilson's at the effective sample size (Kish 1965).

A sample in which nothing varies has no variance, yet does not show that nothing ever would. After n alike units, a
share of 1 - 0.025^(1/n) of all units may still lie anywhere in the range (Clopper and Pearson 1934). That allowance is
added to each side of every interval, in quadrature, so it matters only where the sample is small or nearly constant.

An observation's influence is its first-order part in the estimate's error: (x - mean) / n for a mean. Then:

    V(g) = G / (G - 1) Σ (a group's summed influence)²     for a grouping g into G groups
    V = V(units) + Σ max(0, V(kind) - V(units))            summed over the kinds of cluster
    df = V² / Σ (term² / (G - 1))                          over the terms of V, and at most units - 1
    n = s (1 - s) span² / V                                where the estimate is a share s of the way up its range
    reach = √((Wilson's limit - estimate)² + (unseen share × (end of the range - estimate))²)

The p is Student's, with the standard error that the reach towards the null implies, so it agrees with the interval.
The parts are published. Joining them in this way is Evenhand's own, and rests on simulation.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.stats.intervals import ALPHA, UNDEFINED, Interval, student, wilson

Floats = NDArray[np.float64]
Codes = NDArray[np.integer]
Bounds = tuple[float, float]

_ROUNDING = 1e-24
"""A variance this small is the rounding error of values that are all alike."""


class Grouping(NamedTuple):
    """For each observation, its unit and its cluster of each kind, as small non-negative integers."""

    units: Codes
    clusters: Sequence[Codes] = ()


def crossed_mean(values: Floats, grouping: Grouping, bounds: Bounds = (0, 1), null: float = 0.0) -> Interval:
    """The mean of values that lie within `bounds`."""
    if not values.size:
        return UNDEFINED
    mean = float(values.mean())
    return _interval(mean, (values - mean) / values.size, grouping, _count(grouping.units), bounds, null)


def crossed_difference(values: Floats, first: NDArray[np.bool_], grouping: Grouping, span: float = 1) -> Interval:
    """The mean of the `first` observations minus that of the rest, on a scale `span` long. They may share units."""
    if first.all() or not first.any():
        return UNDEFINED
    above, below = float(values[first].mean()), float(values[~first].mean())
    influence = np.where(first, (values - above) / first.sum(), (below - values) / (~first).sum())
    units = min(_count(grouping.units[first]), _count(grouping.units[~first]))
    return _interval(above - below, influence, grouping, units, (-span, span), 0.0)


def crossed_rate(counts: Floats, exposures: Floats, grouping: Grouping) -> Interval:
    """Counts per exposure. An unseen unit is allowed the highest rate seen, or one count if there was none."""
    if not exposures.any():
        return UNDEFINED
    rate = float(counts.sum() / exposures.sum())
    influence = (counts - rate * exposures) / exposures.sum()
    highest = max(rate, max(float(counts.max()), 1) / float(exposures.mean()))
    return _interval(rate, influence, grouping, _count(grouping.units), (0, highest), 0.0)._replace(p=math.nan)


def crossed_ratio(counts: Floats, exposures: Floats, first: NDArray[np.bool_], grouping: Grouping) -> Interval:
    """Counts per exposure in the `first` observations, over the same in the rest.

    The interval is found for the first rate's share of the two, and turned into odds, so a count of zero on one side
    still gives a bound.
    """
    if not (counts.any() and exposures[first].any() and exposures[~first].any()):
        return UNDEFINED
    exposure = np.where(first, exposures[first].sum(), exposures[~first].sum())
    above, below = float((counts / exposure)[first].sum()), float((counts / exposure)[~first].sum())
    on_rate = (counts - np.where(first, above, below) * exposures) / exposure
    influence = on_rate * np.where(first, below, -above) / (above + below) ** 2
    share = _interval(above / (above + below), influence, grouping, _count(grouping.units[counts > 0]), (0, 1), 0.5)
    return Interval(_odds(share.value), _odds(share.low), _odds(share.high), share.p)


def unseen_share(units: int) -> float:
    """The largest share of all units that a sample of this many could plausibly have missed altogether."""
    return float(1 - (ALPHA / 2) ** (1 / units))


def _interval(value: float, influence: Floats, grouping: Grouping, units: int, bounds: Bounds, null: float) -> Interval:
    if _count(grouping.units) < 2:
        return Interval(value, *bounds, 1.0)
    variance, df = _variance(influence, grouping)
    critical = student(0, 1, df).high
    unseen = unseen_share(units)
    limits = _score_limits(value, variance, critical, bounds)
    below, above = (
        math.hypot(limit - value, unseen * (bound - value)) for limit, bound in zip(limits, bounds, strict=True)
    )
    p = student(value, (below if value > null else above) / critical, df, null).p
    return Interval(value, value - below, value + above, p).within(*bounds)


def _score_limits(value: float, variance: float, critical: float, bounds: Bounds) -> Bounds:
    """Wilson's limits at the sample size that would give this variance, since values near a bound vary less."""
    floor, span = bounds[0], bounds[1] - bounds[0]
    share = (value - floor) / span
    if not (variance > _ROUNDING and 0 < share < 1):
        return value, value
    size = share * (1 - share) * span**2 / variance
    _, low, high, _ = wilson(share * size, size, critical)
    return floor + span * low, floor + span * high


def _variance(influence: Floats, grouping: Grouping) -> tuple[float, float]:
    """The variance of the sum of the influences, and its degrees of freedom."""
    between_units, df = _one_way(influence, grouping.units)
    by_kind = [_one_way(influence, codes) for codes in grouping.clusters if _count(codes) > 1]
    parts = [(between_units, df), *((max(0.0, variance - between_units), kind_df) for variance, kind_df in by_kind)]
    total = sum(part for part, _ in parts)
    if not total:
        return 0.0, df
    return total, min(df, 1 / sum((part / total) ** 2 / part_df for part, part_df in parts))


def _one_way(influence: Floats, codes: Codes) -> tuple[float, int]:
    """V for one grouping, and its degrees of freedom."""
    count = _count(codes)
    return float(np.square(np.bincount(codes, influence)).sum()) * count / (count - 1), count - 1


def _count(codes: Codes) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _odds(share: float) -> float:
    return share / (1 - share) if share < 1 else math.inf
