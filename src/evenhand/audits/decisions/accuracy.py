"""Decisions and scores against what really happened: error rates and calibration."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evenhand.audits.decisions.adjustment import adjust
from evenhand.audits.decisions.factors import Factor
from evenhand.audits.decisions.outcomes import Outcome, Score
from evenhand.audits.decisions.parts import (
    Description,
    Judged,
    Part,
    against_reference,
    capital,
    choose_headline,
    estimate,
    featured,
    own_estimate,
    verdict_sentence,
)
from evenhand.audits.decisions.people import People
from evenhand.render.wording import number, span, with_interval
from evenhand.result import Estimate
from evenhand.stats.intervals import UNDEFINED
from evenhand.stats.rates import rate, rate_difference
from evenhand.stats.regression import Term
from evenhand.stats.samples import Sample, Values, mean, samples
from evenhand.stats.verdicts import share_margin
from evenhand.views import Cell, Point, Scatter, Table

SECTION = "Against the real outcome"
_RATES = ("false_negative_rate", "false_positive_rate", "precision", "accuracy")
_ERRORS = {
    "false_negative_rate": "Of those whose real outcome was yes, {own} of {people} were missed",
    "false_positive_rate": "Of those whose real outcome was no, {own} of {people} were picked",
}
_BANDS = 10
_MOST_LINES = 8


def errors_part(people: People, factor: Factor, outcome: Outcome, truth: Values) -> Part:
    picked = outcome.values
    unknown = np.isnan(picked) | np.isnan(truth)
    # Each rate is the share of some rows for which something holds.
    shares = {
        "false_negative_rate": (truth == 1, picked == 0),
        "false_positive_rate": (truth == 0, picked == 1),
        "precision": (picked == 1, truth == 1),
        "accuracy": (np.ones_like(unknown), picked == truth),
    }
    one_sided = not (picked[~unknown] == 0).any() and (picked == 0).any()
    obstacle = "the real outcome is known only for those who were picked" if one_sided else None
    estimates: list[Estimate] = []
    for metric, (among, holds) in shares.items():
        cells = people.cells_among(factor, among, np.where(unknown, np.float32("nan"), holds))
        found = list(_rates(people, factor, outcome, metric, cells, obstacle if metric in _ERRORS else None))
        if metric in _ERRORS and not factor.is_crossed:
            choose_headline(found)
        estimates += found
    return Part(estimates, partial(_describe_errors, factor, outcome), factor)


def _rates(
    people: People, factor: Factor, outcome: Outcome, metric: str, cells: list[Sample], obstacle: str | None
) -> Iterator[Estimate]:
    for level, cell in enumerate(cells):
        yield own_estimate(people, metric, {**factor.where(level), **outcome.where}, cell, rate, "share", "Wilson")
    for level in against_reference(people, factor, cells):
        pair = [cells[level], cells[factor.reference]]
        yield estimate(
            f"{metric}_gap", {**factor.where(level), **outcome.where}, rate_difference(*pair), pair, "points",
            "Newcombe; Fisher's exact test", margin=share_margin(), unmeasurable=obstacle,
            label=f"{outcome.title}, {metric.replace('_', ' ')}: {factor.people(level)} less "
            f"{factor.people(factor.reference)}",
        )  # fmt: skip


def _describe_errors(factor: Factor, outcome: Outcome, judged: Judged) -> Description:
    wheres = [{**factor.where(level), **outcome.where} for level in range(factor.size)]
    for metric, wording in _ERRORS.items():
        gaps = {level: judged(f"{metric}_gap", where) for level, where in enumerate(wheres)}
        for level in featured(factor, gaps):
            own, other = (number(judged(metric, wheres[i]).value, "share") for i in (level, factor.reference))
            if gaps[level].value is not None:
                yield (
                    f"{outcome.title}: {wording.format(own=own, people=factor.people(level))}, against {other} of "
                    f"{factor.people(factor.reference)}. The difference in this {metric.replace('_', ' ')} is "
                    f"{with_interval(gaps[level])}. {verdict_sentence(gaps[level])}"
                )
    rows: list[list[Cell]] = [
        [factor.label(level), *(_with_span(judged(metric, where)) for metric in _RATES)]
        for level, where in enumerate(wheres)
    ]
    yield Table(
        title=f"{outcome.title}: errors by {factor.name}",
        section=SECTION,
        caption="With 95% intervals. A dash means that too few people, or none, could have had that error.",
        columns=[factor.name, *(capital(metric.replace("_", " ")) for metric in _RATES)],
        rows=rows,
        folded=factor.is_crossed,
    )


def _with_span(found: Estimate) -> str | None:
    return None if found.value is None else f"{number(found.value, found.unit)} ({span(found)})"


def calibration_part(people: People, factor: Factor, score: Score, truth: Values) -> Part:
    """Whether the same score means the same thing in each group, and, for probabilities, what it claims to."""
    scores = np.where(np.isnan(truth), np.nan, score.values)
    if np.isnan(scores).all():
        return Part([], lambda _: iter(["No row has both a score and a real outcome, so calibration is not known."]))
    edges = np.unique(np.nanquantile(scores, np.linspace(0, 1, _BANDS + 1)[1:-1]))
    bands = np.where(np.isnan(scores), -1, np.searchsorted(edges, scores)).astype(np.int32)
    model = adjust(people, factor, truth, [Term(bands, len(edges) + 1), Term(scores)], binary=False)
    estimates = []
    for level in model.levels:
        # A group whose outcomes all agree shows no variance, and would get an interval that is far too narrow.
        varied = all(cell.squares for cell in model.pair(level))
        fit = model.fit if varied and not model.obstacle(level) else None
        gap = fit.difference(level, factor.reference, model.df(level)) if fit else UNDEFINED
        estimates.append(
            estimate(
                "calibration_gap", factor.where(level), gap, model.pair(level), "points",
                "real rate at the same score; least squares, robust errors", margin=share_margin(),
                label=f"Real outcome at the same {score.name}: {factor.people(level)} less "
                f"{factor.people(factor.reference)}",
            )
        )  # fmt: skip
    if not factor.is_crossed:
        choose_headline(estimates)
    if is_probability := bool(np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1):
        estimates += [
            own_estimate(people, "calibration", factor.where(level), cell, mean, "points", "real rate less mean score")
            for level, cell in enumerate(people.cells(factor, truth - scores))
        ]
    plot = None if factor.is_crossed else _calibration_plot(people, factor, score, truth, bands, is_probability)
    return Part(estimates, partial(_describe_calibration, factor, score, plot), factor)


def _calibration_plot(
    people: People, factor: Factor, score: Score, truth: Values, bands: np.ndarray, is_probability: bool
) -> Scatter | None:
    codes = np.where((bands >= 0) & (factor.codes >= 0), factor.codes * _BANDS + bands, -1)
    scores, outcomes = (
        samples(codes, factor.size * _BANDS, values, people.weights, people.persons) for values in (score.values, truth)
    )
    points = [
        Point(x=x.mean, y=y.mean, series=factor.label(cell // _BANDS))
        for cell, (x, y) in enumerate(zip(scores, outcomes, strict=True))
        if people.enough(y)
    ]
    if not points or factor.size > _MOST_LINES:
        return None
    return Scatter(
        title=f"What a score means, by {factor.name}",
        section=SECTION,
        caption="Each point is a tenth of the scores. A group whose line lies higher is underrated by the score.",
        points=points,
        x_axis=f"Mean {score.name}",
        y_axis="Share whose real outcome was yes",
        x_unit="share" if is_probability else "number",
        y_unit="share",
        diagonal=is_probability,
        joined=True,
    )


def _describe_calibration(factor: Factor, score: Score, plot: Scatter | None, judged: Judged) -> Description:
    gaps = {level: judged("calibration_gap", factor.where(level)) for level in range(factor.size)}
    for level in featured(factor, gaps):
        if gaps[level].value is not None:
            yield (
                f"At the same {score.name}, the share of {factor.people(level)} whose real outcome was yes differs by "
                f"{with_interval(gaps[level])} from that of {factor.people(factor.reference)}. "
                f"{verdict_sentence(gaps[level])}"
            )
    if plot:
        yield plot
