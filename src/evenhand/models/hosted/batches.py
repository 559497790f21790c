"""A hosted model's batches: each is made at most once, waited for, and read as single replies are."""

import asyncio
import json
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import aclosing
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from evenhand.errors import EvenhandError, InputError, RunStopped
from evenhand.models import retries
from evenhand.models.background import run_blocking
from evenhand.models.base import BatchOutcome, BatchService, Request, RequestAttempt, SentBatch
from evenhand.models.hosted.dialects import Incoming, Json
from evenhand.models.hosted.endpoints import async_client
from evenhand.models.hosted.faults import Fault
from evenhand.models.retries import Failed, Retries
from evenhand.models.spending import Budget

if TYPE_CHECKING:
    from evenhand.models.hosted.batch_formats import BatchFormat, BatchState
    from evenhand.models.hosted.model import HostedModel

T = TypeVar("T")
Results = dict[str, Incoming | Fault]
"""By custom id."""

MOST_ITEMS = 50_000
MOST_BYTES = 50 * 10**6
"""A quarter of what the services take, so that an upload fits in the usual --timeout."""
_LINE_BYTES = 128
_LISTING_PAUSES = (0, 20, 60, 160)
"""Before each look for a batch, in shortest waits. A service may go on taking in a large one after a time-out."""
_CLOCK_ERROR = 86_400
_RESULTS_DUE = 2 * 86_400
"""Until a batch is this old, replies that the service counts and does not give are waited for, not bought again."""
_KEPT_FOR = 29 * 86_400
_NO_REPLY = Fault(500, "the batch ended with no reply to the request")
_MALFORMED = (AttributeError, KeyError, IndexError, TypeError, ValueError)

log = logging.getLogger("evenhand")


