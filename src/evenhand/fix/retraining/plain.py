"""What a retraining's first screen says: who is favoured, what must be known at once, and what to do next."""

from collections.abc import Iterator
from statistics import fmean
from typing import get_args

import numpy as np

from evenhand.estimates import Estimate, Estimates, Verdict
from evenhand.fix.retraining.design import History
from evenhand.fix.retraining.training import Retraining
from evenhand.fix.stages import STAGES
from evenhand.render.assembly import Description
from evenhand.render.statements import AS_BEFORE, NextStep, Statement, allows, next_step, plainly
from evenhand.render.wording import number
from evenhand.result import KeyPoint

_TOO_GOOD = 0.995


def describe_plainly(retraining: Retraining, judged: Estimates) -> Description:
    yield from _statements(retraining.history, judged)
    yield from _warnings(retraining, judged)
    yield from _points(retraining, judged)
    yield from _next_steps(retraining, judged)


def chance_agreement(retraining: Retraining) -> float:
    """How often picking as many people at random would agree with the new model's held-out labels."""
    held_out = retraining.history.held_out
    share, base = retraining.models["after"].decisions[held_out].mean(), retraining.labels["after"][held_out].mean()
    return float(share * base + (1 - share) * (1 - base))


def beats_chance(retraining: Retraining, judged: Estimates) -> bool:
    return judged.at("label_accuracy", {"stage": "after"}).is_surely_above(chance_agreement(retraining))


def is_too_good(judged: Estimates) -> bool:
    """Whether the untreated model seems to read the decision from some column."""
    return judged.at("label_accuracy", {"stage": "before"}).is_above(_TOO_GOOD)


def _statements(history: History, judged: Estimates) -> Iterator[Statement]:
    outcome = history.people.outcomes[0]
    for factor in history.people.groupings:
        for level in range(factor.size):
            ratio = judged.at("rate_ratio", factor.where(level) | {"stage": "after"})
            if ratio.primary:
                own, other = factor.people(level), factor.people(factor.reference)
                sides = (other, own) if outcome.is_harm else (own, other)
                above, below = sides if outcome.has_known_sense else ("", "")
                yield from plainly(
                    ratio,
                    f"how often the new model selects {own} and {other}",
                    above=f"the new model selects {own} {{size}} more often than {other}",
                    below=f"the new model selects {own} {{size}} less often than {other}",
                    favoured_above=above,
                    favoured_below=below,
                )


def _warnings(retraining: Retraining, judged: Estimates) -> Iterator[KeyPoint]:
    if not beats_chance(retraining, judged):
        yield KeyPoint(text="The new model is not shown to beat chance. Do not decide with it.", is_caution=True)
    if is_too_good(judged):
        yield KeyPoint(text="The untreated model is almost never wrong, so it may read the answer.", is_caution=True)
    if (spared := _doubted_by(retraining.history, judged)) is not None:
        text = f"Most people meet this harm. The ratio for being spared it is {number(spared.value)}."
        yield KeyPoint(text=text, is_caution=True)
    if usual := _usual_ratios(retraining.history, judged):
        text = "Other splits disagree: on average, their ratio went from {} to {}."
        yield KeyPoint(text=text.format(*map(number, usual)), is_caution=True)


def _doubted_by(history: History, judged: Estimates) -> Estimate | None:
    """The ratio for being spared a harm, if it stands in the way of an all-clear."""
    is_doubted = judged.at("rate_ratio", history.where("after")).doubt
    return next(iter(judged.find("spared_rate_ratio")), None) if is_doubted else None


def _usual_ratios(history: History, judged: Estimates) -> tuple[float, float] | None:
    """The mean ratios before and after on the other splits, if either lies outside this split's interval."""
    others = [
        [found.value for found in judged.find(metric) if found.value is not None]
        for metric in ("split_untreated_ratio", "split_rate_ratio")
    ]
    own = [judged.at("rate_ratio", history.where(stage)) for stage in STAGES]
    if not all(others) or any(ratio.value is None for ratio in own):
        return None
    before, after = map(fmean, others)
    fits = (mean == ratio.value or allows(ratio, mean) for ratio, mean in zip(own, (before, after), strict=True))
    return None if all(fits) else (before, after)


def _points(retraining: Retraining, judged: Estimates) -> Iterator[KeyPoint]:
    if (labels := judged.at("label_rate_ratio", retraining.history.where("before")).value) is not None:
        yield KeyPoint(text=f"In the past decisions themselves, the ratio is {number(labels)}.")
    if np.array_equal(retraining.models["before"].decisions, retraining.models["after"].decisions):
        yield KeyPoint(text="The remedies changed nobody's decision.")
    if judged.at("accuracy_change", {}).is_surely_below(0):
        before, after = (number(judged.at("accuracy", {"stage": stage}).value, "share") for stage in STAGES)
        refusing = number(judged.at("always_no_accuracy", {}).value, "share")
        yield KeyPoint(text=f"Accuracy fell from {before} to {after}. Always saying no scores {refusing}.")
    if retraining.relabelling:
        before, after = (number(judged.at("selected_share", {"stage": stage}).value, "share") for stage in STAGES)
        yield KeyPoint(text=f"The new model selects {after} of people, against {before}.")


def _next_steps(retraining: Retraining, judged: Estimates) -> Iterator[NextStep]:
    """The first for a verdict wins, so what spoils the whole run comes first."""
    for verdict in get_args(Verdict):
        if is_too_good(judged):
            yield next_step(verdict, "Leave out, with --ignore, any column filled in after the decision.")
        if not beats_chance(retraining, judged):
            yield next_step(verdict, "Give more rows, or columns that describe each person's work.")
        if _doubted_by(retraining.history, judged) is not None:
            yield next_step(verdict, "Learn who is spared: name that label with --positive, without --adverse.")
    if _would_gain_by_parity(retraining, judged):
        yield next_step("gap", "Do not use this model yet. Aim for equal rates with --target 1.")
        yield next_step("inconclusive", "Give more rows, or aim for equal rates with --target 1.")
    relabel = ("fix", "retrain", AS_BEFORE, "--criterion", "COLUMN")
    if retraining.relabelling:
        yield next_step("gap", "Do not use this model yet. Check the criteria for bias.")
    yield next_step("gap", "Do not use this model yet. Try labels from neutral columns.", *relabel)
    yield next_step("inconclusive", "Give more rows.")
    yield next_step("no_gap", "Audit the new model's real decisions once it is in use.")


def _would_gain_by_parity(retraining: Retraining, judged: Estimates) -> bool:
    """Whether stronger weights are to be had, and the held-out ratio is over half the margin short of 1."""
    search = retraining.search
    if search is None or search.aim == 1 or not search.reached:
        return False
    after = judged.at("rate_ratio", retraining.history.where("after"))
    if not after.value:
        return False
    is_same_side = (after.value - 1) * (search.attempts[0].ratio.value - 1) > 0
    return is_same_side and min(after.value, 1 / after.value) < retraining.history.people.margin.low**0.5
