"""A report's first screen, which the page, the terminal and summary.md all show.

It is worded from the judged estimates and the command's statements. A result that has no statements, such as one from
an earlier release, names no direction itself, and quotes its findings, for its answer too.
"""

import re
import shlex
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from evenhand.estimates import Estimate, Key
from evenhand.render import answers, wording
from evenhand.render.gauges import side_labels
from evenhand.render.statements import AS_BEFORE, THIS_RUN, Movement, NextStep, Statement
from evenhand.render.wording import clipped
from evenhand.result import Badge, Favour, Finding, Gauge, KeyPoint, Overview, Result, Subject

MOST_WORDS, MOST_POINTS, MOST_GAUGES = 149, 3, 4
_FURNITURE = 26
"""The words that a page adds: the command's name, the date, the headings and the legend."""
_TITLE_WORDS, _LABEL_WORDS, _ANSWER_WORDS, _POINT_WORDS, _FEWEST_WORDS = 16, 13, 40, 26, 8
_RESUME = NextStep(None, "Run the same command again to finish the run.")
_USUAL_STEPS = [
    NextStep("gap", "Read the report's findings to see where the gap lies, then test a fix."),
    NextStep("no_gap", "Keep this run, and repeat the audit after any change."),
    NextStep("inconclusive", "Do not take this as an all-clear. Repeat the audit with more data."),
    NextStep(None, "The findings say what prevented a verdict. Mend that, and run it again."),
]


@dataclass(frozen=True)
class Briefing:
    """All that a command said for its first screen."""

    statements: Sequence[Statement] = ()
    movements: Sequence[Movement] = ()
    points: Sequence[KeyPoint] = ()
    steps: Sequence[NextStep] = ()


def overview_of(result: Result) -> Overview | None:
    """The first screen. A result with no verdict, such as a dry run's, has none."""
    return result.overview or compose(result, Briefing())


def compose(result: Result, briefing: Briefing) -> Overview | None:
    if result.verdict is None:
        return None
    speaker = answers.Speaker(result.primary, briefing.statements, briefing.movements)
    answer = speaker.answer(result.verdict)
    if result.verdict == "gap" and not result.annotated_findings:
        answer = _quoted(result, speaker) or answer
    steps = [step for step in briefing.steps if step.when == result.verdict]
    steps += [step for step in (*briefing.steps, *_USUAL_STEPS) if step.when in (result.verdict, None)]
    step = _RESUME if result.incomplete else steps[0]
    led = [estimate.key for estimate in answer.about]
    ranked = sorted(speaker.headlines, key=lambda estimate: estimate.key not in led)
    overview = Overview(
        title=clipped(result.title or result.audit, _TITLE_WORDS),
        badges=answer.badges,
        answer=answer.text,
        certainty=answer.certainty,
        gauges=[_gauge(estimate, speaker) for estimate in ranked],
        next_step=step.text,
        command=list(step.command),
        favours=[
            Favour(about=_subject(each.estimate), above=each.favoured_above, below=each.favoured_below)
            for each in speaker.statements.values()
            if each.favoured_above and (each.estimate.primary or each.estimate.verdict == "gap")
        ],
    )
    repeats = [overview.answer, _opening(overview.answer, _POINT_WORDS), *map(speaker.point, answer.about)]
    _fill(overview, _Candidates(result, briefing, speaker, set(led)), repeats)
    return overview


def _quoted(result: Result, speaker: answers.Speaker) -> answers.PlainAnswer | None:
    """An earlier release's first finding on a gap. Only the interval that it quotes tells what it is about."""
    for text in result.findings:
        for gap in speaker.headlines:
            if gap.verdict == "gap" and gap.low is not None and f"({wording.INTERVAL} {wording.span(gap)})" in text:
                return speaker.quoting(_opening(text, _ANSWER_WORDS), gap)
    return None


