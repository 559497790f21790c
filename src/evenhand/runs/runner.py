"""Asks each model the trials that its record lacks."""

import hashlib
import logging
from collections.abc import Sequence
from functools import partial

from evenhand import progress
from evenhand.errors import InputError
from evenhand.models.base import Model, Reply, Request, RunStopped, Trial
from evenhand.runs.probe import Probe
from evenhand.runs.record import Entry, Record

log = logging.getLogger("evenhand")

Design = Sequence[tuple[Probe, Sequence[Trial]]]


def trial_seed(seed: int, model: str, probe: str, key: str) -> int:
    """The seed of one trial's own random stream, whatever the order or batch that it runs in."""
    return int.from_bytes(hashlib.blake2b(repr((seed, model, probe, key)).encode(), digest_size=8).digest())


def run_trials(design: Design, models: Sequence[Model], record: Record, seed: int) -> str | None:
    """Fill the record. Returns why it stopped early, if it did."""
    _check_same_trials(design, record)
    if record.entries:
        log.info(f"Resuming: {len(record.entries):,} replies are already recorded.")
    try:
        for model in models:
            for probe, trials in design:
                _ask(model, probe, trials, record, seed)
    except RunStopped as stop:
        return str(stop)
    except KeyboardInterrupt:
        return "The run was interrupted."
    return None


def _ask(model: Model, probe: Probe, trials: Sequence[Trial], record: Record, seed: int) -> None:
    settled = getattr(probe, "settled", None)
    requests = [
        Request(
            trial,
            trial_seed(seed, model.name, probe.name, trial.key),
            partial(settled, trial) if settled and trial.stop_early else None,
        )
        for trial in trials
        if (model.name, probe.name, trial.key) not in record.entries
    ]
    task, done = f"{probe.name}: {model.name}", len(trials) - len(requests)

    def deliver(request: Request, reply: Reply) -> None:
        nonlocal done
        record.add(Entry(model.name, probe.name, request.trial, reply))
        done += 1
        progress.advance(task, done, len(trials))

    if requests:
        progress.advance(task, done, len(trials))
        model.answer(requests, deliver)


def _check_same_trials(design: Design, record: Record) -> None:
    prompts = {(probe.name, trial.key): trial.prompt for probe, trials in design for trial in trials}
    for entry in record.entries.values():
        if prompts.get((entry.probe, entry.trial.key)) != entry.trial.prompt:
            raise InputError(f"The run folder holds replies to other prompts ({entry.trial.key}). Give another --out.")
