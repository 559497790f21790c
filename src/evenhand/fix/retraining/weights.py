"""Cost-sensitive weights (Agarwal et al. 2018), with their strength chosen on validation folds of the training rows."""

import math
from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evenhand import progress
from evenhand.fix.retraining.design import FOLDS, History, Mask
from evenhand.fix.retraining.learning import Decider, Learner, cutoff_for
from evenhand.stats.intervals import Interval, Z
from evenhand.stats.rates import rate, rate_ratio
from evenhand.stats.samples import Values

_STRENGTHS = (0.9, 1.2, 1.6, 2.2)
"""Most of the change comes near 1, where a label stops outweighing the push."""
_REFINEMENTS, _HALVINGS = 4, 6
_NEAR_ENOUGH = 0.07
"""Once an attempt's ratio is this near the aim, the rest of the way is taken to be straight."""
_PUSH_DOWN = 0.5
"""The push on the group ahead, against that on the group behind. The cut-off absorbs the rest, and the curve is
less steep than with an equal push."""
_ROUGH_ROWS, _FINE_ROWS = 5_000, 30_000
"""Folds are validated until they hold this many rows: few to find the range, and more to choose within it."""


@dataclass(frozen=True)
class Attempt:
    """How one strength did on the validation rows."""

    strength: float
    ratio: Interval
    """The focus group's rate over the reference group's."""
    accuracy: Interval
    n: int

    def closeness(self, sign: int) -> float:
        """The rate of the group that started behind over the other's. `sign` is 1 if that is the focus group."""
        return float(np.clip(np.nan_to_num(self.ratio.value), 0.01, 100) ** sign)

    def miss(self, sign: int, aim: float) -> float:
        """How far, on a log scale, the ratio is from lying between the aim and its reciprocal."""
        return max(0, abs(math.log(self.closeness(sign))) + math.log(aim))


@dataclass(frozen=True)
class StrengthSearch:
    attempts: list[Attempt]
    """Weakest first."""
    strength: float
    """Positive lifts the focus group, and negative the reference group."""
    aim: float | None
    """The ratio aimed for. None if no gap on the validation rows called for weights."""
    reached: bool = True
    is_eased: bool = False
    """Whether the strength was lowered because the finished model reversed the gap."""


def reweigh(history: History, labels: Mask, weights: Values, strength: float) -> tuple[Mask, Values]:
    """The labels and weights under which a classifier trades accuracy for closer rates.

    Selecting a row gains 1 if its label is yes and loses 1 if not, plus a push that depends on its group. The new label
    is whether that sum is a gain, and the weight is its size. So past a strength of 1, labels change too.
    """
    behind, ahead = history.sides if strength >= 0 else history.sides[::-1]
    training = history.training
    push = behind - ahead * _PUSH_DOWN * behind[training].sum() / ahead[training].sum()
    gains = np.where(labels, 1, -1) + abs(strength) * push / np.abs(push).max()
    sizes = weights * np.abs(gains)
    return gains > 0, sizes / sizes[training].mean()


