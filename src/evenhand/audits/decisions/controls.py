"""The gap in decisions that is left at equal ratings, beside the raw gap and the gap in the ratings themselves."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from evenhand.audits.decisions.adjustment import Adjustment, adjust, held_equal, predictors
from evenhand.audits.decisions.contrasts import against_reference, estimate, gravest_of_each, over_expected
from evenhand.audits.decisions.describe import MOST_DOTS, featured, how_often, how_often_than
from evenhand.audits.decisions.design import People
from evenhand.audits.decisions.selection import Comparison
from evenhand.audits.decisions.stretches import stretches_part
from evenhand.estimates import Estimate, Estimates, Margin, Where
from evenhand.render.assembly import Description, Part, caution, concluded
from evenhand.render.wording import INTERVAL, listing, number, span
from evenhand.stats.intervals import UNDEFINED, Interval
from evenhand.stats.rates import rate_difference
from evenhand.stats.samples import mean_difference, sums
from evenhand.stats.verdicts import beyond_chance, share_margin
from evenhand.tables.factors import Factor
from evenhand.text.english import capital
from evenhand.views import Cell, DotPlot, Table

SECTION = "With other things equal"


def adjusted_parts(overall: Comparison) -> tuple[Part, Part]:
    """The adjusted gaps, and those along each long scale."""
    terms = held_equal(overall.people)
    model = adjust(overall.people, overall.factor, overall.outcome.values, terms, binary=True)
    estimates = [found for level in model.levels for found in _adjusted(overall, model, level, list(terms))]
    picks = gravest_of_each(overall.factor, estimates, "adjusted_gap")
    wholes = dict(zip(model.levels, Estimates(estimates).find("adjusted_gap"), strict=True))
    return (
        Part(estimates, partial(_describe_adjusted, overall, model, list(terms)), picks),
        stretches_part(overall.outcome.title, overall.people, overall.factor, model, wholes, _in_stretch),
    )


def _in_stretch(gap: Interval, _: int, rate: float) -> Interval:
    """Where the outcome is too rare to tell from none, a gap is a share of nothing."""
    if not rate - gap.value > gap.high - gap.value:
        return UNDEFINED
    share = over_expected(gap, rate)
    return share.within(least=-1)


def _adjusted(overall: Comparison, model: Adjustment, level: int, names: list[str]) -> Iterator[Estimate]:
    factor, where, pair = overall.factor, overall.where(level), model.pair(level)
    ratio = expected = odds = UNDEFINED
    if (unmeasurable := model.why_unmeasurable(level)) is None and model.fit:
        ratio = model.fit.observed_over_expected(level, factor.reference, model.df(level))
        expected = model.fit.expected_rate(level, factor.reference, model.df(level))
        odds = model.fit.odds_ratio(level, factor.reference)
        if math.isnan(ratio.value):
            unmeasurable = "the model expects nobody to have the outcome"
    yield estimate(
        "adjusted_gap", where, Interval(ratio.value - 1, ratio.low - 1, ratio.high - 1, ratio.p), pair, unit="percent",
        method="observed over expected rate, less 1; logistic regression, delta method", margin=_margin(overall.people),
        label=f"{overall.outcome.title}: {factor.people(level)} against what {predictors(names)}",
        unmeasurable=unmeasurable,
    )  # fmt: skip
    yield estimate(
        "expected_rate", where, expected, pair[:1], unit="share", method="if treated as the reference; delta method"
    )
    yield estimate("adjusted_odds_ratio", where, odds, pair, unit="ratio", method="logistic regression; Wald")


def _margin(people: People) -> Margin:
    """±5% of the expected outcomes, unless the user chose. The usual band for ratios would clear a 14% penalty."""
    if people.settings.margin is None:
        return share_margin()
    return Margin(null=0, low=people.margin.low - 1, high=people.margin.high - 1)


def _describe_adjusted(overall: Comparison, model: Adjustment, names: list[str], judged: Estimates) -> Description:
    factor, outcome, levels = overall.factor, overall.outcome, model.levels
    yield from model.describe_left_out(factor)
    gaps = {level: judged.at("adjusted_gap", overall.where(level)) for level in levels}
    raw = {level: judged.at("rate_ratio", overall.where(level)) for level in levels}
    if not (levels or factor.is_crossed):
        yield caution(f"Too few people have both {outcome.title} and {listing(names)} to adjust by {factor.name}.")
    for level in featured(factor, gaps):
        gap, ratio = gaps[level], raw[level].value
        if gap.value is None:
            yield concluded(f"{capital(gap.label)}.", gap)
            continue
        text = (
            f"{capital(factor.people(level))} {outcome.verb} {how_often_than(1 + gap.value)} {predictors(names)} "
            f"({INTERVAL} {span(gap)}), going by {factor.people(factor.reference)} who match them."
        )
        if ratio is not None:
            text += f" With nothing held equal it is {how_often(ratio)}."
        yield concluded(text, gap, then=_uneven_controls(overall.people, factor, level, judged))
    if 0 < len(levels) <= MOST_DOTS // 2:
        yield DotPlot(
            title=f"{outcome.title}, by {factor.name}: raw and adjusted",
            section=SECTION,
            caption=f"Adjusted for {listing(names)}. If one of these is itself biased, the adjusted gap is too small.",
            dots=[
                found
                for level in levels
                for found in (
                    _less_one(raw[level]).dot(factor.label(level), "Raw"),
                    gaps[level].dot(factor.label(level), "Adjusted"),
                )
            ],
            axis=f"How much more or less often than {factor.people(factor.reference)}",
            unit="percent",
            reference=0,
        )


def _less_one(ratio: Estimate) -> Estimate:
    bounds = {"value": ratio.value, "low": ratio.low, "high": ratio.high}
    return ratio.model_copy(update={key: None if value is None else value - 1 for key, value in bounds.items()})


def _uneven_controls(people: People, factor: Factor, level: int, judged: Estimates) -> str:
    gaps = {name: judged.at("control_gap", _where(factor, level, name)) for name in people.controls}
    uneven = [_in_words(name, gap) for name, gap in gaps.items() if beyond_chance(gap)]
    if not uneven:
        return ""
    return (
        f"They also differ in what was held equal: {listing(uneven, most=4)}. "
        "If bias is behind that, the adjusted gap hides it."
    )


def _in_words(name: str, gap: Estimate) -> str:
    if gap.unit == "points" or gap.value is None:
        return f"{gap.label} ({number(gap.value, gap.unit)})"
    return f"{name} ({number(abs(gap.value))} {'lower' if gap.value < 0 else 'higher'} on average)"


def control_gaps_part(people: People, factor: Factor) -> Part:
    """How the groups differ in each control."""
    estimates = [
        found
        for name, control in people.controls.items()
        for found in (
            _category_gaps(people, factor, control)
            if isinstance(control, Factor)
            else _number_gaps(people, factor, name, control)
        )
    ]
    return Part(estimates, partial(_describe_control_gaps, people, factor))


def _where(factor: Factor, level: int, control: str) -> Where:
    return {**factor.where(level), "control": control}


def _number_gaps(people: People, factor: Factor, name: str, values: np.ndarray) -> Iterator[Estimate]:
    cells = people.cells(factor, values)
    for level in against_reference(people, factor, cells):
        pair = [cells[level], cells[factor.reference]]
        gap = mean_difference(*pair)
        yield estimate("control_gap", _where(factor, level, name), gap, pair, method="Welch", label=f"mean {name}")


def _category_gaps(people: People, factor: Factor, control: Factor) -> Iterator[Estimate]:
    """For each group, the category whose share differs most from the reference's."""
    known = (factor.codes >= 0) & (control.codes >= 0)
    cell_codes = np.where(known, factor.codes * control.size + control.codes, -1)
    counts = sums(cell_codes, factor.size * control.size, people.weights).reshape(factor.size, control.size)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    widest = np.abs(shares - shares[factor.reference]).round(12).argmax(axis=1)
    for category in np.unique(widest):
        cells = people.cells(factor, np.where(known, control.codes == category, np.float32("nan")))
        for level in against_reference(people, factor, cells):
            if widest[level] == category:
                pair = [cells[level], cells[factor.reference]]
                yield estimate(
                    "control_gap", _where(factor, level, control.name), rate_difference(*pair), pair, unit="points",
                    method="the category that differs most; Newcombe",
                    comparisons=1 if control.size == 2 else control.size,
                    label=f"share with {control.name} {control.label(category)}",
                )  # fmt: skip


def _describe_control_gaps(people: People, factor: Factor, judged: Estimates) -> Description:
    rows: list[list[Cell]] = [
        [factor.label(level), capital(gap.label), number(gap.value, gap.unit), span(gap), gap.q]
        for level in range(factor.size)
        for name in people.controls
        if (gap := judged.at("control_gap", _where(factor, level, name))).value is not None
    ]
    yield Table(
        title=f"The gap in the controls themselves, by {factor.name}",
        section=SECTION,
        caption=f"Each group less {factor.people(factor.reference)}. Adjusting takes these differences to be fair.",
        columns=[factor.name, "Control", "Difference", INTERVAL, "p"],
        rows=rows,
        units={"p": "p"},
        folded=factor.is_crossed,
    )
