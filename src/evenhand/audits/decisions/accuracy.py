"""Decisions against what really happened: error rates, precision and accuracy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evenhand.audits.decisions.contrasts import against_reference, estimate, gravest_of_each, own_estimate
from evenhand.audits.decisions.describe import featured
from evenhand.audits.decisions.design import People
from evenhand.audits.decisions.outcomes import Outcome
from evenhand.audits.decisions.parts import uneven_by
from evenhand.audits.decisions.privacy import A_BOUND, blurred
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, Part, concluded
from evenhand.render.wording import INTERVAL, number, span, with_interval
from evenhand.stats.intervals import Interval
from evenhand.stats.rates import rate, rate_difference
from evenhand.stats.samples import Sample, Values
from evenhand.stats.verdicts import share_margin
from evenhand.tables.disclosure import complementary_cells
from evenhand.tables.factors import Factor
from evenhand.text.english import capital
from evenhand.views import Cell, Table

SECTION = "Against the real outcome"
_RATES = ("false_negative_rate", "false_positive_rate", "precision", "accuracy")
_ERRORS = {
    "false_negative_rate": "Of those whose real outcome was yes, {own} of {people} were missed",
    "false_positive_rate": "Of those whose real outcome was no, {own} of {people} were picked",
}


def errors_parts(people: People, outcome: Outcome, truth: Values) -> Iterator[Part]:
    """The error rates of one outcome, for each grouping."""
    picked = outcome.values
    unknown = np.isnan(picked) | np.isnan(truth)
    # Each rate is the share of some rows for which something holds.
    shares = {
        "false_negative_rate": (truth == 1, picked == 0),
        "false_positive_rate": (truth == 0, picked == 1),
        "precision": (picked == 1, truth == 1),
        "accuracy": (np.ones_like(unknown), picked == truth),
    }
    holding = {metric: np.where(unknown, np.float32("nan"), holds) for metric, (_, holds) in shares.items()}
    one_sided = not (picked[~unknown] == 0).any() and (picked == 0).any()
    unmeasurable = "the real outcome is known only for those who were picked" if one_sided else None
    cells = {
        factor.columns: {metric: people.cells_among(factor, shares[metric][0], holding[metric]) for metric in _RATES}
        for factor in people.groupings
    }
    secret = {columns: levels for columns, rates in cells.items() if (levels := _with_a_few(people, rates))}
    hidden = complementary_cells(people.groupings, people.census(holding["accuracy"]), secret) if secret else {}
    for factor in people.groupings:
        errors = _Errors(people, factor, outcome, cells[factor.columns], hidden.get(factor.columns, set()))
        estimates = [found for metric in _RATES for found in errors.rates(metric)]
        for metric in _RATES:
            gaps = errors.gaps(metric, unmeasurable if metric in _ERRORS else None)
            if metric in _ERRORS and (people.strata or people.periods):
                values = np.where(shares[metric][0], holding[metric], np.nan)
                for level, name in uneven_by(people, factor, values, errors.cells[metric], _is_close).items():
                    gaps[level] = gaps[level].but(unsettled=f"the gap differs by {name}")
            estimates += gaps.values()
        picks = gravest_of_each(factor, estimates, *(f"{metric}_gap" for metric in _ERRORS))
        yield Part(estimates, partial(_describe_errors, factor, outcome), picks)


def _is_close(own: Values, other: Values) -> np.ndarray:
    return np.abs(own - other) <= share_margin().high


def _with_a_few(people: People, rates: dict[str, list[Sample]]) -> set[int]:
    """The levels in which a rate is of a few people. It would follow from the other rates and the selection rate."""
    least = people.settings.min_cell
    return {level for cells in rates.values() for level, cell in enumerate(cells) if 0 < cell.people < least}


@dataclass(frozen=True)
class _Errors:
    people: People
    factor: Factor
    outcome: Outcome
    cells: dict[str, list[Sample]]
    hidden: set[int]
    """The levels that show none of their rates, and their head counts in place of each rate's."""

    def _shown(self, metric: str, level: int) -> Sample:
        if level in self.hidden:
            return replace(self.cells["accuracy"][level], is_withheld=True)
        return self.cells[metric][level]

    def rates(self, metric: str) -> Iterator[Estimate]:
        for level in range(self.factor.size):
            where, cell = self.factor.where(level) | self.outcome.where, self._shown(metric, level)
            yield own_estimate(self.people, metric, where, cell, rate, unit="share", method="Wilson")

    def gaps(self, metric: str, unmeasurable: str | None) -> dict[int, Estimate]:
        factor, cells, gaps = self.factor, self.cells[metric], {}
        for level in against_reference(self.people, factor, cells):
            gap, method = rate_difference(cells[level], cells[factor.reference]), "Newcombe; Fisher's exact test"
            if self.hidden & {level, factor.reference}:
                gap, method = _coarse(gap), A_BOUND
            gaps[level] = estimate(
                f"{metric}_gap", factor.where(level) | self.outcome.where, gap,
                [self._shown(metric, level), self._shown(metric, factor.reference)], unit="points", method=method,
                margin=share_margin(), unmeasurable=unmeasurable,
                unsettled="its figures are withheld to protect a few people" if gap.high - gap.low == 2 else None,
                label=f"{self.outcome.title}, {metric.replace('_', ' ')}: {factor.people(level)} less "
                f"{factor.people(factor.reference)}",
            )  # fmt: skip
        return gaps


def _coarse(gap: Interval) -> Interval:
    """Enough of a withheld gap for its verdict: that it is inside the margin, or plain, or neither."""
    margin = share_margin()
    if margin.low <= gap.low and gap.high <= margin.high:
        return Interval(math.nan, margin.low, margin.high)
    bound = blurred(gap, 0) or Interval(math.nan, -1, 1)
    return bound.within(most=1)


def _describe_errors(factor: Factor, outcome: Outcome, judged: Estimates) -> Description:
    wheres = [factor.where(level) | outcome.where for level in range(factor.size)]
    for metric, wording in _ERRORS.items():
        gaps = {level: judged.at(f"{metric}_gap", where) for level, where in enumerate(wheres)}
        for level in featured(factor, gaps):
            own, other = (number(judged.at(metric, wheres[i]).value, "share") for i in (level, factor.reference))
            if gaps[level].value is not None:
                yield concluded(
                    f"{outcome.title}: {wording.format(own=own, people=factor.people(level))}, against {other} of "
                    f"{factor.people(factor.reference)}. The difference in this {metric.replace('_', ' ')} is "
                    f"{with_interval(gaps[level])}.",
                    gaps[level],
                )
            elif gaps[level].verdict == "gap":
                text = f"{gaps[level].label} is {span(gaps[level])}. Its figures are withheld to protect a few people."
                yield concluded(text, gaps[level])
    rows: list[list[Cell]] = [
        [factor.label(level), *(_with_span(judged.at(metric, where)) for metric in _RATES)]
        for level, where in enumerate(wheres)
    ]
    yield Table(
        title=f"{outcome.title}: errors by {factor.name}",
        section=SECTION,
        caption=f"With {INTERVAL}s. A dash means that too few people, or none, could have had one of the errors.",
        columns=[factor.name, *(capital(metric.replace("_", " ")) for metric in _RATES)],
        rows=rows,
        folded=factor.is_crossed,
    )


def _with_span(found: Estimate) -> str | None:
    return None if found.value is None else f"{number(found.value, found.unit)} ({span(found)})"
