"""Signs that part-timers' pay was not put on the others' footing, or was put on it twice."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from evenhand.audits.decisions.interface import Columns
from evenhand.audits.pay.settings import PaySettings
from evenhand.errors import InputError
from evenhand.stats.samples import Values
from evenhand.tables.spelling import column_words
from evenhand.tables.working_time import PART_TIME, working_time_option

_FEWEST_PART_TIMERS, _OVERPAID, _UNEVEN_TIME = 10, 1.2, 1.01
_FIRST_CELLS = 200
# These lists are model-written.
_IS_A_RATE = re.compile(r"\b(fte|full time|hourly|per hour|rate|annuali[sz]ed|stundenlohn|vollzeit\w*|horaire)\b")
_SURELY_TIME = re.compile(
    r"fte|full time equivalent|part time|(weekly |contract(ed|ual)? )?hours( worked| per week)?|pensum|teilzeit"
    r"|beschäftigungsgrad|(wochen)?stunden|etp"
)
_A_PART_TIMER = r"(?i)^\s*(part[- ]?time|teilzeit|temps partiel|deeltijd|deltid|tiempo parcial)\s*$"


class UnusedTime(NamedTuple):
    """A column that seems to hold working time, which was not given although pay may depend on it."""

    name: str
    skews: bool
    """Whether pay plainly follows it, and the groups' mean times differ enough to move a gap."""


def unused_time(columns: Columns, pay: pl.Series, settings: PaySettings) -> UnusedTime | None:
    """A column under an unfamiliar heading counts only if it skews the gap, and was given no other role."""
    if settings.time or _IS_A_RATE.search(column_words(str(settings.pay))):
        return None
    paid, found = pay[columns.sampled_rows].to_numpy(), []
    for cells in (cells for cells in columns.sample if not cells.dtype.is_nested()):
        is_unused = cells.name not in columns.frame.columns
        is_sure = _SURELY_TIME.fullmatch(column_words(cells.name)) or (is_unused and _names_part_timers(cells))
        if not (is_sure or is_unused):
            continue
        time = _numbers(columns, cells)
        is_time = cells.n_unique() > 1 if is_sure else working_time_option(time)
        if is_time and not _seems_for_full_time(paid, time.to_numpy()):
            skews = _skews(columns, paid, time.to_numpy())
            if skews or is_sure:
                found.append(UnusedTime(cells.name, skews))
    return max(found, key=lambda column: column.skews, default=None)


def seems_scaled_twice(paid: Values, time: Values, settings: PaySettings) -> bool:
    if not _seems_for_full_time(paid, time):
        return False
    if _IS_A_RATE.search(column_words(str(settings.pay))):
        option = "fte" if settings.fte else "hours"
        raise InputError(
            f"{settings.pay!r} is already for full time or for an hour, going by its name and its amounts. To divide "
            f"it by {settings.time!r} would overstate part-timers' pay. Drop --{option}.",
            option=option,
        )
    return True


def _names_part_timers(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.contains(_A_PART_TIMER).any()


def _numbers(columns: Columns, cells: pl.Series) -> pl.Series:
    """All blank if it holds anything else. Its first cells show that for most columns."""
    with suppress(InputError):
        columns.table.counts(cells.head(_FIRST_CELLS))
        return columns.table.counts(cells)
    return pl.Series(cells.name, dtype=pl.Float64).extend_constant(None, len(cells))


def _part_timers(paid: Values, time: Values) -> tuple[np.ndarray, np.ndarray] | None:
    """Masks of the part-timers and of the others, among those with pay and time, if there are enough to tell."""
    known = (paid > 0) & (time > 0)
    if not known.any():
        return None
    part = known & (time <= PART_TIME * np.quantile(time[known], 0.75))
    return (part, known & ~part) if part.sum() >= _FEWEST_PART_TIMERS else None


def _seems_for_full_time(paid: Values, time: Values) -> bool:
    """Whether part-timers' pay is nearer to the others' before it is scaled than after."""
    if (masks := _part_timers(paid, time)) is None:
        return False
    part, full = masks
    before = np.median(paid[part]) / np.median(paid[full])
    after = np.median(paid[part] / time[part]) / np.median(paid[full] / time[full])
    return bool(after > _OVERPAID and abs(np.log(before)) < np.log(after))


def _skews(columns: Columns, paid: Values, time: Values) -> bool:
    if (masks := _part_timers(paid, time)) is None:
        return False
    part, full = masks
    if np.median(paid[part]) * _OVERPAID > np.median(paid[full]):
        return False
    groups = columns.table.groups(columns.cells(columns.settings.group[0])[columns.sampled_rows]).values
    rows = pl.DataFrame({"group": groups, "time": time}).filter(part | full).drop_nulls()
    means = rows.group_by("group").agg(pl.len(), pl.mean("time")).top_k(2, by="len")["time"].to_numpy()
    return len(means) > 1 and bool(means.max() > _UNEVEN_TIME * means.min())
