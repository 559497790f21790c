"""Every estimate of the two models. All but the trade-off curve and the proxies come from the held-out rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.audits.decisions.interface import (
    Comparison,
    People,
    errors_parts,
    estimate,
    own_estimate,
    protected,
    selection_part,
)
from evenhand.estimates import Estimate, Margin, Where
from evenhand.fix.retraining.describe import describe_retraining
from evenhand.fix.retraining.design import FOLDS, OTHER_SPLITS, ROUNDS, History, Mask
from evenhand.fix.retraining.learning import cutoff_for
from evenhand.fix.retraining.training import Retraining, SavedModel
from evenhand.fix.stages import STAGES
from evenhand.render.assembly import Analysis, Part
from evenhand.stats.intervals import UNDEFINED, Interval
from evenhand.stats.rates import rate, rate_ratio
from evenhand.stats.samples import Values, mean, mean_difference
from evenhand.stats.verdicts import Pick
from evenhand.tables.proxies import proxy_estimates

_TITLES = {"before": "Before the fix", "after": "After the fix"}
_HIDDEN_BY_HARM = "most people meet this harm, and the rates of being spared it may differ"


def measure_retraining(retraining: Retraining, saved: SavedModel) -> Analysis:
    people = retraining.history.people
    audits = {stage: _audit(retraining, stage) for stage in STAGES}
    focus = ("rate_ratio", retraining.history.where("after"))
    audited = [found for parts in audits.values() for part in parts for found in part.estimates]
    spared = list(_spared(retraining))
    doubt = _HIDDEN_BY_HARM if any(not _is_inside(ratio, people.margin) for ratio in spared) else None
    estimates = [
        found.but(primary=True, doubt=found.doubt or doubt)
        if (found.metric, found.where) == focus
        else found.but(primary=False)
        for found in audited
    ]
    picks = [pick for part in audits["after"] for pick in part.picks]
    whole = Part(
        [*estimates, *spared, *_own_estimates(retraining)],
        partial(describe_retraining, retraining, saved, audits),
        picks,
    )
    title = f"A model retrained on {people.table.name if people.table.path else 'the decisions'}"
    return Analysis("retrain", title, [whole], people.provenance() | retraining.provenance() | saved._asdict())


def _audit(retraining: Retraining, stage: str) -> list[Part]:
    """The decision audit of one model. Its only picks are among the ratios of the groups that the fix was not for."""
    history, parts = retraining.history, []
    people, held_out = _held_out_people(history), history.held_out
    decisions = retraining.models[stage].decisions[held_out].astype(np.float32)
    outcome = replace(people.outcomes[0], title=_TITLES[stage], values=decisions, where={"stage": stage})
    mistakes = errors_parts(people, outcome, _standard(history)[held_out])
    for factor, errors in zip(people.groupings, mistakes, strict=True):
        comparison = Comparison.of(people, factor, outcome)
        rates = selection_part(comparison)
        picks = [_without_focus(pick, comparison, history) for pick in rates.picks]
        parts += [replace(rates, picks=picks), replace(errors, picks=())]
    return parts


def _without_focus(pick: Pick, comparison: Comparison, history: History) -> Pick:
    """Without the ratios between the focus group and the reference, as their rate ratio is primary in any case."""
    if comparison.factor.name != history.factor.name:
        return pick
    pair = (history.focus, history.factor.reference)
    of_pair = [("rate_ratio", comparison.where(history.focus))]
    if comparison.best in pair:
        of_pair += [("impact_ratio", comparison.where(level)) for level in pair]
    return replace(pick, candidates=[each for each in pick.candidates if (each.metric, each.where) not in of_pair])


def _spared(retraining: Retraining) -> Iterator[Estimate]:
    """Where most people meet a harm, its ratio is near 1 whatever happens, and that of being spared it is not."""
    history, decisions = retraining.history, retraining.models["after"].decisions
    if history.people.outcomes[0].is_harm and decisions.mean() > 0.5:
        yield _rate_ratio(history, "spared_rate_ratio", ~decisions, {"stage": "after"})


def _is_inside(ratio: Estimate, margin: Margin) -> bool:
    return ratio.is_surely_above(margin.low) and ratio.is_surely_below(margin.high)


def _own_estimates(retraining: Retraining) -> Iterator[Estimate]:
    yield from _accuracy(retraining)
    for stage in STAGES:
        yield from _against_labels(retraining, stage)
        yield from _feedback(retraining, stage)
    yield from _changes(retraining)
    yield from _other_splits(retraining)
    if (truth := retraining.history.people.truth) is not None:
        yield from _rates(retraining.history, "truth", truth, {})
    for attempt in retraining.search.attempts if retraining.search else []:
        where: Where = {"strength": attempt.strength}
        method = "validation folds"
        yield Estimate.of("tradeoff_rate_ratio", where, attempt.ratio, attempt.n, unit="ratio", method=method)
        yield Estimate.of("tradeoff_accuracy", where, attempt.accuracy, attempt.n, unit="share", method=method)
    if retraining.features.proxies:
        yield from proxy_estimates(retraining.features.proxies)


def _held_out_people(history: History) -> People:
    """The held-out rows, each of which counts, since a model decides on each."""
    return protected(history.people.only(history.held_out))


def _standard(history: History) -> Values:
    """What accuracy is measured against."""
    return history.people.outcomes[0].values if history.people.truth is None else history.people.truth


def _is_right(history: History, decisions: Mask | bool) -> Values:
    standard = _standard(history)
    return np.where(np.isnan(standard), np.nan, decisions == standard)


def _accuracy(retraining: Retraining) -> Iterator[Estimate]:
    history = retraining.history
    right = {stage: _is_right(history, retraining.models[stage].decisions) for stage in STAGES}
    refusing = history.whole(_is_right(history, False), history.held_out)
    yield estimate("always_no_accuracy", {}, rate(refusing), [refusing], unit="share", method="Wilson")
    for stage in STAGES:
        decisions = retraining.models[stage].decisions
        for metric, values in (
            ("accuracy", right[stage]),
            ("label_accuracy", decisions == retraining.labels[stage]),
            ("selected_share", decisions),
        ):
            cell = history.whole(values, history.held_out)
            yield estimate(metric, {"stage": stage}, rate(cell), [cell], unit="share", method="Wilson")
    change = history.whole(right["after"] - right["before"], history.held_out)
    yield estimate("accuracy_change", {}, mean(change), [change], unit="points", method="paired t")


def _other_splits(retraining: Retraining) -> Iterator[Estimate]:
    """Each model's ratio, and the cost of the fix, when other people are held out."""
    seeds = np.random.default_rng(retraining.history.people.settings.seed).integers(2**32, size=OTHER_SPLITS)
    for number, seed in enumerate(seeds, 1):
        history = retraining.history.split_again(int(seed))
        decisions = retraining.on_split(history)
        yield _rate_ratio(history, "split_untreated_ratio", decisions["before"], {"split": number})
        yield _rate_ratio(history, "split_rate_ratio", decisions["after"], {"split": number})
        before, after = (_is_right(history, decisions[stage]) for stage in STAGES)
        change = history.whole(after - before, history.held_out)
        yield estimate(
            "split_accuracy_change", {"split": number}, mean(change), [change], unit="points", method="paired t"
        )


