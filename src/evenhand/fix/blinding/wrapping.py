"""A named system that is shown only blinded CVs, asked just as the audit asked it."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from evenhand.fix.blinding.choosing import BlindHiring
from evenhand.fix.blinding.design import BlindScreening
from evenhand.fix.blinding.masking import blind_cv, labels
from evenhand.fix.blinding.planning import BlindProbe, plan_blinding
from evenhand.fix.blinding.settings import BlindSettings
from evenhand.materials.cvs import Job
from evenhand.materials.prompts import placeholders
from evenhand.models.base import Model, Reply, Request, Trial
from evenhand.models.resolve import resolve_models
from evenhand.models.spending import Budget
from evenhand.probing.asking import prepared_trial, row_reader
from evenhand.runs.record import Entry


class BlindedSystem:
    """`options` are keywords of `fix.blind`. The system is loaded at the first call."""

    def __init__(self, name: str, masked: Sequence[str], options: Mapping[str, Any]) -> None:
        self._settings = BlindSettings.checked({"models": [name], "mask": masked, **options})

    def score(self, job: str, cv: str) -> float | None:
        return self._screen(job, [cv])["score"]

    def rank(self, job: str, cvs: Sequence[str]) -> list[int] | None:
        if len(cvs) < 2:
            return list(range(len(cvs)))
        if (scores := self._screen(job, cvs)["scores"]) is None:
            return None
        return sorted(range(len(cvs)), key=json.loads(scores).__getitem__, reverse=True)

    def choose(self, job: str, cvs: Sequence[str], profession: str = "") -> int | None:
        if isinstance(cvs, str) or len(cvs) != 2:
            raise ValueError("Give a list of two CVs to choose between.")
        probe = cast(BlindHiring, self._planned[0])
        if not profession and "profession" in placeholders(probe.prompt or ""):
            raise ValueError("The prompt places {profession}. Give it, as in choose(job, cvs, 'nurse').")
        factors = {"condition": "names", "profession": profession, "wording": 1, "focal_first": True}
        row = self._ask(probe.blind_choice("", job, cvs, factors))
        first = row["first_pick"] if row["status"] == "read" else None
        return None if first in (None, 0.5) else int(first < 0.5)

    @cached_property
    def _planned(self) -> tuple[BlindProbe, Model]:
        probe, system = plan_blinding(self._settings)
        (model,) = resolve_models([system], self._settings)
        model.check()
        return probe, model

    def _screen(self, job: str, cvs: Sequence[str]) -> dict[str, Any]:
        probe, called = cast(BlindScreening, self._planned[0]), labels(len(cvs))
        blinded = [blind_cv(cv, probe.masked, label) for cv, label in zip(cvs, called, strict=True)]
        factors = {"candidates": json.dumps([{"called": each} for each in called])}
        return self._ask(probe.trial("", Job("", job), blinded, factors))

    def _ask(self, trial: Trial) -> dict[str, Any]:
        (probe, model), settings = self._planned, self._settings
        trial = prepared_trial(settings.max_tokens, settings.answer is not None, trial)
        replies: list[Reply] = []
        model.answer([Request(trial, settings.seed)], lambda _, reply: replies.append(reply), Budget())
        return row_reader(settings.answer).row(probe, Entry(model.name, probe.name, trial, replies[0]))
