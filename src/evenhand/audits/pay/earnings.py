"""What each person is paid, on one footing, and whose pay cannot be used."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.audits.decisions.interface import Columns
from evenhand.audits.pay.part_time import seems_scaled_twice
from evenhand.audits.pay.settings import PaySettings
from evenhand.errors import InputError
from evenhand.stats.quantiles import Ordered
from evenhand.stats.samples import Values
from evenhand.tables.labels import is_number, meanings_for
from evenhand.tables.numbers import refuse_missing_codes
from evenhand.tables.pay import refuse_mixed_units
from evenhand.tables.spelling import column_words
from evenhand.tables.vocabulary import is_named_for_people

ABSURD, UNUSUAL = 100, 10
"""Pay this many times above or below the median is left out, or kept and counted."""
TOO_LOW, TOO_HIGH = f"pay under 1/{ABSURD} of the median", f"pay over {ABSURD} times the median"
_MOST_SLIPS, _FEW_SLIPS = 0.03, 5
"""More absurd amounts than both this share and this number are in another unit."""
_MOST_FTE = 2
_UNLIKE_ROWS, _MOST_WITH_UNLIKE_ROWS = 2, 0.1
# These lists are model-written.
_AN_AVERAGE = re.compile(r"\b(mean|median|average|avg|durchschnitt\w*|moyen(ne)?)\b")
_A_SUM = re.compile(r"\b(sum|summe|somme|payroll|bill|total (salary|salaries|wages))\b")
_A_PERCENTAGE = re.compile(r"%|\b(percent(age)?|pct|prozent)\b")


@dataclass(frozen=True)
class Earnings:
    paid: Values
    """Basic pay as it stands in the file. NaN where it cannot be used."""
    pay: Values
    """The same for full time, or for an hour. A `Payroll` of several periods has it at the latest one's level."""
    bonus: Values | None
    """As paid. 0 for none."""
    time: Values | None
    left_out: dict[str, np.ndarray]
    """By reason, a mask of the people whose pay cannot be used. Each has one reason."""
    unusual: np.ndarray
    clawed_back: np.ndarray
    """Those whose bonus is negative, and counts as none."""
    seems_scaled_twice: bool


def is_an_average(name: str) -> bool:
    return bool(_AN_AVERAGE.search(column_words(name)))


def read_amounts(columns: Columns, settings: PaySettings) -> pl.DataFrame:
    """Each row's pay, time, bonus and leave, as far as the user named them."""
    assert settings.pay
    if settings.count and _A_SUM.search(column_words(settings.pay)) and not is_an_average(settings.pay):
        raise InputError(
            f"With --count, --pay is what each person in a row gets, but {settings.pay!r} is headed like their sum. "
            f"Divide it by {settings.count!r}, or rename it.",
            option="pay",
        )
    amounts = pl.DataFrame({"pay": columns.as_written(settings.pay, "pay")})
    if settings.time:
        time = columns.as_written(settings.time, "fte" if settings.fte else "hours")
        refuse_missing_codes(time.filter(time > 0), settings.label)
        amounts = amounts.with_columns(time=_as_shares(time) if settings.fte else time)
    if settings.bonus:
        cells = columns.cells(settings.bonus)
        is_empty = cells.null_count() == len(cells)
        bonus = pl.zeros(len(cells), eager=True) if is_empty else columns.as_written(settings.bonus, "bonus")
        _refuse_other_than_money(cells, bonus)
        refuse_missing_codes(bonus.filter(bonus > 0), settings.label)
        amounts = amounts.with_columns(bonus=bonus.fill_null(0))
    if settings.leave:
        amounts = amounts.with_columns(leave=columns.outcomes(settings.leave, "stage") == 1)
    sampled = amounts[columns.sampled_rows].select(_rate(amounts).alias(settings.pay)).to_series()
    refuse_mixed_units(columns.table, sampled, columns.sample)
    return amounts


def _refuse_other_than_money(cells: pl.Series, bonus: pl.Series) -> None:
    has_sign = not cells.dtype.is_numeric() and cells.cast(pl.String).str.contains("%", literal=True).any()
    if has_sign or _A_PERCENTAGE.search(column_words(cells.name)):
        raise InputError(
            f"{cells.name!r} holds percentages, and --bonus takes amounts of money. Multiply it by the pay.",
            option="bonus",
        )
    if bonus.max() == 1 and bonus.drop_nulls().is_in([0.0, 1.0]).all():
        raise InputError(
            f"{cells.name!r} says who gets a bonus, and --bonus takes amounts of money. To compare who gets one, run "
            f'evenhand decisions with --decision "{cells.name}".',
            option="bonus",
        )


def _rate(amounts: pl.DataFrame) -> pl.Expr:
    """Pay for full time, or null where pay or time is not above zero."""
    time = pl.col("time") if "time" in amounts.columns else pl.lit(1)
    return pl.when((pl.col("pay") > 0) & (time > 0)).then(pl.col("pay") / time)


def _as_shares(fte: pl.Series) -> pl.Series:
    """Full time may be written as 1 or as 100."""
    worked = fte.filter(fte > 0)
    if not (worked > _MOST_FTE).any():
        return fte
    if (worked <= 1).any():
        raise InputError(
            f"{fte.name!r} mixes shares of full time, such as 0.8, with numbers above {_MOST_FTE}. Convert it to one."
        )
    if not (worked > 60).any():
        raise InputError(
            f"{fte.name!r} looks like hours, and not shares of full time. Give it as --hours.", option="hours"
        )
    return fte / 100


