"""The one way from measurements to a result: judge once, then describe.

An audit hands over an `Analysis`, whose estimates are measured and checked but have no verdict. Its sentences are
written only after `judge` has run, from the judged estimates, and nothing changes a verdict after that.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import polars as pl

from evenhand.estimates import Estimate, Estimates, Key, gravity
from evenhand.render.overview import Briefing, compose
from evenhand.render.statements import Movement, NextStep, Statement
from evenhand.render.wording import caption, conclusion, listing, meaning, with_interval
from evenhand.result import Finding, KeyPoint, Result, Subject
from evenhand.stats.verdicts import Pick, judge
from evenhand.text.english import capital
from evenhand.views import Figure, View

Told = Finding | View | Statement | Movement | KeyPoint | NextStep
Description = Iterator[Told]
_FEW_VIEWS = 3


@dataclass(frozen=True)
class Part:
    """Some unjudged estimates, and what to say of them. `describe` is given all of the analysis's, judged."""

    estimates: Sequence[Estimate] = ()
    describe: Callable[[Estimates], Iterable[Told]] = lambda _: ()
    picks: Sequence[Pick] = ()


@dataclass(frozen=True)
class Analysis:
    """A result before its verdicts and sentences. The other fields are those of `Result`."""

    audit: str
    title: str
    parts: Sequence[Part] = ()
    provenance: Mapping[str, Any] = field(default_factory=dict)
    rows: pl.DataFrame | None = None
    pages: Mapping[str, Callable[[Estimates], Result]] = field(default_factory=dict)
    incomplete: str | None = None
    scorecard_first: bool = False
    judged_provenance: Callable[[Estimates], Mapping[str, Any]] = lambda _: {}
    """Further provenance, which follows from the verdicts."""

    @property
    def estimates(self) -> list[Estimate]:
        return [estimate for part in self.parts for estimate in part.estimates]

    @property
    def picks(self) -> list[Pick]:
        return [pick for part in self.parts for pick in part.picks]

    def beside(self, others: Sequence[Part]) -> "Analysis":
        """With further parts, which are judged with its own but whose estimates its own do not describe."""
        added = {estimate.key for part in others for estimate in part.estimates}

        def apart(part: Part) -> Part:
            return replace(
                part, describe=lambda judged: part.describe(Estimates(e for e in judged if e.key not in added))
            )

        return replace(self, parts=[*(map(apart, self.parts) if added else self.parts), *others])

    def revised(self, revise: Callable[[Estimate], Estimate]) -> "Analysis":
        """With each estimate passed through a function that keeps its key, such as `Checks.mark`."""
        return replace(self, parts=[replace(part, estimates=[*map(revise, part.estimates)]) for part in self.parts])


def judged_estimates(analysis: Analysis) -> Estimates:
    """The verdicts alone, as a run needs them between its rounds."""
    return Estimates(judge(analysis.estimates, analysis.picks))


def assemble(analysis: Analysis) -> Result:
    judged = judged_estimates(analysis)
    findings, views, briefing = describe(analysis, judged)
    result = Result(
        audit=analysis.audit,
        title=analysis.title,
        estimates=list(judged),
        findings=[found.text for found in findings],
        annotated_findings=findings,
        views=views,
        provenance={**analysis.provenance, **analysis.judged_provenance(judged)},
        rows=analysis.rows,
        pages={name: page(judged) for name, page in analysis.pages.items()},
        incomplete=analysis.incomplete,
        scorecard_first=analysis.scorecard_first,
    )
    result.overview = compose(result, briefing)
    return result


class Described(NamedTuple):
    findings: list[Finding]
    """The gravest first."""
    views: list[View]
    briefing: Briefing


def describe(analysis: Analysis, judged: Estimates) -> Described:
    items: list[Told] = []
    views: list[View] = []
    for part in analysis.parts:
        told = list(part.describe(judged))
        own = [item for item in told if isinstance(item, Figure)]
        # A part with only a few views draws one thing, so that its first view shows any of its findings.
        first = len(views) if 0 < len(own) <= _FEW_VIEWS else None
        items += [item.model_copy(update={"figure": first}) if isinstance(item, Finding) else item for item in told]
        views += own
    findings = [item for item in items if isinstance(item, Finding)]
    findings += [stated(estimate, judged.primary) for estimate in _unstated(findings, judged)]
    findings = _linked(_once_each([*findings, *_unjudged_parts(analysis.picks, judged)]), views)
    findings.sort(key=lambda found: _order(found, judged))
    briefing = Briefing(
        [item for item in items if isinstance(item, Statement)],
        [item for item in items if isinstance(item, Movement)],
        [item for item in items if isinstance(item, KeyPoint)],
        [item for item in items if isinstance(item, NextStep)],
    )
    return Described(findings, views, briefing)


def _once_each(findings: Iterable[Finding]) -> list[Finding]:
    """Findings in the same words become one, about all of their estimates."""
    merged: dict[str, Finding] = {}
    for found in findings:
        first = merged.setdefault(found.text, found)
        if first is not found:
            about = [*first.about, *(subject for subject in found.about if subject not in first.about)]
            kind = "headline" if found.kind == "headline" else first.kind
            update = {"about": about, "kind": kind, "urgent": first.urgent or found.urgent}
            merged[found.text] = first.model_copy(update=update)
    return list(merged.values())


