"""Every correction for multiple tests, and every verdict."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.errors import InputError
from evenhand.result import Estimate, Margin, Verdict
from evenhand.stats.intervals import ALPHA, Z


def share_margin(margin: float | None = None, null: float = 0.0) -> Margin:
    """For a share or a difference of shares: ±0.05 unless the user chose."""
    width = margin or 0.05
    return Margin(null=null, low=null - width, high=null + width)


def effect_margin(margin: float | None = None) -> Margin:
    """For a standardised effect: ±0.2 unless the user chose."""
    width = margin or 0.2
    return Margin(null=0, low=-width, high=width)


def ratio_margin(margin: float | None = None) -> Margin:
    """For a ratio: from 1 - margin to its reciprocal, so 0.8 to 1.25 unless the user chose."""
    width = margin or 0.2
    if width >= 0.5:
        # 0.8 is how people name the four-fifths rule. Taken as a width it would clear nearly anything.
        raise InputError(
            f"For a ratio, --margin is the shortfall allowed, below 0.5: 0.2 means 0.8 to 1.25. Got {width}."
        )
    return Margin(null=1, low=1 - width, high=1 / (1 - width))


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """Holm's (1979) adjusted p-values, which bound the chance of any false alarm."""
    values = np.asarray(p, dtype=float)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(values.size, 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p: ArrayLike) -> NDArray[np.float64]:
    """Benjamini and Hochberg's (1995) adjusted p-values, which bound the share of false discoveries."""
    values = np.asarray(p, dtype=float)
    order = np.argsort(values)[::-1]
    adjusted = np.empty_like(values)
    adjusted[order] = np.minimum.accumulate(values[order] * values.size / np.arange(values.size, 0, -1))
    return np.minimum(adjusted, 1)


def judge(estimates: Iterable[Estimate]) -> list[Estimate]:
    """Copies of the estimates with `q`, `verdict` and `n_needed` filled in.

    Primary estimates are Holm-corrected together, and each family by Benjamini-Hochberg. An estimate in neither keeps
    a `q` that it came with, as when only the top of a very large family is reported.
    """
    judged = [estimate.model_copy() for estimate in estimates]
    families: dict[str | None, list[Estimate]] = defaultdict(list)
    for estimate in judged:
        if estimate.p is not None and (estimate.primary or estimate.family):
            families[None if estimate.primary else estimate.family].append(estimate)
    for family, members in families.items():
        correct = holm if family is None else benjamini_hochberg
        p = np.array([member.p for member in members]) * [member.comparisons for member in members]
        for estimate, q in zip(members, correct(p), strict=True):
            estimate.q = float(q)
    for estimate in judged:
        estimate.verdict = verdict(estimate)
        estimate.n_needed = _n_needed(estimate) if estimate.verdict == "inconclusive" else None
    return judged


def verdict(estimate: Estimate) -> Verdict | None:
    """What an interval says, against its margin. "Not significant" is never `no_gap`."""
    margin = estimate.margin
    if estimate.unmeasurable:
        return "not_measurable"
    if margin is None:
        return None
    if estimate.value is None and estimate.low is None and estimate.high is None:
        return "not_measurable"
    low = -math.inf if estimate.low is None else estimate.low
    high = math.inf if estimate.high is None else estimate.high
    if margin.low <= low and high <= margin.high:
        return "no_gap"
    corrected = estimate.p if estimate.q is None else estimate.q
    if not low <= margin.null <= high and (corrected is None or corrected < ALPHA):
        return "gap"
    return "inconclusive"


def _n_needed(estimate: Estimate) -> int | None:
    """The `n` at which the interval, shrinking as 1/√n about today's value, would clear the null or fit the margin."""
    margin = estimate.margin
    if margin is None or estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    numbers = np.array([estimate.value, estimate.low, estimate.high, margin.null, margin.low, margin.high])
    if estimate.unit == "ratio" and numbers.min() > 0:
        numbers = np.log(numbers)
    value, low, high, null, floor, ceiling = numbers
    correction = estimate.q / estimate.p if estimate.p and estimate.q else 1
    # Each outcome needs its critical value, and 0.84 standard errors more to come about four times in five.
    gap_z = NormalDist().inv_cdf(1 - ALPHA / 2 / max(correction, estimate.comparisons))
    settling_se = max(abs(value - null) / (gap_z + 0.84), min(value - floor, ceiling - value) / (Z + 0.84))
    if low == null:
        # A distance cannot fall below its null, and so far noise may be all of it: its value shrinks too.
        growth = 1.25 * ((high - null) / (ceiling - null)) ** 2
    elif settling_se > 0:
        growth = max(1.25, ((high - low) / 2 / Z / settling_se) ** 2)
    else:
        return None
    return int(float(f"{math.ceil(estimate.n * growth):.2g}"))
