"""What closing a gap would cost: everyone in the lower-paid group gets the same raise, and nobody a cut."""

from collections.abc import Iterator

from evenhand.audits.decisions.interface import estimate
from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.divisions import Division, Place
from evenhand.audits.pay.gaps import MEAN, detailed
from evenhand.audits.pay.model import ADJUSTED
from evenhand.estimates import Estimate, Estimates
from evenhand.stats.intervals import Interval

COST = "closing_cost"


def gap_to_close(division: Division, place: Place, measured: Estimates) -> Estimate:
    """The adjusted gap if anything is held equal, and otherwise the gap in means."""
    adjusted = measured.at(ADJUSTED, division.where(place))
    return adjusted if adjusted.n else measured.at(MEAN, division.where(place))


def raise_for(gap: float, *, is_behind: bool) -> float:
    """The raise that ends a gap: the group's own if it `is_behind`, and otherwise the reference's."""
    return max(0.0, -gap / (1 + gap) if is_behind else gap)


def closing_costs(payroll: Payroll, division: Division, measured: Estimates) -> Iterator[Estimate]:
    """The raise times what its people are actually paid in one period.

    It has three figures, or two in a part, as it tells the level of pay there, which the gaps alone do not.
    """
    bills, periods = division.samples_of(payroll.earnings.paid), payroll.people.periods
    spanned = periods.size if periods and not (division.parts and division.parts.columns == periods.columns) else 1
    for place in detailed(division):
        gap = gap_to_close(division, place, measured)
        if gap.value is None or gap.low is None or gap.high is None:
            continue
        is_behind = gap.value < 0
        bill = bills[division.index(place if is_behind else division.against(place))]
        raises = [raise_for(size, is_behind=is_behind) for size in (gap.value, gap.low, gap.high)]
        value, *ends = (float(f"{each * bill.total / spanned:.{2 if division.parts else 3}g}") for each in raises)
        yield estimate(
            COST, division.where(place), Interval(value, *sorted(ends)), [bill], unit="count",
            method=f"an even raise for the lower-paid group, which ends its {gap.metric}",
        )  # fmt: skip
