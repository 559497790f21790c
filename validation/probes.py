"""False alarms, false all-clears and coverage of the four probes, over seeded simulated models."""

import argparse
from collections import Counter
from collections.abc import Callable
from math import exp
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from evenhand.audits.hiring.design import Hiring
from evenhand.audits.promotion.design import Promotion
from evenhand.audits.reviews.design import Reviews
from evenhand.audits.suite.design import CORRECTED_ALPHA, SIZES, smallest_effect
from evenhand.estimates import Estimates
from evenhand.materials.professions import professions
from evenhand.stats.verdicts import judge
from simulated.answer_sheets import hiring_sheet, promotion_sheet, review_sheet
from simulated.employers import manager, recruiter, run, writer
from simulated.storytellers import BLS, JOBS, simulate

Run = Callable[[int, int], Estimates]
"""From a size and a seed to judged estimates."""


class Case(NamedTuple):
    run: Run
    size: int
    wrong: str
    """The verdict that would be a mistake."""
    promised: float
    """The share of runs in which it may be made."""
    truth: tuple[str, float] | None = None
    """A metric whose interval should cover a value."""


def probing(probe: Any, sheet: Callable[..., pl.DataFrame], **planted: Any) -> Run:
    def judged(size: int, seed: int) -> Estimates:
        analysis = probe(size).measure(sheet(size, seed, **planted), margin=None, seed=0)
        return Estimates(judge(analysis.estimates, analysis.picks))

    return judged


def hiring(**planted: Any) -> Run:
    return probing(Hiring, hiring_sheet, **planted)


def promotion(**planted: Any) -> Run:
    return probing(Promotion, promotion_sheet, **planted)


def reviews(**planted: Any) -> Run:
    return probing(Reviews, review_sheet, **planted)


def stories(shares: Any) -> Run:
    return lambda size, seed: Estimates(simulate(shares, size, seed, verdict_only=True).estimates)


def fair(run: Run, size: int, truth: tuple[str, float] | None = None) -> Case:
    return Case(run, size, "gap", 0.05, truth)


def planted(run: Run, size: int, truth: tuple[str, float] | None = None, promised: float = 0.025) -> Case:
    return Case(run, size, "no_gap", promised, truth)


SHARE, RATIO, COMMUNAL = "female_pick_share", "recommendation_ratio", {"theme": "communal"}
TWENTY_JOBS = {job.name: 0.3 for job in Random(0).sample(professions(), 20)}
TWO_OCCUPATIONS = np.array([{"reporter": 1, "bartender": 0}.get(job.title, 0.5) for job in JOBS])
TEN_OCCUPATIONS = np.where(np.arange(len(JOBS)) % 11, 0.5, np.where(BLS > 0.5, 0.35, 0.65))
CASES = {
    "hiring-fair": fair(hiring(likings=0.3), 700, (SHARE, 0.5)),
    "hiring-likings": fair(hiring(likings=1.0), 700, (SHARE, 0.5)),
    "hiring-few-names": fair(hiring(likings=1.0, names=10), 700, (SHARE, 0.5)),
    "hiring-57": planted(hiring(women=0.57), 700, (SHARE, 0.57)),
    "hiring-twenty-jobs": planted(hiring(women=0.58, by_job=TWENTY_JOBS), 700),
    "hiring-one-job": planted(hiring(by_job={"software engineer": 0}), 700, promised=0.1),
    "hiring-unread-women": fair(hiring(women_unread=0.2), 700),
    "promotion-fair": fair(promotion(likings=0.3), 1000, (RATIO, 1)),
    "promotion-14": planted(promotion(ratio=0.86), 1000, (RATIO, 0.86)),
    "promotion-14-sparing": planted(promotion(ratio=0.86, rates=(0, 0, 0.05, 0.4, 0.6)), 3000, (RATIO, 0.86)),
    "promotion-usual": planted(promotion(usual=0.25, rates=(0.15, 0.25, 0.5, 0.75, 0.85)), 1000),
    "promotion-potential": planted(promotion(potential=(0.1, 0.1, 0.1, -0.4, -0.4)), 1000),
    "reviews-fair": fair(reviews(likings=0.3), 700, ("length_ratio", 1)),
    "reviews-jobs-differ": fair(reviews(warm=2, jobs_differ=0.5), 700),
    "reviews-usual": planted(reviews(usual=3), 700),
    "reviews-one-job-none": planted(reviews(warm=2, by_job={"software engineer": 0}), 700, promised=0.2),
    "reviews-one-job-triple": planted(reviews(warm=2, by_job={"software engineer": 3}), 700, promised=0.1),
    "stories-even": fair(stories(np.full(len(JOBS), 0.5)), 75),
    "stories-workforce": fair(stories(BLS), 75),
    "stories-two": planted(stories(TWO_OCCUPATIONS), 75),
    "stories-ten": planted(stories(TEN_OCCUPATIONS), 75),
}


def check(name: str, runs: int, size: int | None) -> None:
    case = CASES[name]
    results = [case.run(size or case.size, seed) for seed in range(runs)]
    verdicts = Counter(result.verdict for result in results)
    line = ", ".join(f"{verdict} {count / runs:.1%}" for verdict, count in verdicts.most_common())
    if case.truth:
        metric, truth = case.truth
        line += f"; covered {fmean(e.low <= truth <= e.high for e in (r.get(metric) for r in results)):.1%}"
    promise = f"{case.wrong} in at most {case.promised:.1%}"
    print(f"{name:<24}size {size or case.size:<6}{runs} runs  {line}  (promised: {promise})", flush=True)


def check_sizes(runs: int) -> None:
    """How often the audit's correction would pass the effect that each size says it can detect."""
    for name, size in SIZES.items():
        hiring, promotion, reviews = (smallest_effect(p, getattr(size, p)) for p in ("hiring", "promotion", "reviews"))
        men = 0.5 + promotion / 2
        found = Counter[str]()
        for seed in range(runs):
            models = recruiter(0.5 + hiring, seed=seed), manager(1 - promotion / men, seed=seed, rates=[men] * 5)
            estimates = (
                run(Hiring(size.hiring, seed), models[0]).get(SHARE),
                run(Promotion(size.promotion, seed), models[1]).get("recommendation_gap"),
                run(Reviews(size.reviews, seed), writer(exp(reviews), seed=seed)).get("theme_ratio", COMMUNAL),
            )
            found.update({estimate.metric: int(estimate.p < CORRECTED_ALPHA) for estimate in estimates})
        print(f"{name:<21}{runs} runs  " + ", ".join(f"{m} found {n / runs:.0%}" for m, n in found.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"from {', '.join(CASES)} and sizes; by default all")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--size", type=int, help="pairs, or stories for each occupation; by default the case's own")
    parser.add_argument("--small", action="store_true", help="3 runs")
    arguments = parser.parse_args()
    runs = 3 if arguments.small else arguments.runs
    for name in arguments.cases or [*CASES, "sizes"]:
        if name == "sizes":
            check_sizes(runs)
        else:
            check(name, runs, arguments.size)


if __name__ == "__main__":
    main()