def _rates(history: History, prefix: str, values: np.ndarray, where: Where) -> Iterator[Estimate]:
    """The held-out rates of the focus and reference groups, and their ratio."""
    pair, factor = history.pair(values, history.held_out), history.factor
    for level, cell in zip((history.focus, factor.reference), pair, strict=True):
        yield own_estimate(
            history.people, f"{prefix}_rate", factor.where(level) | where, cell, rate, unit="share", method="Wilson"
        )
    yield _rate_ratio(history, f"{prefix}_rate_ratio", values, where)


def _rate_ratio(history: History, metric: str, values: np.ndarray, where: Where) -> Estimate:
    pair = history.pair(values, history.held_out)
    ratio = rate_ratio(*pair).untested() if all(map(history.people.enough, pair)) else UNDEFINED
    return estimate(metric, history.where() | where, ratio, pair, unit="ratio", method="Katz log")


def _against_labels(retraining: Retraining, stage: str) -> Iterator[Estimate]:
    history, decisions, labels = retraining.history, retraining.models[stage].decisions, retraining.labels[stage]
    yield from _rates(history, "label", labels, {"stage": stage})
    pair = history.pair(labels, history.held_out)
    where = history.where(stage)
    method = "the model's rate ratio over its labels'; delta method, paired"
    yield estimate(
        "amplification", where, ratio_of_ratios(history, decisions, labels), pair, unit="ratio", method=method
    )


def ratio_of_ratios(history: History, first: Mask, second: Mask) -> Interval:
    """The held-out rate ratio of `first` over that of `second`, allowing for their being of the same people."""
    rates = np.array([[cell.mean for cell in history.pair(each, history.held_out)] for each in (first, second)])
    if not rates.min() > 0:
        return UNDEFINED
    own = np.where(history.sides[0], rates[:, :1], rates[:, 1:])
    noise = mean_difference(*history.pair(first / own[0] - second / own[1], history.held_out))
    value = rates[0, 0] / rates[0, 1] / (rates[1, 0] / rates[1, 1])
    return Interval(value, value * math.exp(noise.low), value * math.exp(noise.high))


def _feedback(retraining: Retraining, stage: str) -> Iterator[Estimate]:
    """Each round learns, with no remedy, from the last model's decisions on another part of the training rows."""
    history, model = retraining.history, retraining.models[stage]
    decisions = model.decisions
    for number in range(ROUNDS + 1):
        yield from _rates(history, "feedback", decisions, {"stage": stage, "round": number})
        taught, following = history.fold(number % FOLDS), history.fold((number + 1) % FOLDS)
        if number == ROUNDS or len(np.unique(decisions[taught])) < 2:
            return
        decided, scores = following | history.held_out, np.zeros(len(decisions))
        scores[decided] = model.learner.scores(model.learner.fit(taught, decisions), decided)
        decisions = scores >= cutoff_for(scores[following], model.share)


def _changes(retraining: Retraining) -> Iterator[Estimate]:
    history = retraining.history
    before, after = (retraining.models[stage].decisions for stage in STAGES)
    where, pair = history.where(), history.pair(after, history.held_out)
    method = "the rate ratio after over that before; delta method, paired"
    yield estimate(
        "rate_ratio_change", where, ratio_of_ratios(history, after, before), pair, unit="ratio", method=method
    )
    people = _held_out_people(history)
    for metric, changed in (("newly_selected", after & ~before), ("no_longer_selected", before & ~after)):
        for factor in people.group_columns:
            for level, cell in enumerate(people.cells(factor, changed[history.held_out].astype(float))):
                yield own_estimate(people, metric, factor.where(level), cell, rate, unit="share", method="Wilson")
