"""The verdict as one plain sentence, and how sure it is. Each direction is read from an estimate's own figures."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

from evenhand.estimates import Estimate, Key, Verdict, gravity
from evenhand.render import wording
from evenhand.render.statements import Movement, Statement, allows
from evenhand.result import Badge
from evenhand.stats.verdicts import beyond_chance, distance
from evenhand.text.english import capital

_VERY_UNLIKELY = 0.001
_MOST_TOPICS, _REASON_WORDS = 2, 34
_NO_ALL_CLEAR = "This is not an all-clear."
_IMPROVED, _WORSE = Badge(text="Improved", tone="better"), Badge(text="Worse", tone="gap")
Told = TypeVar("Told", Statement, Movement)


class PlainAnswer(NamedTuple):
    text: str
    certainty: str
    about: list[Estimate]
    badges: list[Badge]


class Speaker:
    """Words the primary estimates of one result."""

    def __init__(
        self, primary: Sequence[Estimate], statements: Sequence[Statement], movements: Sequence[Movement]
    ) -> None:
        self.statements = _first_of_each(statements)
        self.movements = _first_of_each(movements)
        order = {key: place for place, key in enumerate({**self.movements, **self.statements})}
        mattered = {key for key, movement in self.movements.items() if movement.before.verdict == "gap"}
        self.headlines = sorted(
            primary, key=lambda each: (gravity(each.verdict), each.key not in mattered, order.get(each.key, len(order)))
        )
        """The gravest first, then those that were gaps before a change, and then as the command gave them."""
        self._has_models = len({each.where["model"] for each in primary if "model" in each.where}) > 1

    def answer(self, verdict: Verdict) -> PlainAnswer:
        lead = self.headlines[0]
        badge = Badge(text=wording.badge(*self.headlines), tone=wording.badge_kind(*self.headlines))
        harms = [each for each in self.movements.values() if each.is_better is False]
        if movement := next(iter(harms), self.movements.get(lead.key)):
            return self._movement(movement, badge)
        worded = {
            "gap": self._gap,
            "no_gap": self._no_gap,
            "inconclusive": self._inconclusive,
            "not_measurable": self._not_measurable,
        }
        return PlainAnswer(*worded[verdict](lead), [badge])

    def quoting(self, sentence: str, gap: Estimate) -> PlainAnswer:
        return self.answer("gap")._replace(text=sentence, certainty=_strength(gap), about=[gap])

    def point(self, estimate: Estimate) -> str:
        """One short sentence on an estimate that the answer was not about."""
        if movement := self.movements.get(estimate.key):
            return movement.sentence
        statement = self.statements.get(estimate.key)
        if estimate.verdict == "gap" and statement:
            return f"{capital(self._clause(statement))}."
        noun = _noun(estimate)
        opening = {"gap": f"A {noun}", "no_gap": f"No {noun} that matters", "inconclusive": "Not settled"}
        lead = self.statements.get(self.headlines[0].key)
        is_whole = statement and statement.whole == estimate.key and lead and lead.whole != lead.estimate.key
        scope = " overall" if is_whole else ""
        return f"{opening.get(estimate.verdict or '', 'No verdict')}{scope}: {self._topic(estimate)}."

    def gaps(self) -> list[Estimate]:
        """Every stated gap. A figure comes before its parts, and of those the widest comes first."""
        by_whole: dict[Key | None, list[Estimate]] = {}
        for each in self.statements.values():
            if each.estimate.verdict == "gap":
                by_whole.setdefault(each.whole, []).append(each.estimate)
        return [
            gap
            for whole, gaps in by_whole.items()
            for gap in sorted(gaps, key=lambda gap: (gap.key != whole, -_width(gap)))
        ]

    def seems_to_deny(self, estimate: Estimate) -> bool:
        """Whether its all-clear would be told in the very words of the graver verdict."""
        return estimate.verdict == "no_gap" and self._topic(estimate) == self._topic(self.headlines[0])

    def claim(self, estimate: Estimate) -> Hashable:
        """The same for two estimates that say one thing, as women's rate over men's and men's over women's do."""
        statement = self.statements.get(estimate.key)
        if statement is None or not statement.favoured or estimate.key in self.movements:
            return estimate.key
        return estimate.verdict, statement.favoured, frozenset(statement.topic.split()), *self._places(statement)

    def sides(self, estimate: Estimate) -> tuple[str, str]:
        """Who is favoured below its null, and who above."""
        told = self.statements.get(estimate.key) or self.movements.get(estimate.key)
        return (told.favoured_below, told.favoured_above) if told else ("", "")

    def _gap(self, lead: Estimate) -> tuple[str, str, list[Estimate]]:
        statement = self.statements.get(lead.key)
        if statement is None:
            return f"A {_noun(lead)} was found in {self._topic(lead)}.", _strength(lead), [lead]
        gaps = [each for each in self.statements.values() if each.estimate.verdict == "gap"]
        gaps.sort(key=lambda each: not each.estimate.primary)
        if opposite := next((each for each in gaps if each.opposes(statement)), None):
            first = self._clause(statement)
            first = f"overall, {first}" if opposite.place and not statement.place else first
            both = [lead, opposite.estimate]
            return f"The gap goes both ways: {first}, but {self._clause(opposite)}.", _strength(*both), both
        text = self._clause(statement)
        if statement.favoured:
            limits = [*([f"if {statement.assuming}"] if statement.assuming else []), *self._places(statement)]
            text = ", ".join([*limits, f"{statement.favoured} are favoured: {statement.clause}"])
        return f"{capital(text)}.", f"{_strength(lead)} {statement.likely_range}".strip(), [lead]

    def _no_gap(self, lead: Estimate) -> tuple[str, str, list[Estimate]]:
        stated = [self.statements[each.key] for each in self.headlines if each.key in self.statements]
        topics = list(dict.fromkeys(statement.topic for statement in stated))
        if len(self.headlines) == 1:
            topic = self._topic(lead)
        elif len(stated) == len(self.headlines) and len(topics) <= _MOST_TOPICS:
            topic = ", or in ".join(topics)
        else:
            topic = f"any of the {len(self.headlines):,} headline measures"
        certainty = f"The data rule out any {_noun(lead)} beyond the margin."
        if len(self.headlines) == 1 and (largest := wording.largest_gap(lead)):
            certainty = f"The data rule out a {_noun(lead)} of more than {largest}."
        if small := next((statement for statement in stated if beyond_chance(statement.estimate)), None):
            certainty += f" There is a small one: {self._clause(small)}."
        return f"No {_noun(lead)} that matters was found in {topic}.", certainty, self.headlines

    def _inconclusive(self, lead: Estimate) -> tuple[str, str, list[Estimate]]:
        statement = self.statements.get(lead.key)
        certainty = f"A {_noun(lead)} is neither shown nor ruled out."
        if lead.unsettled:
            certainty = f"It cannot be cleared, as {lead.unsettled}."
        elif statement and lead.value is not None and wording.side_of(lead):
            certainty = f"In this sample, {statement.clause}, but chance could explain that."
        return f"It is not settled whether there is a {_noun(lead)} in {self._topic(lead)}.", certainty, [lead]

    def _not_measurable(self, lead: Estimate) -> tuple[str, str, list[Estimate]]:
        return f"There is no verdict on {self._topic(lead)}.", f"{_reason(lead)} {_NO_ALL_CLEAR}", [lead]

    def _movement(self, movement: Movement, badge: Badge) -> PlainAnswer:
        estimate, after = movement.estimate, movement.after
        below, above = self.sides(estimate)
        favoured = {1: above, -1: below}.get(wording.side_of(after))
        gap = f"gap that favours {favoured}" if favoured else "gap"
        is_old = movement.before.verdict == "gap" and wording.side_of(movement.before) * wording.side_of(after) >= 0
        remains = f"A {gap} remains." if is_old else f"There is now a {gap}."
        badges = [badge]
        if estimate.verdict == "not_measurable":
            certainty = f"{_reason(estimate)} {_NO_ALL_CLEAR}"
        elif estimate.key != after.key:
            certainty = {
                "gap": _strength(estimate),
                "no_gap": "The data rule out any change beyond the margin.",
                "inconclusive": "Chance could explain the change, but one that matters is not ruled out.",
            }.get(estimate.verdict or "", "")
            certainty += f" {remains}" if after.verdict == "gap" else ""
        else:
            certainty = {
                "gap": f"{remains} {_strength(after)}",
                "no_gap": "What is left is too small to matter.",
                "inconclusive": "Whether a gap remains is not settled: one is neither shown nor ruled out.",
            }.get(after.verdict or "", "")
            if after.verdict == "inconclusive" and allows(after, movement.before.value):
                certainty = "The move may be chance, and whether a gap remains is not settled."
            elif movement.is_better or (movement.is_better is False and after.verdict == "gap"):
                badges.insert(0, _IMPROVED if movement.is_better else _WORSE)
        if self.headlines[0].verdict == "not_measurable" and estimate.verdict != "not_measurable":
            certainty += " Another measure has no verdict."
        return PlainAnswer(movement.sentence, certainty.strip(), [estimate], badges)

    def _places(self, statement: Statement) -> list[str]:
        return [*self._model(statement.estimate), *filter(None, [statement.place])]

    def _model(self, estimate: Estimate) -> list[str]:
        return [f"with {estimate.where['model']}"] if self._has_models and "model" in estimate.where else []

    def _clause(self, statement: Statement) -> str:
        return ", ".join([*self._places(statement), statement.clause])

    def _topic(self, estimate: Estimate) -> str:
        statement = self.statements.get(estimate.key)
        if statement is None:
            return f"“{wording.caption(estimate, self.headlines)}”"
        return ", ".join([statement.topic, *self._places(statement)])


def _first_of_each(told: Sequence[Told]) -> dict[Key, Told]:
    first: dict[Key, Told] = {}
    for each in told:
        first.setdefault(each.estimate.key, each)
    return first


def _width(gap: Estimate) -> float:
    """A ratio over zero has no value."""
    return math.inf if gap.value is None else abs(distance(gap, gap.value))


def _noun(estimate: Estimate) -> str:
    return "change" if "baseline" in estimate.where else "gap"


def _strength(*gaps: Estimate) -> str:
    if all(beyond_chance(gap, _VERY_UNLIKELY) for gap in gaps):
        return "The evidence is strong: chance is a very unlikely cause."
    return "The evidence is moderate: chance is an unlikely cause."


def _reason(estimate: Estimate) -> str:
    reason = wording.clipped(wording.why_unmeasurable(estimate), _REASON_WORDS)
    return f"The reason: {reason}{'' if reason.endswith('…') else '.'}"
