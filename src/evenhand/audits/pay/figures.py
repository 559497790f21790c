"""The plots and tables of one grouping's pay."""

import math
from collections.abc import Iterator

from evenhand.audits.decisions.interface import MOST_DOTS, featured
from evenhand.audits.pay.cost import COST, gap_to_close, raise_for
from evenhand.audits.pay.divisions import Division, Place
from evenhand.audits.pay.gaps import BANDS, MEAN, QUARTILES
from evenhand.audits.pay.model import ADJUSTED
from evenhand.audits.pay.study import SIDE_METRICS, PayStudy
from evenhand.estimates import Estimate, Estimates, Where, where_key
from evenhand.render.figures import dot_plot
from evenhand.render.wording import INTERVAL, badge, listing, number, span
from evenhand.text.english import capital
from evenhand.views import Cell, Step, Table, View, Waterfall

_MOST_STEPS, _MOST_ROWS = 9, 400


def part_name(found: Estimate, division: Division) -> str:
    assert division.parts
    return ", ".join(dict.fromkeys(str(found.where[where_key(column)]) for column in division.parts.columns))


def explained_steps(where: Where, judged: Estimates) -> dict[str, float]:
    """Each control's part of the raw gap, moved from logs to per cent at one rate, so that the parts still add up."""
    raw, adjusted = judged.at("raw_log_gap", where).value, judged.at(ADJUSTED, where).value
    if raw is None or adjusted is None:
        return {}
    explained = raw - math.log1p(adjusted)
    rate = (math.expm1(raw) - adjusted) / explained if abs(explained) > 1e-9 else 1 + adjusted
    steps = (each for each in judged.find("explained_log_gap", where) if "control" in each.where)
    return {str(each.where["control"]): rate * (each.value or 0) for each in steps}


def overall(study: PayStudy, judged: Estimates) -> Iterator[View]:
    factor, payroll = study.factor, study.payroll
    section = f"Pay by {factor.name}"
    adjusted = {level: judged.at(ADJUSTED, factor.where(level)) for level in range(factor.size)}
    for level in featured(factor, adjusted):
        if adjusted[level].value is not None and not factor.is_crossed:
            yield _waterfall(study, level, judged, section)
    gaps = [found for metric in (MEAN, ADJUSTED, *SIDE_METRICS) for found in study.wholes(metric, judged)]
    yield Table(
        title="The gaps",
        section=section,
        caption=f"A negative gap is less than {factor.people(factor.reference)} get. Pay is basic "
        f"pay{payroll.footing}{payroll.price_level}." + _bonus_note(study),
        columns=["Measure", "Gap", INTERVAL, "People", "Verdict"],
        rows=[[found.label, _value(found), span(found), found.n, badge(found)] for found in gaps],
        folded=factor.is_crossed,
    )
    yield _groups(study, judged, section)


def _bonus_note(study: PayStudy) -> str:
    payroll = study.payroll
    if payroll.earnings.bonus is None or study.factor.is_crossed:
        return ""
    return f" Gaps in bonuses are among those who get one,{payroll.footing if payroll.is_bonus_scaled else ' as paid'}."


def _value(found: Estimate) -> str:
    return "Withheld" if found.value is None and found.n and not found.unmeasurable else number(found.value, found.unit)


def _waterfall(study: PayStudy, level: int, judged: Estimates, section: str) -> Waterfall:
    factor, where = study.factor, study.factor.where(level)
    raw, adjusted = judged.at(MEAN, where), judged.at(ADJUSTED, where)
    steps = sorted(explained_steps(where, judged).items(), key=lambda step: -abs(step[1]))
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS - 1 :] = [("The others", sum(size for _, size in steps[_MOST_STEPS - 1 :]))]
    start, end = raw.value or 0.0, adjusted.value or 0.0
    steps.insert(0, ("Spread of pay", start - end - sum(size for _, size in steps)))
    return Waterfall(
        title=f"What accounts for the gap between {factor.people(level)} and {factor.people(factor.reference)}",
        section=section,
        caption="The model compares pay in logs, so the first step is the weight of high earners in a mean, and of "
        "anyone whom the model leaves out. Accounted for does not mean fair: a biased grade or rating hides a gap.",
        steps=[
            Step(label="Raw gap", value=start, low=raw.low, high=raw.high, is_total=True),
            *(Step(label=name, value=-size) for name, size in steps),
            Step(label="Left unexplained", value=end, low=adjusted.low, high=adjusted.high, is_total=True),
        ],
        axis=f"Pay against that of {factor.people(factor.reference)}",
        unit="percent",
    )