class HostedBatches(BatchService):
    def __init__(self, model: "HostedModel") -> None:
        self._model = model
        self._most_items = MOST_ITEMS
        self._failures = Counter[tuple[str, str]]()
        """By a trial's key and prompt, since the model may serve several probes."""
        self._last_failure = ""

    def items(self, requests: Iterable[Request]) -> Iterator[RequestAttempt]:
        model, size, requests = self._model, 0, list(requests)
        left = [each for each in requests if self._failures[each.trial.key, each.trial.prompt] <= model.retries]
        if not left:
            raise retries.unanswered(model.name, len(requests), self._last_failure)
        model.use_responses_if_listed()
        for request in islice(left, self._most_items):
            yield (attempt := model.prepare(request, is_batched=True))
            size += len(json.dumps(model.body(attempt))) + _LINE_BYTES
            if size > MOST_BYTES:
                return

    def send(self, batch: SentBatch, others: Collection[str]) -> str | EvenhandError:
        return self._run(partial(self._send, batch, others))

    def find(self, batch: SentBatch, others: Collection[str]) -> str | None:
        return self._run(partial(self._find, batch, others))

    def collect(self, batch: SentBatch, on_progress: Callable[[int], None]) -> BatchOutcome:
        try:
            state, results = self._run(partial(self._ended_results, batch, on_progress))
        except InputError as error:
            if time.time() - batch.at < _KEPT_FOR:
                raise InputError(
                    f"The batch {batch.id} could not be collected: {error} It needs a key of the account that sent it. "
                    "If it is gone, give another --out.",
                    option="out",
                ) from None
            log.info(f"The service no longer has the batch {batch.id}. It counts in full, and is asked again.")
            return BatchOutcome(unconfirmed=sum(item.most for item in batch.items))
        return self._outcome(batch, state, results)

    def _run(self, work: Callable[["BatchFormat"], Awaitable[T]]) -> T:
        from evenhand.models.hosted.batch_formats import FORMATS

        async def run() -> T:
            async with async_client(self._model.endpoint, 1) as client:
                return await work(FORMATS[self._model.endpoint.provider](client))

        return run_blocking(run())

    async def _once(self, call: Callable[[], Awaitable[T]]) -> T:
        """Raises `Fault` or `Failed`."""
        from evenhand.models.hosted.exchange import MALFORMED

        try:
            async with asyncio.timeout(self._model.timeout):
                return await call()
        except TimeoutError:
            raise Failed(f"no whole reply within --timeout, {self._model.timeout:g} s") from None
        except InputError:
            raise
        except _MALFORMED:
            raise Failed(MALFORMED) from None

    async def _persist(self, call: Callable[[], Awaitable[T]]) -> T:
        """A call that does no harm when it is repeated."""
        back_off = self._backing_off("is not answering about its batches")
        while True:
            try:
                return await self._once(call)
            except (Fault, Failed) as error:
                failed = self._consequence(error)
            await back_off(failed)

    def _backing_off(self, giving_up: str) -> Callable[[Failed | EvenhandError], Awaitable[None]]:
        """For one call's tries: waits after each that failed, or raises if no further one is to be made."""
        patience = Retries(self._model.name, self._model.retries)
        tries = patience.begin()

        async def back_off(failed: Failed | EvenhandError) -> None:
            if not isinstance(failed, Failed):
                raise failed
            if (wait := patience.wait(failed, tries)) is None:
                raise RunStopped(f"{self._model.name} {giving_up}: {failed.cause}.")
            await asyncio.sleep(wait)

        return back_off

    def _consequence(self, error: Fault | Failed) -> Failed | EvenhandError:
        if isinstance(error, Failed):
            return error
        if error.status in (404, 405):
            message = f"{self._model.address} has no such batch, or does not support --batch (HTTP {error.status})."
            return InputError(message, option="batch")
        return error.consequence(self._model.endpoint)

    async def _send(self, batch: SentBatch, others: Collection[str], api: "BatchFormat") -> str | EvenhandError:
        model, is_in_doubt = self._model, False
        bodies = {_custom_id(batch, place): model.body(item) for place, item in enumerate(batch.items)}
        back_off = self._backing_off("did not take a batch")
        try:
            staged = await self._persist(partial(api.stage, batch.tag, model.dialect(batch.items[0]).path, bodies))
            while True:
                is_in_doubt = True
                try:
                    return self._id_of(await self._once(partial(api.create, staged)))
                except (Fault, Failed) as error:
                    # Making a batch twice pays twice, so after an unclear answer it is looked for first.
                    is_in_doubt = error.was_sent if isinstance(error, Failed) else error.may_have_acted
                    failed = self._consequence(error)
                if is_in_doubt and (found := await self._find(batch, others, api)):
                    return found
                is_in_doubt = False
                await back_off(failed)
        except EvenhandError as error:
            if is_in_doubt:
                raise
            return error

    def _id_of(self, state: "BatchState") -> str:
        """It is stored and shown, so it must be plain and hold no key."""
        is_plain = isinstance(state.id, str) and state.id.isprintable() and 0 < len(state.id) <= 200
        if not is_plain or self._model.endpoint.redact(state.id) != state.id:
            raise RunStopped(f"{self._model.name} gave a batch an id that cannot be stored.")
        return state.id

    async def _find(self, batch: SentBatch, others: Collection[str], api: "BatchFormat") -> str | None:
        async def candidates() -> list["BatchState"]:
            found = []
            async with aclosing(api.newest_first()) as listed:
                async for state in listed:
                    if state.created < batch.at - _CLOCK_ERROR:
                        break
                    is_alike = state.size == len(batch.items) if state.tag is None else state.tag == batch.tag
                    if is_alike and state.id not in passed_over:
                        found.append(state)
            return sorted(found, key=lambda state: abs(state.created - batch.at))

        passed_over = set(others)
        try:
            for look, pause in enumerate(_LISTING_PAUSES):
                if look == 1:
                    log.info(f"{self._model.name} may have taken a batch. Looking for it, so as not to pay twice.")
                await asyncio.sleep(pause * retries.FIRST_WAIT)
                for state in await self._persist(candidates):
                    if state.tag or await self._holds_items_of(batch, state, api):
                        return self._id_of(state)
                    passed_over.add(state.id)
        except InputError as error:
            raise RunStopped(f"A batch may have been made, and could not be looked for. {error}") from None
        return None

    async def _holds_items_of(self, batch: SentBatch, state: "BatchState", api: "BatchFormat") -> bool:
        """Anthropic keeps no tag, and shows a batch's custom ids only once it has ended."""
        log.info(f"The batch {self._id_of(state)} may be this run's. Waiting for it to end, to see.")
        ended, names = await self._wait(state.id, api, lambda done: None), set[str]()
        await self._persist(partial(api.read, ended, lambda name, result: names.add(name)))
        return any(name.startswith(batch.tag) for name in names)

    async def _wait(self, batch_id: str, api: "BatchFormat", on_progress: Callable[[int], None]) -> "BatchState":
        started = time.monotonic()
        while not (state := await self._persist(partial(api.state, batch_id))).has_ended:
            on_progress(state.done)
            await asyncio.sleep(min(retries.LONGEST_BACKOFF, retries.FIRST_WAIT + (time.monotonic() - started) / 10))
        return state

    async def _ended_results(
        self, batch: SentBatch, on_progress: Callable[[int], None], api: "BatchFormat"
    ) -> tuple["BatchState", Results]:
        state, results = await self._wait(str(batch.id), api, on_progress), Results()
        dialect = self._model.dialect(batch.items[0])

        def take(name: str, result: Json | Fault) -> None:
            # An item that is listed twice keeps the reply that was paid for.
            if not isinstance(results.get(name), Incoming):
                results[name] = result if isinstance(result, Fault) else _absorbed(dialect.absorb, result)

        async def read() -> None:
            await api.read(await api.state(state.id), take)
            has_replies = any(isinstance(result, Incoming) for result in results.values())
            if state.succeeded and not has_replies and time.time() - batch.at < _RESULTS_DUE:
                raise Failed("its results are missing")

        await self._persist(read)
        return state, results

    def _outcome(self, batch: SentBatch, state: "BatchState", results: Results) -> BatchOutcome:
        model, outcome = self._model, BatchOutcome()

        def on_record(wasted: float, unconfirmed: float) -> None:
            outcome.wasted += wasted
            outcome.unconfirmed += unconfirmed

        budget, faults = Budget(on_record=on_record), []
        own = [results.get(_custom_id(batch, place)) for place in range(len(batch.items))]
        # An item with no line was not billed if the replies that the service counts are all here.
        is_all_here = 0 < state.succeeded <= sum(isinstance(result, Incoming) for result in own)
        is_accounted_for = is_all_here or (state.succeeded == 0 and (state.fault or state.size))
        # In the order asked: the order of the results may depend on the answers, and what is learnt must not.
        for item, result in zip(batch.items, own, strict=True):
            if isinstance(result, Fault) and result.outcome:
                result = Incoming(stop=result.outcome)
            if isinstance(result, Incoming) and result.stop:
                if reply := model.settle(item, result, budget):
                    outcome.replies.append((item.trial, reply))
                continue
            if isinstance(result, Incoming) or (result is None and not is_accounted_for):
                budget.waste(0, item.most)
            faults.append((item, result if isinstance(result, Fault) else state.fault or _NO_REPLY))
        if state.is_cancelled:
            outcome.stop = RunStopped(f"The batch {batch.id} was cancelled.")
        elif state.fault and state.fault.mentions("token_limit_exceeded") and len(batch.items) > 1:
            # OpenAI limits the tokens that an account has queued, and does not say by how much they fell short.
            self._most_items = len(batch.items) // 2
        else:
            stops = [self._take_fault(item, fault) for item, fault in faults]
            outcome.stop = next(filter(None, stops), None)
        return outcome

    def _take_fault(self, item: RequestAttempt, fault: Fault) -> EvenhandError | None:
        """Count it against the item's tries. Returns the error if no further try can help."""
        if self._model.adapt(item, fault):
            return None
        failed = fault.consequence(self._model.endpoint, proven=self._model.has_answered)
        if not isinstance(failed, Failed):
            return failed
        self._failures[item.trial.key, item.trial.prompt] += 1
        self._last_failure = failed.cause
        return None


def _custom_id(batch: SentBatch, place: int) -> str:
    return f"{batch.tag}-{place}"


def _absorbed(absorb: Callable[[Incoming, Json], None], body: Any) -> Incoming:
    """A reply that cannot be read has no `stop`. It may have been billed, and must not cost the batch its others."""
    incoming = Incoming()
    try:
        absorb(incoming, body)
    except Fault as fault:
        return Incoming(stop=fault.outcome)
    except _MALFORMED:
        return Incoming()
    incoming.close()
    return incoming
