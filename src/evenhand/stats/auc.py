"""How well a score puts one class above another."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.stats.intervals import UNDEFINED, Interval, normal_p, student, wilson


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
    return student(float(wins.mean()), error, null=0.5).within(0.0, 1.0)


def cross_validated_auc(scores: NDArray[np.floating], is_positive: NDArray[np.bool_], units: ArrayLike) -> Interval:
    """The AUC of scores pooled over held-out folds, where rows that share one of the `units` count as one observation.

    Placement values are summed by unit (Obuchowski 1997), and the interval is Wilson's at the effective sample size.
    """
    wins, losses = placements(scores, is_positive), placements(scores, ~is_positive)
    influence = np.empty(scores.size)
    influence[is_positive] = (wins - wins.mean()) / wins.size
    influence[~is_positive] = (losses.mean() - losses) / losses.size
    by_unit = np.bincount(np.unique(np.asarray(units), return_inverse=True)[1], influence)
    # Each pair of units meets twice, as each trains the model that scores the other. That can double the variance.
    value, variance = float(wins.mean()), 2 * float((by_unit**2).sum())
    effective = value * (1 - value) / variance if variance > 1e-12 else by_unit.size
    # No learner can do worse than chance. A held-out score below it is noise, and must not read as a reversed gap.
    value = max(value, 0.5)
    return wilson(value * effective, effective)._replace(p=normal_p((value - 0.5) * 2 * math.sqrt(effective)))