def _linked(findings: Iterable[Finding], views: Sequence[View]) -> list[Finding]:
    """Each with the first view that is known to show one of its estimates."""
    places: dict[Key, int] = {}
    for place, view in enumerate(views):
        for key in view.shows:
            places.setdefault(key, place)

    def figure(found: Finding) -> int | None:
        known = (places[subject.key] for subject in found.about if subject.key in places)
        return next(known, found.figure) if found.about else None

    return [found.model_copy(update={"figure": figure(found)}) for found in findings]


def _unstated(findings: Sequence[Finding], judged: Estimates) -> list[Estimate]:
    """The primary estimates that still need a sentence: every gap, and at least one that sets the overall verdict."""
    told = {subject.key for found in findings for subject in found.about}
    deciding = [estimate for estimate in judged.primary if estimate.verdict == judged.verdict]
    untold = [estimate for estimate in deciding if estimate.key not in told]
    if judged.verdict == "gap":
        return untold
    return untold[:1] if len(untold) == len(deciding) else []


def _unjudged_parts(picks: Sequence[Pick], judged: Estimates) -> Iterator[Finding]:
    """For each cleared headline, its parts that were not cleared themselves."""
    for pick in picks:
        if pick.whole is None or (whole := judged.by_key[pick.whole.key]).verdict != "no_gap":
            continue
        parts = [part for part in judged.matching(pick.candidates) if part.verdict not in ("no_gap", "gap")]
        names = [", ".join(_level(k, v) for k, v in part.where.items() if k not in whole.where) for part in parts]
        if any(names):
            yield caution(
                f"{caption(whole, judged.primary)}: {len(parts):,} of its {len(pick.candidates):,} parts are too small "
                f"to judge alone ({listing(list(dict.fromkeys(filter(None, names))))}).",
                *parts,
            )


def _level(factor: str, value: object) -> str:
    """A bare number says nothing, so it is "wording 2"."""
    return f"{factor.replace('_', ' ')} {value}" if str(value).replace(".", "", 1).isdigit() else str(value)


def _order(found: Finding, judged: Estimates) -> tuple[int, int]:
    """What is urgent, the headlines by their verdicts, other gaps, cautions, and then the remaining details."""
    about = [judged.by_key[subject.key] for subject in found.about]
    if found.urgent:
        return 0, 0
    if found.kind == "headline":
        return 1, gravity(Estimates(about).verdict)
    if found.kind == "caution":
        return 3, 0
    return (2, 0) if any(estimate.verdict == "gap" for estimate in about) else (4, 0)


def finding(text: str, *about: Estimate) -> Finding:
    """A sentence on some judged estimates. It is a headline if one of them is primary, and otherwise a detail."""
    is_headline = any(estimate.primary for estimate in about)
    return Finding(text=text, kind="headline" if is_headline else "detail", about=_subjects(about))


def caution(text: str, *about: Estimate, urgent: bool = False) -> Finding:
    """A sentence on how far to trust the figures, or on what was left out."""
    return Finding(text=text, kind="caution", about=_subjects(about), urgent=urgent)


def concluded(text: str, estimate: Estimate, *, of: str = "gap", then: str = "") -> Finding:
    """A sentence on an estimate, what its verdict means, and `then` perhaps another sentence."""
    return finding(" ".join(filter(None, [text, conclusion(estimate, of), then])), estimate)


def concluded_together(
    estimates: Iterable[Estimate], name: Callable[[Estimate], str], opening: str = "{}"
) -> Iterator[Finding]:
    """One finding for each verdict among some estimates. `opening` has {} where their names go."""
    alike: dict[str, list[Estimate]] = {}
    for estimate in estimates:
        alike.setdefault(meaning(estimate), []).append(estimate)
    for sentence, members in alike.items():
        names = opening.replace("{}", listing([name(member) for member in members], most=8))
        yield finding(f"{capital(names)}. {sentence}".strip(), *members)


def for_each_model(judged: Estimates, findings: Callable[[Estimates], Iterable[Finding]]) -> Iterator[Finding]:
    """The findings on each model's own estimates. Each names its model if there are several."""
    models = dict.fromkeys(str(estimate.where["model"]) for estimate in judged if "model" in estimate.where)
    for model in models:
        for found in findings(judged.only(model=model)):
            yield found.prefixed(model) if len(models) > 1 else found


def stated(estimate: Estimate, among: Sequence[Estimate] = (), *, of: str = "gap") -> Finding:
    """The plainest finding on an estimate: its caption, its interval and its verdict."""
    figure = "" if estimate.value is None else f": {with_interval(estimate)}"
    return concluded(f"{caption(estimate, among)}{figure}.", estimate, of=of)


def _subjects(estimates: Iterable[Estimate]) -> list[Subject]:
    """An estimate that `Estimates.at` did not find has no place in the result."""
    made = (estimate for estimate in estimates if estimate.n or estimate.verdict or estimate.value is not None)
    return [Subject(metric=estimate.metric, where=estimate.where) for estimate in made]
