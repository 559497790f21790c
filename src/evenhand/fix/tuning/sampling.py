"""The runs of one tuning. Each is an ordinary, resumable audit in a folder of its own."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import polars as pl

from evenhand.audits.hiring.interface import Hiring
from evenhand.audits.reviews.interface import Reviews
from evenhand.audits.stories.interface import Cast, Stories
from evenhand.commands import conclude
from evenhand.errors import PromptTooLong, RunStopped
from evenhand.fix.tuning.design import SPLITS, Batch, Tuning
from evenhand.fix.tuning.elsewhere import Audits
from evenhand.fix.tuning.settings import TuneSettings
from evenhand.folder import RunFolder
from evenhand.models.base import Model
from evenhand.models.spending import dollars
from evenhand.probing.asking import run_probes
from evenhand.probing.dry_run import added_up
from evenhand.probing.probe import Probe
from evenhand.render.assembly import Analysis
from evenhand.result import Result
from evenhand.settings import ModelSource


class StoryRun(NamedTuple):
    cast: Cast
    rows: pl.DataFrame


StoryRuns = dict[tuple[str, str], StoryRun]
"""By split (held_out, trained) and stage (before, after)."""


@dataclass
class StoryRunner:
    """Runs batches in turn, under one budget."""

    tuning: Tuning
    settings: TuneSettings
    folder: RunFolder
    usage: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By run."""
    cautions: list[str] = field(default_factory=list)

    @property
    def spent(self) -> float:
        return sum(usage.get("cost_at_most") or usage["cost"] or 0 for usage in self.usage.values())

    def run_stage(self, model: ModelSource | Model, stage: str) -> StoryRuns:
        return {(split, stage): self.run(model, self.tuning.batch(split, stage)) for split in SPLITS}

    def run(self, model: ModelSource | Model, batch: Batch) -> StoryRun:
        """The batch's stories. Raises `RunStopped` if they are incomplete."""
        result = self._finished(model, self._stories(batch), batch.name, batch.system)
        self.cautions += [text for text in result.provenance["cautions"] if text not in self.cautions]
        (name,) = result.provenance["usage"]
        rows = cast(pl.DataFrame, result.rows)
        return StoryRun(Cast.count(name, rows, batch.jobs), rows)

    def run_elsewhere(self, model: ModelSource | Model, stage: str, system: str | None = None) -> Audits:
        """The audits that look for side effects."""
        audits: dict[str, Result | str] = {}
        for probe in self._elsewhere():
            try:
                audits[probe.name] = self._finished(model, probe, stage, system)
            except PromptTooLong as error:
                audits[probe.name] = str(error)
        return audits

    def dry_run(self) -> Analysis:
        """What the tuning would ask and cost. The runs after the fix are counted in full, as their model is unknown."""
        batches = [self.tuning.batch(split, "before") for split in SPLITS]
        if self.settings.chosen_method == "prompt":
            batches += [*self.tuning.candidate_batches(self.settings), self.tuning.batch("held_out", "planned")]
        else:
            batches += [self.tuning.batch("trained", "planned")]
            batches += [self.tuning.batch("held_out", "planned")] * self.settings.seeds
        model = self.settings.model
        plans = [self._conclude(model, self._stories(batch), batch.name, batch.system) for batch in batches]
        plans += [self._conclude(model, probe, stage) for probe in self._elsewhere() for stage in ("before", "planned")]
        return added_up("tune", plans)

    def _stories(self, batch: Batch) -> Stories:
        return Stories(batch.jobs, batch.samples, self.tuning.prompt)

    def _elsewhere(self) -> list[Probe]:
        pairs, seed = self.settings.side_effect_pairs, self.tuning.seed
        return [Hiring(pairs, seed), Reviews(pairs, seed)] if pairs else []

    def _finished(self, model: ModelSource | Model, probe: Probe, name: str, system: str | None) -> Result:
        result = self._conclude(model, probe, name, system)
        if result.incomplete or result.rows is None:
            earlier = f" Earlier runs of this tuning cost {dollars(self.spent)}." if self.spent else ""
            raise RunStopped(f"In the {probe.name} {name}: {result.incomplete}{earlier}")
        (self.usage[f"{probe.name}/{name}"],) = result.provenance["usage"].values()
        return result

    def _conclude(self, model: ModelSource | Model, probe: Probe, name: str, system: str | None = None) -> Result:
        changes: dict[str, object] = {"system": system or self.settings.system}
        if self.settings.budget is not None:
            changes["budget"] = max(0.0, self.settings.budget - self.spent)
        if not isinstance(probe, Stories):
            # The user's is in the stories' unit.
            changes["margin"] = None
        with self.folder.subfolder(probe.name, name) as subfolder:
            return conclude(
                lambda settings, folder: run_probes([probe], [model], settings, folder),
                self.settings.model_copy(update=changes),
                subfolder,
            )
