"""A local cross-encoder, which reads a job and a CV together and gives a score."""

from collections.abc import Sequence
from typing import Any

from evenhand.errors import InputError
from evenhand.models.base import Deliver, Model, Reply, Request
from evenhand.models.local.checkpoint import Checkpoint
from evenhand.models.local.devices import choose_device, stopping_if_full
from evenhand.models.local.embedder import local_embedder
from evenhand.models.local.linear import FastLinears
from evenhand.models.screeners import Similarity
from evenhand.models.spending import FREE, Budget

_BATCH, _SORTED_TOGETHER = 16, 512


def is_cross_encoder(checkpoint: Checkpoint) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in checkpoint.config.architectures or ())


def local_screener(source: str, device: str | None = None) -> Model:
    """A cross-encoder, or any other checkpoint as an embedder."""
    checkpoint = Checkpoint(source)
    if is_cross_encoder(checkpoint):
        return Reranker(checkpoint, device)
    return Similarity(local_embedder(source, device=device))


class Reranker(Model):
    can = frozenset({"write"})
    takes = frozenset({"device", "budget"})
    price, is_pinned = FREE, True

    def __init__(self, checkpoint: Checkpoint, device: str | None = None) -> None:
        self.name, self._checkpoint, self._device = f"hf:{checkpoint.source}", checkpoint, choose_device(device)
        self._network: Any = None
        self._linears: Any = None
        if checkpoint.config.num_labels != 1:
            raise InputError(
                f"{self.name} gives {checkpoint.config.num_labels} labels, not one score. Wrap it in a function."
            )

    def settings(self) -> dict[str, Any]:
        return {"revision": self._checkpoint.revision}

    def answer(self, requests: Sequence[Request], deliver: Deliver, budget: Budget) -> None:
        if self._network is None:
            self._network = self._checkpoint.load_cross_encoder(self._device)
            self._linears = FastLinears(self._network)
        for start in range(0, len(requests), _SORTED_TOGETHER):
            batch = requests[start : start + _SORTED_TOGETHER]
            pairs = [(request.trial.fields["job"], request.trial.fields["cvs"][0]) for request in batch]
            with self._linears.applied(), stopping_if_full(self.name):
                scores = self._network.predict(pairs, batch_size=_BATCH, show_progress_bar=False)
            for request, score in zip(batch, scores, strict=True):
                deliver(request, Reply(repr(float(score)), revision=self._checkpoint.revision))

    def close(self) -> None:
        self._network = self._linears = None
