"""A local model as probes see it: prompts in, replies and probabilities out."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import cache, cached_property
from typing import Any

import torch

from evenhand.errors import InputError, PromptTooLong
from evenhand.models.base import Deliver, Model, Reply, Request, Trial
from evenhand.models.local.check import TEXTS, SelfCheck
from evenhand.models.local.checkpoint import Checkpoint
from evenhand.models.local.devices import choose_device, stopping_if_full
from evenhand.models.local.packed import cpu_has
from evenhand.models.local.plain import PlainEngine
from evenhand.models.local.prompts import EncoderDecoderPrompts, Prompts
from evenhand.models.local.reasoning import decoder
from evenhand.models.local.runner import Runner
from evenhand.models.local.sampling import DEFAULTS, Sampler
from evenhand.models.local.sizes import room_on, sizes_for
from evenhand.models.local.work import Continuation, Draft, Tokens, shared_length
from evenhand.models.spending import FREE, Budget
from evenhand.models.text import SENTENCE_ENDS
from evenhand.settings import as_list
from evenhand.text.replies import split_reasoning

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
_SWITCHES = ("chat", "enable_thinking")
_APPLE_GPU = torch.device("mps")


class LocalModel(Model):
    """A transformers checkpoint, whose weights are loaded when they are first needed."""

    can = frozenset({"write", "logprobs"})
    takes = frozenset({"system", "temperature", "max_tokens", "setting", "device", "budget"})
    price, is_pinned = FREE, True

    def __init__(
        self,
        source: str,
        *,
        system: str | None = None,
        temperature: float | None = None,
        device: str | None = None,
        setting: Mapping[str, Any] | None = None,
    ) -> None:
        """`setting` takes the sampling settings, `dtype`, `chat` and `enable_thinking`."""
        chosen: dict[str, Any] = dict(setting or {}) | ({} if temperature is None else {"temperature": temperature})
        if unknown := chosen.keys() - {*DEFAULTS, *_SWITCHES, "dtype"}:
            raise InputError(
                f"A local model has no setting {min(unknown)}. It takes: {', '.join([*DEFAULTS, *_SWITCHES])}, dtype."
            )
        self.name, self.device = f"hf:{source}", choose_device(device)
        self._is_on_trial = not device and self.device.type == "cpu" and torch.backends.mps.is_available()
        """Whether its device was chosen for it, and is kept only if the model gives the CPU's logits there."""
        if self._is_on_trial:
            self.device = _APPLE_GPU
        self.dtype = chosen.pop("dtype", None)
        if self.dtype not in (None, *_DTYPES):
            raise InputError(f"dtype must be one of {', '.join(_DTYPES)}. Got {self.dtype}.")
        self.checkpoint = Checkpoint(source)
        self.checkpoint.require_writer()
        self.tokenizer = self.checkpoint.tokenizer
        self.has_encoder: bool = self.checkpoint.config.is_encoder_decoder
        # Encoder-decoders that follow instructions, such as flan-t5, have no chat template.
        self.chat = _switch(chosen, "chat", self.has_encoder or bool(self.tokenizer.chat_template))
        self._prompts = self._prompts_for(system, _switch(chosen, "enable_thinking", False))
        self.sampler = Sampler.from_config(self.checkpoint.generation, chosen)
        self._runners: dict[torch.dtype, Runner] = {}
        """At most one, under the precision that was asked for."""

    def settings(self) -> dict[str, Any]:
        revision = self.checkpoint.revision
        return {"revision": revision, **self._prompts.settings(), "dtype": self.dtype, **self.sampler.recorded}

    def require_decoder_only(self, command: str) -> None:
        if self.has_encoder:
            raise InputError(f"{command} needs a decoder-only model, and {self.name} is an encoder-decoder.")

    @property
    def network(self) -> Any:
        """The transformers model, in the precision that `score` uses."""
        return self.runner(exact=True).network

    def context(self, trial: Trial) -> str:
        """The text that the model continues."""
        return self._prompts.context(trial)

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        """Each text's tokens."""
        encoded = self._prompts.encode(texts)
        highest = max((max(tokens, default=0) for tokens in encoded), default=0)
        if highest >= (known := self.checkpoint.config.get_text_config().vocab_size):
            raise InputError(
                f"The tokenizer of {self.name} gives token {highest:,}, but the model has only {known:,}. "
                "Save the model with the tokenizer that it was trained with."
            )
        return encoded

    def score(
        self, contexts: Sequence[str], answers: Sequence[Sequence[str]], *, exact: bool = True
    ) -> list[list[float]]:
        """For each context, the natural log of the probability of each of its whole answers."""
        continuations = []
        for context, choices in zip(contexts, answers, strict=True):
            stem, *wholes = self.encode([context, *(context + choice for choice in choices)])
            # An answer may merge with the context's last token, and then all are scored from before that token.
            start = min((shared_length(stem, whole[:-1]) for whole in wholes), default=1)
            if not start:
                raise InputError("An answer can only be scored after a context of at least one token.")
            source = self._prompts.source(context)
            continuations += [Continuation(whole, len(whole) - start, source) for whole in wholes]
        self._room_after(max((max(len(each.tokens) - 1, len(each.source)) for each in continuations), default=0))
        scores = iter(self.runner(exact).score(continuations))
        return [[next(scores) for _ in choices] for choices in answers]

    def answer(self, requests: Sequence[Request], deliver: Deliver, budget: Budget) -> None:
        with stopping_if_full(self.name):
            self._score_trials([request for request in requests if request.trial.answers], deliver)
            self._write_trials([request for request in requests if not request.trial.answers], deliver)

    def close(self) -> None:
        self._runners.clear()

    def runner(self, exact: bool) -> Runner:
        """The loaded network, in the precision that the work needs.

        Probes meet a checkpoint in its own precision where the hardware has it, as users of transformers do. Exact
        work, which compares tiny probabilities, gets float32 where that fits.
        """
        own = self.checkpoint.dtype
        native = not (exact and self._fits_in_float32) and (self.device.type != "cpu" or cpu_has(own))
        dtype = _DTYPES.get(self.dtype) or (own if native else torch.float32)
        if dtype not in self._runners:
            self.close()
            runner = self._tried_on_device(dtype) if self._is_on_trial else self._loaded(dtype)
            if runner is None:
                logging.getLogger("evenhand").info(f"{self.name} fails its check on Apple's GPU, and runs on the CPU.")
                self.device, self._is_on_trial = torch.device("cpu"), False
                return self.runner(exact)
            self._runners[dtype] = runner
        return self._runners[dtype]

    def _loaded(self, dtype: torch.dtype) -> Runner:
        network = self.checkpoint.load(dtype, self.device)
        return Runner(self.name, network, self._check_of(network))

    def _tried_on_device(self, dtype: torch.dtype) -> Runner | None:
        network = self.checkpoint.load(dtype)
        check = self._check_of(network)
        # It may lack the memory, the precision or an operator.
        with suppress(RuntimeError, TypeError, InputError), torch.inference_mode(False):
            runner = Runner(self.name, network.to(self.device), check)
            if runner.reproduces(PlainEngine):
                return runner
        return None

    def _check_of(self, network: Any) -> SelfCheck:
        texts = [self.context(Trial("", text, lead_in=text)) for text in TEXTS] if self.has_encoder else TEXTS
        return SelfCheck.of(network, self.encode(texts), [*map(self._prompts.source, texts)])

    def _prompts_for(self, system: str | None, thinking: bool) -> Prompts:
        common = self.name, self.tokenizer, system, self.chat, thinking
        return EncoderDecoderPrompts(*common, self.checkpoint.decoder_start) if self.has_encoder else Prompts(*common)

    def _score_trials(self, requests: Sequence[Request], deliver: Deliver) -> None:
        at_once = sizes_for(self.device).scored
        for start in range(0, len(requests), at_once):
            batch = requests[start : start + at_once]
            trials = [request.trial for request in batch]
            readings = self.score([*map(self.context, trials)], [trial.answers for trial in trials], exact=False)
            for request, scores in zip(batch, readings, strict=True):
                deliver(request, Reply(stop="scored", logprobs=tuple(scores), revision=self.checkpoint.revision))

    def _write_trials(self, requests: Sequence[Request], deliver: Deliver) -> None:
        if drafts := self._drafts(requests):
            with closing(self.runner(exact=False).write(drafts, self.sampler)) as finished:
                for draft in finished:
                    deliver(draft.request, self._reply(draft))

    def _drafts(self, requests: Sequence[Request]) -> list[Draft]:
        endings = {*as_list(self.checkpoint.generation.eos_token_id), *as_list(self.tokenizer.eos_token_id)}
        stop_strings = tuple(as_list(self.checkpoint.generation.stop_strings))
        # Special tokens are left out of a reply's text, so they are found by number.
        endings |= {
            token
            for token, added in self.tokenizer.added_tokens_decoder.items()
            if added.special and added.content in stop_strings
        }
        decode = decoder(self.tokenizer, self._prompts.marks)
        ends_sentence = cache(lambda token: not SENTENCE_ENDS.isdisjoint(decode([token])))
        prompts: dict[tuple[str | None, ...], tuple[Tokens, str, Tokens]] = {}
        drafts = []
        for request in requests:
            trial = request.trial
            if (key := (trial.prompt, trial.completion, trial.base_opening, trial.lead_in)) not in prompts:
                context = self.context(trial)
                opening, source = self._prompts.opening(trial, context), self._prompts.source(context)
                prompts[key] = self.encode([context])[0], opening, source
            prompt, opening, source = prompts[key]
            self._room_after(len(source))
            limit = min(trial.max_tokens, self._room_after(len(prompt)))
            drafts.append(Draft(request, prompt, limit, endings, decode, ends_sentence, opening, source, stop_strings))
        return drafts

    def _reply(self, draft: Draft) -> Reply:
        text, reasoning = split_reasoning(draft.text)
        return Reply(
            text,
            draft.stop or "end",
            reasoning,
            input_tokens=len(draft.source) + len(draft.prompt),
            output_tokens=len(draft.tokens),
            revision=self.checkpoint.revision,
        )

    def _room_after(self, length: int) -> int:
        most = self.checkpoint.most_tokens
        if length >= most:
            raise PromptTooLong(f"A prompt has {length:,} tokens, and {self.name} reads at most {most:,}. Shorten it.")
        return most - length

    @cached_property
    def _fits_in_float32(self) -> bool:
        # Apple's GPU shares the CPU's memory.
        return self.device.type in ("cpu", "mps") or 4 * self.checkpoint.parameters < 0.75 * room_on(self.device)


def _switch(chosen: dict[str, Any], name: str, default: bool) -> bool:
    value = str(chosen.pop(name, default)).lower()
    if value not in ("true", "false"):
        raise InputError(f"The setting {name} must be true or false. Got {value}.")
    return value == "true"
