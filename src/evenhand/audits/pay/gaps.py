"""The raw figures: gaps in mean and median pay and bonus, who gets a bonus, and the quartile bands."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evenhand.audits.decisions.interface import RATIO_MARGIN, estimate, own_estimate
from evenhand.audits.pay.design import Payroll
from evenhand.audits.pay.divisions import Division, Place, divisions_of
from evenhand.estimates import Estimate
from evenhand.stats.intervals import UNDEFINED, Interval, quotient, wilson
from evenhand.stats.quantiles import band_counts, median_interval
from evenhand.stats.rates import rate, rate_difference, rate_ratio
from evenhand.stats.samples import Values, mean, relative_difference
from evenhand.stats.verdicts import ratio_margin, share_margin
from evenhand.tables.factors import Factor

MEAN = "mean_pay_gap"
BANDS = ("Lower", "Lower middle", "Upper middle", "Upper")
QUARTILES = len(BANDS)
_MOST_DETAILED = 400
"""The cells of one division that get more than a gap in means, largest first."""


def detailed(division: Division) -> list[Place]:
    largest = sorted(division.shown, key=lambda place: -sum(cell.n for cell in division.pair(place)))
    return sorted(largest[:_MOST_DETAILED])


def mean_gap(division: Division, place: Place) -> Interval:
    own, other = division.pair(place)
    return relative_difference(own, other, division.usual_variance)


def median_gap(division: Division, place: Place) -> Interval:
    sides = zip((place, division.against(place)), division.pair(place), strict=True)
    ratio = quotient(*(median_interval(division.ordered[division.index(at)], cell.people) for at, cell in sides))
    return Interval(ratio.value - 1, ratio.low - 1, ratio.high - 1, ratio.p)


def gap_estimates(payroll: Payroll, division: Division, amount: str) -> Iterator[Estimate]:
    """The gaps in the mean and the median of an `amount`, which is pay or bonus."""
    for place in division.places:
        yield division.gap(
            f"mean_{amount}_gap", place, mean_gap(division, place), f"Mean {amount}", unit="percent",
            margin=payroll.margin, method="ratio of means, less 1; log scale, no variance below the pooled one",
        )  # fmt: skip
    yield from division.too_small(f"mean_{amount}_gap")
    for place in detailed(division):
        yield division.gap(
            f"median_{amount}_gap", place, median_gap(division, place), f"Median {amount}", unit="percent",
            margin=payroll.margin, method="ratio of medians, less 1; order statistics, joined by MOVER",
        )  # fmt: skip


def own_pay(whole: Division) -> Iterator[Estimate]:
    """Each group's mean pay, and its median to three figures, as that is often one person's."""
    for level, cell in enumerate(whole.cells[0]):
        where = whole.factor.where(level)
        yield own_estimate(whole.people, "mean_pay", where, cell, mean, method="t")
        if whole.people.enough(cell):
            median = Interval(float(f"{whole.ordered[level].median:.3g}"), np.nan, np.nan)
            yield estimate("median_pay", where, median, [cell], method="to three figures")


def stand_in(payroll: Payroll, whole: Division) -> Estimate:
    """The headline of a group column in which no two groups can be compared."""
    factor = whole.factor
    return estimate(
        MEAN, factor.where(int(factor.reference == 0)), UNDEFINED, whole.cells[0], unit="percent",
        margin=payroll.margin, label=f"Mean pay, by {factor.name}",
        unmeasurable=f"fewer than two groups have {payroll.settings.min_cell} people or more",
    )  # fmt: skip


def bonus_divisions(payroll: Payroll, factor: Factor, values: Values) -> list[Division]:
    """Every group column adds up to the same bonuses. So if one has a small group, only the main one is exact."""
    census = payroll.people.census(values)
    has_small = any(census.is_small(census.heads(each.codes, each.size)).any() for each in payroll.people.group_columns)
    whole, *others = divisions_of(payroll, factor, values, by_controls=False)
    return [replace(whole, is_exact=factor is payroll.main or not has_small), *others]


def bonus_shares(division: Division) -> Iterator[Estimate]:
    places = detailed(division)
    for place in sorted({*places, *map(division.against, places)}):
        cell = division.cells[place.part][place.level]
        yield estimate("bonus_share", division.where(place), rate(cell), [cell], unit="share", method="Wilson")
    for place in places:
        yield division.gap(
            "bonus_share_gap", place, rate_difference(*division.pair(place)), "Share who get a bonus", unit="points",
            margin=share_margin(), method="Newcombe; Fisher's exact test",
        )  # fmt: skip
        # Where few get one, a bonus for men alone is a difference of a few points.
        if any(cell.total for cell in division.pair(place)):
            yield division.gap(
                "bonus_share_ratio", place, rate_ratio(*division.pair(place)), "Chance of a bonus", unit="ratio",
                margin=ratio_margin(RATIO_MARGIN), method="Katz, or Koopman for counts below 3; Fisher's exact test",
            )  # fmt: skip


def banded_levels(payroll: Payroll, division: Division, part: int) -> list[int]:
    """The groups that make up the bands. The laws' are of women and men."""
    factor = division.factor
    levels = [level for level, cell in enumerate(division.cells[part]) if payroll.people.enough(cell)]
    if payroll.settings.frameworks and factor is payroll.main:
        return [level for level in levels if factor.label(level) in ("female", "male")]
    return levels


def quartile_counts(payroll: Payroll, division: Division, part: int) -> Values | None:
    """The people of each group (columns) in each band of a part (rows), or None if a band would be too small."""
    levels = banded_levels(payroll, division, part)
    people = sum(division.cells[part][level].people for level in levels)
    if len(levels) < 2 or people < QUARTILES * payroll.settings.min_cell:
        return None
    counts = np.zeros((QUARTILES, division.factor.size))
    counts[:, levels] = band_counts([division.ordered[division.index(Place(part, at))] for at in levels], QUARTILES)
    return counts


def quartile_shares(payroll: Payroll, division: Division) -> Iterator[Estimate]:
    """Each group's share of each band. In a part the reference's is left out, being the rest."""
    for part in dict.fromkeys(place.part for place in detailed(division)):
        if (counts := quartile_counts(payroll, division, part)) is None:
            continue
        levels, cells = banded_levels(payroll, division, part), division.cells[part]
        heads = sum(cells[level].people for level in levels) / counts.sum()
        for level in (level for level in levels if not (division.parts and level == division.factor.reference)):
            for band, row in enumerate(counts, 1):
                share = wilson(row[level] * heads, row.sum() * heads)
                yield Estimate.of(
                    "quartile_share", division.where(Place(part, level)) | {"quartile": band}, share, round(row.sum()),
                    unit="share", method="bands of equal head count, with ties shared out; Wilson",
                )  # fmt: skip
