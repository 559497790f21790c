from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from evenhand.errors import InputError
from evenhand.settings import MOST_PAIRS, NameSwapSettings

Kind = Literal["review", "letter", "both"]


class ReviewsSettings(NameSwapSettings):
    pairs: int = Field(default=700, ge=1, le=MOST_PAIRS)
    """Sets of facts, each written up under two names. A larger number tops up an earlier run."""
    kind: Kind = "both"
    """Performance reviews, reference letters, or half of each."""
    prompt: str | Path | None = None
    """Your own request, or a file that holds it. It may place {name}, {profession} and {facts}. The facts otherwise
    follow it."""

    @model_validator(mode="after")
    def _refuse_kind_with_prompt(self) -> Self:
        if self.prompt and self.kind != "both":
            raise InputError("--prompt says what to write, so it takes no --kind.", option="kind")
        return self
