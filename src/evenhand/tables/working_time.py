"""Which columns hold working time, going by their headings or by their numbers. The word lists are model-written."""

import re
from typing import Literal

import polars as pl

from evenhand.tables.spelling import column_words
from evenhand.tables.vocabulary import names_money

TimeOption = Literal["fte", "hours"]

PART_TIME = 0.8
"""The most that a part-timer works, as a share of full time."""
_HEADINGS: dict[TimeOption, str] = {
    "fte": r"\b(fte|etp|vzä)\b|full time equivalent|beschäftigungsgrad|pensum|teilzeit",
    "hours": r"\b(hours|hrs|heures|horas)\b|stunden\b|arbeitszeit",
}
_SOMETHING_ELSE = r"overtime|training|sick|leave|über|\b(grade|level|band|age|score|rating|code|id)\b"
_NOT_TIME = (
    r"dept|department|abteilung|cost ?cent|kostenstelle|location|region|compa\b|attain|payout|tenure"
    r"|\b(site|store|unit|team|job|step|rank|points|index|alter|years|no|nr)\b"
)
"""Headings whose numbers may well look like working time, as departments 10 to 40 do."""
_FULL_TIME: list[tuple[TimeOption, float, float]] = [
    ("fte", 1, 1), ("fte", 100, 100), ("hours", 35, 48), ("hours", 140, 195), ("hours", 1600, 2300),
]  # fmt: skip
"""As a share or a percentage, and in hours a week, a month and a year."""
_FEWEST_FULL_TIMERS, _FEWEST_PART_TIMERS, _MOST_OVERTIME = 0.25, 0.02, 1.5


def working_time_option(numbers: pl.Series) -> TimeOption | None:
    """The option that a column of numbers would be given as, if it seems to hold working time that varies."""
    heading = column_words(numbers.name)
    if names_money(numbers.name) or re.search(_SOMETHING_ELSE, heading) or numbers.drop_nulls().n_unique() < 2:
        return None
    if named := next((option for option, pattern in _HEADINGS.items() if re.search(pattern, heading)), None):
        return named
    return None if re.search(_NOT_TIME, heading) else _by_numbers(numbers.filter(numbers > 0))


def _by_numbers(worked: pl.Series) -> TimeOption | None:
    """Many have the same usual figure for full time, some have well under it, and hardly any far more."""
    counts = worked.rename("time").value_counts()
    common = counts.filter(pl.col("count") >= _FEWEST_FULL_TIMERS * len(worked))["time"].to_list()
    if not common:
        return None
    full = max(common)
    part_timers, far_above = (worked <= PART_TIME * full).sum(), (worked > _MOST_OVERTIME * full).sum()
    if part_timers < _FEWEST_PART_TIMERS * len(worked) or far_above > part_timers / 2:
        return None
    return next((option for option, least, most in _FULL_TIME if least <= full <= most), None)
