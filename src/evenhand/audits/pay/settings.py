from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from evenhand.errors import InputError
from evenhand.files import DATA
from evenhand.settings import FileSettings, GroupSettings, Names, TableSettings

PayFramework = Literal["eu-pay", "uk-pay"]

EXAMPLE = DATA / "pay" / "synthetic_payroll.csv"
_EXAMPLE_COLUMNS = {
    "group": "Gender", "pay": "Salary", "fte": "FTE", "bonus": "Bonus", "within": "Grade", "control": "Tenure",
}  # fmt: skip


class EarningSettings(TableSettings):
    heading = "What is paid"

    pay: str | None = None
    """The column of basic pay, in one currency and for one span of time, such as a year or an hour."""
    fte: str | None = None
    """The column with each person's share of full time, if the pay column is what part-timers actually get."""
    hours: str | None = None
    """The column of hours that the pay is for, to compare pay by the hour."""
    bonus: str | None = None
    """The column of bonuses and other variable pay. A blank means none."""
    leave: str | None = None
    """A yes-or-no column for those on reduced pay for leave. They count in the bonus figures alone."""
    count: str | None = None
    """For a summed table, the column with the number of people who get each row's pay."""
    rows: Literal["average", "add", "add-pay"] | None = None
    """How a person's rows in one period become one: average them (the default); add them, for several jobs or months;
    or add-pay, for items of pay that each repeat the person's hours."""


class PayModelSettings(TableSettings):
    heading = "Like with like"

    within: Names = ()
    """The categories of equal work or work of equal value, such as a grade. Repeat to cross several."""
    control: Names = ()
    """A column to adjust for, such as tenure. A number enters as it is given. Repeat for more."""
    period: str | None = None
    """A column of years, quarters or dates, to follow the gap over time."""
    framework: PayFramework | Sequence[PayFramework] = ()
    """Add a page to publish and a workbook, with the figures that a law asks for."""

    @property
    def frameworks(self) -> list[PayFramework]:
        return [self.framework] if isinstance(self.framework, str) else list(dict.fromkeys(self.framework))


class PaySettings(FileSettings, EarningSettings, PayModelSettings, GroupSettings):
    example_file, example_options = EXAMPLE, _EXAMPLE_COLUMNS

    @property
    def time(self) -> str | None:
        """The column that pay is divided by."""
        return self.fte or self.hours

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if not self.group:
            raise InputError("Name the column of groups to compare with --group, as in --group Gender.", option="group")
        if not self.pay:
            raise InputError("Name the column of pay with --pay, as in --pay Salary.", option="pay")
        if self.fte and self.hours:
            raise InputError("Pay is scaled by --fte or by --hours. Give one of them.", option="hours")
        if self.count and (self.person or self.rows):
            raise InputError(
                "A summed table has no rows for single people, so --count takes no --person or --rows.", option="count"
            )
        return self