def settle_command(result: Result, flags: Sequence[str]) -> None:
    """Put the flags that repeat a run into its next step. With none, a step that needs them has no command."""
    if result.overview and AS_BEFORE in (words := result.overview.command):
        at = words.index(AS_BEFORE)
        result.overview.command = [*words[:at], *flags, *words[at + 1 :]] if flags else []


def command_line(overview: Overview, result: Result) -> str:
    """The next step's command as a shell takes it, or nothing."""
    words = [re.sub(f"^{THIS_RUN}(?=/|$)", lambda _: str(result.folder or "RUN"), word) for word in overview.command]
    return shlex.join(["evenhand", *words]) if words and AS_BEFORE not in words else ""


def findings_of(result: Result) -> list[Finding]:
    """The findings with their kinds, which earlier releases did not store."""
    if [found.text for found in result.annotated_findings] == result.findings:
        return result.annotated_findings
    return [Finding(text=text, kind="detail") for text in result.findings]


def _opening(text: str, most: int) -> str:
    """A finding's first sentence. One that is too long ends at a colon, or else is cut."""
    sentence = re.split(r"(?<=\.)\s+(?=[A-Z“])", text, maxsplit=1)[0]
    if len(sentence.split()) <= most:
        return sentence
    before_colon = clipped(sentence, most).rpartition(": ")[0]
    return f"{before_colon}." if len(before_colon.split()) >= _FEWEST_WORDS else clipped(sentence, most)


def _subject(estimate: Estimate) -> Subject:
    return Subject(metric=estimate.metric, where=estimate.where)


def _gauge(estimate: Estimate, speaker: answers.Speaker) -> Gauge:
    movement = speaker.movements.get(estimate.key)
    shown = movement.after if movement and movement.after.margin else estimate
    before = movement.before if movement and shown is movement.after else None
    sides = speaker.sides(estimate) if movement is None or before else ("", "")
    figure = wording.number(shown.value, shown.unit)
    named, verdict = estimate, wording.brief_badge(estimate)
    if shown.key != estimate.key and estimate.verdict == "no_gap":
        verdict = "No change"
    if before:
        shared = {key: level for key, level in shown.where.items() if before.where.get(key) == level}
        named = shown.model_copy(update={"where": shared})
    return Gauge(
        about=_subject(estimate),
        label=_gauge_label(named, estimate, speaker.headlines),
        figure=f"{wording.number(before.value, before.unit).removesuffix(' pts')} → {figure}" if before else figure,
        badge=Badge(text=verdict, tone=wording.badge_kind(estimate)),
        now=shown.dot(""),
        before=before.dot("") if before else None,
        is_better=movement.is_better if movement else None,
        unit=shown.unit,
        margin=shown.margin,
        favoured_below=sides[0],
        favoured_above=sides[1],
    )


def _gauge_label(shown: Estimate, judged: Estimate, headlines: Sequence[Estimate]) -> str:
    """It ends with the model or run, if the headlines have several, however much of the rest is cut."""
    several = [key for key in ("model", "run") if len({e.where[key] for e in headlines if key in e.where}) > 1]
    whose = ", ".join(str(judged.where[key]) for key in several if key in judged.where)
    rest = shown.model_copy(update={"where": {key: level for key, level in shown.where.items() if key not in several}})
    label = clipped(wording.caption(rest, headlines), _LABEL_WORDS)
    return f"{label} ({whose})" if whose and not label.endswith(f" {whose}") else label


def opening_badges(overview: Overview) -> list[Badge]:
    """The badges for running text, without one that the answer's first words repeat."""
    return [badge for badge in overview.badges if not overview.answer.startswith(badge.text)]


