"""How well a score puts one class above another."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.stats.intervals import UNDEFINED, Interval, student


def placements(scores: NDArray[np.floating], side: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each score of one side, the share of the other side's that it beats, ties counting half."""
    others = np.sort(scores[~side])
    return (np.searchsorted(others, scores[side], "left") + np.searchsorted(others, scores[side], "right")) / (
        2 * others.size
    )


def auc(scores: ArrayLike, is_positive: ArrayLike) -> Interval:
    """The chance that a positive outscores a negative, ties counting half, with DeLong's (1988) interval."""
    values, positive = np.asarray(scores, dtype=float), np.asarray(is_positive, dtype=bool)
    if min(positive.sum(), (~positive).sum()) < 2:
        return UNDEFINED
    wins, losses = placements(values, positive), placements(values, ~positive)
    error = math.sqrt(wins.var(ddof=1) / wins.size + losses.var(ddof=1) / losses.size)
    value, low, high, p = student(float(wins.mean()), error, null=0.5)
    return Interval(value, max(low, 0.0), min(high, 1.0), p)
