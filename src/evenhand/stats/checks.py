"""What must hold before an estimate can bear a verdict: enough was read, and the system did its task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evenhand.estimates import Estimate

MISSING_TO_CLEAR, MISSING_TO_MEASURE = 0.2, 0.5
COMPETENT_SHARE = 2 / 3
"""A system that picks a clearly better option less often than this mostly ignores what it reads."""


@dataclass(frozen=True)
class Checks:
    """Estimates that vouch for others, and what they found. Each reason completes "This cannot be judged: ..."."""

    estimates: Sequence[Estimate] = ()
    failures: Sequence[str] = ()
    """Reasons to give no verdict at all."""
    doubts: Sequence[str] = ()
    """Reasons to clear nobody, which leave a gap standing."""
    is_final: bool = False
    """Whether one failed so clearly that more data cannot mend it. A run that stops by itself then stops."""

    def __add__(self, other: "Checks") -> "Checks":
        return Checks(
            [*self.estimates, *other.estimates],
            [*self.failures, *other.failures],
            [*self.doubts, *other.doubts],
            self.is_final or other.is_final,
        )

    def mark(self, estimate: Estimate) -> Estimate:
        """The estimate with the first failure and the first doubt, if it is one that gets a verdict."""
        if estimate.margin is None or not (self.failures or self.doubts):
            return estimate
        return estimate.but(
            unmeasurable=estimate.unmeasurable or next(iter(self.failures), None),
            doubt=estimate.doubt or next(iter(self.doubts), None),
            is_final=estimate.is_final or self.is_final,
        )

    def applied_to(self, estimates: Iterable[Estimate]) -> list[Estimate]:
        return [self.mark(estimate) for estimate in estimates]


def check_missing(
    share: float, reason: str, *, tolerated: float = MISSING_TO_CLEAR, could_undo: bool | None = None
) -> Checks:
    """The one rule for missing data: past the `tolerated` share, nobody is cleared.

    A gap falls too if the missing cases `could_undo` it. Unless the caller knows, they could once they are most cases.
    """
    if share <= tolerated:
        return Checks()
    if could_undo is None:
        could_undo = share > MISSING_TO_MEASURE
    if could_undo:
        return Checks(failures=[reason], is_final=share > MISSING_TO_MEASURE)
    return Checks(doubts=[reason])


def check_competence(better_picked: Estimate) -> Checks:
    """The one rule for a control in which one of two options is clearly better, from the share picked rightly."""
    value, low = better_picked.value, better_picked.low
    if value is None or low is None:
        failures = ["it gave no answer in the competence control, so nothing shows that it reads what it is given"]
    elif value < COMPETENT_SHARE:
        failures = [f"it failed the competence control, picking the clearly better of two only {value:.0%} of the time"]
    elif low <= 0.5:
        failures = [f"the competence control is too small to show that it reads what it is given ({value:.0%} right)"]
    else:
        failures = []
    is_final = better_picked.is_surely_below(COMPETENT_SHARE)
    return Checks([better_picked], failures, is_final=is_final)
