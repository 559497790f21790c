"""Every figure for one grouping, and which of them may be its headline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from evenhand.audits.decisions.interface import stretches_part
from evenhand.audits.pay import gaps
from evenhand.audits.pay.cost import closing_costs
from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.divisions import Division, divisions_of
from evenhand.audits.pay.gaps import MEAN
from evenhand.audits.pay.model import ADJUSTED, PayModel, in_per_cent
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Part
from evenhand.stats.checks import Checks, check_missing
from evenhand.stats.verdicts import Pick, homogeneity
from evenhand.tables.factors import Factor

SIDE_METRICS = ("median_pay_gap", "mean_bonus_gap", "median_bonus_gap", "bonus_share_gap", "bonus_share_ratio")
"""These join the verdict only if they may be a gap, as their intervals are too wide to clear most firms."""
BONUS_BY_PART = ("mean_bonus_gap", "bonus_share_ratio")
_ADDS_NOTHING_TO = {
    "median_pay_gap": MEAN,
    "median_bonus_gap": "mean_bonus_gap",
    "bonus_share_ratio": "bonus_share_gap",
}
"""The first need not join the verdict where the second is a gap already."""

_MOST_SHORT_OF_ROWS = 0.02


@dataclass(frozen=True)
class PayStudy:
    payroll: Payroll
    factor: Factor

    @cached_property
    def divisions(self) -> list[Division]:
        """The whole first."""
        return divisions_of(self.payroll, self.factor, self.payroll.earnings.pay, by_controls=True)

    @property
    def whole(self) -> Division:
        return self.divisions[0]

    @cached_property
    def model(self) -> PayModel:
        return PayModel(self.payroll, self.factor)

    @cached_property
    def estimates(self) -> Estimates:
        payroll, whole = self.payroll, self.whole
        found = list(gaps.own_pay(whole))
        for division in self.divisions:
            if division.is_exact or not self.model.held_equal:
                found += gaps.gap_estimates(payroll, division, "pay")
            found += gaps.quartile_shares(payroll, division)
            if self.model.held_equal:
                found += self.model.whole(whole) if division is whole else self.model.in_parts(division)
        if not (whole.places or self.factor.is_crossed):
            stand_in = gaps.stand_in(payroll, whole)
            found = [*(each for each in found if each.key != stand_in.key), stand_in]
        measured = Estimates(self._checked(found))
        found = [*measured, *self._bonuses()]
        for division in self.divisions:
            if division.is_exact and not self.factor.is_crossed:
                found += closing_costs(payroll, division, measured)
        return Estimates(map(self._of_averages, found) if payroll.holds_averages else found)

    def _of_averages(self, found: Estimate) -> Estimate:
        """Averages hide the spread of pay. Only the raw gap of the whole has that between the rows to go by."""
        reason = f"{self.payroll.settings.pay} holds averages, which do not show how people's pay varies"
        if found.metric == MEAN and self._is_whole(found):
            return found.but(doubt=reason)
        return found.but(unmeasurable=reason) if found.margin else found

    def _bonuses(self) -> Iterator[Estimate]:
        payroll = self.payroll
        if payroll.earnings.bonus is None or self.factor.is_crossed:
            return
        everyone = gaps.bonus_divisions(payroll, self.factor, payroll.gets_bonus)
        recipients = gaps.bonus_divisions(payroll, self.factor, payroll.bonuses)
        for shares, amounts in zip(everyone, recipients, strict=True):
            yield from gaps.bonus_shares(shares)
            # The count behind a gap in bonuses tells how many got one, so it is shown only where that share is.
            told = {frozenset(shares.where(place).items()) for place in shares.shown}
            shown = (found for found in gaps.gap_estimates(payroll, amounts, "bonus") if found.key[1] in told)
            yield from map(self._time_check.mark, shown)

    def _checked(self, estimates: list[Estimate]) -> Iterator[Estimate]:
        raw, adjusted = self._checks(is_adjusted=False), self._checks(is_adjusted=bool(self.model.held_equal))
        margin = self.payroll.margin
        parts = (found for found in estimates if found.metric in (MEAN, ADJUSTED) and not self._is_whole(found))
        is_uneven = any(part.is_surely_outside(margin) for part in parts)
        for found in estimates:
            found = (adjusted if found.metric == ADJUSTED else raw).mark(found)
            is_inside = found.is_surely_above(margin.low) and found.high is not None and found.high <= margin.high
            if is_uneven and is_inside and self._is_whole(found) and found.metric in (MEAN, ADJUSTED):
                found = found.but(unsettled="the whole interval for one of its parts lies outside the margin")
            yield found

    def _checks(self, *, is_adjusted: bool) -> Checks:
        people = self.payroll.people
        cells = self.model.adjustment.cells if is_adjusted else self.whole.cells[0]
        lost = max((cell.missing / (cell.n + cell.missing) for cell in cells if people.enough(cell)), default=0)
        unknown = people.unknown(self.factor)
        unknown_share = unknown / (unknown + sum(cell.n + cell.missing for cell in cells) or 1)
        checks = check_missing(lost, f"{lost:.0%} of a group are left out of it")
        checks += check_missing(unknown_share, "most people's group is unknown", tolerated=0.5, could_undo=False)
        checks += self._time_check
        if self.payroll.short_of_rows > _MOST_SHORT_OF_ROWS * len(self.payroll.earnings.pay):
            checks += Checks(failures=["some people's rows add up to only part of the time"])
        if self.payroll.earnings.seems_scaled_twice:
            checks += Checks(doubts=[f"{self.payroll.settings.pay} seems to be for full time already"])
        return checks

    @property
    def _time_check(self) -> Checks:
        time = self.payroll.unused_time
        if time is None or not time.skews:
            return Checks()
        return Checks(failures=[f"pay follows {time.name}, which needs --fte or --hours"])

    def _is_whole(self, found: Estimate) -> bool:
        return len(found.where) == len(self.factor.columns)

    def wholes(self, metric: str, among: Estimates) -> list[Estimate]:
        """Each group's estimate of a metric, for the whole file."""
        every = (among.at(metric, self.factor.where(level)) for level in range(self.factor.size))
        return [found for found in every if found.margin]

    def parts(self, metric: str, division: Division, level: int, among: Estimates) -> list[Estimate]:
        """A group's estimates of a metric in each part of a division."""
        assert division.parts
        own = self.factor.where(level)
        keys = own.keys() | division.parts.where(0).keys()
        return [found for found in among.find(metric, own) if found.where.keys() == keys]

    def picks(self) -> Iterator[Pick]:
        made = self.estimates
        yield from (Pick(self.wholes(metric, made), always=True) for metric in (MEAN, ADJUSTED))
        if self.factor.is_crossed:
            return
        for metric in SIDE_METRICS:
            others = self.wholes(_ADDS_NOTHING_TO[metric], made) if metric in _ADDS_NOTHING_TO else []
            yield Pick(self.wholes(metric, made), next(iter(others), None))
        for place in self.whole.places:
            raw, adjusted = (made.at(metric, self.whole.where(place)) for metric in (MEAN, ADJUSTED))
            for division in self.divisions[1:]:
                # A category's raw gap is like with like already, and is no part of the raw gap of the whole.
                is_like = adjusted.margin and division.parts is not self.payroll.people.periods
                for metric, whole in ((ADJUSTED, adjusted), (MEAN, adjusted if is_like else raw)):
                    if parts := self.parts(metric, division, place.level, made):
                        yield Pick(parts, whole, homogeneity(parts))
            yield from self._bonuses_by_part(place.level)

    def _bonuses_by_part(self, level: int) -> Iterator[Pick]:
        """One pick for each figure, whatever the kind of part, so that the pay gaps keep most of the allowed error."""
        for metric in BONUS_BY_PART:
            parts = [part for each in self.divisions[1:] for part in self.parts(metric, each, level, self.estimates)]
            whole = self.estimates.at(metric, self.factor.where(level))
            yield Pick(parts, whole if whole.margin else None)

    def stretches(self) -> Part:
        """The adjusted gap in each fifth of a long scale, such as tenure."""
        if not self.model.held_equal:
            return Part()
        model = self.model.adjustment
        wholes = {level: self.estimates.at(ADJUSTED, self.factor.where(level)) for level in model.levels}
        return stretches_part("pay", self.payroll.people, self.factor, model, wholes, lambda gap, *_: in_per_cent(gap))
