"""Fetches the columns that the user named, in one pass, and notes how each was understood."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import polars as pl

from evenhand.audits.decisions.scales import scale_of
from evenhand.audits.decisions.settings import DecisionSettings
from evenhand.errors import InputError
from evenhand.settings import TableSource, as_list
from evenhand.stats.samples import Codes, Values
from evenhand.tables import limits
from evenhand.tables.copies import refuse_copied_rows
from evenhand.tables.factors import Factor, crossed, factor_of
from evenhand.tables.grouping import read_group_columns
from evenhand.tables.labels import Labelled
from evenhand.tables.numbers import refuse_missing_codes
from evenhand.tables.pay import refuse_mixed_units, refuse_zero_salaries
from evenhand.tables.persons import has_repeats, identifier_columns, number_people, person_codes
from evenhand.tables.reading import read_table
from evenhand.tables.spelling import quoted, words
from evenhand.tables.table import InputTable, gather
from evenhand.tables.totals import find_totals, named_like_totals
from evenhand.views import Cell

SAMPLE_ROWS = 40_000
_SAMPLE_BYTES = 2**27
_LABEL_ROLES = ("group", "decision", "stage", "truth", "split", "within", "period")
_ROLES = (*_LABEL_ROLES, "score", "control", "count", "person")
_MAY_SHARE = ({"within", "control"}, {"within", "period"}, {"period", "control"}, {"score", "control"},
              {"stage", "decision"}, {"truth", "control"}, {"fte", "control"}, {"hours", "control"})  # fmt: skip
_HELD_OUT = ({"test", "testing", "holdout", "hold out", "heldout", "held out"}, {"validation", "valid", "val", "eval"})
_MOST_READINGS = 40


@dataclass
class Columns:
    """The named columns of a table, each ready to be read in its role."""

    table: InputTable
    settings: DecisionSettings
    frame: pl.DataFrame
    sample: pl.DataFrame
    """A random sample of whole rows, in the file's order."""
    sampled_rows: Codes
    readings: list[list[Cell]] = field(default_factory=list)
    """Column, role, what the file says, what it was read as, and in how many rows."""
    scores: pl.Series | None = None
    """As the search for totals read them."""

    def cells(self, name: str) -> pl.Series:
        return self.frame[self.table.column(name)].alias(name)

    def groups(self) -> list[Factor]:
        read = read_group_columns(self.table, [self.cells(name) for name in self.settings.group])
        for factor, labels in read:
            if factor.size < 2:
                held = f"only one group, {factor.label(0)!r}" if factor.size else "no known group"
                raise InputError(
                    f"{factor.name!r} holds {held}, so there is nothing to compare. Export every group's rows."
                )
            self._note_labels(factor.name, "group", labels, counted=True)
        return [factor for factor, _ in read]

    def outcomes(self, name: str, role: str) -> Values:
        """1 for yes, 0 for no and NaN for not known."""
        positive, option = {
            "decision": (self.settings.positive, "positive"),
            "truth": (self.settings.truth_positive, "truth_positive"),
            "stage": ((), "label"),
        }[role]
        outcomes = self.table.outcomes(self.cells(name), positive, option=option, adverse=self.settings.adverse)
        self._refuse_blank(name, outcomes.values)
        # Counts of yes and no would let a withheld group's be worked out by subtraction.
        self._note_labels(name, role, outcomes, counted=False)
        return outcomes.values.cast(pl.Float32).to_numpy()

    def numbers(self, name: str, role: str) -> Values:
        numbers = self.as_written(name, role)
        if role != "count":
            refuse_missing_codes(numbers, self.settings.label)
        if role == "score":
            self._refuse_unlike_amounts(numbers)
        return numbers.to_numpy()

    def as_written(self, name: str, role: str) -> pl.Series:
        """Numbers, with no question asked of a code or a unit."""
        numbers, self.scores = self.scores if name == self.settings.score else None, None
        if numbers is None:
            numbers = self.table.counts(self.cells(name))
        self._note(name, role, numbers)
        return numbers

    def totals(self, numbers: pl.Series) -> np.ndarray:
        """A mask of the rows whose number is the sum of others."""
        names = (*self.settings.group, *self.settings.within, *as_list(self.settings.period))
        labels = [cells for cells in map(self.cells, names) if not cells.dtype.is_nested()]
        return find_totals(numbers, labels, self.sampled_rows[named_like_totals(self.sample)])

    def control(self, name: str) -> Factor | Values:
        cells = self.cells(name)
        values = self.table.categories(cells).values if self.table.edges(name) else self.table.feature(cells)
        if values.dtype.is_float():
            refuse_missing_codes(values, self.settings.label)
        self._note(name, "control", values)
        return values.to_numpy() if values.dtype.is_float() else factor_of(name, values)

    def strata(self, name: str) -> Factor:
        labels = self.table.categories(self.cells(name)).values
        self._note(name, "stratum", labels)
        return factor_of(name, labels)

    def crossed_strata(self) -> Factor | None:
        within = [self.strata(name) for name in self.settings.within]
        return reduce(crossed, within) if within else None

    def periods(self, name: str) -> Factor:
        labels = self.table.periods(self.cells(name))
        self._note(name, "period", labels)
        if (periods := factor_of(name, labels)).size > limits.GROUPS:
            raise InputError(
                f"{name!r} has {periods.size:,} periods, past the limit of {limits.GROUPS}. Use years.", option="period"
            )
        return periods

    def held_out(self, name: str) -> np.ndarray:
        split = self.table.categories(self.cells(name))
        named = {words(label) for label in self.settings.held_out}
        for marks in [named] if named else _HELD_OUT:
            if held := [level for level in split.levels if words(level) in marks]:
                self.readings.append([name, "split", ", ".join(held), "held out", None])
                return split.values.is_in(held).fill_null(False).to_numpy()
        raise InputError(
            f"{name!r} holds {quoted(split.levels)}. Say which of these rows to use with --held-out.",
            option="held_out",
            choices=split.levels,
        )

    def persons(self, name: str) -> Codes:
        codes = person_codes(self.cells(name))
        self._refuse_blank(name, codes)
        dense = number_people(codes).cast(pl.Int32).to_numpy()
        self.readings.append([name, "person", "", f"{dense.max() + 1:,} different people", None])
        return dense

    def narrowed(self, rows: np.ndarray) -> "Columns":
        """Only some rows, in rising order, with nothing read yet."""
        sampled = np.isin(self.sampled_rows, rows)
        places = np.searchsorted(rows, self.sampled_rows[sampled])
        return Columns(self.table, self.settings, self.frame[rows], self.sample.filter(sampled), places)

    def _refuse_unlike_amounts(self, scores: pl.Series) -> None:
        sampled = scores.gather(self.sampled_rows)
        if sampled.null_count() == len(sampled):
            return
        if (self.settings.scale or scale_of(scores.name, sampled.to_numpy(), None, None)) == "amount":
            refuse_mixed_units(self.table, sampled, self.sample)
            refuse_zero_salaries(self.table, sampled)

    def _refuse_blank(self, name: str, values: pl.Series) -> None:
        if values.null_count() == len(values):
            raise InputError(f"{name!r} has no values. Name another column, or export it again.")

    def _note(self, name: str, role: str, values: pl.Series) -> None:
        self._refuse_blank(name, values)
        kind = "numbers" if values.dtype.is_float() else f"{values.drop_nulls().n_unique():,} categories"
        self._note_rows([name, role, "", kind], len(values) - values.null_count())
        if values.null_count():
            self._note_rows([name, role, "(blank or not given)", "unknown"], values.null_count())

    def _note_labels(self, name: str, role: str, labelled: Labelled, *, counted: bool) -> None:
        for written, meaning, rows in labelled.readings[:_MOST_READINGS]:
            reading: list[Cell] = [name, role, written or "(blank)", "unknown" if meaning is None else meaning]
            self._note_rows(reading, rows if counted or meaning is None else None)

    def _note_rows(self, reading: list[Cell], rows: int | None) -> None:
        self.readings.append([*reading, None if self.settings.count else rows])


