"""The pay gap of one grouping in sentences, and what to do about it."""

from collections.abc import Iterator
from typing import NamedTuple

from evenhand.audits.decisions.interface import featured, first_if_gap, leading_parts
from evenhand.audits.pay import figures
from evenhand.audits.pay.cost import COST, gap_to_close, raise_for
from evenhand.audits.pay.divisions import Division, Place
from evenhand.audits.pay.gaps import MEAN
from evenhand.audits.pay.model import ADJUSTED
from evenhand.audits.pay.study import BONUS_BY_PART, PayStudy
from evenhand.estimates import Estimate, Estimates
from evenhand.render.assembly import Description, caution, concluded, finding
from evenhand.render.statements import AS_BEFORE, THIS_RUN, Statement, next_step, plainly
from evenhand.render.wording import INTERVAL, listing, number, side_of, size_of, span
from evenhand.result import Finding
from evenhand.stats.verdicts import PARTS_DIFFER, beyond_chance, homogeneity
from evenhand.text.english import capital

_MOST_NAMED = 8


class _GapWording(NamedTuple):
    topic: str
    clause: str
    """With {own}, {other} and {gap}, which is a size and `above` or `below`."""
    above: str = "more than"
    below: str = "less than"


_PHRASES = {
    MEAN: _GapWording("mean pay", "{own} earn {gap} {other} on average"),
    ADJUSTED: _GapWording("pay, like for like", "like for like, {own} earn {gap} {other}"),
    "median_pay_gap": _GapWording("median pay", "at the median, {own} earn {gap} {other}"),
    "mean_bonus_gap": _GapWording("mean bonuses", "{own} who get a bonus get {gap} {other} on average"),
    "median_bonus_gap": _GapWording("median bonuses", "at the median, {own} who get a bonus get {gap} {other}"),
    "bonus_share_gap": _GapWording(
        "who gets a bonus", "the share of {own} who get a bonus is {gap} that of {other}", "above", "below"
    ),
    "bonus_share_ratio": _GapWording(
        "the chance of a bonus", "{own} get a bonus {gap} {other}", "more often than", "less often than"
    ),
}


def describe_pay(study: PayStudy, judged: Estimates) -> Description:
    factor = study.factor
    own = judged.matching(study.estimates)
    for metric in _PHRASES:
        found = {level: own.at(metric, factor.where(level)) for level in range(factor.size)}
        for level in (level for level in featured(factor, found) if found[level].verdict):
            yield from _statements(study, found[level], level, own)
            is_minor = "median" in metric or metric == "bonus_share_ratio"
            if found[level].primary or not is_minor or found[level].verdict == "gap":
                yield _headline(study, found[level], level, own)
    if study.model.held_equal:
        yield from study.model.adjustment.describe_left_out(factor)
    yield from figures.overall(study, own)
    for division in study.divisions[1:]:
        for place in study.whole.places:
            yield from _describe_parts(study, division, place.level, own, judged)
        yield from figures.by_part(study, division, own)
    if factor is study.payroll.main:
        yield from _costs(study, own)
        yield from _next_steps(study)


def _clause(study: PayStudy, metric: str, level: int, gap: str) -> str:
    factor = study.factor
    return _PHRASES[metric].clause.format(own=factor.people(level), other=factor.people(factor.reference), gap=gap)


def _statements(study: PayStudy, found: Estimate, level: int, judged: Estimates) -> Iterator[Statement]:
    factor, phrase = study.factor, _PHRASES[found.metric]
    parts = [
        (_situation(part, division), part)
        for division in study.divisions[1:]
        for part in study.parts(found.metric, division, level, judged)
        if part.verdict and found.metric in (MEAN, ADJUSTED, *BONUS_BY_PART)
    ]
    yield from plainly(
        found,
        f"{phrase.topic} for {factor.people(level)}",
        above=_clause(study, found.metric, level, f"{{size}} {phrase.above}"),
        below=_clause(study, found.metric, level, f"{{size}} {phrase.below}"),
        favoured_above=factor.people(level),
        favoured_below=factor.people(factor.reference),
        parts=parts,
    )


def _situation(part: Estimate, division: Division) -> str:
    assert division.parts
    return f"in {division.parts.name} {figures.part_name(part, division)}"


def _said(study: PayStudy, found: Estimate, level: int) -> str:
    """Such as "women earn 8% less than men on average (95% interval −9.1% to −6.9%)"."""
    phrase = _PHRASES[found.metric]
    gap = f"{size_of(found)} {phrase.below if side_of(found) < 0 else phrase.above}".lstrip()
    rounded = ", rounded to protect a small group" if found.value is None else ""
    return f"{_clause(study, found.metric, level, gap)} ({INTERVAL} {span(found)}{rounded})"