def one_row_each(amounts: pl.DataFrame, cases: np.ndarray, settings: PaySettings, person: str) -> pl.DataFrame:
    """The amounts of each person in each period, with the `row` that pays them most, in the file's order."""
    is_usable = _rate(amounts).is_not_null() & (~pl.col("leave") if "leave" in amounts.columns else True)
    rows = amounts.with_row_index("row").with_columns(case=cases, rate=_rate(amounts), usable=is_usable)
    if settings.rows is None:
        _refuse_unclear_rows(rows, settings, person)
    is_averaged = settings.rows in (None, "average")
    joined: dict[str, pl.Expr] = {}
    for name in (name for name in ("pay", "time") if name in amounts.columns):
        if is_averaged:
            joined[name] = pl.col(name).filter("usable").mean().fill_null(pl.col(name).min())
        elif name == "time" and settings.rows == "add-pay":
            joined[name] = pl.col(name).max()
        else:
            joined[name] = pl.when(pl.col(name).count() > 0).then(pl.col(name).sum())
    if "bonus" in amounts.columns:
        joined["bonus"] = pl.col("bonus").mean() if is_averaged else pl.col("bonus").sum()
    if "leave" in amounts.columns:
        joined["leave"] = pl.col("leave").all() if is_averaged else pl.col("leave").any()
    main_row = pl.col("row").get(pl.col("pay").fill_null(-np.inf).arg_max())
    return rows.group_by("case").agg(main_row, **joined).sort("row").drop("case")


def _refuse_unclear_rows(rows: pl.DataFrame, settings: PaySettings, person: str) -> None:
    """A salary and an allowance must not be averaged, and a legal figure must not rest on a guess."""
    spread = pl.col("rate").max() / pl.col("rate").min()
    spreads = rows.group_by("case").agg(pl.len(), spread).filter(pl.col("len") > 1)["rate"]
    # A job's code passes for a person's where jobs keep to one sex, and to average it would hide that very gap.
    is_guess = not (settings.person or is_named_for_people(person))
    if is_guess or settings.frameworks or (spreads > _UNLIKE_ROWS).sum() > _MOST_WITH_UNLIKE_ROWS * len(spreads):
        doubt = " If that column does not identify people, name one that does with --person." if is_guess else ""
        raise InputError(
            f"Going by {person!r}, {len(spreads):,} people have several rows. Say how to join them: --rows add for "
            "several jobs or months, --rows add-pay for items of pay that each repeat the hours, or --rows average for "
            f"copies or snapshots. If the rows are of different years, give --period or --where.{doubt}",
            option="rows",
            choices=["average", "add", "add-pay"],
            column=person,
        )


def earnings_of(amounts: pl.DataFrame, weights: Values | None, settings: PaySettings) -> Earnings:
    assert settings.pay
    paid, time, bonus = (amounts[name].to_numpy() if name in amounts else None for name in ("pay", "time", "bonus"))
    assert paid is not None
    # Rounded, so that 30,000 at 0.6 ties with 50,000 at full time.
    pay = amounts.select(_rate(amounts).round(6)).to_series().to_numpy()
    left_out = _left_out(amounts, paid, time)
    pay = np.where(np.any(list(left_out.values()), axis=0), np.nan, pay)
    known = ~np.isnan(pay) if weights is None else ~np.isnan(pay) & (weights > 0)
    if not known.any():
        scaled = f" and {settings.time!r}" if settings.time else ""
        raise InputError(f"No row has {settings.pay!r}{scaled} above zero. Name another column, or export it again.")
    multiples = pay / Ordered.of(pay[known], None if weights is None else weights[known]).median
    confirmed = [float(value) for value in meanings_for(settings.pay, settings.label).values() if is_number(value)]
    is_doubted = ~np.isin(paid, confirmed)
    left_out |= {TOO_LOW: is_doubted & (multiples < 1 / ABSURD), TOO_HIGH: is_doubted & (multiples > ABSURD)}
    absurd = left_out[TOO_LOW] | left_out[TOO_HIGH]
    _refuse_two_units(settings.pay, absurd, known, weights)
    pay[absurd] = np.nan
    paid = np.where(np.isnan(pay), np.nan, paid)
    refuse_missing_codes(pl.Series(settings.pay, paid, nan_to_null=True), settings.label)
    return Earnings(
        paid=paid,
        pay=pay,
        bonus=None if bonus is None else np.maximum(bonus, 0),
        time=time,
        left_out=left_out,
        unusual=~absurd & ((multiples > UNUSUAL) | (multiples < 1 / UNUSUAL)),
        clawed_back=np.zeros(len(pay), dtype=bool) if bonus is None else bonus < 0,
        seems_scaled_twice=time is not None and seems_scaled_twice(paid, time, settings),
    )


def _left_out(amounts: pl.DataFrame, paid: Values, time: Values | None) -> dict[str, np.ndarray]:
    reasons = {"reduced pay for leave": amounts["leave"].to_numpy()} if "leave" in amounts else {}
    reasons |= {"no pay recorded": np.isnan(paid), "zero pay": paid == 0, "negative pay": paid < 0}
    reasons |= {} if time is None else {"no working time above zero": ~(time > 0)}
    taken = np.zeros(len(paid), dtype=bool)
    for reason, rows in reasons.items():
        reasons[reason], taken = rows & ~taken, taken | rows
    return reasons


def _refuse_two_units(name: str, absurd: np.ndarray, known: np.ndarray, weights: Values | None) -> None:
    count, everyone = (rows.sum() if weights is None else weights[rows].sum() for rows in (absurd, known))
    if count > max(_FEW_SLIPS, _MOST_SLIPS * everyone):
        raise InputError(
            f"{name!r} seems to mix units, such as pay for an hour and for a year: {count:,.0f} amounts are more than "
            f"{ABSURD} times above or below the median. Convert it to one, or audit each kind with --where.",
            option="where",
        )
