"""The intervals that most audits need. All are 95% and two-sided."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenhand.estimates import Estimate

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_LARGEST_LOG = 700


class Interval(NamedTuple):
    """A value with its bounds, and its p against the null where there is one. NaN means undefined."""

    value: float
    low: float
    high: float
    p: float = math.nan

    def untested(self) -> "Interval":
        """Without its p, for a figure that has no null to test."""
        return self._replace(p=math.nan)

    def within(self, least: float = -math.inf, most: float = math.inf) -> "Interval":
        """With its bounds cut to the values that the figure can take."""
        return self._replace(low=max(self.low, least), high=min(self.high, most))


UNDEFINED = Interval(math.nan, math.nan, math.nan)


def normal_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def wilson(successes: float, total: float, z: float = Z) -> Interval:
    """A share with Wilson's (1927) score interval."""
    if total <= 0:
        return UNDEFINED
    share = successes / total
    centre = (successes + z * z / 2) / (total + z * z)
    half = z * math.sqrt(total * share * (1 - share) + z * z / 4) / (total + z * z)
    return Interval(share, 0.0 if successes <= 0 else centre - half, 1.0 if successes >= total else centre + half)


def student(value: float, se: float, df: float = math.inf, null: float = 0.0) -> Interval:
    """A t interval and test from a standard error. With infinite `df` it is the normal one."""
    if not (df > 0 and se >= 0):
        return Interval(value, math.nan, math.nan)
    t = abs(value - null) / se if se else (0.0 if value == null else math.inf)
    if math.isinf(df):
        return Interval(value, value - Z * se, value + Z * se, normal_p(t))
    from scipy.special import stdtr, stdtrit

    half = float(stdtrit(df, 1 - ALPHA / 2)) * se
    return Interval(value, value - half, value + half, float(2 * stdtr(df, -t)))


def mean_interval(values: ArrayLike, null: float = 0.0) -> Interval:
    """The mean of independent values, with its t interval."""
    sample = np.asarray(values, dtype=float)
    if sample.size < 2:
        return Interval(float(sample[0]), math.nan, math.nan) if sample.size else UNDEFINED
    return student(float(sample.mean()), float(sample.std(ddof=1)) / math.sqrt(sample.size), sample.size - 1, null)


def difference(first: Interval, second: Interval) -> Interval:
    """`first` minus an independent `second`, from their own intervals (MOVER; Zou & Donner 2008).

    On two Wilson intervals this is Newcombe's hybrid score interval.
    """
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    towards_zero = below if value > 0 else above
    p = normal_p(Z * value / towards_zero) if towards_zero else float(value == 0)
    return Interval(value, value - below, value + above, p)


def quotient(first: Interval, second: Interval) -> Interval:
    """One ratio over an independent other, by `difference` on the log scale."""
    if first.value > 0 and second.value > 0:
        logs = (Interval(*(math.log(end) if end > 0 else -math.inf for end in side[:3])) for side in (first, second))
        value, low, high, p = difference(*logs)
        return Interval(math.exp(value), math.exp(low), math.exp(high) if high < _LARGEST_LOG else math.inf, p)
    # A ratio of zero has no logarithm, but the ends of the two intervals still bound the quotient.
    return Interval(
        first.value / second.value if second.value > 0 else math.nan,
        first.low / second.high if first.low > 0 and second.high > 0 else math.nan,
        first.high / second.low if second.low > 0 else math.nan,
    )


def interval_of(estimate: Estimate) -> Interval:
    """An estimate's value and bounds, with an open end as infinite."""
    return Interval(
        math.nan if estimate.value is None else estimate.value,
        -math.inf if estimate.low is None else estimate.low,
        math.inf if estimate.high is None else estimate.high,
    )


def percentile_interval(value: float, replicates: ArrayLike, null: float = 0.0) -> Interval:
    """A bootstrap percentile interval, with the p that inverts it. Undefined replicates are left out."""
    draws = np.asarray(replicates, dtype=float)
    draws = draws[~np.isnan(draws)]
    if math.isnan(value) or draws.size < 2:
        return Interval(value, math.nan, math.nan)
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    tail = min(int((draws <= null).sum()), int((draws >= null).sum()))
    return Interval(value, float(low), float(high), min(1.0, 2 * (tail + 1) / (draws.size + 1)))
