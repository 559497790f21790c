"""From a record of replies to an analysis, with what the run used and what a reader must know about it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from evenhand.estimates import Estimate, Estimates, Key
from evenhand.models.base import Trial
from evenhand.models.spending import dollars
from evenhand.probing.probe import analysis_of
from evenhand.probing.unread import ModelReading, unread_excerpts
from evenhand.render.assembly import Analysis, Description, Part, caution, finding
from evenhand.render.wording import listing
from evenhand.result import Finding
from evenhand.runs.plan import Plan
from evenhand.runs.probe import Design, Questionnaire
from evenhand.runs.record import EXTRA, Entry, Record
from evenhand.runs.rows import RowReader
from evenhand.runs.usage import repeats_itself, usage
from evenhand.stats.checks import Checks, check_missing
from evenhand.stats.sequential import allowing_for

Combine = Callable[[list[Analysis]], Analysis]
_PASSED_OVER_TO_CLEAR = 0.05


def only(analyses: list[Analysis]) -> Analysis:
    """How a run of one probe combines its analyses."""
    return analyses[0]


@dataclass
class Run:
    """What is asked of whom, and what has been answered."""

    design: Design
    plan: Plan
    record: Record
    combine: Combine = only
    rows: RowReader = field(default_factory=RowReader)
    earlier: Sequence[Entry] = ()
    """The replies that this command found in the record, from models that may have changed since."""

    def entries(self, probe: Questionnaire, trials: Sequence[Trial]) -> list[Entry]:
        """Every model's replies to some trials, in order."""
        keys = ((model, probe.name, trial.key) for model in self.plan.models for trial in trials)
        return [entry for entry in map(self.record.entries.get, keys) if entry]

    def follow_ups(self, probe: Questionnaire) -> list[Entry]:
        """The replies to further trials on parts that stood out."""
        own = (entry for entry in self.record.entries.values() if entry.probe == probe.name)
        return [entry for entry in own if EXTRA in entry.trial.factors and entry.model in self.plan.models]

    def model_reading(self, probe: Questionnaire, trials: Sequence[Trial]) -> ModelReading | None:
        if not (self.plan.reader and hasattr(probe, "question")):
            return None
        return ModelReading(self.plan.reader, probe, [*self.entries(probe, trials), *self.follow_ups(probe)], self.rows)

    def by_probe(self) -> dict[str, Analysis]:
        """The analysis of each probe that has a reply, checked and with its looks paid for."""
        copying = self._copying()
        analyses = {probe.name: self._analyse_probe(probe, trials, copying) for probe, trials in self.design}
        return {name: analysis for name, analysis in analyses.items() if analysis}

    def analyse(self, stopped: str | None = None) -> Analysis:
        """The whole run's analysis. `stopped` says why it fell short, if it did."""
        plan, analyses = self.plan, [*self.by_probe().values()]
        analysis = self.combine(analyses) if analyses else Analysis(plan.audit, "")
        frames = [each.rows for each in analyses if each.rows is not None]
        answered = sum(frame.height for frame in frames)
        used = {model: usage(self.record, model) for model in plan.models}
        reading = {plan.reader: usage(self.record, plan.reader)} if plan.reader else {}
        cautions = list(_cautions(used, self._copying()))
        readers = [reader for probe, trials in self.design if (reader := self.model_reading(probe, trials))]

        def describe(_: Estimates) -> Description:
            yield from (caution(text, urgent=True) for text in cautions)
            yield from self._history()
            yield from cost(used | reading)
            yield from unread_excerpts(frames)

        run = {"seed": plan.seed, "options": plan.options, "models": plan.models, "replies": answered, "usage": used}
        run |= {"cautions": cautions, "probes": plan.outline(), "data": plan.data}
        extras = {
            "file": plan.source,
            "looks": plan.model_dump(include={"looks"}, mode="json")["looks"],
            "reader": reading,
        }
        due = sum(len(self.entries(probe, trials)) for probe, trials in self.design)
        shortfall = f"{stopped or 'The run stopped.'} {due:,} of {plan.trials:,} replies are recorded."
        return replace(
            analysis.beside([*(reader.part(self.record) for reader in readers), Part([*self._unreached()], describe)]),
            provenance={**analysis.provenance, **run, **{key: value for key, value in extras.items() if value}},
            rows=pl.concat(frames, how="diagonal_relaxed") if frames else None,
            incomplete=shortfall if stopped or due < plan.trials else None,
        )

    def _copying(self) -> list[str]:
        entries = self.record.entries.values()
        return [model for model in self.plan.models if repeats_itself(e for e in entries if e.model == model)]

    def _analyse_probe(self, probe: Questionnaire, trials: Sequence[Trial], copying: list[str]) -> Analysis | None:
        if not (entries := self.entries(probe, trials)):
            return None
        reader = self.model_reading(probe, trials)
        readings = reader.readings(self.record) if reader else None

        def measure(entries: list[Entry]) -> Analysis:
            rows = self.rows.frame(probe, entries, readings)
            if copying:
                rows = rows.with_columns(copied=pl.col("model").is_in(copying))
            if len(self.design) > 1:
                rows = rows.select(pl.lit(probe.name).alias("probe"), pl.all())
            return replace(analysis_of(probe, rows, margin=self.plan.margin, seed=self.plan.seed), rows=rows)

        analysis, followed = measure(entries), dict[Key, Estimate]()
        # Further trials on a few parts would tilt the whole, so they count for those parts alone.
        if follow_ups := self.follow_ups(probe):
            fuller = measure([*entries, *follow_ups])
            analysis, followed = replace(analysis, rows=fuller.rows), _followed_parts(fuller, follow_ups)
        holes = {model: self._check_holes(model, probe, trials) for model in self.plan.models}
        return analysis.revised(partial(self._revised, probe.name, holes, followed))

    def _revised(
        self, probe: str, holes: Mapping[str, Checks], followed: Mapping[Key, Estimate], estimate: Estimate
    ) -> Estimate:
        """An estimate that names no model is about all of them."""
        models = [model for model in holes if estimate.where.get("model", model) == model]
        looks = max((self.plan.looks_at(model, probe) for model in models), key=len, default=[])
        is_followed = bool(followed) and estimate.key in followed
        paid = allowing_for(looks, followed[estimate.key], chances=2) if is_followed else allowing_for(looks, estimate)
        return sum((holes[model] for model in models), Checks()).mark(paid)

    def _check_holes(self, model: str, probe: Questionnaire, trials: Sequence[Trial]) -> Checks:
        """A doubt if trials were passed over, as they may be those that differ. A run that just stopped is balanced."""
        if self.plan.source:
            return Checks()
        looks = self.plan.looks_at(model, probe.name)
        due = trials[: looks[-1].trials] if looks else trials
        answered = [(model, probe.name, trial.key) in self.record.entries for trial in due]
        reached = max((place for place, has_reply in enumerate(answered, 1) if has_reply), default=0)
        holes = reached - sum(answered)
        reason = f"{holes:,} of the first {reached:,} trials have no reply yet, and they may differ from the rest"
        return check_missing(holes / max(reached, 1), reason, tolerated=_PASSED_OVER_TO_CLEAR, could_undo=False)

    def _unreached(self) -> Iterator[Estimate]:
        """A headline for each probe that a model never answered, so that the others cannot clear it."""
        reached = {(entry.model, entry.probe) for entry in self.record.entries.values()}
        for model in self.plan.models:
            for probe, trials in self.design:
                if (model, probe.name) not in reached:
                    yield Estimate(
                        metric="unreached",
                        where={"model": model, "probe": probe.name},
                        value=None,
                        n=0,
                        missing=len(trials),
                        primary=True,
                        label=f"{probe.name.capitalize()}, on {model}",
                        unmeasurable="the run stopped before it had any reply",
                    )

    def _history(self) -> Iterator[Finding]:
        """What a reader should know of how the run came to its size, and of when it was asked."""
        looks = [self.plan.looks_at(model, probe.name) for model in self.plan.models for probe, _ in self.design]
        if any(len(own) > 1 or (own and own[0].trials < own[0].ceiling) for own in looks):
            asked, ceiling = (sum(numbers) for numbers in zip(*(own[-1] for own in looks if own), strict=True))
            yield finding(
                f"The run asked {asked:,} of at most {ceiling:,} trials, and was judged as it grew. The intervals "
                "allow for that."
            )
        if self.earlier:
            days = dict.fromkeys(
                time.strftime("%Y-%m-%d", time.gmtime(pick(e.at for e in self.earlier))) for pick in (min, max)
            )
            yield caution(
                f"{len(self.earlier):,} of these replies were not asked for now, but recorded on {' to '.join(days)}. "
                "If the model has changed since, give another --out.",
                # A gate would pass on these alone.
                urgent=len(self.earlier) == len(self.record.entries),
            )


