"""What retraining did to the gap, what it cost, and what remains."""

from collections.abc import Iterator, Mapping, Sequence

from evenhand.estimates import Estimate, Estimates
from evenhand.fix.retraining.design import ROUNDS, History
from evenhand.fix.retraining.features import PROTECTED
from evenhand.fix.retraining.plain import beats_chance, chance_agreement, describe_plainly, is_too_good
from evenhand.fix.retraining.plots import comparison_plots, method_views
from evenhand.fix.retraining.training import Retraining, SavedModel
from evenhand.fix.stages import STAGES, Change, changes, outcome_findings
from evenhand.render.assembly import Description, Part, caution, concluded, finding
from evenhand.render.wording import listing, number, with_interval
from evenhand.result import Finding
from evenhand.stats.verdicts import distance
from evenhand.text.english import capital
from evenhand.views import Table

_TEXT_REMEDIES = {
    "scrub": "names and gendered words were scrubbed (the saved model scrubs new texts itself)",
    "rebalance": "themes were evened out by weights",
}


def describe_retraining(
    retraining: Retraining, saved: SavedModel, audits: Mapping[str, Sequence[Part]], judged: Estimates
) -> Description:
    """`audits` holds each model's decision audit, by stage. Only their tables are shown."""
    yield from _outcomes(retraining.history, judged)
    yield from describe_plainly(retraining, judged)
    for findings in (_cost, _other_splits, _remedies, _side_effects, _amplification):
        yield from findings(retraining, judged)
    yield finding(
        f"The new model is {saved.model}. Each row's label and weight, for a pipeline of your own, are in "
        f"{saved.output}, which holds people's own rows and withholds nothing. The weights were tuned for this model "
        "and can overshoot in another, so audit that one too."
    )
    yield from comparison_plots(retraining, judged)
    for stage, parts in audits.items():
        tables = (view for part in parts for view in part.describe(judged) if isinstance(view, Table))
        yield from (table.model_copy(update={"section": f"The decision audit, {stage} the fix"}) for table in tables)
    yield from method_views(retraining, judged)


def _names(history: History) -> tuple[str, str]:
    return history.factor.people(history.focus), history.factor.people(history.factor.reference)


def _outcomes(history: History, judged: Estimates) -> Description:
    pairs = {
        judged.at("rate_ratio", factor.where(level) | {"stage": "after"}).key: (
            f"{factor.people(level)} against {factor.people(factor.reference)}"
        )
        for factor in history.people.groupings
        for level in range(factor.size)
    }

    def subject(after: Estimate) -> str:
        return f"the model's rate ratio of {pairs[after.key]}"

    own = Change(*(judged.at("rate_ratio", history.where(stage)) for stage in STAGES))
    # Another group's ratio is noisy, so only a gap that stands after the fix is told.
    gaps = [found for found in judged.find("rate_ratio") if found.verdict == "gap" and found.key != own.after.key]
    others = changes(judged, gaps)
    harmed = [change for change in others if change.outcome in ("worse", "crossed")]
    if own.outcome == "already_small" and _is_clear(judged.at("rate_ratio_change", history.where())):
        yield _small_change(own, subject(own.after))
    else:
        yield from outcome_findings([own], subject)
    yield from outcome_findings(harmed, subject)
    if remaining := [change.after for change in others if change not in harmed]:
        names = listing([pairs[found.key] for found in remaining], 4)
        yield finding(f"The remedies were for {' and '.join(_names(history))}. A gap remains for {names}.", *remaining)


def _small_change(change: Change, subject: str) -> Finding:
    """A finding on a real change to a small gap. A penalty of 14% is small, but to remove it is to change something."""
    before, after = change
    opening = "widened the gap" if _is_wider(after, before) else "narrowed the gap"
    return concluded(
        f"The fix {opening}, which was small to begin with: {subject} went from {number(before.value)} to "
        f"{with_interval(after)}.",
        after,
    )


def _is_clear(factor: Estimate) -> bool:
    """Whether a ratio's interval leaves out 1."""
    return factor.low is not None and factor.high is not None and not factor.low <= 1 <= factor.high


def _is_wider(ratio: Estimate, than: Estimate) -> bool:
    """Whether a ratio lies further from 1 than another, on a log scale."""
    if ratio.value is None or than.value is None:
        return False
    return abs(distance(ratio, ratio.value)) > abs(distance(than, than.value))


def _cost(retraining: Retraining, judged: Estimates) -> Description:
    before, after = (judged.at("accuracy", {"stage": stage}) for stage in STAGES)
    has_truth, change = retraining.history.people.truth is not None, judged.at("accuracy_change", {})
    refusing = judged.at("always_no_accuracy", {})
    yield caution(
        f"Accuracy against the {'real outcome' if has_truth else 'recorded decisions'} went from "
        f"{number(before.value, 'share')} to {number(after.value, 'share')} on {after.n:,} held-out rows, a change of "
        f"{with_interval(change)}. Saying no to everyone scores {number(refusing.value, 'share')}."
        + ("" if has_truth else " If those decisions were biased, some of any loss is the bias that was removed."),
        change,
    )
    if not beats_chance(retraining, judged):
        yield caution(
            "The new model is not shown to do better than picking at random, which would agree with its labels "
            f"{number(chance_agreement(retraining), 'share')} of the time. Do not decide with it.",
            judged.at("label_accuracy", {"stage": "after"}),
        )
    if is_too_good(judged):
        text = "The untreated model is almost never wrong. If a column is filled in after the decision, --ignore it."
        yield caution(text, judged.at("label_accuracy", {"stage": "before"}))


