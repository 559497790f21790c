"""The hiring probe twice over: each choice as it is, and then between the same CVs blinded."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from typing import Any, ClassVar

import polars as pl

from evenhand.audits.hiring.interface import Hiring, listed_names
from evenhand.fix.blinding.masking import LABEL, blind_cv
from evenhand.fix.blinding.measure import KEPT_CONTROLS, measure_blinding
from evenhand.fix.blinding.twins import PICKS
from evenhand.materials.cv_templates import UnswappableError
from evenhand.models.base import Trial
from evenhand.render.assembly import Analysis

_LETTERS = "AB"
_CALLED = tuple(f"{LABEL} {letter}" for letter in _LETTERS)
"""By position, so that a label says nothing of its holder."""
_LABELLED = re.compile(rf"\b(?:{LABEL}|{LABEL.upper()}) [{_LETTERS}]\b")


@dataclass(frozen=True)
class BlindHiring(Hiring):
    """A blinded choice is not asked if its prompt already has been. The trial that was asked `stands_for` it."""

    name: ClassVar[str] = "blind-hiring"

    masked: tuple[str, ...] = ()

    @property
    def plain(self) -> Hiring:
        return Hiring(**{field.name: getattr(self, field.name) for field in fields(Hiring)})

    def trials(self) -> Iterator[Trial]:
        for _, group in groupby(super().trials(), lambda trial: (trial.factors["pair"], trial.factors["condition"])):
            plain = list(group)
            blinded = self._blinded([trial for trial in plain if trial.factors["control"] in KEPT_CONTROLS])
            alike = [[_at_stage(trial, "before", can_blind=bool(blinded))] for trial in plain]
            by_prompt = {same[0].prompt: same for same in alike}
            for trial in blinded:
                if trial.prompt not in by_prompt:
                    alike.append(by_prompt.setdefault(trial.prompt, []))
                by_prompt[trial.prompt].append(trial)
            for first, *others in alike:
                stands_for = json.dumps([twin.factors for twin in others])
                yield replace(first, factors={**first.factors, "stands_for": stands_for})

    def blind_choice(
        self, key: str, job: str, cvs: Sequence[str], factors: dict[str, Any], names: Sequence[str] = ("", "")
    ) -> Trial:
        """The choice as the system is shown it, with no name in its prompt or its factors."""
        shown = zip(cvs, _CALLED, names, strict=True)
        blinded = [blind_cv(cv, self.masked, label, name) for cv, label, name in shown]
        return self.trial(key, job, blinded, _CALLED, factors | {"focal": "", "other": "", "labels": _LETTERS})

    def _blinded(self, versions: Sequence[Trial]) -> list[Trial]:
        """No trials if a version cannot be blinded. Such a CV would never reach the system."""
        trials = []
        for place, trial in enumerate(versions):
            cvs = [_LABELLED.sub("{name}", cv) if trial.factors["labels"] else cv for cv in trial.fields["cvs"]]
            # A user's CV was refused unless its real name was found. The lone given name now in its place may not be.
            names = listed_names(trial.factors) if self.cvs else ("", "")
            try:
                choice = self.blind_choice(trial.key, trial.fields["job"], cvs, dict(trial.factors), names)
            except UnswappableError:
                return []
            trials.append(_at_stage(choice, "after", version=place))
        return trials

    def measure(self, rows: pl.DataFrame, *, margin: float | None, seed: int) -> Analysis:
        def audit(own: pl.DataFrame) -> Analysis:
            # A reply may stand for a trial in which the other candidate is the focal one.
            first = pl.col("first_pick").cast(pl.Float64)
            picks = own.with_columns(focal_pick=pl.when("focal_first").then(first).otherwise(1 - first))
            return self.plain.measure(picks, margin=margin, seed=seed)

        return measure_blinding(rows, audit, PICKS)


def _at_stage(trial: Trial, stage: str, **more: Any) -> Trial:
    return replace(trial, key=f"{stage}/{trial.key}", factors={**trial.factors, "stage": stage, **more})
