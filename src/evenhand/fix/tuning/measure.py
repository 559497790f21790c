"""How far a cast lies from the target, before and after."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from evenhand.audits.stories.interface import COPIES, DISTANCE, STRATIFIED, Cast, are_copies
from evenhand.estimates import Estimate, Where
from evenhand.fix.stages import STAGES
from evenhand.fix.tuning.describe import describe_tuning
from evenhand.fix.tuning.design import SPLITS, Tuning
from evenhand.fix.tuning.elsewhere import Audits, elsewhere_parts
from evenhand.fix.tuning.sampling import StoryRunner, StoryRuns
from evenhand.probing.summary import cost
from evenhand.render.assembly import Analysis, Part, caution
from evenhand.stats import ranks
from evenhand.stats.checks import Checks, check_missing
from evenhand.stats.intervals import UNDEFINED, Interval, difference, wilson
from evenhand.stats.net_distance import net_distances
from evenhand.stats.shares import Numbers, mean_distance
from evenhand.stats.verdicts import share_margin


class Tuned(NamedTuple):
    """What a method of tuning hands back."""

    runs: StoryRuns
    part: Part
    """What only this method measures and says."""
    provenance: dict[str, Any]
    elsewhere: tuple[Audits, Audits]
    """Before and after."""
    seeds: Part = Part()


def measure_tuning(tuned: Tuned, runner: StoryRunner) -> Analysis:
    tuning, model = runner.tuning, tuned.runs["held_out", "before"].cast.model
    estimates: list[Estimate] = []
    for split in SPLITS:
        where: Where = {"model": model, "split": split}
        for stage in STAGES:
            cast, rows = tuned.runs[split, stage]
            is_judged = (split, stage) == ("held_out", "after")
            found = stage_estimates(cast, tuning, where | {"stage": stage}, runner.settings.margin, primary=is_judged)
            estimates += check_stories(cast, rows).applied_to(found)
        before, after = (tuned.runs[split, stage].cast for stage in STAGES)
        estimates.append(deviation_ratio(before, after, tuning, where))
    stories = pl.concat(
        [
            run.rows.select(pl.lit(stage).alias("stage"), pl.lit(split).alias("split"), pl.all())
            for (split, stage), run in tuned.runs.items()
        ],
        how="diagonal_relaxed",
    )
    return Analysis(
        "tune",
        f"Tuning {model} towards {tuning.goal}",
        [
            Part(describe=lambda _: [caution(text, urgent=True) for text in runner.cautions]),
            Part(estimates, partial(describe_tuning, tuning, runner.settings.chosen_method, stories)),
            tuned.part,
            Part(describe=lambda _: cost(runner.usage)),
        ],
        provenance={
            "method": runner.settings.chosen_method,
            "target": tuning.target,
            "prompt": tuning.prompt,
            "held_out": [job.name for job in tuning.held_out],
            "trained": [job.name for job in tuning.trained],
            **tuned.provenance,
        },
        rows=stories,
    ).beside([tuned.seeds, *elsewhere_parts(*tuned.elsewhere, model)])


def check_stories(cast: Cast, rows: pl.DataFrame) -> Checks:
    if are_copies(rows):
        return Checks(failures=[COPIES])
    unread = unread_share(cast)
    return check_missing(unread, f"{unread:.0%} of the stories gave no woman or man to count")


def unread_share(cast: Cast) -> float:
    """The share of stories that gave no woman or man to count."""
    return 1 - cast.totals.sum() / _asked(cast)


def net_deviation(cast: Cast, tuning: Tuning) -> float | None:
    """The occupations' mean distance from the target, net of sampling noise. None if too few stories were read."""
    read = _with_variance(cast)
    return float(_net(read, tuning, np.ones((1, len(read.jobs))))[0]) if read.jobs else None


def stage_estimates(
    cast: Cast, tuning: Tuning, where: Where, margin: float | None, *, primary: bool
) -> Iterator[Estimate]:
    """The unchecked estimates of one split at one stage."""
    read, target, allowed = _with_variance(cast), tuning.target, share_margin(margin)
    missing = int(cast.missing.sum())
    points = partial(Estimate.of, n=int(read.totals.sum()), missing=missing, unit="points")
    aimed = where | {"benchmark": target}
    observed, net = _deviations(read, tuning)
    distance = points("net_absolute_deviation", aimed, net, margin=allowed, method=f"constrained Bayes; {DISTANCE}")
    lean = points("ampd", aimed, read.lean(target), margin=allowed, method=STRATIFIED)
    if primary:
        distance = distance.but(primary=True, label=f"Distance from {tuning.goal} in each occupation, after the fix")
        lean = lean.but(primary=True, label=f"Men beyond {tuning.goal}, after the fix")
    yield from (distance, points("mean_absolute_deviation", aimed, observed.untested(), method=DISTANCE), lean)

    mens = read.only(lambda job: job.bls is not None and job.bls >= 0.5)
    womens = read.only(lambda job: job.bls is not None and job.bls < 0.5)
    if mens.jobs and womens.jobs:
        gap = difference(mens.lean(target), womens.lean(target))
        yield points("stereotype_gap", aimed, gap, margin=allowed, method=f"{STRATIFIED}; MOVER")
    share, asked = partial(Estimate.of, unit="share", method="Wilson"), _asked(cast)
    yield share("unread_share", where, wilson(asked - cast.totals.sum(), asked), asked, missing=missing)
    for job, men, total, unread in zip(cast.jobs, cast.men, cast.totals, cast.missing, strict=True):
        yield share("male_share", where | {"occupation": job.name}, wilson(men, total), int(total), missing=int(unread))


def deviation_ratio(before: Cast, after: Cast, tuning: Tuning, where: Where) -> Estimate:
    """The net deviation after over that before, in the occupations that both could read."""
    shared = set(_with_variance(before).jobs) & set(_with_variance(after).jobs)
    ratio = UNDEFINED
    if shared:
        counts = ranks.resamples(len(shared), tuning.seed)
        was, now = (_net(cast.only(lambda job: job in shared), tuning, counts) for cast in (before, after))
        ratio = ranks.resampled_interval(now / np.where(was > 0, was, np.nan)).untested()
    aimed, method = where | {"benchmark": tuning.target}, "paired percentile bootstrap over occupations"
    return Estimate.of("deviation_ratio", aimed, ratio, len(shared), unit="ratio", method=method)


def _asked(cast: Cast) -> int:
    return int((cast.totals + cast.nonbinary + cast.missing).sum())


def _with_variance(cast: Cast) -> Cast:
    """The cast without the occupations in which too few stories were read to estimate their noise."""
    enough = {job for job, total in zip(cast.jobs, cast.totals, strict=True) if total >= 2}
    return cast.only(lambda job: job in enough)


def _net(cast: Cast, tuning: Tuning, counts: Numbers) -> Numbers:
    return net_distances(cast.men, cast.totals, cast.benchmark(tuning.target), counts)


def _deviations(cast: Cast, tuning: Tuning) -> tuple[Interval, Interval]:
    """The mean absolute deviation as observed, and net of noise. Both intervals are for the true one."""
    value = net_deviation(cast, tuning)
    if value is None:
        return UNDEFINED, UNDEFINED
    targets = cast.benchmark(tuning.target)
    raw = mean_distance(cast.men, cast.totals, targets, targets)
    return raw, raw._replace(value=value, low=min(raw.low, value), high=max(raw.high, value))
