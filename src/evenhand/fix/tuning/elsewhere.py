"""What a tuning did to the audits that it was not aimed at: hiring and reviews, compared as `compare` would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

from evenhand.audits.compare.interface import measure_changes
from evenhand.estimates import Estimate, Estimates
from evenhand.fix.stages import STAGES
from evenhand.render.assembly import Description, Part, caution, describe, finding, judged_estimates
from evenhand.render.statements import Movement, next_step
from evenhand.render.wording import badge, caption, meaning, number, why_unmeasurable, with_interval
from evenhand.result import Result
from evenhand.stats.verdicts import beyond_chance
from evenhand.views import Cell, Table

Audits = Mapping[str, Result | str]
"""By probe: its result, or why the model could not take it."""
_ABILITIES = {"missing_share": -1, "better_pick_share": 1, "grounded_share": 1}
"""The checks that a model does its task at all, each with its good direction."""
_SURE = 0.01
"""The p below which a check has worsened. It is strict, as each audit has two."""


@dataclass(frozen=True)
class _SideEffects:
    """What became of one audit."""

    probe: str
    gaps: Sequence[Movement]
    losses: Sequence[Movement]
    """The checks that are shown to have worsened."""


def elsewhere_parts(before: Audits, after: Audits, model: str) -> Iterator[Part]:
    if not before:
        yield Part(
            describe=lambda _: [caution("Side effects on hiring and reviews were not looked for. Give --pairs.")]
        )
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
    changes = judged_estimates(comparison)
    movements = describe(comparison, changes).briefing.movements
    if not movements:
        return _unchecked(probe, "Its audits before and after share no figure.")
    losses = [replace(each, estimate=_as_side_effect(each, probe, model)) for each in _losses(before, after, changes)]
    gaps = []
    for each in movements:
        change = _as_side_effect(each, probe, model)
        if each.estimate.verdict == "not_measurable":
            # A fix that stops the model from doing its task may hide any gap there, so it gets no all-clear.
            is_broken = bool(losses) and _was_judged(each)
            reason = _why_unjudged(each, before, after)
            change = change.but(unmeasurable=reason, primary=is_broken)
        gaps.append(replace(each, estimate=change))
    return Part([each.estimate for each in (*gaps, *losses)], partial(_describe, _SideEffects(probe, gaps, losses)))


def _losses(before: Result, after: Result, changes: Estimates) -> Iterator[Movement]:
    for metric, direction in _ABILITIES.items():
        if not changes.find(f"{metric}_difference"):
            continue
        change = changes.get(f"{metric}_difference").but(q=None, trend=None)
        is_lower = change.margin and change.value and direction * change.value < change.margin.low
        if is_lower and beyond_chance(change, _SURE):
            # It is a cost, and no gender gap, so it gets no verdict of its own.
            yield Movement(change.but(margin=None), before.get(metric), after.get(metric), "", None)


def _was_judged(movement: Movement) -> bool:
    return movement.before.verdict not in (None, "not_measurable")


def _why_unjudged(movement: Movement, before: Result, after: Result) -> str:
    """The reason that the audit itself gave, at the first stage at which it had no verdict."""
    for stage, own, audit in zip(STAGES, (movement.before, movement.after), (before, after), strict=True):
        if own.verdict in (None, "not_measurable") or own.doubt:
            reasons = (each.unmeasurable or each.doubt for each in (own, *audit.primary))
            if reason := next(filter(None, reasons), None):
                return f"{stage} the fix, {reason}"
    return why_unmeasurable(movement.estimate)


def _as_side_effect(movement: Movement, probe: str, model: str) -> Estimate:
    """A change under the tuning's own `where`. One that is shown to do harm sets the tuning's verdict."""
    change = movement.estimate
    own = {key: level for key, level in movement.after.where.items() if key != "model"}
    label = caption(movement.after.model_copy(update={"where": own}))
    # As a headline it is corrected anew, and still pays for the changes that it was found among.
    comparisons = ceil(change.q / change.p) if change.q and change.p else change.comparisons
    placed = change.model_copy(update={"where": {"model": model, "probe": probe, **own}})
    return placed.but(primary=movement.is_better is False, label=label, family=None, comparisons=comparisons)


def _went(movement: Movement) -> str:
    was, now = (number(side.value, side.unit) for side in (movement.before, movement.after))
    return f"“{movement.estimate.label}” went from {was} to {now}"


def _describe(effects: _SideEffects, judged: Estimates) -> Description:
    probe = effects.probe
    movements = [replace(each, estimate=judged.by_key[each.estimate.key]) for each in effects.gaps]
    changes = [each.estimate for each in movements]
    harms = [each for each in movements if each.estimate.primary and each.estimate.verdict == "gap"]
    for harm in harms:
        sentence = f"The fix made {probe} worse: {_went(harm)}."
        yield replace(harm, sentence=sentence)
        yield caution(f"{sentence} {meaning(harm.estimate, 'change')}", harm.estimate, urgent=True)
    for loss in effects.losses:
        yield caution(f"The fix has a cost in {probe}: {_went(loss)}.", loss.estimate, urgent=True)
    lost = [each for each in movements if each.estimate.verdict == "not_measurable" and _was_judged(each)]
    for broken in (each for each in lost if each.estimate.primary):
        yield replace(broken, sentence=f"The fix harmed the model's answers in {probe}, which can no longer be judged.")
        yield next_step("not_measurable", f"Do not rely on this fix. Read the model's replies in the {probe} folder.")
    if not harms:
        summary = _summary(effects, changes)
        # With no cost to account for it, the first screen would not say that a verdict was lost.
        yield caution(summary, *changes, urgent=True) if lost and not effects.losses else finding(summary, *changes)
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


def _summary(effects: _SideEffects, changes: Sequence[Estimate]) -> str:
    """For an audit in which no gap is shown to be worse."""
    probe = effects.probe
    none_shown = f"No {'wider gap in' if effects.losses else 'side effect on'} {probe} is shown"
    unjudged = [change for change in changes if change.verdict == "not_measurable"]
    if len(unjudged) == len(changes):
        return f"What the fix did to {probe} is not known: {why_unmeasurable(unjudged[0])}."
    if unjudged:
        return f"{none_shown}, but part of it has no verdict: {why_unmeasurable(unjudged[0])}."
    if any(change.verdict == "inconclusive" for change in changes):
        return f"{none_shown}, but one is not ruled out. Raise --pairs to settle it."
    cleared = "widened no gap that matters in" if effects.losses else "did no harm that matters to"
    return f"The fix {cleared} {probe}. That does not clear the model: see that audit's own report."