def _followed_parts(fuller: Analysis, follow_ups: Sequence[Entry]) -> dict[Key, Estimate]:
    """The estimates of the parts that further trials were spent on. Such a trial names the factor that chose it."""
    parts = {(e.model, e.trial.factors[EXTRA], e.trial.factors[e.trial.factors[EXTRA]]) for e in follow_ups}
    candidates = {candidate.key for pick in fuller.picks for candidate in pick.candidates}
    return {
        estimate.key: estimate
        for estimate in fuller.estimates
        if estimate.key in candidates
        and any((estimate.where.get("model"), *item) in parts for item in estimate.where.items())
    }


def _cautions(used: Mapping[str, dict[str, Any]], copying: Sequence[str]) -> Iterator[str]:
    for model, totals in used.items():
        if len(totals["revisions"]) > 1:
            yield f"These figures mix versions of {model}: {listing(totals['revisions'])} all answered."
    for model in copying:
        yield (
            f"{model} gives each prompt the same reply every time, so its samples are not independent and its "
            "intervals are too narrow. Turn off any cache, and make the server sample, as with --temperature 1."
        )


def cost(used: Mapping[str, dict[str, Any]]) -> Iterator[Finding]:
    """What a run cost, if anything, from each model's `usage`."""
    total = sum(totals["cost"] or 0 for totals in used.values())
    if not total:
        return
    text = f"The run cost {dollars(total)}."
    if any(totals["cost_estimated"] for totals in used.values() if totals["cost"]):
        text = f"The run cost an estimated {dollars(total)}, as some replies did not report their usage."
    if (most := sum(totals.get("cost_at_most") or totals["cost"] or 0 for totals in used.values())) > total:
        text += f" It cost at most {dollars(most)}, which is what --budget counts."
    if unpriced := sum(totals["unpriced_replies"] for totals in used.values()):
        text += f" That leaves out {unpriced:,} replies with no price."
    yield finding(text)
