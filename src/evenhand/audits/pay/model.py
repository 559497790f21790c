"""The model of log pay: the gap that is left with other things equal, and what accounts for the rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.audits.decisions.interface import BOUNDS_ONLY, Adjustment, against_reference, estimate, rounded_bounds
from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.divisions import Division, Place, divisions_of
from evenhand.estimates import Estimate, where_key
from evenhand.render.wording import listing
from evenhand.stats.intervals import UNDEFINED, Interval
from evenhand.stats.regression import Fit, Term
from evenhand.stats.samples import Sample, Values, mean_difference, pooled_variance, samples
from evenhand.tables.disclosure import exposed_by_pooling
from evenhand.tables.factors import Factor

ADJUSTED, SMALL_PARTS = "adjusted_pay_gap", "(the small ones together)"
MOST_COEFFICIENTS = 2000
_FEWEST_SPARE_ROWS = 10
_LEAST_VARIANCE = 1e-12


def in_per_cent(log_gap: Interval) -> Interval:
    return Interval._make([*np.expm1(log_gap[:3]), log_gap.p])


@dataclass(frozen=True)
class PayModel:
    """Least squares of log pay on one grouping and on what is held equal. Numbers enter as given, as in Logib."""

    payroll: Payroll
    factor: Factor

    @cached_property
    def held_equal(self) -> dict[str, Factor | Values]:
        people = self.payroll.people
        held: dict[str, Factor | Values] = {people.strata.name: people.strata} if people.strata else {}
        taken = {people.table.column(name) for name in people.settings.within}
        held |= {name: each for name, each in people.controls.items() if people.table.column(name) not in taken}
        # Pay rises with time, and so does many a firm's share of women.
        return held | ({people.periods.name: people.periods} if held and people.periods else {})

    @cached_property
    def _terms(self) -> list[Term]:
        return [Term(e.codes, e.size) if isinstance(e, Factor) else Term(e) for e in self.held_equal.values()]

    @cached_property
    def _logs(self) -> tuple[Values, int]:
        """The log pay of those who have all that is held equal, and how many are left out for privacy."""
        logs = np.where(np.all([term.known for term in self._terms], axis=0), np.log(self.payroll.earnings.pay), np.nan)
        exposed = self._exposed(logs)
        return np.where(exposed, np.nan, logs), self.payroll.people.count(exposed)

    def _rows(self, levels: list[int]) -> np.ndarray:
        is_compared = np.isin(np.arange(self.factor.size + 1), [*levels, self.factor.reference])
        return np.asarray(is_compared[self.factor.codes] & ~np.isnan(self._logs[0]))

    @cached_property
    def adjustment(self) -> Adjustment:
        people, factor, (logs, left_out) = self.payroll.people, self.factor, self._logs
        cells = people.cells(factor, logs)
        levels = against_reference(people, factor, cells)
        rows = self._rows(levels)
        if not levels or self._why_no_fit(people.count(rows)):
            return Adjustment(cells, levels, None, factor.reference, {}, left_out)
        kept = slice(None) if rows.all() else rows
        terms = [term.at(kept) for term in (Term(factor.codes, factor.size), *self._terms)]
        weights = np.ones(int(rows.sum())) if people.weights is None else people.weights[kept]
        persons = people.persons[kept] if people.persons is not None and people.has_repeats else None
        fit = Fit(terms, logs[kept], weights, persons, binary=False)
        numbers = {name: term.values for name, term in zip(self.held_equal, terms[1:], strict=True) if not term.levels}
        return Adjustment(cells, levels, fit, factor.reference, numbers, left_out)

    def _why_no_fit(self, rows: int) -> str | None:
        if (width := sum(term.width for term in self._terms)) > MOST_COEFFICIENTS:
            return f"there are {width:,} categories to hold equal, past the limit of {MOST_COEFFICIENTS:,}"
        if rows < width + _FEWEST_SPARE_ROWS:
            return f"{rows:,} people are too few to hold {width:,} categories and numbers equal"
        return None

    def _exposed(self, logs: Values) -> np.ndarray:
        """The rows to leave out where the small cells lie in parts with hardly anyone else in them.

        The fit all but ignores such a part, so the raw gap less the adjusted one would give its people's pay away.
        """
        people, exposed = self.payroll.people, np.zeros(len(logs), dtype=bool)
        census = people.census(logs)
        for name, held in self.held_equal.items():
            parts = held if isinstance(held, Factor) else people.control_steps.get(name)
            if parts is None or (parts is not held and parts.size > 2):
                continue
            heads = census.by_part(self.factor, parts)
            heads = heads[heads.sum(axis=1) >= census.least]
            if 0 < heads[:, census.is_small(heads).any(axis=0)].sum(axis=1).max(initial=0) < census.least:
                exposed |= exposed_by_pooling(self.factor, parts, census)
        return exposed

    def why_unmeasurable(self, level: int) -> str | None:
        model = self.adjustment
        if level not in model.levels:
            return f"too few people have both pay and {listing(list(self.held_equal))}"
        if model.fit is None:
            return self._why_no_fit(sum(model.cells[each].n for each in (*model.levels, model.reference)))
        return model.why_unmeasurable(level)

    def whole(self, division: Division) -> Iterator[Estimate]:
        """Each group's adjusted gap, and the decomposition of its raw gap in log pay."""
        model, factor = self.adjustment, self.factor
        for place in division.shown:
            level, gap = place.level, UNDEFINED
            if (reason := self.why_unmeasurable(level)) is None and model.fit:
                gap = model.fit.difference(level, factor.reference, model.df(level), is_skewed=True)
                yield from self._decomposition(model.fit, level)
            yield estimate(
                ADJUSTED, factor.where(level), in_per_cent(gap), model.pair(level), unit="percent",
                margin=self.payroll.margin, label=division.label("Adjusted pay", place), unmeasurable=reason,
                method="least squares of log pay; robust errors, never below the classical ones",
            )  # fmt: skip

    def _decomposition(self, fit: Fit, level: int) -> Iterator[Estimate]:
        where, pair = self.factor.where(level), self.adjustment.pair(level)
        shares = dict(zip(self.held_equal, fit.explained(level, self.factor.reference), strict=True))
        steps = {name: share for name, (share, is_determined) in shares.items() if is_determined}
        if overlapping := [name for name in shares if name not in steps]:
            steps = {listing(overlapping): sum(shares[name][0] for name in overlapping), **steps}
        method = "pooled Oaxaca-Blinder"
        if self._has_few_hidden:
            # Beside the mean of pay, the mean of its log is a second equation for them.
            step = 1 / min(cell.people for cell in pair)
            steps = {name: step * round(share / step) for name, share in steps.items()}
            method += ", rounded to protect a small group"
        explained, left = sum(steps.values()), fit.coefficients[level] - fit.coefficients[self.factor.reference]
        sizes = [("raw_log_gap", where, explained + left), ("explained_log_gap", where, explained)]
        sizes += [("explained_log_gap", where | {"control": name}, share) for name, share in steps.items()]
        for metric, place, size in sizes:
            yield estimate(metric, place, Interval(size, math.nan, math.nan), pair, method=method)

    @cached_property
    def _has_few_hidden(self) -> bool:
        """Whether a group's small cells hold under `min_cell` people in all, among parts with few other unknowns."""
        pay = self.payroll.earnings.pay
        census = self.payroll.people.census(pay)
        divisions = divisions_of(self.payroll, self.factor, pay, by_controls=True)
        for parts in (each.parts for each in divisions if each.parts and (each.is_exact or each.size <= 2)):
            heads = census.by_part(self.factor, parts)
            heads = heads[heads.sum(axis=1) >= census.least]
            if census.is_small((heads * census.is_small(heads)).sum(axis=1)).any():
                return True
        return False

    @cached_property
    def _unexplained(self) -> Values:
        """Each row's log pay, less that of a member of the reference group who matches it."""
        assert self.adjustment.fit
        values = np.full(len(self.factor.codes), np.nan)
        values[self._rows(self.adjustment.levels)] = self.adjustment.fit.unexplained(self.factor.reference)
        return values

    def in_parts(self, division: Division) -> Iterator[Estimate]:
        """The adjusted gap in each part, and in those together that are too small to have one."""
        if self.adjustment.fit is None or division.parts is None:
            return
        own = Division(division.people, self.factor, self._unexplained, division.parts, division.is_exact)
        usual = max(pooled_variance(cell for row in own.cells.values() for cell in row), _LEAST_VARIANCE)
        for place in (place for place in own.places if not self.why_unmeasurable(place.level)):
            gap = in_per_cent(mean_difference(*own.pair(place), is_skewed=True, least_variance=usual))
            # An exact gap for a few people fewer than the raw one could be subtracted from it.
            fewer = np.array([raw.n - cell.n for raw, cell in zip(division.pair(place), own.pair(place), strict=True)])
            is_shown = division.is_shown(place) and not 0 < fewer.sum() < self.payroll.settings.min_cell
            yield own.gap(
                ADJUSTED, place, gap, "Adjusted pay", is_shown, unit="percent", margin=self.payroll.margin,
                method="what the model leaves unexplained, against the reference's; Welch",
            )  # fmt: skip
        yield from self._in_small_parts(own, usual)

    def _in_small_parts(self, division: Division, usual: float) -> Iterator[Estimate]:
        people, factor, parts = division.people, self.factor, division.parts
        assert parts
        for level in self.adjustment.levels:
            if self.why_unmeasurable(level):
                continue
            heads = people.census(division.values).by_part(factor, parts)[[level, factor.reference]]
            is_small = (heads.min(axis=0) > 0) & (heads.min(axis=0) < people.settings.min_cell)
            if (heads[:, is_small].sum(axis=1) < people.settings.min_cell).any():
                continue
            codes = np.where(np.append(is_small, False)[parts.codes], factor.codes, -1)
            cells = samples(codes, factor.size, division.values, people.weights, people.persons)
            pair: list[Sample] = [cells[level], cells[factor.reference]]
            gap = in_per_cent(mean_difference(*pair, is_skewed=True, least_variance=usual))
            where = factor.where(level) | {where_key(column): SMALL_PARTS for column in parts.columns}
            label = Division(people, factor, division.values).label(
                f"Adjusted pay in the smallest parts by {parts.name}", Place(0, level)
            )
            yield estimate(
                ADJUSTED, where, rounded_bounds(gap, pair), pair, unit="percent", margin=self.payroll.margin,
                family=f"{ADJUSTED} by {parts.name}", label=label, method=BOUNDS_ONLY,
            )  # fmt: skip
