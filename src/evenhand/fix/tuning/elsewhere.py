"""What a tuning did to the audits that it was not aimed at: hiring and reviews, compared as `compare` would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

from evenhand.audits.compare.interface import measure_changes
from evenhand.estimates import Estimate, Estimates
from evenhand.fix.stages import STAGES
from evenhand.render.assembly import Description, Part, caution, describe, finding, judged_estimates
from evenhand.render.statements import Movement
from evenhand.render.wording import badge, caption, meaning, number, why_unmeasurable, with_interval
from evenhand.result import Result
from evenhand.views import Cell, Table

Audits = Mapping[str, Result | str]
"""By probe: its result, or why the model could not take it."""


def elsewhere_parts(before: Audits, after: Audits, model: str) -> Iterator[Part]:
    for probe in before:
        match before[probe], after[probe]:
            case Result() as was, Result() as now:
                yield _compared(probe, was, now, model)
            case (str() as reason, _) | (_, str() as reason):
                yield _unchecked(probe, reason)


def _unchecked(probe: str, reason: str) -> Part:
    return Part(describe=lambda _: [caution(f"Side effects on {probe} could not be checked. {reason}")])


def _compared(probe: str, before: Result, after: Result, model: str) -> Part:
    comparison = measure_changes(dict(zip(STAGES, (before, after), strict=True)), None)
    movements = describe(comparison, judged_estimates(comparison)).briefing.movements
    if not movements:
        return _unchecked(probe, "Its audits before and after share no figure.")
    movements = [replace(each, estimate=_as_side_effect(each, probe, model)) for each in movements]
    return Part([each.estimate for each in movements], partial(_describe, probe, movements))


def _as_side_effect(movement: Movement, probe: str, model: str) -> Estimate:
    """A change under the tuning's own `where`. One that is shown to do harm sets the tuning's verdict."""
    change = movement.estimate
    own = {key: level for key, level in movement.after.where.items() if key != "model"}
    label = caption(movement.after.model_copy(update={"where": own}))
    # As a headline it is corrected anew, and still pays for the changes that it was found among.
    comparisons = ceil(change.q / change.p) if change.q and change.p else change.comparisons
    placed = change.model_copy(update={"where": {"model": model, "probe": probe, **own}})
    return placed.but(primary=movement.is_better is False, label=label, family=None, comparisons=comparisons)


def _describe(probe: str, measured: Sequence[Movement], judged: Estimates) -> Description:
    movements = [replace(each, estimate=judged.by_key[each.estimate.key]) for each in measured]
    changes = [each.estimate for each in movements]
    harms = [each for each in movements if each.estimate.primary and each.estimate.verdict == "gap"]
    for harm in harms:
        was, now = (number(side.value, side.unit) for side in (harm.before, harm.after))
        sentence = f"The fix made {probe} worse: “{harm.estimate.label}” went from {was} to {now}."
        yield replace(harm, sentence=sentence)
        yield caution(f"{sentence} {meaning(harm.estimate, 'change')}", harm.estimate, urgent=True)
    if not harms:
        yield finding(_summary(probe, changes), *changes)
    rows: list[list[Cell]] = [
        [
            each.estimate.label,
            *(number(side.value, side.unit) for side in (each.before, each.after)),
            with_interval(each.estimate),
            badge(each.estimate),
        ]
        for each in movements
    ]
    yield Table(
        title=f"Side effects on {probe}", columns=["Measure", "Before", "After", "Change", "Verdict"], rows=rows
    )


def _summary(probe: str, changes: Sequence[Estimate]) -> str:
    """For an audit in which no harm is shown."""
    unjudged = [change for change in changes if change.verdict == "not_measurable"]
    if len(unjudged) == len(changes):
        return f"What the fix did to {probe} is not known: {why_unmeasurable(unjudged[0])}."
    if unjudged:
        return f"No side effect on {probe} is shown, but part of it has no verdict: {why_unmeasurable(unjudged[0])}."
    if any(change.verdict == "inconclusive" for change in changes):
        return f"No side effect on {probe} is shown, but one is not ruled out. Raise --pairs to settle it."
    return f"The fix did no harm that matters to {probe}. That does not clear the model: see that audit's own report."
