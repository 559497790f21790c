"""The payroll as the audit sees it: one row for each person in each period."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.audits.decisions.interface import (
    AMOUNT_MARGIN,
    Columns,
    Outcome,
    People,
    fetch_columns,
    people_of,
    protected,
    read_counts,
)
from evenhand.audits.decisions.settings import DecisionSettings
from evenhand.audits.pay.earnings import Earnings, earnings_of, is_an_average, one_row_each, read_amounts
from evenhand.audits.pay.inflation import at_latest_level, can_restate
from evenhand.audits.pay.part_time import UnusedTime, unused_time
from evenhand.audits.pay.settings import PaySettings
from evenhand.errors import InputError
from evenhand.estimates import Margin
from evenhand.settings import GroupSettings, as_list
from evenhand.stats.samples import Values, sums
from evenhand.stats.verdicts import share_margin
from evenhand.tables.factors import Factor

_ROWS_IN_A_SERIES = 4
_ROLES = ("group", "within", "period", "pay", "fte", "hours", "bonus", "leave", "control", "count", "person")


@dataclass(frozen=True)
class Payroll:
    settings: PaySettings
    people: People
    earnings: Earnings
    joined_rows: int
    """How many rows were joined to another of the same person and period."""
    short_of_rows: int
    """How many people's rows were added up although they have fewer than most, as for part of a year."""
    unused_time: UnusedTime | None

    @property
    def margin(self) -> Margin:
        return share_margin(self.settings.margin or AMOUNT_MARGIN)

    @property
    def main(self) -> Factor:
        """The grouping that the report is chiefly about: sex, or else the first."""
        return self.people.sex or self.people.groupings[0]

    @property
    def footing(self) -> str:
        """Such as " for full time", to follow the word pay."""
        if self.settings.hours:
            return f" once divided by {self.settings.hours}"
        return " for full time" if self.settings.fte else ""

    @property
    def price_level(self) -> str:
        """Such as ", at the level of Year 2026", where pay from several periods is pooled."""
        periods = self.people.periods
        if periods is None or not can_restate(self.people, self.earnings.pay):
            return ""
        latest = periods.codes[~np.isnan(self.earnings.pay)].max()
        return f", at the level of {periods.name} {periods.label(latest)}"

    @property
    def holds_averages(self) -> bool:
        return bool(self.settings.count) and is_an_average(str(self.settings.pay))

    @cached_property
    def is_bonus_scaled(self) -> bool:
        """The UK's page has bonuses as paid. A second version beside it could give a few part-timers' away."""
        bonus, time = self.earnings.bonus, self.earnings.time
        if bonus is None or time is None:
            return False
        if "uk-pay" not in self.settings.frameworks:
            return True
        sexes = [level for level in range(self.main.size) if self.main.label(level) in ("female", "male")]
        counted = (bonus > 0) & np.isin(self.main.codes, sexes)
        times, places = np.unique(time[counted], return_inverse=True)
        heads = sums(places, len(times), None if self.people.weights is None else self.people.weights[counted])
        return not 0 < heads.sum() - heads.max(initial=0) < self.settings.min_cell

    @cached_property
    def bonuses_as_paid(self) -> Values:
        """The variable pay of those who get any."""
        assert self.earnings.bonus is not None
        return np.where(self.earnings.bonus > 0, self.earnings.bonus, np.nan)

    @cached_property
    def bonuses(self) -> Values:
        """The same on the footing of pay."""
        bonuses, time = self.bonuses_as_paid, self.earnings.time
        if time is not None and self.is_bonus_scaled:
            bonuses = bonuses / np.where(time > 0, time, np.nan)
        return at_latest_level(self.people, self.main, bonuses)

    @cached_property
    def gets_bonus(self) -> Values:
        assert self.earnings.bonus is not None
        return (self.earnings.bonus > 0).astype(np.float32)


def read_payroll(settings: PaySettings) -> Payroll:
    named = [(role, name) for role in _ROLES for name in as_list(getattr(settings, role))]
    columns = fetch_columns(settings.source, _as_decision_settings(settings), named)
    weights = read_counts(columns, settings.count) if settings.count else None
    amounts, joined, short = read_amounts(columns, settings), 0, 0
    unused = unused_time(columns, amounts["pay"], settings)
    if (cases := _cases(columns)) is not None:
        amounts = one_row_each(amounts, cases, settings, str(columns.settings.person))
        short = _short_of_rows(cases) if settings.rows == "add" and not settings.time else 0
        joined, readings = len(cases) - amounts.height, columns.readings
        columns = columns.narrowed(amounts["row"].to_numpy())
        columns.readings += readings
    elif settings.rows and not columns.settings.person:
        raise InputError("--rows needs the column that identifies people. Name it with --person.", option="person")
    earnings = earnings_of(amounts, weights, settings)
    is_paid = Outcome(str(settings.pay), "were paid", np.where(np.isnan(earnings.pay), np.nan, np.float32(1)))
    people = people_of(columns, columns.groups(), columns.crossed_strata(), [is_paid], weights)
    payroll = Payroll(settings, protected(people), earnings, joined, short, unused)
    return replace(payroll, earnings=replace(earnings, pay=at_latest_level(people, payroll.main, earnings.pay)))


def _short_of_rows(cases: np.ndarray) -> int:
    """Where most people have a row for each quarter or month, how many have fewer."""
    counts = np.unique(cases, return_counts=True)[1]
    return int((counts < np.median(counts)).sum()) if np.median(counts) >= _ROWS_IN_A_SERIES else 0


def _as_decision_settings(settings: PaySettings) -> DecisionSettings:
    """The settings by which the decision audit's reader finds the groups, categories and people."""
    shared = {*GroupSettings.model_fields, "within", "control", "period", "count"} - {"margin"}
    given = {name: getattr(settings, name) for name in settings.given() if name in shared}
    return DecisionSettings.checked({**given, "file": settings.source, "score": settings.pay})


def _cases(columns: Columns) -> np.ndarray | None:
    """A number for each person in each period, if any has several rows."""
    person, period = columns.settings.person, columns.settings.period
    if person is None:
        return None
    unnoted = replace(columns, readings=[])
    cases = unnoted.persons(person).astype(np.int64)
    if period:
        periods = unnoted.periods(period)
        cases = cases * (periods.size + 1) + periods.codes + 1
    return cases if len(np.unique(cases)) < len(cases) else None
