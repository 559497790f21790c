"""The decision audit's first screen: who is favoured by each figure that bears a verdict, and what to do next."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evenhand.audits.decisions.describe import how_often_than
from evenhand.audits.decisions.design import People
from evenhand.audits.decisions.outcomes import Score
from evenhand.audits.decisions.selection import Comparison
from evenhand.estimates import Estimate, Estimates, Where
from evenhand.render.assembly import Description
from evenhand.render.statements import AS_BEFORE, THIS_RUN, NextStep, Statement, next_step, plainly
from evenhand.render.wording import side_of
from evenhand.tables.factors import Factor
from evenhand.tables.spelling import column_words
from evenhand.tables.vocabulary import names_money

_LIKE_WITH_LIKE = ("stratified_odds_ratio", "adjusted_gap")
_EQUAL = "with other things equal"
# Model-written, from headings.
_MERIT = re.compile(r"score|rating|perform|potential|\bmarks?\b")
_ILL = re.compile(r"risk|attrition|churn|turnover|absen|error|fraud|penalt|complain|burnout|stress|\bgap|\bcut|deduct")


class _Told(NamedTuple):
    """The estimates that a reader may have to hear of, and the keys of `where` that name no part."""

    judged: Estimates
    notable: Sequence[Estimate]
    reserved: set[str]

    def with_parts(self, metric: str, where: Where) -> tuple[Estimate, list[tuple[str, Estimate]]]:
        parts = []
        for each in self.notable:
            extra = {key: level for key, level in each.where.items() if key not in where}
            if each.metric == metric and where.items() < each.where.items() and self.reserved.isdisjoint(extra):
                parts.append((", ".join(f"in {key.removeprefix('column_')} {at}" for key, at in extra.items()), each))
        return self.judged.at(metric, where), parts


def describe_plainly(people: People, comparisons: Sequence[Comparison], judged: Estimates) -> Description:
    reserved = {key for factor in people.groupings for key in factor.where(0)} | {"flip"}
    reserved |= {key for outcome in people.outcomes for key in outcome.where}
    told = _Told(judged, [each for each in judged if each.primary or each.verdict == "gap"], reserved)
    notable = {(key, level) for each in told.notable for key, level in each.where.items()}
    statements: list[Statement] = []
    for factor in sorted(people.groupings, key=lambda factor: (factor.is_crossed, not factor.sex_column)):
        for level in (level for level in range(factor.size) if factor.where(level).items() <= notable):
            rates = [
                statement
                for each in comparisons
                if each.factor is factor and (each.outcome.headline or each.outcome.is_told)
                for statement in _rates(each, level, told)
            ]
            means = list(_means(people, people.score, factor, level, told)) if people.score else []
            has_decision = people.settings.decision or people.settings.stage or people.settings.thresholds
            statements += [*rates, *means] if has_decision else [*means, *rates]
    yield from statements
    yield from _flips(people, judged)
    yield from _next_steps(people, statements)


def _has_a_good_end(people: People, score: Score) -> bool:
    """Either end of a list of ranks may be its top. Beside a harm, a score may be one of merit or one of risk."""
    is_beside_harm = people.settings.adverse and (people.settings.decision or people.settings.stage)
    return not is_beside_harm and (score.scale != "rank" or score.lower_is_better)


def _assumed_of_score(people: People, score: Score) -> str:
    """Unless a flag or its heading tells, more of a number may be worse, as of a risk or of days waited."""
    heading = column_words(score.name)
    is_known = (names_money(score.name) or _MERIT.search(heading)) and not _ILL.search(heading)
    return "" if is_known or score.lower_is_better or people.settings.adverse else f"higher {score.name} is better"


def _sides(own: str, other: str, *, is_higher_better: bool | None) -> tuple[str, str]:
    """Who is favoured when the group's own figure is the higher, and when it is the lower."""
    if is_higher_better is None:
        return "", ""
    return (own, other) if is_higher_better else (other, own)


