"""What a fix did to a gap, in words that put the bad news first. Every fix reports through this."""

import math
from collections.abc import Iterable
from typing import Literal, get_args

from evenhand.render.wording import conclusion, number, with_interval
from evenhand.result import Estimate

Outcome = Literal["worse", "crossed", "unchanged", "not_measurable", "may_have_crossed", "reduced", "already_small"]
"""In the order in which a reader must hear them."""

STAGES = ("before", "after")
SMALLEST_CHANGE = 0.1
"""As a share of the gap before."""


def outcome(before: Estimate, after: Estimate) -> Outcome:
    """Compare two judged estimates of one gap. Both need a margin."""
    margin = after.margin
    if margin is None or before.value is None or after.value is None or before.unmeasurable or after.unmeasurable:
        return "not_measurable"
    was, now = (_distance(value, margin.null, after.unit == "ratio") for value in (before.value, after.value))
    mattered, matters = (not margin.low <= value <= margin.high for value in (before.value, after.value))
    if not (mattered or matters):
        return "already_small"
    if mattered and matters and was * now < 0:
        spans_null = after.low is not None and after.high is not None and after.low <= margin.null <= after.high
        if not spans_null:
            return "crossed"
        if abs(now) < abs(was):
            return "may_have_crossed"
    if abs(abs(now) - abs(was)) <= SMALLEST_CHANGE * abs(was):
        return "unchanged"
    return "worse" if abs(now) > abs(was) else "reduced"


def outcome_findings(changes: Iterable[tuple[str, Estimate, Estimate]]) -> list[str]:
    """A finding for each (subject, before, after), the worst first. A subject reads like "the promotion rate ratio"."""
    judged = [(outcome(before, after), subject, before, after) for subject, before, after in changes]
    return [_finding(*change) for change in sorted(judged, key=lambda change: get_args(Outcome).index(change[0]))]


def _finding(kind: Outcome, subject: str, before: Estimate, after: Estimate) -> str:
    if kind == "not_measurable":
        reason = after.unmeasurable or before.unmeasurable or "there was nothing to compare"
        return f"What the fix did to {subject} cannot be judged: {reason.rstrip('.')}."
    opening = {
        "worse": "The fix made things worse",
        "crossed": "The fix overshot, and the gap crossed to the other side",
        "unchanged": "The fix changed nothing that matters",
        "may_have_crossed": "The fix narrowed the gap, though it may have overshot",
        "reduced": "The fix narrowed the gap",
        "already_small": "The fix changed nothing that matters, as the measured gap was already inside the margin",
    }[kind]
    remains = "A gap remains." if after.verdict == "gap" and kind in ("reduced", "unchanged") else conclusion(after)
    return f"{opening}: {subject} went from {number(before.value, before.unit)} to {with_interval(after)}. {remains}"


def _distance(value: float, null: float, is_ratio: bool) -> float:
    """Signed, and on a log scale for a ratio, so that a half and a double are equally far from 1."""
    return math.log(max(value, 1e-9) / null) if is_ratio else value - null