def _groups(study: PayStudy, judged: Estimates, section: str) -> Table:
    factor, has_bonus = study.factor, bool(judged.find("bonus_share"))
    shares = [*(["Get a bonus"] if has_bonus else []), *(f"{band} quartile" for band in BANDS)]
    metrics = ["mean_pay", "median_pay", *(["bonus_share"] if has_bonus else [])]
    rows: list[list[Cell]] = []
    for level, cell in enumerate(study.whole.cells[0]):
        where = factor.where(level)
        own = [judged.at(metric, where) for metric in metrics]
        own += [judged.at("quartile_share", where | {"quartile": band + 1}) for band in range(QUARTILES)]
        rows.append([factor.label(level), cell.n, *(found.value for found in own)])
    return Table(
        title="Each group",
        section=section,
        caption="Medians are rounded. The quartiles are four bands of equal head count, from the lowest paid, and each "
        "figure is the group's share of the band.",
        columns=[factor.name, "People", "Mean pay", "Median pay", *shares],
        rows=rows,
        units=dict.fromkeys(shares, "share"),
        folded=factor.is_crossed,
    )


def by_part(study: PayStudy, division: Division, judged: Estimates) -> Iterator[View]:
    factor, parts = study.factor, division.parts
    assert parts
    section = f"Pay by {factor.name} and {parts.name}"
    for level in (place.level for place in study.whole.places):
        series = {"Raw": MEAN, "Like for like": ADJUSTED}
        marks = [
            (part_name(found, division), name, found)
            for name, metric in series.items()
            for found in study.parts(metric, division, level, judged)
            if found.low is not None
        ]
        if not marks:
            continue
        title = capital(f"{factor.people(level)} against {factor.people(factor.reference)}")
        if division.is_exact:
            yield _clearest_parts(title, marks, section)
            yield _exact_parts(study, division, level, judged, section)
        else:
            yield Table(
                title=title,
                section=section,
                caption="Only rounded bounds are given, as figures by two kinds of part could be subtracted from one "
                "another. For the figures, give this column as --within, with one --group.",
                columns=[parts.name, "People", INTERVAL, "Verdict"],
                rows=[[row, found.n, span(found), badge(found)] for row, _, found in marks[:_MOST_ROWS]],
                folded=True,
            )


def _clearest_parts(title: str, marks: list[tuple[str, str, Estimate]], section: str) -> View:
    clearest = list(dict.fromkeys(row for row, _, _ in sorted(marks, key=lambda mark: mark[2].p or 0)))
    kept, caption = set(clearest[: MOST_DOTS // 2]), "The shaded band is the margin."
    if len(kept) < len(clearest):
        caption += f" These are the {len(kept)} clearest of {len(clearest):,}."
    return dot_plot(title, [mark for mark in marks if mark[0] in kept], "Gap in pay", caption, section)


def _exact_parts(study: PayStudy, division: Division, level: int, judged: Estimates, section: str) -> Table:
    factor, parts = study.factor, division.parts
    assert parts
    metrics = {"Mean gap": MEAN, "Median gap": "median_pay_gap"}
    metrics |= {"Mean bonus gap": "mean_bonus_gap"} if study.payroll.earnings.bonus is not None else {}
    metrics |= {"Like for like": ADJUSTED} if study.model.held_equal else {}
    places = [Place(part, level) for part in division.cells]
    rows: list[list[Cell]] = []
    for place in places[:_MOST_ROWS]:
        gap, cost = gap_to_close(division, place, judged), judged.at(COST, division.where(place))
        lift = None
        if gap.value is not None:
            raised = factor.people(level if gap.value < 0 else factor.reference)
            lift = f"{number(raise_for(gap.value, is_behind=gap.value < 0), 'share')} for {raised}"
        gaps = [_value(judged.at(metric, division.where(place))) for metric in metrics.values()]
        heads = [cell.n for cell in division.pair(place)]
        rows.append([parts.label(place.part), *heads, *gaps, span(gap), badge(gap), lift, cost.value])
    costs = [judged.at(COST, division.where(place)).value or 0 for place in places]
    withheld = [parts.label(place.part) for place in division.places if not division.is_shown(place)]
    caption = "The raise would close that row's gap with no cuts."
    if parts is not study.payroll.people.periods:
        caption += f" The costs shown add up to {number(sum(costs), 'count')}, some of it for gaps that are chance."
    if withheld:
        caption += (
            f" So that no small group's pay follows by subtraction, only bounds are given for {listing(withheld)}."
        )
    heads_of = [capital(factor.people(each)) for each in (level, factor.reference)]
    return Table(
        title="In figures, with the cost of closing each gap",
        section=section,
        caption=caption + (" estimates.csv has the other rows." if len(places) > _MOST_ROWS else ""),
        columns=[parts.name, *heads_of, *metrics, INTERVAL, "Verdict", "Raise", "Cost"],
        rows=rows,
        units={"Cost": "count"},
        folded=len(rows) > MOST_DOTS,
    )