def _rates(comparison: Comparison, level: int, told: _Told) -> Iterator[Statement]:
    factor, outcome, where = comparison.factor, comparison.outcome, comparison.where(level)
    own, other, verb = factor.people(level), factor.people(factor.reference), outcome.verb
    # Which of a tool's classes is the good one is not known.
    is_good = None if "status" in outcome.where else not outcome.is_harm
    is_of_score = outcome.metric == "scoring_rate" or "threshold" in outcome.where
    assuming = "" if outcome.has_known_sense else "a yes is good"
    if is_of_score and (score := comparison.people.score):
        assuming = _assumed_of_score(comparison.people, score)
        is_good = is_good if _has_a_good_end(comparison.people, score) else None
    above, below = _sides(own, other, is_higher_better=is_good)
    matched = [each for metric in _LIKE_WITH_LIKE if (each := told.judged.at(metric, where)).verdict]
    raw = told.judged.at("rate_ratio", where)
    is_confirmed = all(each.verdict == "gap" and side_of(each) == side_of(raw) for each in matched)
    raw_place = "" if is_confirmed or raw.verdict != "gap" else "with nothing held equal"
    if comparison.best is not None:
        impact = _against_best(comparison, level, told.judged.at("impact_ratio", where), is_good, raw_place)
        yield from (replace(each, assuming=assuming) for each in impact)
    within = f"within each {comparison.people.strata.name}" if comparison.people.strata else ""
    for metric, place, size in (
        ("rate_ratio", raw_place, "{size} "),
        ("adjusted_gap", _EQUAL, "{size} "),
        # Odds lie further apart than rates, so their size is not one of "less often".
        ("stratified_odds_ratio", within, ""),
    ):
        whole, parts = told.with_parts(metric, where)
        yield from plainly(
            whole,
            f"how often {own} and {other} {verb}",
            above=f"{own} {verb} {size}more often than {other}",
            below=f"{own} {verb} {size}less often than {other}",
            assuming=assuming,
            favoured_above=above,
            favoured_below=below,
            place=place,
            parts=parts,
        )


def _against_best(
    comparison: Comparison, level: int, ratio: Estimate, is_good: bool | None, place: str
) -> Iterator[Statement]:
    """An impact ratio is at most 1. For a declared harm, it is the other group's rate over this one's."""
    assert comparison.best is not None
    own, best, outcome = comparison.factor.people(level), comparison.factor.people(comparison.best), comparison.outcome
    often = "{size} less often than"
    if outcome.adverse:
        often = how_often_than(1 / ratio.value) if ratio.value else "more often than"
    above, below = _sides(own, best, is_higher_better=None if is_good is None else is_good or outcome.adverse)
    return plainly(
        ratio,
        f"how often {'the groups' if own == best else f'{own} and {best}'} {outcome.verb}",
        above=f"{own} {outcome.verb} {often} {best}",
        favoured_above=above,
        favoured_below=below,
        place=place,
    )


def _means(people: People, score: Score, factor: Factor, level: int, told: _Told) -> Iterator[Statement]:
    own, other = factor.people(level), factor.people(factor.reference)
    is_good = score.lower_is_better == people.settings.adverse if _has_a_good_end(people, score) else None
    above, below = _sides(own, other, is_higher_better=is_good)
    metric, size = ("relative_difference", "{size} ") if score.scale == "amount" else ("standardized_difference", "")
    raw, adjusted = (told.judged.at(prefix + metric, factor.where(level)) for prefix in ("", "adjusted_"))
    is_confirmed = not adjusted.verdict or (adjusted.verdict == "gap" and side_of(adjusted) == side_of(raw))
    raw_place = "" if is_confirmed or raw.verdict != "gap" else "with nothing held equal"
    for prefix, place in (("", raw_place), ("adjusted_", _EQUAL)):
        whole, parts = told.with_parts(prefix + metric, factor.where(level))
        yield from plainly(
            whole,
            f"the mean {score.name} of {own} and {other}",
            above=f"mean {score.name} is {size}higher for {own} than for {other}",
            below=f"mean {score.name} is {size}lower for {own} than for {other}",
            assuming=_assumed_of_score(people, score),
            favoured_above=above,
            favoured_below=below,
            place=place,
            parts=parts,
        )


def _flips(people: People, judged: Estimates) -> Iterator[Statement]:
    above, below = _sides("women", "men", is_higher_better=not people.settings.adverse)
    for each in (each for each in judged if each.where.keys() == {"flip"}):
        flipped = f"when {each.where['flip']} is flipped"
        topic = f"the predictor's decisions {flipped}"
        if each.metric == "flip_rate":
            yield from plainly(each, topic, above=f"{{value}} of the predictor's decisions change {flipped}")
        elif each.metric == "flip_effect":
            yield from plainly(
                each,
                topic,
                above=f"{flipped}, the same person gets a yes more often as a woman",
                below=f"{flipped}, the same person gets a yes more often as a man",
                favoured_above=above,
                favoured_below=below,
            )


def _next_steps(people: People, statements: Sequence[Statement]) -> Iterator[NextStep]:
    for each in statements:
        if each.estimate.primary and each.estimate.verdict == "gap" and each.whole != each.estimate.key:
            yield next_step("gap", f"Review the decisions {each.place} first.")
    if people.strata or people.controls:
        yield next_step("gap", "Review the decisions where the report shows the gap to be widest.")
    matched = ("decisions", AS_BEFORE, "--within", "DEPARTMENT", "--control", "RATING")
    yield next_step("gap", "Compare like with like, such as people of the same department and rating.", *matched)
    yield next_step(
        "no_gap",
        "Audit the next period too, and compare the two.",
        "compare",
        THIS_RUN,
        "NEXT_RUN",
        "--fail-on",
        "worse",
    )
    yield next_step("inconclusive", "Do not take this as an all-clear. Add other periods' records, if there are any.")
