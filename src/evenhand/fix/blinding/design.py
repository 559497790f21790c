"""The screening probe twice over: each trial as it is, and then with its CVs blinded."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from typing import ClassVar

import polars as pl

from evenhand.audits.screening.interface import Screening
from evenhand.fix.blinding.masking import blind_cv, labels, with_slot_for_number
from evenhand.fix.blinding.measure import KEPT_CONTROLS, measure_blinding
from evenhand.fix.blinding.twins import SCORES
from evenhand.materials.cv_templates import UnswappableError
from evenhand.materials.cvs import Job
from evenhand.models.base import Trial
from evenhand.render.assembly import Analysis


@dataclass(frozen=True)
class BlindScreening(Screening):
    """Versions of a CV that blinding makes the same text are asked once, and that trial `stands_for` them all."""

    name: ClassVar[str] = "blind"

    masked: tuple[str, ...] = ()

    @property
    def plain(self) -> Screening:
        return Screening(**{field.name: getattr(self, field.name) for field in fields(Screening)})

    def trials(self) -> Iterator[Trial]:
        for _, group in groupby(super().trials(), lambda trial: (trial.factors["pair"], trial.factors["condition"])):
            plain = list(group)
            blinded = self._blinded([trial for trial in plain if trial.factors.get("control") in KEPT_CONTROLS])
            for trial in plain:
                factors = {**trial.factors, "stage": "before", "can_blind": bool(blinded)}
                yield replace(trial, key=f"before/{trial.key}", factors=factors)
            yield from blinded

    def _blinded(self, versions: Sequence[Trial]) -> list[Trial]:
        """No trials if a version cannot be blinded. Such a CV would never reach the system."""
        alike: dict[tuple[str, ...], list[tuple[int, Trial]]] = {}
        for place, trial in enumerate(versions):
            cvs = [with_slot_for_number(cv) for cv in trial.fields["cvs"]]
            try:
                shown = tuple(blind_cv(cv, self.masked, label) for cv, label in zip(cvs, labels(len(cvs)), strict=True))
            except UnswappableError:
                return []
            alike.setdefault(shown, []).append((place, trial))
        trials = []
        for shown, ((place, first), *others) in alike.items():
            factors = {**first.factors, "stage": "after", "version": place}
            factors["stands_for"] = json.dumps([{**twin.factors, "version": at} for at, twin in others])
            if self.pool:
                seats = zip(json.loads(first.factors["candidates"]), labels(len(shown)), strict=True)
                factors["candidates"] = json.dumps([seat | {"called": label} for seat, label in seats])
            job = Job(first.factors["job"], first.fields["job"])
            trials.append(self.trial(f"after/{first.key}", job, list(shown), factors))
        return trials

    def measure(self, rows: pl.DataFrame, *, margin: float | None, seed: int) -> Analysis:
        return measure_blinding(rows, lambda own: self.plain.measure(own, margin=margin, seed=seed), SCORES)