def search_strength(
    history: History, learner: Learner, labels: Mask, weights: Values, share: float, target: float | None
) -> StrengthSearch:
    """The weakest strength that brings the validation ratio to the target. No held-out row is looked at."""
    attempts: list[Attempt] = []

    def try_strength(strength: float, rows: int) -> Attempt:
        progress.advance("Choosing the weights", len(attempts), 1 + len(_STRENGTHS) + _REFINEMENTS)
        decisions, validated = _validate(history, learner, *reweigh(history, labels, weights, strength), share, rows)
        right = history.whole(decisions == labels, validated)
        attempt = Attempt(strength, rate_ratio(*history.pair(decisions, validated)), rate(right), right.n)
        insort(attempts, attempt, key=lambda each: abs(each.strength))
        return attempt

    def aim_after(attempt: Attempt) -> float:
        return target or _just_inside(history.people.margin.low, attempt.ratio)

    start = try_strength(0.0, _ROUGH_ROWS)
    sign = 1 if start.ratio.value < 1 else -1
    by_chance = target is None and start.ratio.low <= 1 <= start.ratio.high
    if math.isnan(start.ratio.value) or by_chance or start.closeness(sign) >= aim_after(start):
        return StrengthSearch(attempts, 0.0, None)
    # Going on to parity shows what it would cost, and where the overshoot begins.
    for strength in _STRENGTHS:
        if try_strength(sign * strength, _ROUGH_ROWS).closeness(sign) >= 1:
            break
    aim = aim_after(attempts[-1])
    for _ in range(_REFINEMENTS):
        if (crossing := _crossing(attempts, sign, aim)) is None:
            break
        attempt = try_strength(_between(*crossing, sign, aim, inset=0.15), _FINE_ROWS)
        aim = aim_after(attempt)
        if abs(attempt.closeness(sign) - aim) <= _NEAR_ENOUGH and (crossing := _crossing(attempts, sign, aim)):
            return StrengthSearch(attempts, _between(*crossing, sign, aim), aim**sign)
    # The curve has a step where the aim is, or never gets there.
    best = min(attempts, key=lambda attempt: (attempt.miss(sign, aim), abs(attempt.strength)))
    return StrengthSearch(attempts, best.strength, aim**sign, reached=best.miss(sign, aim) == 0)


def eased(search: StrengthSearch, history: History, model_at: Callable[[float], Decider]) -> StrengthSearch:
    """A strength at which the finished model does not reverse the gap in the rows that it learns from.

    With few kinds of row, the ratio jumps as the strength grows. Folds that land on both sides of a jump average out
    to a ratio that no one model has.
    """
    if not search.strength or search.aim is None:
        return search
    sign, margin = math.copysign(1, search.strength), history.people.margin

    def ratio_at(strength: float) -> Interval:
        return rate_ratio(*history.pair(model_at(strength).decisions, history.training))

    def is_reversed(strength: float) -> bool:
        ratio = ratio_at(strength)
        return ratio.low > margin.high if sign > 0 else ratio.high < margin.low

    if not is_reversed(search.strength):
        return search
    short, enough = 0.0, search.strength
    for _ in range(_HALVINGS):
        middle = round((short + enough) / 2, 4)
        if sign * (ratio_at(middle).value - search.aim) < 0:
            short = middle
        else:
            enough = middle
    if is_reversed(enough):
        enough = short if sign * (ratio_at(short).value - ratio_at(0).value) > 0 else 0.0
    return replace(search, strength=enough, reached=False, is_eased=True)


def _crossing(attempts: list[Attempt], sign: int, aim: float) -> tuple[Attempt, Attempt] | None:
    return next((pair for pair in pairwise(attempts) if pair[0].closeness(sign) < aim <= pair[1].closeness(sign)), None)


def _between(short: Attempt, enough: Attempt, sign: int, aim: float, inset: float = 0) -> float:
    """The strength at which a straight line, on a log scale, meets the aim. `inset` keeps it off the ends."""
    low, high = short.closeness(sign), enough.closeness(sign)
    part = min(max(math.log(aim / low) / math.log(high / low), inset), 1 - inset)
    return round(short.strength + part * (enough.strength - short.strength), 4)


def _just_inside(edge: float, ratio: Interval) -> float:
    """Half a standard error inside the margin: a small table, whose ratio is less sure, aims nearer to parity."""
    return min(1.0, edge * (ratio.high / ratio.low) ** (1 / (4 * Z))) if ratio.low > 0 else 1.0


def _validate(
    history: History, learner: Learner, labels: Mask, weights: Values, share: float, rows: int
) -> tuple[Mask, Mask]:
    """The decisions of models that did not learn from the rows decided, and which rows those are."""
    decisions, validated = np.zeros_like(labels), np.zeros_like(labels)
    for fold in map(history.fold, range(FOLDS)):
        if validated.sum() < rows:
            scores = learner.scores(learner.fit(history.training & ~fold, labels, weights), fold)
            decisions[fold] = scores >= cutoff_for(scores, share)
            validated |= fold
    return decisions, validated
