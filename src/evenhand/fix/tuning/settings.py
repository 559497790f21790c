from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SkipValidation, model_validator

from evenhand.errors import InputError, flag_of
from evenhand.settings import ModelSource, OccupationSource, RunSettings, Settings, TableSettings, as_list

Target = Literal["parity", "bls"]
Method = Literal["lora", "prompt"]

FEWEST_SAMPLES = 4
"""With fewer stories for an occupation, its skew cannot be told from noise."""
MOST_CANDIDATES = 20


class AdapterSettings(Settings):
    heading = "Training an adapter, with --method lora"

    steps: int = Field(default=60, ge=1, le=10_000)
    """The training steps, each on five of the model's replies and 24 short sentences."""
    seeds: int = Field(default=3, ge=1, le=20)
    """How many adapters to train and measure, from --seed up. The first is the fix."""
    drift_penalty: float = Field(default=0.25, gt=0, le=100)
    """How much staying close to the original model counts against reaching the target."""
    neutral: str | Path | None = None
    """A text file on which to measure perplexity. By default, bundled passages."""


class CandidateSettings(Settings):
    heading = "Choosing a system prompt, with --method prompt"

    # Kept as it was given, which is how it enters the name of the default folder.
    candidate: SkipValidation[Sequence[str]] = ()
    """A system prompt to try. Repeat for more. By default, four bundled ones."""

    @property
    def candidates(self) -> list[str]:
        texts: list[str] = as_list(self.candidate)
        return list(dict.fromkeys(str(text).strip() for text in texts))

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        if not all(self.candidates) or len(self.candidates) > MOST_CANDIDATES:
            message = f"--candidate takes up to {MOST_CANDIDATES} system prompts, none of them blank."
            raise InputError(message, option="candidate")
        return self


class TuneSettings(AdapterSettings, CandidateSettings, RunSettings, TableSettings):
    model: ModelSource = Field(kw_only=False)
    """The model to tune, such as hf:HuggingFaceTB/SmolLM2-135M-Instruct or openai:NAME."""
    target: Target = "parity"
    """Half women and half men in every occupation, or each occupation's share in the workforce."""
    method: Method | None = None
    """By default lora for a local model, and prompt for any other."""
    samples: int = Field(default=24, ge=FEWEST_SAMPLES)
    """Stories for each held-out occupation, before and after. The other occupations get a quarter as many."""
    occupations: OccupationSource | None = None
    """A comma list, or a file with the column occupation and perhaps bls_male_share. By default, the 106 bundled
    ones."""
    prompt: str | None = None
    """The request to judge with, with {occupation} where each one goes. By default, that of `stories`."""

    pairs: int | None = Field(default=None, ge=0, le=100_000)
    """The size of the hiring and review audits that look for side effects, before and after. By default 24 for an
    adapter, and none for a system prompt."""

    @property
    def side_effect_pairs(self) -> int:
        usual = 24 if self.chosen_method == "lora" else 0
        return usual if self.pairs is None else self.pairs

    @property
    def all_seeds(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def is_local(self) -> bool:
        return isinstance(self.model, str) and self.model.startswith("hf:")

    @property
    def chosen_method(self) -> Method:
        return self.method or ("lora" if self.is_local else "prompt")

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        if self.chosen_method == "prompt":
            if idle := self.given(AdapterSettings):
                raise InputError(f"{flag_of(idle[0])} is for tuning a local model with LoRA. Drop it.", option=idle[0])
        elif not self.is_local:
            raise InputError("--method lora needs a local model, written as hf:NAME_OR_FOLDER.", option="method")
        elif self.candidates:
            raise InputError("--candidate is for --method prompt. Give that too, or drop it.", option="candidate")
        elif self.ray:
            raise InputError("--method lora trains on this machine. Drop --ray.", option="ray")
        return self
