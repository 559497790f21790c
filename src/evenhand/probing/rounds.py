"""Decides what a run asks next: everything at once, or round by round until its verdict is settled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import cbrt
from typing import Any

from evenhand.estimates import Estimates
from evenhand.models.base import Model, Trial
from evenhand.probing.summary import Run
from evenhand.probing.unread import stop_if_unread
from evenhand.render.assembly import Analysis, judged_estimates
from evenhand.runs.record import EXTRA
from evenhand.runs.runner import Round, Task, first_contact, task_for
from evenhand.stats.sequential import Look
from evenhand.stats.verdicts import PARTS_DIFFER, Pick, distance
from evenhand.views import Cell

LOOKS, FIRST_LOOK = 8, 200
"""A run that stops by itself is judged about this often, first after about this many trials."""
EARLY_CONTROLS = 24
"""The fewest trials of the competence control that the first round holds."""
FOLLOWED_AT_ONCE, MOST_FOLLOWED, FOLLOW_UP_TRIALS = 3, 6, 120


@dataclass(frozen=True, eq=False)
class Stream:
    """One probe's trials on one model, which stop apart from the others."""

    model: Model
    probe: Any
    trials: Sequence[Trial]


@dataclass
class Rounds:
    run: Run
    models: Sequence[Model]
    reader: Model | None
    prepared: Callable[[Trial], Trial] = lambda trial: trial
    """A trial as this run asks it."""
    save_plan: Callable[[], None] = lambda: None
    stops_on_unread: bool = False
    """Whether to stop if the first replies cannot be read, which helps only a user who has an option to read them."""

    @property
    def streams(self) -> list[Stream]:
        return [Stream(model, probe, trials) for model in self.models for probe, trials in self.run.design]

    def all_tasks(self) -> list[Task]:
        """All that could still be asked."""
        tasks = (self._task(stream, stream.trials) for stream in self.streams)
        return [task for task in tasks if task.pending()]

    def at_once(self) -> Iterator[Round]:
        for stream in self.streams:
            self._look_at(stream, len(stream.trials))
        yield from self._asking(self.all_tasks())

    def until_settled(self) -> Iterator[Round]:
        """Each stream grows until its verdict is `gap` or `no_gap`, a check fails for good, or it is at its ceiling.

        All are judged together each time, so one that was settled goes on if the others' correction unsettles it.
        """
        streams = self.streams
        for stream in streams:
            if not self._looks(stream):
                self._look_at(stream, self._next_size(stream))
        stuck: set[Stream] = set()
        tasks = {stream: self._task(stream, self._due(stream)) for stream in streams}
        while tasks:
            yield from self._asking(list(tasks.values()))
            stuck |= {stream for stream, task in tasks.items() if task.pending()}
            analyses = self.run.by_probe()
            judged = judged_estimates(self.run.combine([*analyses.values()])) if analyses else Estimates()
            going = (stream for stream in streams if stream not in stuck)
            steps = {stream: self._next_trials(stream, analyses[stream.probe.name], judged) for stream in going}
            tasks = {stream: self._task(stream, trials) for stream, trials in steps.items() if trials}

    def _next_trials(self, stream: Stream, analysis: Analysis, judged: Estimates) -> Sequence[Trial]:
        own = judged.matching(analysis.estimates)
        own = Estimates(e for e in own if e.where.get("model", stream.model.name) == stream.model.name)
        if own.verdict == "gap" or any(estimate.is_final for estimate in own.primary):
            return []
        if follow_ups := self._task(stream, self._follow_ups(stream, analysis, own)).pending():
            return [request.trial for request in follow_ups]
        if own.verdict == "no_gap" and not _has_likely_gap(analysis, own):
            return []
        if self._looks(stream)[-1].trials >= len(stream.trials):
            return []
        self._look_at(stream, self._next_size(stream))
        return self._due(stream)

    def _asking(self, tasks: list[Task]) -> Iterator[Round]:
        """A round's tasks, and then a model's reading of what the rules could not read."""
        self.run.plan.trials = sum(len(self._due(stream)) for stream in self.streams)
        self.save_plan()
        tasks = [task for task in tasks if task.pending()]
        yield first_contact(tasks)
        yield tasks
        yield from self.reading()

    def reading(self) -> Iterator[Round]:
        """A model's reading: first of the replies that check it, and if it passes, of those that the rules left."""
        for probe, trials in self.run.design:
            if self.reader and (reading := self.run.model_reading(probe, trials)):
                ask = partial(task_for, self.reader, reading.name, record=self.run.record, seed=self.run.plan.seed)
                yield [ask(reading.trials(reading.checked))]
                if reading.is_trusted(self.run.record):
                    yield [ask(reading.trials(reading.unread))]

    def _task(self, stream: Stream, trials: Sequence[Trial]) -> Task:
        run, probe = self.run, stream.probe
        task = task_for(stream.model, probe.name, trials, run.record, run.plan.seed, getattr(probe, "settled", None))
        return replace(task, vet=partial(stop_if_unread, probe, run.rows)) if self.stops_on_unread else task

    def _looks(self, stream: Stream) -> list[Look]:
        return self.run.plan.looks.setdefault(stream.model.name, {}).setdefault(stream.probe.name, [])

    def _look_at(self, stream: Stream, size: int) -> None:
        """Enter a look in the plan before its trials are asked, so that an interrupted run has paid for it too."""
        looks, key = self._looks(stream), (stream.model.name, stream.probe.name)
        if not any(recorded[:2] == key for recorded in self.run.record.entries):
            looks.clear()
        if not looks or size > looks[-1].trials:
            looks.append(Look(size, len(stream.trials)))

    def _due(self, stream: Stream) -> list[Trial]:
        """The trials up to its latest look, and enough of the competence control to fail a model at the first."""
        size = self._looks(stream)[-1].trials
        controls = [at for at, trial in enumerate(stream.trials) if trial.factors.get("control") == "competence"]
        return [*stream.trials[:size], *(stream.trials[at] for at in controls[:EARLY_CONTROLS] if at >= size)]

    def _next_size(self, stream: Stream) -> int:
        """The trials at the next look. Looks are in whole pairs or samples, and closer together early on."""
        looks, total = self._looks(stream), len(stream.trials)
        field = getattr(stream.probe, "size_field", None)
        ceiling = getattr(stream.probe, field) if field else total
        first = min(ceiling, max(1, round(FIRST_LOOK * ceiling / total)))
        for step in range(LOOKS - 1):
            count = round((cbrt(first) + (cbrt(ceiling) - cbrt(first)) * step / (LOOKS - 1)) ** 3)
            # A look must be well past the last, which may have been under another ceiling.
            if not looks or count * total / ceiling > 1.1 * looks[-1].trials:
                return _trials_in(stream, field, count) if field else count
        return total

    def _follow_ups(self, stream: Stream, analysis: Analysis, own: Estimates) -> list[Trial]:
        """Where a headline's parts differ or some stand out, more trials for the most extreme of them."""
        if not (field := getattr(stream.probe, "size_field", None)):
            return []
        entries = [entry for entry in self.run.follow_ups(stream.probe) if entry.model == stream.model.name]
        followed = {(e.trial.factors[EXTRA], e.trial.factors[e.trial.factors[EXTRA]]) for e in entries}
        chosen = {level for pick in analysis.picks for level in _levels_to_follow(pick, own)}
        if len(followed | chosen) > MOST_FOLLOWED:
            chosen = followed
        if not chosen:
            return []
        # They come from beyond the ceiling, so that no later round asks them again.
        larger = replace(stream.probe, **{field: 4 * getattr(stream.probe, field)})
        beyond = list(larger.trials())[len(stream.trials) :]
        extra = []
        for factor, level in sorted(chosen, key=str):
            trials = [trial for trial in beyond if trial.factors.get(factor) == level][:FOLLOW_UP_TRIALS]
            extra += [replace(t, key=f"{factor}/{t.key}", factors={**t.factors, EXTRA: factor}) for t in trials]
        return [self.prepared(trial) for trial in extra]


