"""A grouping's people, whole or in parts such as grades, and which of their figures may be shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Unpack

import numpy as np

from evenhand.audits.decisions.interface import (
    BOUNDS_ONLY,
    Breakdown,
    People,
    control_parts,
    estimate,
    rounded_bounds,
    withheld,
)
from evenhand.audits.pay.design import Payroll
from evenhand.estimates import Estimate, EstimateFields, Where
from evenhand.stats.intervals import Interval
from evenhand.stats.quantiles import Ordered, ordered_cells
from evenhand.stats.samples import Codes, Sample, Values, pooled_variance, samples
from evenhand.tables.factors import Factor


class Place(NamedTuple):
    """One group in one part."""

    part: int
    level: int


@dataclass(frozen=True)
class Division:
    people: People
    factor: Factor
    values: Values
    parts: Factor | None = None
    """With none there is one part, of everyone."""
    is_exact: bool = True
    """If not, each gap is given only as rounded bounds."""

    @property
    def size(self) -> int:
        return self.parts.size if self.parts else 1

    @cached_property
    def cells(self) -> dict[int, list[Sample]]:
        """Each group's sample in each part that has `min_cell` people."""
        if self.parts is None:
            return {0: self.people.cells(self.factor, self.values)}
        everything = self.size * self.factor.size
        return Breakdown(self.people, self.factor, self.parts, self.values, everything).cells

    @cached_property
    def codes(self) -> Codes:
        """Each row's cell, by part and then by group."""
        if self.parts is None:
            return self.factor.codes
        known = (self.parts.codes >= 0) & (self.factor.codes >= 0)
        return np.where(known, self.parts.codes * self.factor.size + self.factor.codes, -1)

    def index(self, place: Place) -> int:
        return place.part * self.factor.size + place.level

    def samples_of(self, values: Values) -> list[Sample]:
        """Other values of the same rows, by `index`."""
        return samples(self.codes, self.size * self.factor.size, values, self.people.weights, self.people.persons)

    @cached_property
    def ordered(self) -> list[Ordered]:
        """By `index`."""
        return ordered_cells(self.codes, self.size * self.factor.size, self.values, self.people.weights)

    @cached_property
    def usual_variance(self) -> float:
        """The relative variance inside the parts. A handful of people who agree are not trusted to show their own."""
        cells = (cell for row in self.cells.values() for cell in row if self._is_large(cell))
        return pooled_variance(cells, is_relative=True) if self.parts else 0.0

    def against(self, place: Place) -> Place:
        return Place(place.part, self.factor.reference)

    def pair(self, place: Place) -> list[Sample]:
        row = self.cells.get(place.part)
        return [row[place.level], row[self.factor.reference]] if row else [Sample(0, 0)] * 2

    @cached_property
    def places(self) -> list[Place]:
        """Those that are large enough to be compared with the reference."""
        every = (Place(part, level) for part in self.cells for level in range(self.factor.size))
        others = (place for place in every if place.level != self.factor.reference)
        return [place for place in others if all(map(self._is_large, self.pair(place)))]

    @cached_property
    def shown(self) -> list[Place]:
        return list(filter(self.is_shown, self.places))

    def is_shown(self, place: Place) -> bool:
        return self.is_exact and all(map(self.people.enough, self.pair(place)))

    def where(self, place: Place) -> Where:
        return self.factor.where(place.level) | (self.parts.where(place.part) if self.parts else {})

    def situation(self, part: int) -> str:
        """Such as "in Grade 4", or nothing for the whole."""
        return f"in {self.parts.name} {self.parts.label(part)}" if self.parts else ""

    def label(self, title: str, place: Place) -> str:
        who = f"{self.factor.people(place.level)} against {self.factor.people(self.factor.reference)}"
        return f"{title} {self.situation(place.part)}".rstrip() + f": {who}"

    def gap(
        self,
        metric: str,
        place: Place,
        interval: Interval,
        title: str,
        may_show: bool = True,
        **fields: Unpack[EstimateFields],
    ) -> Estimate:
        """A gap from the reference, in full if it may be shown."""
        pair = self.pair(place)
        fields["label"] = self.label(title, place)
        fields["family"] = f"{metric} by {self.parts.name}" if self.parts else metric
        if not (may_show and self.is_shown(place)):
            interval, fields["method"] = rounded_bounds(interval, pair), BOUNDS_ONLY
        return estimate(metric, self.where(place), interval, pair, **fields)

    def too_small(self, metric: str) -> Iterator[Estimate]:
        """A blank estimate for each group that is in a part, but has no gap there."""
        compared = set(self.places)
        for place in (Place(part, level) for part in self.cells for level in range(self.factor.size)):
            own, other = self.pair(place)
            if place.level != self.factor.reference and own.n and place not in compared:
                smaller = replace(min(own, other, key=lambda cell: cell.people), is_withheld=False)
                yield withheld(self.people, metric, self.where(place), smaller, "percent")

    def _is_large(self, cell: Sample) -> bool:
        return cell.people >= self.people.settings.min_cell


def divisions_of(payroll: Payroll, factor: Factor, values: Values, *, by_controls: bool) -> list[Division]:
    """The whole, and then the categories, the periods and perhaps the steps of each control.

    A job title lies inside a grade, and a grade's total is the same by sex as by race, so that two sets of figures by
    part could be subtracted. Only the main grouping's are exact, by period and by one kind of category.
    """
    people = payroll.people
    whole = Division(people, factor, values)
    if factor.is_crossed:
        return [whole]
    controls = list(control_parts(people)) if by_controls else []
    categories = people.strata or next((parts for parts in controls if parts is people.controls[parts.name]), None)
    distinct = {parts.columns: parts for parts in (people.strata, people.periods, *controls) if parts}
    exact = {parts.columns for parts in (categories, people.periods) if parts and factor is payroll.main}
    return [whole, *(Division(people, factor, values, parts, name in exact) for name, parts in distinct.items())]
