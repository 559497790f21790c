"""The table as the audit sees it: each row's groups, outcomes and circumstances."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from evenhand.audits.decisions.columns import Columns, fetch_columns
from evenhand.audits.decisions.outcomes import Outcome, Score, decision_outcomes, read_score, spared
from evenhand.audits.decisions.rules import with_ethnicity_in_race
from evenhand.audits.decisions.settings import DecisionSettings
from evenhand.audits.decisions.summed import read_counts
from evenhand.errors import InputError
from evenhand.estimates import Margin
from evenhand.settings import TableSource
from evenhand.stats.samples import Codes, Sample, Values, samples, sums
from evenhand.stats.verdicts import ratio_margin
from evenhand.tables.disclosure import HeadCounter, Withheld
from evenhand.tables.factors import Factor
from evenhand.tables.grouping import groupings
from evenhand.tables.table import InputTable
from evenhand.views import Cell

RATIO_MARGIN = 0.1
"""Four-fifths is a legal rule of thumb, and would clear a shortfall of 14%."""
_MOST_STEPS = 20


@dataclass(frozen=True)
class People:
    table: InputTable
    settings: DecisionSettings
    """As the user gave them."""
    margin: Margin
    """For ratios."""
    groupings: list[Factor]
    """Each group column, and then their intersections."""
    outcomes: list[Outcome]
    score: Score | None
    truth: Values | None
    """NaN outside the held-out rows."""
    strata: Factor | None
    periods: Factor | None
    controls: dict[str, Factor | Values]
    weights: Values | None
    persons: Codes | None
    person_column: str | None
    """The one named with --person, or else an identifier that repeats."""
    others: pl.DataFrame
    """The columns that might give sex away, as numbers or categories, in the `sampled_rows`."""
    sampled_rows: Codes
    readings: list[list[Cell]]
    withheld: Withheld = field(default_factory=dict)
    set_aside: dict[tuple[str, ...], int] = field(default_factory=dict)
    """By a grouping's columns, how many it leaves out to protect a small group of another."""

    @property
    def group_columns(self) -> list[Factor]:
        return [factor for factor in self.groupings if not factor.is_crossed]

    @property
    def sex(self) -> Factor | None:
        return next((factor for factor in self.group_columns if factor.sex_column), None)

    @property
    def row_count(self) -> int:
        return len(self.outcomes[0].values)

    @cached_property
    def person_count(self) -> int:
        return self.row_count if self.persons is None else int(np.count_nonzero(np.bincount(self.persons)))

    @property
    def has_repeats(self) -> bool:
        return self.person_count < self.row_count

    @cached_property
    def control_steps(self) -> dict[str, Factor]:
        """The controls that are categories, or numbers with few enough values to be taken as such."""
        found = {name: each if isinstance(each, Factor) else _steps(name, each) for name, each in self.controls.items()}
        return {name: steps for name, steps in found.items() if steps}

    @cached_property
    def furthest_rows(self) -> np.ndarray:
        """A mask of one row for each person: one with a yes, or else the last that has a decision.

        A person counts once in each stratum, as each requisition that they applied to is a decision of its own.
        """
        assert self.persons is not None
        rows, cases = self.row_count, self.persons
        if self.strata:
            pairs = self.persons.astype(np.int64) * (self.strata.size + 1) + self.strata.codes
            cases = pl.Series(pairs).rank("dense").to_numpy()
        # A row's rank is by its decision (blank, no, yes) and then by its place.
        ranks = (np.nan_to_num(self.outcomes[0].values, nan=-1).astype(np.int64) + 1) * rows + np.arange(rows)
        highest = np.zeros(cases.max() + 1, np.int64)
        np.maximum.at(highest, cases, ranks)
        return ranks == highest[cases]

    def only(self, rows: np.ndarray) -> "People":
        """Some rows, for comparing rates alone. Each of them counts."""

        def at(values: np.ndarray | None) -> Any:
            return None if values is None else values[rows]

        return replace(
            self,
            settings=self.settings.model_copy(update={"per": "row"}),
            groupings=[replace(factor, codes=factor.codes[rows]) for factor in self.groupings],
            outcomes=[
                replace(each, values=each.values[rows], pool=at(each.pool), earlier_pools=()) for each in self.outcomes
            ],
            weights=at(self.weights),
            persons=at(self.persons),
        )

    def census(self, values: Values) -> HeadCounter:
        persons = self.persons if self.has_repeats else None
        return HeadCounter(self.settings.min_cell, ~np.isnan(values), self.weights, persons)

    def cells(self, factor: Factor, values: Values) -> list[Sample]:
        cells = samples(factor.codes, factor.size, values, self.weights, self.persons)
        for level in self.withheld.get(factor.columns, ()):
            cells[level] = replace(cells[level], is_withheld=True)
        return cells

    def cells_among(
        self,
        factor: Factor,
        among: np.ndarray,
        values: Values,
        wider: Sequence[np.ndarray] = (),
        *,
        exact: bool = False,
    ) -> list[Sample]:
        """The cells of the rows that are `among` those with an earlier outcome.

        Unless `exact`, a small group keeps its whole head count, since how many of it had that outcome is a result.
        So does a group that is small in one of the `wider` subsets on the way, which come widest first.
        """
        cells = self.cells(replace(factor, codes=np.where(among, factor.codes, -1)), values)
        if exact:
            return cells
        for codes in reversed([factor.codes, *(np.where(rows, factor.codes, -1) for rows in wider)]):
            wholes = self.cells(replace(factor, codes=codes), np.zeros_like(values))
            cells = [cell if self.enough(whole) else whole for cell, whole in zip(cells, wholes, strict=True)]
        return cells

    def count(self, rows: np.ndarray) -> int:
        """How many rows a mask stands for."""
        return int(rows.sum() if self.weights is None else self.weights[rows].sum())

    def unknown(self, factor: Factor) -> int:
        return self.count(factor.codes < 0) - self.set_aside.get(factor.columns, 0)

    def enough(self, cell: Sample) -> bool:
        return cell.people >= self.settings.min_cell and not cell.is_withheld

    def provenance(self) -> dict[str, Any]:
        return {
            "file": self.table.provenance(),
            "references": {factor.name: factor.label(factor.reference) for factor in self.groupings},
            "min_cell": self.settings.min_cell,
        }


