"""What retraining did to the gap, what it cost, and what remains."""

from collections.abc import Iterator, Sequence

from evenhand.audits.decisions.parts import Judged, capital
from evenhand.fix.outcome import outcome, outcome_findings
from evenhand.fix.retraining.measures import ROUNDS
from evenhand.fix.retraining.training import STAGES, Training
from evenhand.render.wording import listing, number, with_interval
from evenhand.result import Estimate, Where

_TEXT_REMEDIES = {
    "scrub": "names and gendered words were scrubbed (the saved model scrubs new texts itself)",
    "rebalance": "themes were evened out by weights",
}


def findings(training: Training, estimates: Sequence[Estimate]) -> list[str]:
    judged = Judged(estimates)
    return [
        *_outcomes(training, estimates, judged),
        *_cost(training, judged),
        *_remedies(training, judged),
        *_side_effects(training, judged),
        *_amplification(training, judged),
    ]


def _names(training: Training) -> tuple[str, str]:
    factor = training.examples.factor
    return factor.people(training.examples.focus), factor.people(factor.reference)


def focus_where(training: Training, stage: str | None = None) -> Where:
    return training.examples.factor.where(training.examples.focus) | ({"stage": stage} if stage else {})


def _outcomes(training: Training, estimates: Sequence[Estimate], judged: Judged) -> Iterator[str]:
    focus, changes = focus_where(training, "after"), []
    for after in estimates:
        if after.metric != "rate_ratio" or after.where["stage"] != "after":
            continue
        before = judged("rate_ratio", after.where | {"stage": "before"})
        # Another group's ratio is noisy, so only a gap that stands after the fix counts as harm.
        if after.where == focus or (after.verdict == "gap" and outcome(before, after) in ("worse", "crossed")):
            changes.append((f"the rate ratio of {after.label.partition(': ')[2]}", before, after))
    yield from outcome_findings(changes)
    before, after = (judged("rate_ratio", focus_where(training, stage)) for stage in STAGES)
    if outcome(before, after) == "reduced" and after.margin and after.value is not None:
        inside = after.margin.low <= after.value <= after.margin.high
        margin = f"{number(after.margin.low)} to {number(after.margin.high)}"
        yield f"It did not overshoot. The new ratio is {'inside' if inside else 'outside'} the margin of {margin}."
    told = [change[2].where for change in changes]
    remaining = [
        found.label.partition(": ")[2]
        for found in estimates
        if found.metric == "rate_ratio"
        and found.verdict == "gap"
        and found.where["stage"] == "after"
        and found.where not in told
    ]
    if remaining:
        yield f"The remedies were for {' and '.join(_names(training))}. A gap remains for {listing(remaining, 4)}."


def _cost(training: Training, judged: Judged) -> Iterator[str]:
    before, after = (judged("accuracy", {"stage": stage}) for stage in STAGES)
    has_truth = training.examples.people.truth is not None
    yield (
        f"Accuracy against the {'real outcome' if has_truth else 'recorded decisions'} went from "
        f"{number(before.value, 'share')} to {number(after.value, 'share')} on {after.n:,} held-out rows, a change of "
        f"{with_interval(judged('accuracy_change', {}))}."
        + ("" if has_truth else " If those decisions were biased, some of any loss is the bias that was removed.")
    )
    share, agreement = (
        judged("selected_share", {"stage": "after"}).value or 0,
        judged("label_accuracy", {"stage": "after"}),
    )
    base = training.labels["after"][training.examples.held_out].mean()
    if (agreement.low or 0) <= (by_lot := share * base + (1 - share) * (1 - base)):
        yield (
            f"The new model is not shown to do better than drawing lots, which would agree with its labels "
            f"{number(by_lot, 'share')} of the time. Do not decide with it."
        )


