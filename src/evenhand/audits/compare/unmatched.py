"""Headlines that only one of two runs has: which are a new gap, and which are set aside as not compared."""

from dataclasses import replace
from operator import attrgetter
from statistics import median

from evenhand.audits.compare.alignment import Pair
from evenhand.audits.compare.design import Side
from evenhand.estimates import Estimate, Estimates, Key, Margin
from evenhand.tables.bands import is_band


def with_new_parts(pair: Pair) -> Pair:
    """With a file's new year or department as a headline, if its gap lies far beyond the baseline's usual one.

    A run whose whole is a gap makes no part a headline, and a small part hardly moves the whole.
    """
    estimates = dict(pair.other.estimates)
    for key, part in pair.other.estimates.items():
        if part.primary or part.verdict != "gap" or not _is_new_place(pair, key):
            continue
        wholes = [whole for whole in _wholes_of(pair, key) if whole.margin]
        if wholes and all(part.is_surely_outside(_usual(pair.baseline, whole, part)) for whole in wholes):
            estimates[key] = part.but(primary=True)
    return replace(pair, other=replace(pair.other, estimates=estimates))


def is_new_gap(pair: Pair, key: Key) -> bool:
    """Whether a headline lies wholly beyond its margin, where the baseline was cleared or had nothing like it."""
    new = pair.other.estimates.get(key)
    if not (new and new.primary and new.verdict == "gap" and new.margin and new.is_surely_outside(new.margin)):
        return False
    return pair.baseline.verdict == "no_gap" or _is_new_place(pair, key)


def is_set_aside(pair: Pair, key: Key, headline: Estimate, *, is_copy: bool) -> bool:
    """Whether a headline counts as not compared, which is not drift, but no all-clear either.

    Each run may pick another word as its clearest, or a year that the other lacks. `is_copy` says that it is one of
    the `originals`' copies.
    """
    if is_new_gap(pair, key):
        return False
    if _has_gone(pair, key):
        return True
    if key in pair.baseline.estimates and key in pair.other.estimates:
        return False
    return is_copy or (headline.picked and bool(_wholes_of(pair, key)))


def originals(side: Side) -> dict[Key, Estimate]:
    """For each picked headline that repeats an estimate under another metric, that estimate."""
    figures = attrgetter("where", "value", "low", "high")
    picked = {key: estimate for key, estimate in side.estimates.items() if estimate.picked}
    return {
        key: original
        for key, copy in picked.items()
        for original in side.estimates.values()
        if not original.primary and figures(original) == figures(copy)
    }


def _is_new_place(pair: Pair, key: Key) -> bool:
    """Whether it is about a word, group or part that the baseline's file lacks."""
    if pair.other.model is not None or key in pair.baseline.estimates:
        return False
    # The ends of a fifth of tenure move from file to file, so another label there is not another place.
    bands = {name for name, level in key[1] if is_band(str(level))}
    place = {name: None if name in bands else level for name, level in key[1]}
    known = (dict(where) for _, where in pair.baseline.estimates)
    return not any(place == where | dict.fromkeys(bands & where.keys()) for where in known)


def _wholes_of(pair: Pair, key: Key) -> list[Estimate]:
    """The baseline's estimates that it is a part of, if the later run has them too."""
    shared = (own for own in pair.baseline.estimates if own in pair.other.estimates)
    return [pair.baseline.estimates[metric, where] for metric, where in shared if metric == key[0] and where < key[1]]


def _usual(baseline: Side, whole: Estimate, part: Estimate) -> Margin:
    """The part's margin, stretched from the null to the baseline's whole and to its middling part of that kind.

    Where women hold the better-paid grades, every grade's gap may lie far from that of the whole.
    """
    margin = part.margin
    assert margin
    others = Estimates(baseline.estimates.values()).find(whole.metric, whole.where)
    values = [each.value for each in others if each.where.keys() == part.where.keys() and each.value is not None]
    ends = [end for end in (margin.null, whole.low, whole.high, median(values) if values else None) if end is not None]
    low, high = min(ends), max(ends)
    if whole.unit == "ratio":
        return Margin(null=margin.null, low=low * margin.low, high=high * margin.high)
    return Margin(null=margin.null, low=low + margin.low - margin.null, high=high + margin.high - margin.null)


def _has_gone(pair: Pair, key: Key) -> bool:
    """Whether a file that was cleared has nothing to count there, as when nobody uses a theme's words any more."""
    later = pair.other.estimates
    if pair.other.model is not None or pair.other.verdict != "no_gap":
        return False
    if key in later:
        return later[key].value is None and not later[key].primary
    old = pair.baseline.estimates[key]
    return any(each.metric == old.metric and each.where.keys() == old.where.keys() for each in later.values())
