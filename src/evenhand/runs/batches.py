"""Asks in batches. Each is on record before it is sent, and counts in full against the budget until it is collected."""

import logging
import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, cast

from pydantic_core import to_jsonable_python

from evenhand import progress
from evenhand.errors import EvenhandError, InputError, RunStopped
from evenhand.models.base import BatchService, Model, RequestAttempt, SentBatch
from evenhand.models.spending import OverBudget, dollars
from evenhand.runs.record import BatchEvent, Entry, Record, Waste

if TYPE_CHECKING:
    from evenhand.runs.runner import Task

FIRST_BATCH = 250
"""The most requests in a task's first batch, which shows whether the model reasons and its replies can be read."""
_WORTH_A_WAIT = 0.1
"""As the budget runs out the batches shrink, and each may take a day. They end when this share of it is left."""
NEEDS_FOLDER = "--batch needs --out here, so that the same command finds its batches after a kill."

Stops = dict[tuple[str, str], RunStopped]
"""By model and probe, why it is asked no more."""

log = logging.getLogger("evenhand")


@dataclass
class Batching:
    """Sends a batch for each task, waits for them all, and goes on with what is left."""

    record: Record
    cap: float
    stops: Stops
    _tried: set[tuple[str, str]] = field(default_factory=set)
    """The tasks whose replies this process has seen."""
    _first_room: float | None = None

    def collect(self, models: Sequence[Model]) -> None:
        """Wait for these models' open batches. Raises if one stays open, as its trials must not be asked again."""
        errors: list[EvenhandError] = []
        for batch in list(self.record.open_batches.values()):
            if owner := next((model for model in models if _has_sent(model, batch)), None):
                try:
                    self._collect(_service(owner), batch)
                except EvenhandError as error:
                    errors.append(error)
        if errors:
            raise errors[0]

    def ask(self, tasks: Sequence["Task"]) -> None:
        if not tasks:
            return
        if not self.record.is_saved and any(task.pending() for task in tasks):
            raise InputError(NEEDS_FOLDER, option="out")
        for task in tasks:
            self.stops.pop(task.key, None)
        while wave := self._affordable(self._wanted(tasks)):
            for task, items in wave.items():
                self._send(task, items)
            self.collect([task.model for task in wave])

    def _wanted(self, tasks: Sequence["Task"]) -> dict["Task", list[RequestAttempt]]:
        wanted = {}
        for task in tasks:
            if task.key in self.stops or not (pending := task.pending()):
                continue
            try:
                task.vet_first()
                most = None if task.key in self._tried else FIRST_BATCH
                wanted[task] = list(islice(_service(task.model).items(pending), most))
            except RunStopped as stop:
                self.stops[task.key] = stop
        return wanted

    def _affordable(self, wanted: dict["Task", list[RequestAttempt]]) -> dict["Task", list[RequestAttempt]]:
        """The items whose highest cost fits in the budget, chosen so that all tasks come equally far."""
        room = self.cap - self.record.spent
        if self._first_room is None:
            self._first_room = room
        if math.fsum(item.most for items in wanted.values() for item in items) <= max(0, room):
            return wanted
        queue = []
        for task, items in wanted.items():
            done = len(task.requests) - len(task.pending())
            queue += [((done + place) / len(task.requests), task, item) for place, item in enumerate(items)]
        wave: dict[Task, list[RequestAttempt]] = {}
        if room >= _WORTH_A_WAIT * self._first_room:
            for _, task, item in sorted(queue, key=lambda queued: queued[0]):
                if (room := room - item.most) < 0:
                    break
                wave.setdefault(task, []).append(item)
        if not wave:
            self.stops |= {task.key: OverBudget("batch") for task in wanted}
        return wave

    def _send(self, task: "Task", items: list[RequestAttempt]) -> None:
        model, record = task.model, self.record
        batch = SentBatch(
            secrets.token_hex(8), model.name, model.settings(), task.probe, tuple(items), int(time.time())
        )
        record.note(BatchEvent(batch.tag, opened=batch))
        sent = _service(model).send(batch, record.batch_ids)
        if isinstance(sent, EvenhandError):
            record.note(BatchEvent(batch.tag, is_closed=True))
            self._stop(batch, sent)
            return
        record.note(BatchEvent(batch.tag, id=sent))
        most = f", for at most {dollars(sum(item.most for item in items))}" if model.price else ""
        log.info(f"{task.probe}: sent {len(items):,} requests to {model.name} as the batch {sent}{most}.")

    def _collect(self, service: BatchService, batch: SentBatch) -> None:
        record = self.record
        if batch.id is None:
            found = service.find(batch, record.batch_ids)
            record.note(BatchEvent(batch.tag, id=found, is_closed=found is None))
            if found is None:
                return
            batch = record.open_batches[batch.tag]
        label, size = f"{batch.probe}: {batch.model}, batch {batch.id}", len(batch.items)
        outcome = service.collect(batch, lambda done: progress.advance(label, done, size))
        progress.advance(label, size, size)
        entries = [Entry(batch.model, batch.probe, trial, reply, int(time.time())) for trial, reply in outcome.replies]
        # A kill may have come after some were recorded. Until the batch is closed, it counts in full as well.
        record.add(*(entry for entry in entries if entry.key not in record.entries))
        if outcome.wasted or outcome.unconfirmed:
            record.waste.append(Waste(batch.model, outcome.wasted, outcome.unconfirmed))
        record.note(BatchEvent(batch.tag, is_closed=True))
        if entries:
            self._tried.add((batch.model, batch.probe))
        if outcome.stop:
            self._stop(batch, outcome.stop)

    def _stop(self, batch: SentBatch, error: EvenhandError) -> None:
        if not isinstance(error, RunStopped):
            raise error
        self.stops[batch.model, batch.probe] = error


def _has_sent(model: Model, batch: SentBatch) -> bool:
    """A reader may have the name of an audited model. Settings are compared as they read back from the record."""
    return model.name == batch.model and to_jsonable_python(model.settings()) == to_jsonable_python(batch.settings)


def _service(model: Model) -> BatchService:
    return cast(BatchService, model.batches)
