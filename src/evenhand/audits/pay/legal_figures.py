"""The figures that the laws ask for, in their own sign: men's pay less women's, over men's."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property

from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.divisions import Division, Place
from evenhand.audits.pay.gaps import BANDS, mean_gap, median_gap, quartile_counts
from evenhand.stats.samples import Values
from evenhand.tables.factors import Factor
from evenhand.views import Cell, Table

WITHHELD, NOT_GIVEN, NONE_PAID = "Withheld", "To be supplied", "Not paid to both"


def per_cent(share: float) -> float:
    """To one decimal, with a half rounded away from zero, as a spreadsheet does."""
    return float(Decimal(f"{100 * share:.9f}").quantize(Decimal("0.1"), ROUND_HALF_UP)) + 0.0


def written(cell: Cell) -> Cell:
    """A float is a percentage."""
    return f"{cell:.1f}%".replace("-", "−") if isinstance(cell, float) else cell


@dataclass(frozen=True)
class LegalFigures:
    """Women against men, in the whole payroll or in each of some parts."""

    payroll: Payroll
    factor: Factor
    parts: Factor | None = None
    as_paid: bool = False
    """Whether bonuses are compared with no scaling for working time."""

    def place(self, part: int) -> Place:
        return Place(part, self.factor.levels.index(("female",)))

    def of(self, values: Values) -> Division:
        return Division(self.payroll.people, self.factor, values, self.parts)

    @property
    def has_bonus(self) -> bool:
        return self.payroll.earnings.bonus is not None

    @cached_property
    def basic(self) -> Division:
        return self.of(self.payroll.earnings.pay)

    @cached_property
    def variable(self) -> Division:
        return self.of(self.payroll.bonuses_as_paid if self.as_paid else self.payroll.bonuses)

    @cached_property
    def recipients(self) -> Division:
        return self.of(self.payroll.gets_bonus)

    @cached_property
    def total(self) -> Division:
        """Basic and variable pay together."""
        earnings = self.payroll.earnings
        if earnings.bonus is None:
            return self.basic
        return self.of(earnings.pay * (1 + earnings.bonus / earnings.paid))

    def gap(self, division: Division, part: int = 0, *, of_medians: bool = False) -> Cell:
        place = self.place(part)
        if not division.is_shown(place):
            return WITHHELD
        return per_cent(-(median_gap if of_medians else mean_gap)(division, place).value)

    def variable_gap(self, part: int = 0, *, of_medians: bool = False) -> Cell:
        if not self.has_bonus:
            return NOT_GIVEN
        if not self.recipients.is_shown(self.place(part)):
            return WITHHELD
        if not all(cell.total for cell in self.recipients.pair(self.place(part))):
            return NONE_PAID
        return self.gap(self.variable, part, of_medians=of_medians)

    def total_gap(self, part: int = 0) -> Cell:
        """Beside the gap in basic pay it tells the bonuses, and so is withheld wherever theirs is."""
        if self.has_bonus and not isinstance(variable := self.variable_gap(part), float):
            paid = sum(cell.total for cell in self.recipients.pair(self.place(part)))
            has_enough = paid >= self.payroll.settings.min_cell and not self.parts
            if variable != NONE_PAID or (paid and not has_enough):
                return WITHHELD
        return self.gap(self.total, part)

    def bonus_shares(self) -> list[Cell]:
        """Of women, and of men."""
        if not self.has_bonus:
            return [NOT_GIVEN] * 2
        cells = self.recipients.pair(self.place(0))
        return [per_cent(cell.mean) if self.payroll.people.enough(cell) else WITHHELD for cell in cells]

    def quartiles(self, division: Division, title: str) -> Table:
        counts, levels = quartile_counts(self.payroll, division, 0), [self.place(0).level, self.factor.reference]
        rows: list[list[Cell]] = [[name, WITHHELD, WITHHELD] for name in BANDS]
        if counts is not None:
            shares = counts[:, levels] / counts.sum(axis=1, keepdims=True)
            rows = [[name, *map(per_cent, own)] for name, own in zip(BANDS, shares, strict=True)]
        return Table(title=title, columns=["Band", "Women, per cent", "Men, per cent"], rows=rows)