def _remedies(training: Training, judged: Judged) -> Iterator[str]:
    features = training.features
    if features.dropped:
        yield f"Dropped {listing([f'{column} ({reason})' for column, reason in features.dropped.items()])}."
    if features.texts and (done := [way for remedy, way in _TEXT_REMEDIES.items() if remedy in training.remedies]):
        yield f"In {listing(features.texts)}, {listing(done)}."
    if training.relabelling:
        yield from _relabelling(training, judged)
    if training.search:
        yield _weights(training)


def _relabelling(training: Training, judged: Judged) -> Iterator[str]:
    assert training.relabelling
    relabelling, rows = training.relabelling, training.examples.training
    old, new = (judged("label_rate_ratio", focus_where(training, stage)) for stage in STAGES)
    changed = (training.labels["before"] != training.labels["after"])[rows].sum()
    yield (
        f"Relabelling from {listing(relabelling.criteria)} changed {changed:,} of {rows.sum():,} training labels. The "
        f"rate ratio in the labels went from {number(old.value)} to {with_interval(new)}, and the new model agrees "
        f"with {number(judged('label_accuracy', {'stage': 'after'}).value, 'share')} of the new labels."
        + (
            f" {relabelling.incomplete:,} rows lack a criterion, and kept their label."
            if relabelling.incomplete
            else ""
        )
    )
    if relabelling.uneven:
        yield (
            f"{capital(' and '.join(_names(training)))} differ in {listing(relabelling.uneven)}. Any bias in a "
            "criterion passes into the new labels, so check how it was measured."
        )


def _weights(training: Training) -> str:
    assert training.search
    search = training.search
    if search.aim is None:
        return (
            "No weights were used, as the validation rows showed no gap that called for them: the ratio there was "
            f"{number(search.trials[0].ratio.value)}."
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


def _side_effects(training: Training, judged: Judged) -> Iterator[str]:
    examples, (focus, reference) = training.examples, _names(training)
    wheres = [examples.factor.where(level) for level in (examples.focus, examples.factor.reference)]

    def shares(metric: str) -> str:
        own, other = (number(judged(metric, where).value, "share") for where in wheres)
        return f"{own} of {focus} and {other} of {reference}"

    yield f"The decision turned to yes for {shares('newly_selected')}, and to no for {shares('no_longer_selected')}."
    for name in ("false_negative_rate", "false_positive_rate"):
        before, after = (judged(f"{name}_gap", focus_where(training, stage)) for stage in STAGES)
        if after.verdict == "gap":
            yield (
                f"The {name.replace('_', ' ')} of {focus} less that of {reference} was "
                f"{number(before.value, 'points')}, and is now {with_interval(after)}."
            )
    if (truth := judged("truth_rate_ratio", focus_where(training))).value is not None:
        yield f"In the real outcome of the same held-out people, the rate ratio is {with_interval(truth)}."


def _amplification(training: Training, judged: Judged) -> Iterator[str]:
    before = focus_where(training, "before")
    amplification, labels, model = (
        judged(name, before) for name in ("amplification", "label_rate_ratio", "rate_ratio")
    )
    if amplification.low is not None and amplification.high is not None and labels.value and model.value:
        wider = max(model.value, 1 / model.value) > max(labels.value, 1 / labels.value)
        clear = not amplification.low <= 1 <= amplification.high
        verb = ("widened" if wider else "narrowed") if clear else "is not shown to have widened or narrowed"
        yield (
            f"The untreated model {verb} the gap in its labels: its rate ratio is {number(model.value)} against their "
            f"{number(labels.value)}, a factor of {with_interval(amplification)}."
        )
    last = [judged("feedback_rate_ratio", focus_where(training, stage) | {"round": ROUNDS}) for stage in STAGES]
    if all(found.value is not None for found in last):
        yield (
            f"After {ROUNDS} rounds of retraining on its own decisions, the untreated model's ratio is "
            f"{with_interval(last[0])}, and the treated model's {with_interval(last[1])}."
        )
