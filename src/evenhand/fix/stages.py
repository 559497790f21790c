"""What a fix did to a gap: its estimates before and after, in words that put the bad news first."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, get_args

from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, caution, finding
from evenhand.render.figures import dot_plot
from evenhand.render.statements import Movement, allows
from evenhand.render.wording import conclusion, number, side_of, with_interval
from evenhand.stats.outcomes import Outcome, outcome_of
from evenhand.views import DotPlot

STAGES = ("before", "after")
_HARMS = ("worse", "crossed")
_OPENINGS = {
    "worse": "The fix made things worse",
    "crossed": "The fix overshot, and the gap crossed to the other side",
    "unchanged": "The fix changed nothing that matters",
    "may_have_crossed": "The fix narrowed the gap, though it may have overshot",
    "reduced": "The fix narrowed the gap",
    "already_small": "The fix changed nothing that matters, as the measured gap was small to begin with",
}
_UNSURE = {"worse": "The fix may have made things worse", "reduced": "The fix may have narrowed the gap"}


class Change(NamedTuple):
    """Two judged estimates that differ only in `where.stage`."""

    before: Estimate
    after: Estimate

    @property
    def outcome(self) -> Outcome:
        return outcome_of(*self)

    @property
    def may_be_chance(self) -> bool:
        """Whether the interval after the fix allows a gap of the old size, on either side.

        A gap that was not there before the fix is not excused in this way.
        """
        before, after = self
        if self.outcome not in _UNSURE or before.value is None or after.margin is None:
            return False
        was_there = before.verdict == "gap" and side_of(before) == side_of(after)
        if self.outcome == "worse" and after.verdict == "gap" and not was_there:
            return False
        null = after.margin.null
        mirrored = null**2 / before.value if after.unit == "ratio" and before.value else 2 * null - before.value
        return allows(after, before.value) or allows(after, mirrored)

    @property
    def did_harm(self) -> bool:
        return self.outcome in _HARMS and not self.may_be_chance

    @property
    def opening(self) -> str:
        if not self.may_be_chance:
            return _OPENINGS[self.outcome]
        if self.outcome == "worse" and side_of(self.before) * side_of(self.after) < 0:
            return "The fix may have overshot"
        return _UNSURE[self.outcome]


def changes(judged: Estimates, afters: Iterable[Estimate]) -> list[Change]:
    """Each of the given estimates that is from after the fix, with its counterpart from before."""
    return [
        Change(judged.at(after.metric, after.where | {"stage": "before"}), after)
        for after in afters
        if after.where.get("stage") == "after"
    ]


def outcome_findings(found: Iterable[Change], subject: Callable[[Estimate], str]) -> Description:
    """A finding and a movement for each change, the worst first. A subject reads like "the promotion rate ratio"."""
    for change in sorted(found, key=lambda change: get_args(Outcome).index(change.outcome)):
        before, after = change
        if change.outcome == "not_measurable":
            reason = after.unmeasurable or before.unmeasurable or "there was nothing to compare"
            yield finding(f"What the fix did to {subject(after)} is not known: {reason.rstrip('.')}.", *change)
        else:
            text = (
                f"{change.opening}: {subject(after)} went from {number(before.value, before.unit)} to "
                f"{with_interval(after)}. {conclusion(after)}"
            )
            yield caution(text, after, urgent=True) if change.outcome in _HARMS else finding(text, after)
        yield movement(change, subject(after))


def movement(change: Change, subject: str) -> Movement:
    """A change as the first screen tells it. Only a gap that was shown can have been improved on."""
    before, after = change
    if change.outcome == "not_measurable":
        return Movement(after, before, after, f"What the fix did to {subject.rstrip(',')} is not known.", None)
    went = f"went from {number(before.value, before.unit)} to {number(after.value, after.unit)}"
    is_better = True if change.outcome in ("reduced", "may_have_crossed") and before.verdict == "gap" else None
    is_better = False if change.outcome in _HARMS else is_better
    # As a headline, "nothing that matters" would pass for an all-clear.
    opening = "The fix did not help here" if change.outcome == "unchanged" else change.opening
    return Movement(after, before, after, f"{opening}: {subject} {went}.", None if change.may_be_chance else is_better)


def change_plot(
    title: str, found: Iterable[Change], name: Callable[[Estimate], str], axis: str, caption: str = ""
) -> DotPlot:
    """A row for each change, with a mark for before and one for after."""
    marks = [(name(change.after), stage, each) for change in found for stage, each in zip(STAGES, change, strict=True)]
    return dot_plot(title, [(label, stage.capitalize(), each) for label, stage, each in marks], axis, caption)
