"""Places and labels a headline estimate along a gauge, which has "no gap" at its centre and a scale of its own."""

import math
from typing import NamedTuple

from evenhand.render.wording import INTERVAL
from evenhand.result import Gauge, Overview

_WIDEST_RATIO, _SIDE_WORDS = 50, 3
_LEAST_REACH, _LONGEST_INTERVAL, _FILLED = 2, 4, 0.94


class Positions(NamedTuple):
    """In percent of the gauge's width. An open or very long interval runs to the edge."""

    band: tuple[float, float]
    value: float | None
    interval: tuple[float, float] | None
    before: float | None


def positions(gauge: Gauge, is_mirrored: bool = False) -> Positions | None:
    """None if there is no margin to draw it against, or nothing to draw."""
    margin, now = gauge.margin, gauge.now
    if margin is None or (now.value is None and now.low is None and now.high is None):
        return None

    def apart(value: float) -> float:
        if gauge.unit == "ratio":
            return math.log(min(max(value / margin.null, 1 / _WIDEST_RATIO), _WIDEST_RATIO))
        return value - margin.null

    def furthest(*values: float | None) -> float:
        return max((abs(apart(value)) for value in values if value is not None), default=0)

    before = gauge.before.value if gauge.before else None
    centres = max(furthest(now.value, before), _LEAST_REACH * furthest(margin.low, margin.high))
    reach = max(centres, min(furthest(now.low, now.high), _LONGEST_INTERVAL * centres)) / _FILLED or 1

    def at(value: float | None, otherwise: float = 0) -> float:
        place = otherwise if value is None else min(max(50 + 50 * apart(value) / reach, 0), 100)
        return round(100 - place if is_mirrored else place, 2)

    def between(low: float | None, high: float | None) -> tuple[float, float]:
        ends = at(low), at(high, 100)
        return min(ends), max(ends)

    return Positions(
        band=between(margin.low, margin.high),
        value=None if now.value is None else at(now.value),
        interval=None if now.low is None and now.high is None else between(now.low, now.high),
        before=None if before is None else at(before),
    )


def side_labels(gauge: Gauge) -> tuple[str, str]:
    """What to write at the two ends of a gauge. Long names are left to its label, and a failed test favours nobody."""
    sides = gauge.favoured_below, gauge.favoured_above
    if gauge.badge.tone != "not_measurable" and all(sides) and all(len(side.split()) <= _SIDE_WORDS for side in sides):
        return f"favours {sides[0]}", f"favours {sides[1]}"
    return "", ""


def legend(overview: Overview) -> str:
    drawn = [placed for placed in map(positions, overview.gauges[: overview.shown]) if placed]
    before = " Hollow: before." if any(placed.before is not None for placed in drawn) else ""
    return f"Line: {INTERVAL}. Shaded: too small to matter.{before}" if drawn else ""


def is_mirrored(gauge: Gauge, first: Gauge) -> bool:
    """Whether to draw a gauge from right to left, so that one side of the chart always favours one group."""
    return all(side_labels(gauge)) and side_labels(gauge) == side_labels(first)[::-1]