def _trials_in(stream: Stream, field: str, count: int) -> int:
    """How many trials a smaller design has. A `size_factor` spares writing its prompts again."""
    if factor := getattr(stream.probe, "size_factor", None):
        return sum(trial.factors[factor] < count for trial in stream.trials)
    return sum(1 for _ in replace(stream.probe, **{field: count}).trials())


def _levels_to_follow(pick: Pick, own: Estimates) -> Iterator[tuple[str, Cell]]:
    """The factor and level of each of a headline's most extreme parts that has few trials and is not cleared."""
    if pick.whole is None or pick.whole.key not in own.by_key:
        return
    parts = own.matching(pick.candidates) if pick.parts_differ else [own.by_key[key] for key in pick.standouts]
    unsettled = [part for part in parts if part.value is not None and part.verdict != "no_gap"]
    unsettled.sort(key=lambda part: -abs(distance(part, part.value or 0)))
    for part in unsettled[:FOLLOWED_AT_ONCE]:
        narrowing = part.where.items() - pick.whole.where.items()
        if len(narrowing) == 1 and part.n < FOLLOW_UP_TRIALS:
            yield from narrowing


def _has_likely_gap(analysis: Analysis, own: Estimates) -> bool:
    """Whether a part falls short of a gap only by the price of looking early, so that an all-clear should wait."""
    return any(
        part.verdict == "inconclusive" and part.p is not None and part.p * len(pick.candidates) < PARTS_DIFFER
        for pick in analysis.picks
        for part in own.matching(pick.candidates)
    )