def _headline(study: PayStudy, found: Estimate, level: int, judged: Estimates) -> Finding:
    factor = study.factor
    if found.value is None and not side_of(found):
        return concluded(f"{found.label}.", found)
    text, then = capital(_said(study, found, level)), ""
    if found.metric == MEAN and found.value is not None:
        means = [number(judged.at("mean_pay", factor.where(each)).value) for each in (level, factor.reference)]
        median = judged.at("median_pay_gap", found.where)
        text += f": {means[0]} against {means[1]}{study.payroll.footing}{study.payroll.price_level}"
        then = f"At the median the difference is {number(median.value, median.unit)}."
    elif found.metric == ADJUSTED:
        raw = judged.at(MEAN, found.where)
        text += f". That holds {listing(list(study.model.held_equal))} equal; with nothing held equal it is "
        text += number(raw.value, raw.unit)
        then = _explanation(found, judged)
    return concluded(f"{text}.", found, then=then)


def _explanation(adjusted: Estimate, judged: Estimates) -> str:
    """Which control accounts for most, where the controls account for anything."""
    steps = figures.explained_steps(adjusted.where, judged)
    name = max(steps, key=lambda name: abs(steps[name]), default=None)
    if name is None or abs(steps[name]) < 0.005:
        return "A grade or rating that is itself biased would hide a gap."
    raw = judged.at(MEAN, adjusted.where).value or 0
    size = f"{100 * abs(steps[name]):.1f} points"
    effect = f"accounts for {size} of the raw gap" if steps[name] * raw > 0 else f"makes the raw gap {size} smaller"
    return f"The difference in {name} {effect}. If bias is behind that difference, the adjusted gap hides it."


def _describe_parts(study: PayStudy, division: Division, level: int, own: Estimates, judged: Estimates) -> Description:
    told = set()
    for metric in (ADJUSTED, MEAN, *BONUS_BY_PART):
        parts = study.parts(metric, division, level, own)
        for part in (parts[at] for at in leading_parts(dict(enumerate(parts)), homogeneity(parts), judged)):
            if part.primary or part.key[1] not in told:
                told.add(part.key[1])
                text = f"{_situation(part, division)}, {_said(study, part, level)}."
                yield first_if_gap(concluded(capital(text), part), part)
    yield from _variation(study, division, level, own)


def _variation(study: PayStudy, division: Division, level: int, judged: Estimates) -> Iterator[Finding]:
    """Whether the gap differs between categories, like for like, or has changed over time."""
    assert division.parts
    factor, name, is_time = study.factor, division.parts.name, division.parts is study.payroll.people.periods
    metric = MEAN if is_time or not study.model.held_equal else ADJUSTED
    parts = [part for part in study.parts(metric, division, level, judged) if part.value is not None]
    if (p := homogeneity(parts)) is None:
        return
    named = parts[-_MOST_NAMED:] if is_time else sorted(parts, key=lambda part: not beyond_chance(part))
    sizes = listing([f"{figures.part_name(e, division)} ({number(e.value, e.unit)})" for e in named], _MOST_NAMED)
    pair = f"{factor.people(level)} and {factor.people(factor.reference)}"
    if p < PARTS_DIFFER:
        widest = max((e for e in parts if e.verdict == "gap"), key=lambda e: abs(e.value or 0), default=None)
        reach = f", and reaches {size_of(widest)} in {figures.part_name(widest, division)}" if widest else ""
        yield caution(
            f"The gap varies by {name}{reach}. One overall figure for {pair} does not tell the story: {sizes}.",
            urgent=bool(widest) and factor is study.payroll.main,
        )
    elif is_time:
        yield finding(
            f"No change over {name} is shown in the pay gap between {pair} (p = {number(p, 'p')}), but a small one "
            f"could hide: {sizes}."
        )


def _costs(study: PayStudy, judged: Estimates) -> Iterator[Finding]:
    """The cost of closing the headline gap, in the latest period if there are several."""
    factor, periods = study.factor, study.payroll.people.periods
    division = next((each for each in study.divisions if periods and each.parts is periods), study.whole)
    for place in (Place(division.size - 1, whole.level) for whole in study.whole.shown):
        gap, cost = gap_to_close(division, place, judged), judged.at(COST, division.where(place))
        if gap.verdict != "gap" or gap.value is None or cost.value is None:
            continue
        is_behind = gap.value < 0
        opening = f"{capital(division.situation(place.part))}, a" if division.parts else "A"
        yield finding(
            f"{opening} raise of {number(raise_for(gap.value, is_behind=is_behind), 'share')} for all "
            f"{factor.people(place.level if is_behind else factor.reference)} would close the "
            f"{'adjusted' if gap.metric == ADJUSTED else 'raw'} gap with no cuts. It would add about "
            f"{number(cost.value, 'count')} ({span(cost)}) to the total of {study.payroll.settings.pay}, before taxes "
            "and bonuses that follow from it.",
            cost,
        )


def _next_steps(study: PayStudy) -> Description:
    people = study.payroll.people
    if any(division.parts is not people.periods for division in study.divisions[1:]):
        yield next_step("gap", "Review the categories with the largest gaps, and how people reach them.")
    else:
        yield next_step("gap", "Compare people in the same grade.", "pay", AS_BEFORE, "--within", "GRADE")
    more = "" if people.periods else "Add earlier years with --period, and "
    yield next_step("inconclusive", capital(f"{more}read the categories one by one."))
    yield next_step("no_gap", "Check next year's payroll against this one.", "compare", THIS_RUN, "NEW_RUN")
