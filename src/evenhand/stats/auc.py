"""How well a score puts one class above another."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evenhand.stats.intervals import UNDEFINED, Interval, student


def auc(scores: ArrayLike, is_positive: ArrayLike) -> Interval:
    """The chance that a positive outscores a negative, ties counting half, with DeLong's (1988) interval."""
    values, positive = np.asarray(scores, dtype=float), np.asarray(is_positive, dtype=bool)
    above, below = np.sort(values[positive]), np.sort(values[~positive])
    if min(above.size, below.size) < 2:
        return UNDEFINED
    wins, losses = (
        (np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")) / (2 * others.size)
        for own, others in ((above, below), (below, above))
    )
    error = math.sqrt(wins.var(ddof=1) / wins.size + losses.var(ddof=1) / losses.size)
    value, low, high, p = student(float(wins.mean()), error, null=0.5)
    return Interval(value, max(low, 0.0), min(high, 1.0), p)