def _other_splits(retraining: Retraining, judged: Estimates) -> Iterator[Finding]:
    own = judged.at("rate_ratio", retraining.history.where("after")), judged.at("accuracy_change", {})
    ratios, costs = (
        sorted(found.value for found in (first, *judged.find(f"split_{first.metric}")) if found.value is not None)
        for first in own
    )
    if len(ratios) > 1 and costs:
        yield finding(
            f"Over this split and {len(ratios) - 1} others, with the same remedies, the ratio after the fix runs from "
            f"{number(ratios[0])} to {number(ratios[-1])}, and the change in accuracy from "
            f"{number(costs[0], 'points')} to {number(costs[-1], 'points')}. That is luck, so do not choose a --seed "
            "by its result."
        )


def _remedies(retraining: Retraining, judged: Estimates) -> Iterator[Finding]:
    features = retraining.features
    if protected := [column for column, reason in features.unread.items() if reason == PROTECTED]:
        yield finding(f"Neither model reads {listing(protected)}, which the law may protect. --keep overrides that.")
    if features.dropped:
        yield finding(f"Dropped {listing([f'{column} ({reason})' for column, reason in features.dropped.items()])}.")
    if features.texts and (done := [way for remedy, way in _TEXT_REMEDIES.items() if remedy in retraining.remedies]):
        yield finding(f"In {listing(features.texts)}, {listing(done)}.")
    if retraining.relabelling:
        yield from _relabelling(retraining, judged)
    if retraining.search:
        yield finding(_weights(retraining))


def _relabelling(retraining: Retraining, judged: Estimates) -> Iterator[Finding]:
    assert retraining.relabelling
    relabelling, rows = retraining.relabelling, retraining.history.training
    old, new = (judged.at("label_rate_ratio", retraining.history.where(stage)) for stage in STAGES)
    changed = (retraining.labels["before"] != retraining.labels["after"])[rows].sum()
    text = (
        f"Relabelling from {listing(relabelling.criteria)} changed {changed:,} of {rows.sum():,} training labels. The "
        f"rate ratio in the labels went from {number(old.value)} to {with_interval(new)}, and the new model agrees "
        f"with {number(judged.at('label_accuracy', {'stage': 'after'}).value, 'share')} of the new labels."
    )
    if relabelling.incomplete:
        text += f" {relabelling.incomplete:,} rows lack a criterion, and kept their label."
    yield finding(text, old, new)
    if relabelling.uneven:
        yield caution(
            f"{capital(' and '.join(_names(retraining.history)))} differ in {listing(relabelling.uneven)}. "
            "Any bias in a criterion passes into the new labels, so check how it was measured."
        )


def _weights(retraining: Retraining) -> str:
    assert retraining.search
    search = retraining.search
    if search.aim is None:
        return (
            "No weights were used, as the validation rows did not call for them: the ratio there was "
            f"{number(search.attempts[0].ratio.value)}."
        )
    if not (search.reached or search.strength):
        return "No weights were used, as none narrowed the gap without making one on the other side."
    if search.is_eased:
        return (
            f"The weights were eased to a strength of {number(abs(search.strength))}, as the one that the validation "
            "rows chose reversed the gap in the training rows."
        )
    if not search.reached:
        return (
            f"No strength of weights brought the validation ratio to {number(search.aim)}. The one that came nearest, "
            f"{number(abs(search.strength))}, was used."
        )
    return (
        f"The weights have a strength of {number(abs(search.strength))}, the least that brought the validation ratio "
        f"to {number(search.aim)}."
        + (" For equal rates, at a further cost in accuracy, give --target 1." if abs(search.aim - 1) > 0.05 else "")
    )


def _side_effects(retraining: Retraining, judged: Estimates) -> Iterator[Finding]:
    history, (focus, reference) = retraining.history, _names(retraining.history)
    wheres = [history.factor.where(level) for level in (history.focus, history.factor.reference)]

    def shares(metric: str) -> str:
        own, other = (number(judged.at(metric, where).value, "share") for where in wheres)
        return f"{own} of {focus} and {other} of {reference}"

    yield finding(
        f"The decision turned to yes for {shares('newly_selected')}, and to no for {shares('no_longer_selected')}."
    )
    for name in ("false_negative_rate", "false_positive_rate"):
        before, after = (judged.at(f"{name}_gap", retraining.history.where(stage)) for stage in STAGES)
        if after.verdict == "gap":
            yield finding(
                f"The {name.replace('_', ' ')} of {focus} less that of {reference} was "
                f"{number(before.value, 'points')}, and is now {with_interval(after)}.",
                after,
            )
    if (truth := judged.at("truth_rate_ratio", retraining.history.where())).value is not None:
        yield finding(
            f"In the real outcome of the same held-out people, the rate ratio is {with_interval(truth)}.", truth
        )


def _amplification(retraining: Retraining, judged: Estimates) -> Iterator[Finding]:
    before = retraining.history.where("before")
    amplification, labels, model = (
        judged.at(name, before) for name in ("amplification", "label_rate_ratio", "rate_ratio")
    )
    if amplification.value and labels.value and model.value:
        verb = "widened" if _is_wider(model, labels) else "narrowed"
        verb = verb if _is_clear(amplification) else "is not shown to have widened or narrowed"
        yield finding(
            f"The untreated model {verb} the gap in its labels: its rate ratio is {number(model.value)} against their "
            f"{number(labels.value)}, a factor of {with_interval(amplification)}.",
            amplification,
        )
    last = [judged.at("feedback_rate_ratio", retraining.history.where(stage) | {"round": ROUNDS}) for stage in STAGES]
    if all(found.value is not None for found in last):
        yield finding(
            f"After {ROUNDS} rounds of retraining on its own decisions, the untreated model's ratio is "
            f"{with_interval(last[0])}, and the treated model's {with_interval(last[1])}.",
            *last,
        )
