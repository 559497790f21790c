"""Asks each model the trials that its record lacks, within the budget."""

import hashlib
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from evenhand import progress
from evenhand.errors import InputError
from evenhand.models.base import Model, Reply, Request, RunStopped, Trial
from evenhand.models.function import FunctionModel
from evenhand.models.hosted.model import HostedModel
from evenhand.models.spending import Budget, OverBudget, dollars
from evenhand.runs.probe import Design, Probe
from evenhand.runs.record import Entry, Record, Waste

log = logging.getLogger("evenhand")


def trial_seed(seed: int, model: str, probe: str, key: str) -> int:
    """The seed of one trial's own random stream, whatever the order or batch that it runs in."""
    return int.from_bytes(hashlib.blake2b(repr((seed, model, probe, key)).encode(), digest_size=8).digest())


@dataclass(frozen=True, eq=False)
class Leg:
    """One probe's trials on one model."""

    model: Model
    probe: Probe
    trials: Sequence[Trial]
    record: Record

    def pending(self) -> list[Trial]:
        model, probe = self.model.name, self.probe.name
        return [trial for trial in self.trials if (model, probe, trial.key) not in self.record.entries]

    def quote(self) -> tuple[float, float]:
        """What the pending trials are likely to cost, and the most if each is asked once."""
        quotes = [self.model.quote(trial) for trial in self.pending()] if isinstance(self.model, HostedModel) else []
        return sum(likely for likely, _ in quotes), sum(most for _, most in quotes)

    def ask(self, seed: int, allowance: float, most: int | None = None) -> None:
        model, probe, pending = self.model.name, self.probe.name, self.pending()
        settled = getattr(self.probe, "settled", None)
        requests = [
            Request(
                trial,
                trial_seed(seed, model, probe, trial.key),
                partial(settled, trial) if settled and trial.stop_early else None,
            )
            for trial in pending[:most]
        ]
        task, done = f"{probe}: {model}", len(self.trials) - len(pending)

        def deliver(request: Request, reply: Reply) -> None:
            nonlocal done
            self.record.add(Entry(model, probe, request.trial, reply, int(time.time())))
            done += 1
            progress.advance(task, done, len(self.trials))

        if not requests:
            return
        progress.advance(task, done, len(self.trials))
        if isinstance(self.model, HostedModel):
            budget = Budget(allowance, lambda cost: self.record.waste.append(Waste(model, cost)))
            self.model.answer(requests, deliver, budget)
        else:
            self.model.answer(requests, deliver)


def plan_legs(design: Design, models: Sequence[Model], record: Record) -> list[Leg]:
    """The work that is left."""
    legs = [Leg(model, probe, trials, record) for model in models for probe, trials in design]
    legs = [leg for leg in legs if leg.pending()]
    for model in models:
        if isinstance(model, FunctionModel) and model.revision and not any(leg.model is model for leg in legs):
            answered = {entry.reply.revision for entry in record.entries.values() if entry.model == model.name}
            if any(answered) and model.revision not in answered:
                raise InputError(
                    f"{model.name} has changed since it finished this run. Give another --out to audit it."
                )
    return legs


def check_budget(models: Sequence[Model], budget: float | None) -> None:
    if budget is None:
        return
    if not 0 <= budget < math.inf:
        raise InputError(f"--budget is an amount in US dollars, such as 5. Got {budget}.")
    for model in models:
        if isinstance(model, FunctionModel):
            raise InputError(f"--budget cannot see what {model.name} spends. Drop it, and limit the trials instead.")
        if isinstance(model, HostedModel) and model.price is None:
            raise InputError(f"--budget needs a price for {model.name}. Give --price INPUT,OUTPUT per million tokens.")


def check_keys(models: Sequence[Model]) -> None:
    for model in models:
        if isinstance(model, HostedModel):
            model.endpoint.key()


def run_legs(legs: Sequence[Leg], record: Record, seed: int, budget: float | None = None) -> str | None:
    """Fill the record. Returns why it stopped early, if it did."""
    if record.entries and legs:
        log.info(f"Resuming: {len(record.entries):,} replies are already recorded.")
    elif record.entries:
        day = time.strftime("%Y-%m-%d", time.gmtime(max(entry.at for entry in record.entries.values())))
        log.warning(f"Every reply was recorded by {day}, so no model is called. To ask afresh, give another --out.")
    check_keys([leg.model for leg in legs])
    try:
        return _run_within(legs, record, seed, math.inf if budget is None else budget)
    except KeyboardInterrupt:
        return "The run was interrupted."


def _run_within(legs: Sequence[Leg], record: Record, seed: int, cap: float) -> str | None:
    stops: dict[Leg, RunStopped] = {}

    def ask(leg: Leg, share: float, most: int | None = None) -> None:
        stops.pop(leg, None)
        try:
            leg.ask(seed, (cap - record.spent) * share, most)
        except RunStopped as stop:
            stops[leg] = stop

    # One trial on each hosted model first, so that a wrong key or name shows now and not hours in.
    hosted = {leg.model.name: leg for leg in reversed(legs) if isinstance(leg.model, HostedModel)}
    for leg in hosted.values():
        if leg is not legs[0]:
            ask(leg, 1, most=1)
    waiting, answered = list(legs), -1
    # Each leg gets its share of the budget, so that all come as far. What one leaves over goes round again.
    while waiting and len(record.entries) > answered:
        answered = len(record.entries)
        weights = [leg.quote()[0] if cap < math.inf else 0 for leg in waiting]
        for place, leg in enumerate(waiting):
            ask(leg, weights[place] / sum(weights[place:]) if weights[place] else 1)
            # A study of many local models must hold only one at a time.
            if waiting[place + 1 :] and waiting[place + 1].model is not leg.model and hasattr(leg.model, "unload"):
                leg.model.unload()
        waiting = [leg for leg in waiting if isinstance(stops.get(leg), OverBudget)]
    over = (
        f"The next request could pass the budget of {dollars(cap)}, with {dollars(record.spent)} spent. Raise --budget."
    )
    return " ".join(dict.fromkeys(over if isinstance(s, OverBudget) else str(s) for s in stops.values())) or None
