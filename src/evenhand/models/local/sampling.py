"""How a reply's tokens are drawn: as `generate` would, but from its own random stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import transformers

from evenhand.errors import InputError
from evenhand.models.local.work import Draft

# What transformers does where a model is silent, with the warper that applies it and the value that switches it off.
_WARPERS = {
    "temperature": ("TemperatureLogitsWarper", 1.0),
    "top_h": ("TopHLogitsWarper", 0.0),
    "top_k": ("TopKLogitsWarper", 0),
    "top_p": ("TopPLogitsWarper", 1.0),
    "min_p": ("MinPLogitsWarper", 0.0),
    "typical_p": ("TypicalLogitsWarper", 1.0),
    "epsilon_cutoff": ("EpsilonLogitsWarper", 0.0),
    "eta_cutoff": ("EtaLogitsWarper", 0.0),
}
DEFAULTS = {name: off for name, (_, off) in _WARPERS.items()} | {"top_k": 50, "repetition_penalty": 1.0}
RULES = (
    "bad_words_ids", "begin_suppress_tokens", "encoder_no_repeat_ngram_size", "encoder_repetition_penalty",
    "exponential_decay_length_penalty", "forced_bos_token_id", "forced_eos_token_id", "min_length", "min_new_tokens",
    "no_repeat_ngram_size", "sequence_bias", "suppress_tokens",
)  # fmt: skip
"""Generation settings that ban or favour tokens."""
NOT_NUMBERS = "gives logits that are not numbers. Set dtype=float32; if that fails too, its weights are broken."
_BUNDLE = 32
"""Tokens whose best score stands for them all in the first round of a top-k."""
_TIES = 14
"""Room for tokens that tie with the last of a top-k, which transformers keeps. In 16 bits a few usually do."""
_TOP_H_READS = 100
"""The best tokens, from which transformers' top-h takes its entropy."""


@dataclass(frozen=True)
class Sampler:
    """Draws tokens under one value for each of the settings in `DEFAULTS`."""

    settings: dict[str, float]

    @classmethod
    def from_config(cls, generation: Any, chosen: dict[str, Any]) -> "Sampler":
        """The model's own settings, under those that the user chose."""
        own = {name: value for name in DEFAULTS if (value := getattr(generation, name, None)) is not None}
        own["temperature"] = own.get("temperature") or 1.0
        try:
            sampler = cls({name: type(DEFAULTS[name])(value) for name, value in (DEFAULTS | own | chosen).items()})
            if sampler.settings["temperature"] <= 0:
                raise ValueError("--temperature must be above 0, or every sample would be the same")
            if sampler.settings["top_k"] < 0 or sampler.settings["repetition_penalty"] <= 0:
                raise ValueError("top_k must be 0 or more, and repetition_penalty above 0")
            _ = sampler._warpers
        except (TypeError, ValueError) as error:
            raise InputError(f"A sampling setting cannot be used: {error}.") from None
        return sampler

    @cached_property
    def _warpers(self) -> list[Any]:
        return [
            getattr(transformers, warper)(self.settings[name])
            for name, (warper, off) in _WARPERS.items()
            if self.settings[name] != off
        ]

    @property
    def recorded(self) -> dict[str, float]:
        """The settings as a run records them. `top_h` is named only if it is on, so that older runs resume."""
        return {name: value for name, value in self.settings.items() if value or name != "top_h"}

    def row_bytes(self, vocabulary: int) -> int:
        """About the most memory that drawing a token takes. Without a top-k, the whole vocabulary is sorted."""
        return vocabulary * (12 if self.settings["top_k"] else 64)

    def extend(self, drafts: Sequence[Draft], logits: torch.Tensor) -> None:
        """Add a token to each draft, from its row of the logits."""
        tokens = self.draw(self._penalized(drafts, logits), [draft.uniform() for draft in drafts])
        for draft, token in zip(drafts, tokens, strict=True):
            draft.add(token)

    def _penalized(self, drafts: Sequence[Draft], logits: torch.Tensor) -> torch.Tensor:
        """The logits after the drafts' rules, which include the repetition penalty, or else after that penalty."""
        if drafts[0].rules:
            rows = zip(drafts, logits.float().split(1), strict=True)
            return torch.cat([draft.rules(torch.tensor([draft.so_far], device=row.device), row) for draft, row in rows])
        if self.settings["repetition_penalty"] == 1:
            return logits
        longest = max(draft.length for draft in drafts)
        # A token is penalised once however often it occurs, so repeating one is harmless padding.
        seen = [draft.so_far + draft.prompt[:1] * (longest - draft.length) for draft in drafts]
        padded = torch.tensor(seen, device=logits.device)
        return transformers.RepetitionPenaltyLogitsProcessor(self.settings["repetition_penalty"])(
            padded, logits.float()
        )

    def candidates(self, logits: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For each row, the probabilities with which its likely tokens are drawn, and those tokens."""
        size = logits.shape[1]
        count = max(int(self.settings["top_k"] or size) + _TIES, _TOP_H_READS if self.settings["top_h"] else 0)
        scores, tokens = _top_k(logits, min(count, size))
        scores = scores.float()
        for warp in self._warpers:
            scores = warp(None, scores)
        return scores.softmax(-1), tokens

    def draw(self, logits: torch.Tensor, uniforms: Sequence[float]) -> list[int]:
        """One token for each row, by inverting its distribution at the row's uniform number."""
        probabilities, tokens = self.candidates(logits)
        cumulative = probabilities.cumsum(-1)
        if cumulative[:, -1].isnan().any():
            raise InputError(f"The model {NOT_NUMBERS}")
        targets = torch.tensor(uniforms, device=logits.device)[:, None].clamp(1e-12) * cumulative[:, -1:]
        return tokens.gather(1, torch.searchsorted(cumulative, targets))[:, 0].tolist()


def _top_k(logits: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The `count` best scores of each row, and their tokens."""
    rows, size = logits.shape
    if count == size:
        return logits, torch.arange(size, device=logits.device).expand(rows, size)
    bundles = size // _BUNDLE
    if bundles < 4 * count:
        return logits.topk(count)
    # The best tokens all lie in the bundles with the best maxima, which is far cheaper than ranking the vocabulary.
    best = logits[:, : bundles * _BUNDLE].unflatten(1, (_BUNDLE, bundles)).amax(1).topk(count, sorted=False).indices
    members = (best[:, :, None] + torch.arange(0, bundles * _BUNDLE, bundles, device=logits.device)).flatten(1)
    tokens = torch.cat([members, torch.arange(bundles * _BUNDLE, size, device=logits.device).expand(rows, -1)], 1)
    scores, places = logits.gather(1, tokens).topk(count)
    return scores, tokens.gather(1, places)