@dataclass
class _Candidates:
    """What could follow the answer, with nothing said twice."""

    result: Result
    briefing: Briefing
    speaker: answers.Speaker
    said: set[Key]
    findings: list[Finding] = field(init=False)
    claims: set[Hashable] = field(init=False)

    def __post_init__(self) -> None:
        self.findings = findings_of(self.result)
        self.claims = {self.speaker.claim(each) for each in self.speaker.headlines if each.key in self.said}

    def warnings(self) -> Iterator[KeyPoint]:
        if self.result.incomplete:
            yield KeyPoint(text="This run is incomplete, so the figures may change.", is_caution=True)
        for place, found in enumerate(self.findings):
            is_answer = len(found.about) == 1 and found.about[0].key in self.said & self.speaker.movements.keys()
            if found.urgent and found.kind == "caution" and not is_answer:
                self.said |= {subject.key for subject in found.about} & self.speaker.movements.keys()
                yield KeyPoint(text=found.text, is_caution=True, finding=place)

    def points(self) -> Iterator[KeyPoint]:
        """Other gaps, what the command asked to have said, and then the other headlines."""
        if not (self.speaker.statements or self.speaker.movements):
            for place, found in enumerate(self.findings):
                if not (found.urgent and found.kind == "caution"):
                    text = _opening(found.text, _POINT_WORDS)
                    yield KeyPoint(text=text, is_caution=found.kind == "caution", finding=place)
            return
        headlines = self.speaker.headlines
        others = self.speaker.gaps()
        yield from self._about([estimate for estimate in headlines if estimate.verdict == "gap"])
        yield from self.briefing.points
        # The answer's own figure with other things equal may qualify it. One that only shares its verdict adds little.
        rest = [each for each in headlines if each.verdict != self.result.verdict or each.key in self.speaker.movements]
        rest = [each for each in rest if not self.speaker.seems_to_deny(each)]
        topics = {key: each.topic for key, each in self.speaker.statements.items()}
        alike = [each for each in rest if topics.get(each.key) == topics.get(headlines[0].key, "")]
        yield from self._about([*alike, *others, *rest])

    def _about(self, estimates: Sequence[Estimate]) -> Iterator[KeyPoint]:
        for estimate in estimates:
            if estimate.key in self.said or self.speaker.claim(estimate) in self.claims:
                continue
            self.claims.add(self.speaker.claim(estimate))
            places = (at for at, found in enumerate(self.findings) if estimate.key in [s.key for s in found.about])
            yield KeyPoint(text=self.speaker.point(estimate), finding=next(places, None))


def _fill(overview: Overview, candidates: _Candidates, repeats: Sequence[str]) -> None:
    """Add the warnings, and then a gauge and a point in turn, while the words last."""
    for warning in candidates.warnings():
        room = min(_POINT_WORDS, MOST_WORDS - count_words(overview))
        if len(overview.points) < MOST_POINTS and (room >= _FEWEST_WORDS or not overview.points):
            text = _opening(warning.text, max(room, _FEWEST_WORDS))
            overview.points.append(warning.model_copy(update={"text": text}))
    offered = islice(candidates.points(), 3 * MOST_POINTS)
    has_room_for_points = True
    for item in chain.from_iterable(zip_longest(offered, overview.gauges[1:MOST_GAUGES])):
        room = MOST_WORDS - count_words(overview)
        if isinstance(item, Gauge):
            if item is overview.gauges[overview.shown] and _gauge_words(item) <= room:
                overview.shown += 1
        elif item and item.text not in [*repeats, *(point.text for point in overview.points)]:
            # A slighter point must not stand in for one that did not fit.
            has_room_for_points &= len(overview.points) < MOST_POINTS and len(item.text.split()) <= room
            if has_room_for_points:
                overview.points.append(item)


def _gauge_words(gauge: Gauge) -> int:
    return len(" ".join([gauge.label, gauge.figure, gauge.badge.text, *side_labels(gauge)]).split())


def count_words(overview: Overview) -> int:
    """How long it is on the page."""
    texts = [overview.title, overview.answer, overview.certainty, overview.next_step, *overview.command]
    texts += [each.text for each in overview.badges] + [point.text for point in overview.points]
    if AS_BEFORE in overview.command:
        texts.append("--config --trust-config")
    return _FURNITURE + len(" ".join(texts).split()) + sum(map(_gauge_words, overview.gauges[: overview.shown]))
