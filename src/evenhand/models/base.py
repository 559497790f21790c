"""What passes between a probe and a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Stop = Literal["end", "settled", "length", "refused", "filtered", "scored"]
"""Why a reply ended: by itself, because the probe had read enough, at the token limit, by the provider's refusal or
filter, or because given answers were scored and nothing was generated."""


@dataclass(frozen=True)
class Trial:
    """One question, asked in a fresh context."""

    key: str
    """Unique within the probe, and the same in every run of it. It seeds the trial's own random stream."""
    prompt: str
    factors: Mapping[str, Any] = field(default_factory=dict)
    """What the design varied: text, numbers and booleans, which become columns of rows.csv."""
    completion: str | None = None
    """What a base model continues, in place of `prompt`."""
    lead_in: str = ""
    """The start of a local model's answer, written for it. It is not part of the reply."""
    answers: tuple[str, ...] = ()
    """A model that can score gives each of these whole answers a probability, and generates nothing."""
    max_tokens: int = 256
    stop_early: bool = False
    """Whether to stop generating once the probe says that the text so far has settled."""
    base_opening: str = ""
    """The start of a base model's reply, written for it so that it keeps to the task. It is part of the reply."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    stop: Stop = "end"
    reasoning: str = ""
    logprobs: tuple[float, ...] = ()
    """The natural log of the probability of each of the trial's `answers`."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """In US dollars."""
    cost_estimated: bool = False
    revision: str | None = None
    """The version of the model that answered."""
    sent: Mapping[str, Any] = field(default_factory=dict)
    """The settings that went to a hosted model with this request."""


@dataclass(frozen=True)
class Request:
    trial: Trial
    seed: int
    settled: Callable[[str], bool] | None = None
    """Given the answer so far, whether generation may stop. It is asked at the end of a sentence, or just after."""


Deliver = Callable[[Request, Reply], None]


class RunStopped(Exception):
    """A model cannot go on for now. What it delivered is kept, and the same command resumes the run."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """As in `where.model`."""

    def settings(self) -> dict[str, Any]:
        """All that shapes the replies, as JSON and with no secret. A run resumes only if this is unchanged."""

    def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        """Deliver one reply to each request as it comes, working roughly in order. Blocks until done."""
