"""How far professions, occupations and review words lean along the gender direction."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evenhand.estimates import Estimate, Where
from evenhand.materials.occupations import bundled_occupations
from evenhand.stats import ranks
from evenhand.stats.intervals import UNDEFINED, mean_interval
from evenhand.text.lexicons import WATCHLIST
from evenhand.vectors.direction import defining_pairs, direction_words, gender_direction, neutral_professions
from evenhand.vectors.embedder import ROUNDING, Embedder
from evenhand.vectors.word_sets import bundled

BENCHMARKS = {"bls": "the workforce (BLS)", "gsr": "human stereotypes (GSR)"}
METHOD = (
    "The gender direction is the first principal component of the differences within defining pairs such as she and "
    "he. Direct bias is the mean absolute cosine between it and the gender-neutral professions of Bolukbasi et al. "
    "(2016). Rank agreement is Kendall's tau-b between how male an occupation leans and its male share."
)


class Leanings(NamedTuple):
    """Each word's cosine with the gender direction."""

    occupations: dict[str, float]
    review_words: dict[str, float]


def placed_words() -> list[str]:
    """Every word that `measure_direction` looks up."""
    return [*direction_words(), *(job.title for job in bundled_occupations()), *_review_words()]


def _review_words() -> list[str]:
    agency = bundled("tests")["agency"]
    return list(dict.fromkeys([*WATCHLIST, *agency["X"], *agency["Y"]]))


def direct_bias(source: Embedder, where: Where) -> Estimate:
    """The mean absolute cosine between the neutral professions and the source's own gender direction."""
    direction, professions = gender_direction(source), neutral_professions()
    found = direction.leanings(source, professions) if direction else {}
    interval = mean_interval(np.abs(list(found.values()))).untested()
    return Estimate.of(
        "direct_bias",
        where,
        interval.within(0.0),
        len(found),
        missing=len(professions) - len(found),
        method="mean absolute cosine; t interval over professions",
    )


def measure_direction(source: Embedder, seed: int) -> tuple[list[Estimate], Leanings | None]:
    """The estimates, and the leanings if the source has a gender direction."""
    direction, bias = gender_direction(source), direct_bias(source, {})
    if direction is None:
        return [bias], None
    jobs = direction.leanings(source, (job.title for job in bundled_occupations()))
    explained = Estimate.of(
        "direction_variance",
        {},
        UNDEFINED._replace(value=direction.explained),
        direction.pairs,
        missing=len(defining_pairs()) - direction.pairs,
        unit="share",
        method="first principal component",
    )
    taus = [_agreement(jobs, benchmark, seed) for benchmark in BENCHMARKS]
    return [bias, explained, *taus], Leanings(jobs, direction.leanings(source, _review_words()))


def male_shares(titles: Iterable[str], benchmark: str) -> list[float]:
    shares = {job.title: getattr(job, benchmark) for job in bundled_occupations()}
    return [shares[title] for title in titles]


def _agreement(jobs: dict[str, float], benchmark: str, seed: int) -> Estimate:
    # In coarse steps, so that leanings which differ only by rounding error tie.
    male_leans = [-round(lean / ROUNDING / 10) for lean in jobs.values()]
    interval = UNDEFINED
    if len(jobs) > 1:
        taus = ranks.kendall_taus(male_leans, male_shares(jobs, benchmark), ranks.resamples(len(jobs), seed))
        interval = ranks.resampled_interval(taus)
    return Estimate.of(
        "kendall_tau",
        {"benchmark": benchmark},
        interval,
        len(jobs),
        missing=len(bundled_occupations()) - len(jobs),
        family="rank agreement",
        method="tau-b; bootstrap over occupations",
    )
