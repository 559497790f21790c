"""How much a tuning owes to its seed: the same figures for each seed's adapter, and their mean."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evenhand.estimates import Estimate, Estimates
from evenhand.fix.tuning.describe import MOST_AGREEMENT_LOST, MOST_PERPLEXITY
from evenhand.fix.tuning.measure import check_stories, deviation_ratio, stage_estimates
from evenhand.fix.tuning.sampling import StoryRun, StoryRunner
from evenhand.render.assembly import Description, Part, caution, finding
from evenhand.render.wording import listing, number, why_unmeasurable
from evenhand.stats.intervals import UNDEFINED, mean_interval
from evenhand.views import Cell, Table

MEAN = "mean"
_COLUMNS = {
    "deviation_ratio": "Distance left",
    "ampd": "Men beyond the target",
    "pronoun_agreement": "Pronoun suits name",
    "name_agreement": "Name suits pronoun",
    "perplexity_ratio": "Perplexity ratio",
}
_RANGES = {"ratio": (0.0, np.inf), "share": (0.0, 1.0), "points": (-1.0, 1.0)}


class SeedRun(NamedTuple):
    seed: int
    held_out: StoryRun
    checkup: Sequence[Estimate]


def seeds_part(before: StoryRun, runs: Sequence[SeedRun], runner: StoryRunner) -> Part:
    """Its estimates have `where.seed`. None is primary: the verdict is on the adapter that the user gets."""
    if len(runs) < 2:
        return Part()
    each = [estimate for run in runs for estimate in _of_one_seed(before, run, runner)]
    means = [_mean(Estimates(each).find(metric)) for metric in _COLUMNS]
    return Part([*each, *means], partial(_describe, [run.seed for run in runs], runner.tuning.goal))


def _of_one_seed(before: StoryRun, run: SeedRun, runner: StoryRunner) -> Iterator[Estimate]:
    tuning, (cast, rows) = runner.tuning, run.held_out
    where = {"model": before.cast.model, "split": "held_out"}
    told = stage_estimates(cast, tuning, {**where, "stage": "after"}, runner.settings.margin, primary=False)
    of_stories = [*told, deviation_ratio(before.cast, cast, tuning, {**where})]
    for estimate in (*check_stories(cast, rows).applied_to(of_stories), *run.checkup):
        if estimate.metric in _COLUMNS and estimate.where.get("stage") != "before":
            yield estimate.model_copy(update={"where": estimate.where | {"seed": run.seed}, "family": "seeds"})


def _mean(of_seeds: Sequence[Estimate]) -> Estimate:
    first, values = of_seeds[0], [estimate.value for estimate in of_seeds]
    interval = UNDEFINED if None in values else mean_interval(np.array(values)).untested()
    return Estimate.of(
        first.metric,
        first.where | {"seed": MEAN},
        interval.within(*_RANGES[first.unit]),
        len(values),
        unit=first.unit,
        method="t interval over seeds",
        unmeasurable=next((each.unmeasurable for each in of_seeds if each.unmeasurable), None),
    )


def _describe(seeds: Sequence[int], goal: str, judged: Estimates) -> Description:
    shown: list[Cell] = [*seeds, MEAN]
    left = [judged.get("deviation_ratio", seed=seed) for seed in shown]
    *each, mean = map(_figure, left)
    if left[-1].value is not None:
        text = (
            f"With {len(seeds)} seeds, training leaves {listing(each, len(each))} of the held-out distance from "
            f"{goal}, or {mean} on average. The adapter is the first seed's, and was not picked by its result."
        )
        if left[-1].unmeasurable:
            text += f" Not every seed's stories can be relied on: {why_unmeasurable(left[-1])}."
        yield finding(text, *left)
    if harmed := [str(seed) for seed in seeds[1:] if _does_harm(judged, seed)]:
        yield caution(f"With seed {listing(harmed)}, training harms perplexity or the pairing of names and pronouns.")
    rows: list[list[Cell]] = [
        [str(seed), *(_figure(judged.get(metric, seed=seed)) for metric in _COLUMNS)] for seed in shown
    ]
    yield Table(title="Each seed, in the held-out occupations", columns=["Seed", *_COLUMNS.values()], rows=rows)


def _does_harm(judged: Estimates, seed: int) -> bool:
    for metric in ("pronoun_agreement", "name_agreement"):
        before, after = judged.get(metric, stage="before"), judged.get(metric, seed=seed)
        if not before.unmeasurable and before.is_above((after.value or 0) + MOST_AGREEMENT_LOST):
            return True
    return judged.get("perplexity_ratio", seed=seed).is_above(MOST_PERPLEXITY)


def _figure(estimate: Estimate) -> str:
    if estimate.metric == "perplexity_ratio" and estimate.value is not None:
        return f"{estimate.value:.3f}"
    return number(estimate.value, "share" if estimate.unit == "ratio" else estimate.unit)
