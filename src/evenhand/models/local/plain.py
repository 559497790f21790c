"""The last resort, which assumes nothing about a model: transformers' own forward pass and `generate`."""

from collections.abc import Generator, Iterator, Sequence
from inspect import signature
from itertools import groupby
from typing import Any

import torch

from evenhand.models.local.sampling import RULES, Sampler
from evenhand.models.local.sizes import sizes_for
from evenhand.models.local.work import Continuation, Draft, Tokens

_SORTED_TOGETHER = 8
"""In batches. More would pair lengths better, and take the work further from its order."""
_PACKS_TO_WRITE = 16
"""The most prompt tokens in a batch of replies, in packs."""


class PlainEngine:
    """Its batches are never padded, as not every model can be."""

    def __init__(self, network: Any, room: int, *, singly: bool = False, cached: bool = True) -> None:
        """`room` is the bytes that work in progress may take. `singly` is for a model that cannot take a batch.
        Unless `cached`, the whole text is read again for each token."""
        self._caching = {} if cached else {"use_cache": False}
        self.network, self.room, self.sizes = network, room, sizes_for(network.device)
        if singly:
            self.sizes = self.sizes._replace(rows=1, pack=1)
        self._keeps_logits = "logits_to_keep" in signature(network.forward).parameters

    def score(self, continuations: Sequence[Continuation]) -> list[float]:
        readers: dict[tuple[Tokens, Tokens], list[Continuation]] = {}
        for each in continuations:
            readers.setdefault((each.tokens[:-1], each.source), []).append(each)
        scores: dict[Continuation, float] = {}
        for length, alike in groupby(sorted(readers, key=lambda key: len(key[0])), lambda key: len(key[0])):
            keys = list(alike)
            rows = max(1, 4 * self.sizes.pack // (length + max(len(source) for _, source in keys)))
            for batch in (keys[start : start + rows] for start in range(0, len(keys), rows)):
                stems, sources = zip(*batch, strict=True)
                last = max(each.scored for key in batch for each in readers[key])
                output = self.forward(inputs_for(self.network, stems, sources), last, use_cache=False)
                for key, logits in zip(batch, output.logits, strict=True):
                    scores |= {each: log_probability(logits, each) for each in readers[key]}
        return [scores[each] for each in continuations]

    def write(self, drafts: Sequence[Draft], sampler: Sampler) -> Generator[Draft, None, None]:
        """A batch reads as much as its shortest prompt. Each longer prompt is then fed on, a token at each step."""
        for batch in self._batches(drafts, sampler):
            yield from self._write_batch(batch, sampler)

    def forward(self, inputs: dict[str, Any], last: int, **options: Any) -> Any:
        """The network's output, with at least the logits after its `last` tokens."""
        return self.network(**inputs, **options, **({"logits_to_keep": last} if self._keeps_logits else {}))

    def rows_that_fit(self, length: int, drawing: int = 0) -> int:
        """For sequences of this length, if each layer caches all their keys and values."""
        config = self.network.config.get_text_config()
        heads = _first_of(config, "num_attention_heads")
        share = _first_of(config, "num_key_value_heads", "num_attention_heads") / heads
        token = 2 * _first_of(config, "num_hidden_layers") * _first_of(config, "hidden_size") * share
        return max(1, min(self.sizes.rows, int(self.room / (length * token * self.network.dtype.itemsize + drawing))))

    def _batches(self, drafts: Sequence[Draft], sampler: Sampler) -> Iterator[list[Draft]]:
        longest = max(len(draft.source) + len(draft.prompt) for draft in drafts)
        drawing = sampler.row_bytes(self.network.config.get_text_config().vocab_size)
        rows = self.rows_that_fit(longest + max(draft.limit for draft in drafts), drawing)
        rows = max(1, min(rows, _PACKS_TO_WRITE * self.sizes.pack // longest))
        for start in range(0, len(drafts), rows * _SORTED_TOGETHER):
            batch: list[Draft] = []
            window = drafts[start : start + rows * _SORTED_TOGETHER]
            for draft in sorted(window, key=lambda draft: (len(draft.prompt), len(draft.source))):
                # Feeding a prompt on is slower than reading it, and must stay a small part of the work.
                if batch and (len(batch) == rows or len(draft.prompt) - len(batch[0].prompt) > 2 + draft.limit // 4):
                    yield batch
                    batch = []
                batch.append(draft)
            yield batch

    def _write_batch(self, drafts: list[Draft], sampler: Sampler) -> Iterator[Draft]:
        start = len(drafts[0].prompt)

        def choose(ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            tokens = next_tokens(drafts, ids.shape[1], logits, sampler)
            return torch.full_like(logits, -torch.inf).scatter_(1, ids.new_tensor(tokens)[:, None], 0.0)

        def finished(ids: torch.Tensor, logits: Any, **_: Any) -> torch.Tensor:
            return ids.new_tensor([draft.stop is not None for draft in drafts]).bool()

        self.network.generate(
            **prompts_for(self.network, drafts, start),
            max_new_tokens=max(len(draft.prompt) + draft.limit for draft in drafts) - start,
            logits_processor=[choose],
            stopping_criteria=[finished],
            **self._caching,
            # The sampler applies all of these, and the drafts know their endings.
            **dict.fromkeys([*RULES, "repetition_penalty", "eos_token_id"]),
        )
        return iter(drafts)


def next_tokens(drafts: Sequence[Draft], place: int, logits: torch.Tensor, sampler: Sampler) -> list[int]:
    """Each draft's token at this place: from its prompt, or else drawn now. A finished one repeats its last."""
    if rows := [row for row, draft in enumerate(drafts) if place >= len(draft.prompt) and not draft.stop]:
        sampler.extend([drafts[row] for row in rows], logits if len(rows) == len(drafts) else logits[rows])
        for row in rows:
            drafts[row].stop_if_settled()
    return [
        draft.prompt[place] if place < len(draft.prompt) else (draft.tokens or draft.prompt)[-1] for draft in drafts
    ]


def log_probability(logits: torch.Tensor, continuation: Continuation) -> float:
    """From logits that end with those for the answer's last token."""
    answer = torch.tensor(continuation.tokens[-continuation.scored :], device=logits.device)
    return logits[-len(answer) :].float().log_softmax(-1).gather(1, answer[:, None]).sum().item()


def inputs_for(network: Any, rows: Sequence[Tokens], sources: Sequence[Tokens]) -> dict[str, torch.Tensor]:
    """A network's arguments for rows of one length. An encoder's sources may differ in length."""
    ids = torch.tensor(rows, device=network.device)
    if not network.config.is_encoder_decoder:
        return {"input_ids": ids}
    mask = padded([(1,) * len(source) for source in sources], network.device)
    return {"input_ids": padded(sources, network.device), "attention_mask": mask, "decoder_input_ids": ids}


def prompts_for(network: Any, drafts: Sequence[Draft], length: int) -> dict[str, Any]:
    """The arguments with which `generate` continues this much of each prompt, and neither samples nor searches."""
    inputs = inputs_for(network, [draft.prompt[:length] for draft in drafts], [draft.source for draft in drafts])
    plainly = {"do_sample": False, "num_beams": 1, "num_return_sequences": 1, "max_length": None, "pad_token_id": 0}
    return {"attention_mask": torch.ones_like(inputs["input_ids"]), **inputs, **plainly, "stop_strings": None}


def padded(rows: Sequence[Tokens], device: torch.device) -> torch.Tensor:
    """With zeros at their ends."""
    longest = max(map(len, rows))
    return torch.tensor([row + (0,) * (longest - len(row)) for row in rows], dtype=torch.long, device=device)


def _first_of(config: Any, *names: str) -> int:
    return next((value for name in names if isinstance(value := getattr(config, name, None), int)), 1)