def read_people(source: TableSource | InputTable, settings: DecisionSettings) -> People:
    columns = fetch_columns(source, settings)
    people = _read(columns, settings)
    if settings.per != "person":
        return people
    if people.persons is None:
        raise InputError(
            "--per person needs the column that identifies people. Name it with --person.", option="person"
        )
    return _read(columns.narrowed(np.flatnonzero(people.furthest_rows)), settings)


def _read(columns: Columns, settings: DecisionSettings) -> People:
    weights = read_counts(columns, settings.count) if settings.count else None
    groups = with_ethnicity_in_race(columns.groups()) if "ll144" in settings.frameworks else columns.groups()
    strata = columns.crossed_strata()
    score = read_score(columns, settings.score, weights, strata) if settings.score else None
    outcomes = decision_outcomes(columns)
    if score:
        outcomes += score.outcomes(settings, has_decision=bool(outcomes))
    first, *others = (replace(outcome, adverse=settings.adverse) for outcome in outcomes)
    truth = _truth(columns)
    return replace(
        people_of(columns, groups, strata, [first, *spared(first, weights), *others], weights),
        settings=settings,
        score=score,
        truth=truth,
        others=_other_columns(columns, groups) if weights is None else pl.DataFrame(),
    )


def people_of(
    columns: Columns, groups: list[Factor], strata: Factor | None, outcomes: list[Outcome], weights: Values | None
) -> People:
    """The people who have these outcomes, with their periods and controls, and with no score or truth."""
    settings = columns.settings
    return People(
        table=columns.table,
        settings=settings,
        margin=ratio_margin(settings.margin or RATIO_MARGIN),
        groupings=groupings(groups, settings, partial(_sizes, outcomes[0].values, weights)),
        outcomes=outcomes,
        score=None,
        truth=None,
        strata=strata,
        periods=columns.periods(settings.period) if settings.period else None,
        controls={name: columns.control(name) for name in settings.control},
        weights=weights,
        persons=columns.persons(settings.person) if settings.person else None,
        person_column=settings.person,
        others=pl.DataFrame(),
        sampled_rows=columns.sampled_rows,
        readings=columns.readings,
    )


def _steps(name: str, values: Values) -> Factor | None:
    numbers = pl.Series(values, nan_to_null=True).drop_nulls()
    if numbers.head(1000).n_unique() > _MOST_STEPS or len(steps := numbers.unique().sort().to_numpy()) > _MOST_STEPS:
        return None
    codes = np.where(np.isnan(values), -1, np.searchsorted(steps, values).astype(np.int32))
    return Factor((name,), [(f"{step:.10g}",) for step in steps], codes)


def _sizes(outcome: Values, weights: Values | None, factor: Factor) -> list[tuple[float, float]]:
    """For each level, how many have a known outcome, and how many of them a yes."""
    no, yes = (sums(np.where(outcome == answer, factor.codes, -1), factor.size, weights) for answer in (0, 1))
    return list(zip(no + yes, yes, strict=True))


def _truth(columns: Columns) -> Values | None:
    if not (name := columns.settings.truth):
        return None
    truth, split = columns.outcomes(name, "truth"), columns.settings.split
    return np.where(columns.held_out(split), truth, np.nan) if split else truth


def _other_columns(columns: Columns, groups: list[Factor]) -> pl.DataFrame:
    """Every column but sex, the person and the outcomes. One that cannot be read is passed over, as it is unused."""
    if not (sex := [factor.sex_column for factor in groups if factor.sex_column]):
        return pl.DataFrame()
    used = filter(None, [sex[0], columns.settings.person, *columns.settings.outcome_columns])
    features = []
    for cells in columns.sample.drop(pl.selectors.by_name(list({*map(columns.table.column, used)}))):
        try:
            features.append(columns.table.feature(cells))
        except InputError:
            columns.readings.append([cells.name, "possible proxy", "", "not readable, so not tested", None])
    return pl.DataFrame([cells for cells in features if cells.n_unique() > 1])