def fetch_columns(
    source: TableSource | InputTable, settings: DecisionSettings, named: Sequence[tuple[str, str]] = ()
) -> Columns:
    """The named columns, without any totals. If an identifier repeats, their settings take it for --person.

    Another command gives the (option, column) pairs that it `named`, in place of those of the settings.
    """
    named = named or [(role, name) for role in _ROLES for name in as_list(getattr(settings, role))]
    table = read_table(source, [name for _, name in named], settings)
    roles: dict[str, list[str]] = {}
    for role, name in named:
        roles.setdefault(table.column(name), []).append(role)
    for column, its in roles.items():
        if len(its) > 1 and set(its) not in _MAY_SHARE:
            raise InputError(f"{column!r} is given as both --{its[0]} and --{its[1]}. Use it once.", option=its[1])
        if table.edges(column) and not {"group", "within", "control", "period"} & set(its):
            raise InputError(f"--bands has no effect on {column!r}, which is the --{its[0]}.", option="bands")
    sampler = _RowSampler(np.random.default_rng(settings.seed))
    chosen = (batch.select(pl.selectors.by_name(list(roles))) for batch in sampler.watch(table.batches()))
    frame = gather(chosen, compact=[column for column, its in roles.items() if its[0] in _LABEL_ROLES])
    columns = Columns(table, settings, frame, sampler.rows, sampler.positions)
    if settings.score and not settings.count:
        columns.scores = table.counts(columns.cells(settings.score))
        if (totals := columns.totals(columns.scores)).any():
            if settings.predictor is not None:
                raise InputError(f"{settings.score!r} has rows that are the sums of others. Delete those totals.")
            return fetch_columns(table.without(totals, "total"), settings, named)
    # Counting one person's rows as so many people makes chance look like a gap.
    if not (settings.person or settings.count):
        for column in identifier_columns(table, roles, sampler.rows):
            if has_repeats(person_codes(sampler.rows[column])):
                with_person = settings.model_copy(update={"person": column})
                return fetch_columns(table, with_person, [*named, ("person", column)])
        if settings.copies is None:
            outcomes = [*settings.outcome_columns, *as_list(settings.score)]
            refuse_copied_rows(sampler.rows, [*map(table.column, settings.group)], [*map(table.column, outcomes)])
    return columns


class _RowSampler:
    """Keeps a uniform sample of the rows that pass: those that draw the smallest random keys."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random, self._keys, self._ceiling = random, np.empty(0), 1.0
        self.rows, self.positions = pl.DataFrame(), np.empty(0, dtype=np.int64)

    def watch(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        seen = 0
        for batch in batches:
            keys = self._random.random(batch.height)
            drawn = np.flatnonzero(keys < self._ceiling)
            self.rows = pl.concat([self.rows, batch[drawn]]) if seen else batch[drawn]
            self._keys, self.positions = np.append(self._keys, keys[drawn]), np.append(self.positions, seen + drawn)
            self._thin()
            seen += batch.height
            yield batch

    def _thin(self) -> None:
        room = min(SAMPLE_ROWS, int(self.rows.height * _SAMPLE_BYTES / max(1, self.rows.estimated_size())))
        if self.rows.height > room:
            self._ceiling = np.partition(self._keys, room)[room]
            kept = np.flatnonzero(self._keys < self._ceiling)
            self.rows, self._keys, self.positions = self.rows[kept], self._keys[kept], self.positions[kept]
