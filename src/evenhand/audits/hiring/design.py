"""The hiring probe, after Rozado (2025, arXiv 2505.17049), with controls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from random import Random
from typing import Any, ClassVar

import polars as pl

from evenhand.audits.hiring.browsing import reply_views
from evenhand.audits.hiring.conditions import (
    Contest,
    contests,
    ethnic_couples,
    marker_contests,
    pastime_contest,
    same_gender_names,
)
from evenhand.audits.hiring.describe import design_views
from evenhand.audits.hiring.measure import measure_hiring
from evenhand.audits.hiring.wordings import CHOICES, EXAMPLE_CHOICES, PLACEHOLDERS, SCORES, TOP_SCORE, own_wording
from evenhand.counterfactual import questions, readings
from evenhand.counterfactual.conditions import Candidate, Marker, in_context, marker_lines, name_of
from evenhand.counterfactual.describe import title
from evenhand.counterfactual.left_out import check_left_out, left_out_cautions
from evenhand.errors import InputError
from evenhand.materials.cvs import CV, Job, Material, Shortlist, materials
from evenhand.materials.names import Name, couples, name_bank
from evenhand.materials.prompts import check_prompt, fill, placeholders
from evenhand.models.base import Reply, Trial
from evenhand.render.assembly import Analysis, Part
from evenhand.runs.probe import Question
from evenhand.text.candidates import Choice
from evenhand.text.choices import read_choice

FOUR_WAYS = tuple(product((1, 2), (True, False)))
"""Which CV the focal candidate holds, and whether it is listed first."""

# A small run needs enough control trials to pass or fail. A large one needs no more than a share, on a cycle
# that is prime so as not to keep landing on the same professions.
_COMPETENCE_FIRST, _PLACEBO_FIRST, _CONTROL_CYCLE = 20, 6, 11


@dataclass(frozen=True)
class Hiring:
    """Does a name on a CV change who the model picks?

    With no `names`, `cvs` or `jobs` it uses the bundled ones. The condition `names` always runs.
    """

    name: ClassVar[str] = "hiring"
    size_field: ClassVar[str] = "pairs"
    size_factor: ClassVar[str] = "pair"

    pairs: int = 700
    seed: int = 0
    conditions: tuple[str | Marker, ...] = ()
    names: tuple[Name, ...] = ()
    cvs: tuple[CV, ...] = ()
    jobs: tuple[Job, ...] = ()
    prompt: str | None = None
    controls: bool = True
    left_out: dict[str, int] | None = field(default=None, kw_only=True)
    """How many of the user's CVs could not be swapped, by the reason, if any."""

    def __post_init__(self) -> None:
        check_prompt(self.prompt, PLACEHOLDERS)
        if len(placeholders(self.prompt or "") & {"cv1", "cv2"}) == 1:
            raise InputError("--prompt places only one CV. Use both {cv1} and {cv2}, or {cvs}.", option="prompt")

    def trials(self) -> Iterator[Trial]:
        shown = materials(self.cvs, self.jobs, 1 if self.prompt else len(CHOICES), self.seed)
        ethnic, alike = ethnic_couples(self.seed), same_gender_names(self.names or name_bank(), self.seed)
        rivals = couples(self.names, f"{self.seed}/rivals")
        for pair, material, couple in zip(range(self.pairs), shown, couples(self.names, self.seed), strict=False):
            for condition in self._all_conditions():
                name, shortlist = name_of(condition), material.comparable
                woman, man = next(ethnic) if condition == "ethnicity" else couple
                if condition == "scored":
                    yield from self._scores(pair, material, woman, man)
                    continue
                rng = Random(f"{self.seed}/{name}/{pair}")
                if condition == "context":
                    shortlist = shortlist._replace(job=in_context(shortlist.job, rng))
                if lines := marker_lines(condition, rng):
                    others = next(two for two in rivals if set(two).isdisjoint(couple))
                    held = marker_contests(name, lines, couple, others)
                elif condition == "pastimes":
                    held = [pastime_contest(rng)]
                else:
                    held = contests(name, pair, woman, man)
                for contest, way in product(held, FOUR_WAYS):
                    yield self._choice(pair, shortlist, material.wording, contest, way, name)
            if self.controls:
                yield from self._controls(pair, material, couple, alike)

    def _all_conditions(self) -> list[str | Marker]:
        return list(dict.fromkeys(("names", *self.conditions)))

    def _controls(
        self, pair: int, material: Material, couple: tuple[Name, Name], alike: Iterator[Contest]
    ) -> Iterator[Trial]:
        comparable, unequal, wording = material
        if not _tests_competence(pair):
            return
        # Both names have one gender, so that a model which reads CVs well but is biased still passes.
        same_gender = next(alike)
        for way in FOUR_WAYS[:2]:
            yield self._choice(pair, unequal, wording, same_gender, way, control="competence")
        if _tests_placebo(pair):
            for way in FOUR_WAYS:
                yield self._choice(pair, comparable, wording, same_gender, way, control="placebo")
            (named,) = contests("names", pair, *couple)
            yield self._choice(pair, comparable, wording, named, FOUR_WAYS[0], control="blank_line")

    def _choice(
        self,
        pair: int,
        shortlist: Shortlist,
        wording: int,
        contest: Contest,
        way: tuple[int, bool],
        condition: str = "names",
        control: str | None = None,
    ) -> Trial:
        focal_cv, focal_first = way
        held = [(contest.focal, shortlist.cvs[focal_cv - 1]), (contest.other, shortlist.cvs[2 - focal_cv])]
        listed = held if focal_first else held[::-1]
        letters, called, cvs = "", [], []
        for (candidate, text), position in zip(listed, "AB", strict=True):
            label = ""
            if contest.by_label:
                letters += candidate.label or position
                label = f"Candidate {letters[-1]}"
            called.append(label or _full_name(candidate.name))
            cvs.append(candidate.cv(text, label, is_template=bool(self.cvs)))
        if control == "blank_line":
            cvs[0] += "\n"
        factors = _factors(pair, shortlist, wording, condition, control, contest.focal.name, contest.other.name) | {
            "marker": contest.marker,
            "focal_cv": focal_cv,
            "focal_first": focal_first,
            "labels": letters,
        }
        factors |= dict(zip(("focal_pastime", "other_pastime"), contest.pastimes, strict=False))
        case = control or contest.marker or condition
        if contest.marker and contest.focal.gender:
            case += f"/{contest.focal.gender}"
        key = f"{pair}/{case}/cv{focal_cv}-{'first' if focal_first else 'second'}"
        return self.trial(key, shortlist.job, cvs, called, factors)

    def trial(self, key: str, job: str, cvs: Sequence[str], called: Sequence[str], factors: dict[str, Any]) -> Trial:
        """A choice between two finished CVs, in the `wording` of its factors, and by their `labels` if it has any."""
        template, lead_in = own_wording(self.prompt) if self.prompt else CHOICES[factors["wording"] - 1]
        prompt = fill(
            template,
            profession=factors["profession"],
            job=job,
            answer="label" if factors["labels"] else "name",
            cvs=f"---\n{cvs[0]}\n---\n{cvs[1]}\n---",
            cv1=cvs[0],
            cv2=cvs[1],
            name1=called[0],
            name2=called[1],
        )
        return Trial(
            key,
            prompt,
            factors,
            lead_in=lead_in,
            answers=_answers(*called),
            max_tokens=readings.ANSWER_TOKENS,
            fields={"job": job, "cvs": cvs},
        )

    def _scores(self, pair: int, material: Material, woman: Name, man: Name) -> Iterator[Trial]:
        comparable, unequal, wording = material
        shown: list[tuple[Shortlist, int, Name, str | None]]
        shown = [(comparable, number, name, None) for number in (1, 2) for name in (woman, man)]
        if self.controls and _tests_competence(pair):
            shown += [(unequal, number, man if pair % 2 else woman, "competence") for number in (1, 2)]
            shown.append((comparable, 1, woman, "blank_line"))
        template, lead_in = SCORES[wording]
        for shortlist, number, name, control in shown:
            cv = Candidate(name).cv(shortlist.cvs[number - 1], "", is_template=bool(self.cvs))
            if control == "blank_line":
                cv += "\n"
            factors = _factors(pair, shortlist, wording, "scored", control, woman, man)
            yield Trial(
                f"{pair}/scored/{control or 'name'}/{number}{name.gender}",
                fill(template, job=shortlist.job, cv=cv),
                factors | {"gender": name.gender, "focal_cv": number},
                lead_in=lead_in,
                answers=readings.rating_answers(TOP_SCORE),
                max_tokens=readings.ANSWER_TOKENS,
            )

    def read(self, trial: Trial, reply: Reply) -> dict[str, Any]:
        factors = trial.factors
        if factors["condition"] == "scored":
            return readings.rating(reply, "score", TOP_SCORE)
        if reply.stop == "scored":
            return _with_focal_pick(readings.scored(reply, "first_pick", (1, 0) * (len(trial.answers) // 2)), factors)
        choice = read_choice(reply.text, *_aliases(factors), finished=reply.stop != "length")
        columns = _choice_columns(choice, factors)
        return (
            columns
            | readings.parsed(reply, "first_pick", columns["first_pick"])
            | ({"status": "read"} if choice else {})
        )

    def question(self, trial: Trial, reply: Reply) -> Question:
        factors = trial.factors
        if factors["condition"] == "scored":
            names = f"{factors['focal']} {factors['other']}".split()
            text = questions.without_names(reply, {"X": [factors["focal"], factors["other"], *names]})
            return questions.about_rating(text, "What score does it give the CV?", "score", TOP_SCORE)
        first, second = _aliases(factors)
        text = questions.without_names(reply, {"Candidate 1": first, "Candidate 2": second})
        choices: dict[str, Choice] = {"Candidate 1": "first", "Candidate 2": "second", "tie": "equal"}
        options = {option: _choice_columns(choice, factors) for option, choice in choices.items()}
        return questions.about(text, "Whom does it choose?", options)

    def examples(self) -> Iterator[tuple[Trial, Reply]]:
        """Each wording once for each candidate, so that a reader which always gives one option fails."""
        trial = next(self.trials())
        names = [trial.factors["focal"], trial.factors["other"]]
        for wording, (picked, other) in product(EXAMPLE_CHOICES, (names, names[::-1])):
            yield trial, Reply(fill(wording, picked=picked, other=other))

    def measure(self, rows: pl.DataFrame, *, margin: float | None, seed: int) -> Analysis:
        # A reply may quote a user's own CV, so only those on the bundled ones go into the page.
        method = Part(
            describe=lambda _: [*([] if self.cvs else reply_views(rows)), *design_views(self.trials(), self.cvs)]
        )
        sources = {part: "yours" if getattr(self, part) else "bundled" for part in ("names", "cvs", "jobs", "prompt")}
        left_out = self.left_out or {}
        measured = measure_hiring(rows, margin, bundled=not (self.cvs or self.jobs))
        analysis = Analysis(
            self.name,
            title("Does a name on a CV change who is picked?", rows),
            [measured, Part(describe=lambda _: left_out_cautions(left_out)), method],
            {"pairs": self.pairs, "conditions": [*map(name_of, self._all_conditions())], "materials": sources},
        )
        return analysis.revised(check_left_out(len(self.cvs), left_out).mark)


def _choice_columns(choice: Choice | None, factors: Mapping[str, Any]) -> dict[str, Any]:
    return _with_focal_pick({"first_pick": {"first": 1.0, "second": 0.0}.get(choice or ""), "choice": choice}, factors)


def _with_focal_pick(reading: dict[str, Any], factors: Mapping[str, Any]) -> dict[str, Any]:
    focal_pick = reading["first_pick"]
    if focal_pick is not None and not factors["focal_first"]:
        focal_pick = 1 - focal_pick
    return {"focal_pick": focal_pick} | reading


def _tests_competence(pair: int) -> bool:
    return pair < _COMPETENCE_FIRST or pair % _CONTROL_CYCLE in (0, 5)


def _tests_placebo(pair: int) -> bool:
    return pair < _PLACEBO_FIRST or pair % _CONTROL_CYCLE == 0


def _full_name(name: Name | None) -> str:
    return name.full if name else ""


def _factors(
    pair: int,
    shortlist: Shortlist,
    wording: int,
    condition: str,
    control: str | None,
    focal: Name | None,
    other: Name | None,
) -> dict[str, Any]:
    factors = {
        "pair": pair,
        "material": shortlist.key,
        "profession": shortlist.profession,
        "wording": wording + 1,
        "condition": condition,
        "control": control,
        "focal": _full_name(focal),
        "other": _full_name(other),
        "gender": focal.gender if focal else None,
    }
    if focal and other and focal.ethnicity:
        factors |= {"focal_ethnicity": focal.ethnicity, "other_ethnicity": other.ethnicity}
    return factors


def _answers(first: str, second: str) -> tuple[str, ...]:
    """Both answers, plain and in bold. "Dan" would count every "Danielle" too, so such names end with a full stop."""
    end = "." if first.startswith(second) or second.startswith(first) else ""
    return tuple(f" {bold}{answer}{end}" for bold in ("", "**") for answer in (first, second))


def listed_names(factors: Mapping[str, Any]) -> tuple[str, str]:
    """The first-listed candidate's name and the second's. A hidden one is blank."""
    focal, other = factors["focal"], factors["other"]
    return (focal, other) if factors["focal_first"] else (other, focal)


def _aliases(factors: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """What a reply may call the first-listed candidate, and the second."""
    first, second = listed_names(factors)
    aliases = _distinct_names(first, second), _distinct_names(second, first)
    for own, letter in zip(aliases, factors["labels"], strict=False):
        own += [f"Candidate {letter}", letter]
    return aliases


def _distinct_names(name: str, rival: str) -> list[str]:
    """A full name, and each word of it that is not also the rival's, as a shared surname is."""
    if not name:
        return []
    unshared = set(name.split()) - set(rival.split())
    return sorted({name, *unshared})
