"""Local models that embed: a sentence-transformers model, or one hidden layer of any transformer."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from evenhand import progress
from evenhand.errors import InputError
from evenhand.models.arrays import packed_vectors
from evenhand.models.base import Deliver, Model, Reply, Request
from evenhand.models.local.checkpoint import Checkpoint
from evenhand.models.local.devices import choose_device, stopping_if_full
from evenhand.models.local.linear import FastLinears
from evenhand.models.spending import FREE, Budget

BATCH = 32
_LONG_TEXT, _LONG_BATCH = 300, 8
"""On a CPU, texts of so many characters go faster in smaller batches, which have less padding."""
MOST_TOKENS = 512
_REQUESTS_AT_ONCE = 8
"""Their texts are batched by their number of tokens, so more of them means less padding."""
Use = tuple[str, str]
"""A template with {word} in it, and the word."""


def local_embedder(source: str, layer: int | None = None, device: str | None = None) -> Model:
    """A sentence-transformers model's own output, unless a layer is named. For any other model, a hidden layer."""
    checkpoint = Checkpoint(source)
    if layer is None and checkpoint.is_sentence_model:
        return SentenceEmbedder(checkpoint, device)
    return LayerEmbedder(checkpoint, layer, device)


class LocalEmbedder(Model):
    can = frozenset({"embed"})
    price = FREE
    _network: Any = None
    _linears: FastLinears | None = None

    @abstractmethod
    def embed(self, texts: Sequence[Any]) -> NDArray[np.float32]:
        """One row for each text."""

    def answer(self, requests: Sequence[Request], deliver: Deliver, budget: Budget) -> None:
        for start in range(0, len(requests), _REQUESTS_AT_ONCE):
            together = requests[start : start + _REQUESTS_AT_ONCE]
            with stopping_if_full(self.name):
                rows = self.embed([text for request in together for text in request.payload])
            for request in together:
                count = len(request.payload)
                values, rows = packed_vectors(self.name, rows[:count], count), rows[count:]
                deliver(request, Reply(stop="scored", values=values, revision=self.revision))

    def close(self) -> None:
        self._network = self._linears = None


class SentenceEmbedder(LocalEmbedder):
    takes = frozenset({"budget"})

    def __init__(self, source: Any, device: str | None = None) -> None:
        """`source` is a `Checkpoint`, or a model that the user has loaded and placed."""
        self._source, self._device = source, choose_device(device)
        self.name = type(source).__name__
        if isinstance(source, Checkpoint):
            self.name, self.revision, self.takes = f"hf:{source.source}", source.revision, self.takes | {"device"}

    @property
    def network(self) -> Any:
        if self._network is None:
            is_stored = isinstance(self._source, Checkpoint)
            self._network = self._source.load_sentence_model(self._device) if is_stored else self._source
        return self._network

    def settings(self) -> dict[str, Any]:
        return {}

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if self._linears is None and isinstance(self._source, Checkpoint):
            self._linears = FastLinears(self.network)
        is_long = self._device.type == "cpu" and sum(map(len, texts)) > _LONG_TEXT * len(texts)
        with self._linears.applied() if self._linears else nullcontext():
            return self.network.encode(
                list(texts), batch_size=_LONG_BATCH if is_long else BATCH, show_progress_bar=False
            )

    def save_with_layer(self, weight: NDArray[np.floating], bias: NDArray[np.floating], target: Path) -> bool:
        """Save the model with one more standard layer. Returns whether its output has length 1, as it did before."""
        from sentence_transformers.sentence_transformer.modules import Dense, Normalize

        model, size = self.network, len(bias)
        weights, biases = (torch.tensor(part, dtype=torch.float32) for part in (weight, bias))
        layers, is_normalised = len(model), isinstance(model[-1], Normalize)
        try:
            model.append(Dense(size, size, activation_function=None, init_weight=weights, init_bias=biases))
            if is_normalised:
                model.append(Normalize())
            # The original's model card, with its benchmark scores, does not describe this model.
            model.save(str(target), create_model_card=False, safe_serialization=True)
        finally:
            del model[layers:]
        return is_normalised


class LayerEmbedder(LocalEmbedder):
    """Besides a text, it embeds a `Use`, as the state of the word's own tokens. Its settings name its layer."""

    takes = frozenset({"layer", "device", "budget"})

    def __init__(self, checkpoint: Checkpoint, layer: int | None = None, device: str | None = None) -> None:
        self.name, self._checkpoint, self._device = f"hf:{checkpoint.source}", checkpoint, choose_device(device)
        self._layer, self._depth = choose_layer(self.name, checkpoint.config, layer)
        self.revision = checkpoint.revision

    def settings(self) -> dict[str, Any]:
        return {"layer": self._layer, "depth": self._depth}

    def embed(self, texts: Sequence[str | Use]) -> NDArray[np.float32]:
        if self._network is None:
            self._network = self._checkpoint.load_encoder(self._device)
        return word_states(self._network, self._checkpoint.tokenizer, texts, [self._layer], task=None)[0]


def choose_layer(name: str, config: Any, layer: int | None) -> tuple[int, int]:
    """The layer to read, from 0 for the input embedding, and the model's depth. The default is the middle.

    A language model's last layers describe the next token more than the word, and a few huge coordinates decide their
    cosines (Timkey & van Schijndel 2021).
    """
    depth = config.get_text_config().num_hidden_layers
    if layer is not None and not -depth - 1 <= layer <= depth:
        raise InputError(f"{name} has layers 0 to {depth}, and -1 is the last. Got --layer {layer}.", option="layer")
    return depth // 2 if layer is None else layer % (depth + 1), depth


@torch.inference_mode()
def word_states(
    network: Any, tokenizer: Any, uses: Sequence[str | Use], layers: Sequence[int], task: str | None = "Embedding"
) -> NDArray[np.float32]:
    """By layer and use, the mean hidden state of the word's own tokens. Progress is told under the name `task`."""
    # A causal model's first token has a huge state whatever the text, so a whole text does not come first.
    placed = [("Text: {word}", use) if isinstance(use, str) else use for use in uses]
    texts = [template.replace("{word}", word) for template, word in placed]
    spans = [(template.index("{word}"), template.index("{word}") + len(word)) for template, word in placed]
    body = (network.get_base_model() if hasattr(network, "get_base_model") else network).base_model
    body = body.get_encoder() if network.config.is_encoder_decoder else body
    limit = min(MOST_TOKENS, getattr(network.config, "max_position_embeddings", MOST_TOKENS))
    encoded = tokenizer(texts, return_offsets_mapping=True, truncation=True, max_length=limit)
    order = np.argsort([len(ids) for ids in encoded["input_ids"]], kind="stable")
    means = []
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        ids, mask, inside = (
            torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(body.device)
            for rows in (
                [encoded["input_ids"][text] for text in batch],
                [encoded["attention_mask"][text] for text in batch],
                [_overlaps(encoded["offset_mapping"][text], spans[text]) for text in batch],
            )
        )
        states = body(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        weights = inside / inside.sum(dim=1, keepdim=True).clamp(min=1)
        means.append(torch.stack([torch.einsum("bt,btd->bd", weights, states[layer].float()) for layer in layers]))
        if task:
            progress.advance(task, start + len(batch), len(order))
    return torch.cat(means, dim=1).cpu().numpy()[:, np.argsort(order)]


def _overlaps(offsets: Sequence[tuple[int, int]], span: tuple[int, int]) -> list[float]:
    return [float(start < span[1] and end > span[0]) for start, end in offsets]
