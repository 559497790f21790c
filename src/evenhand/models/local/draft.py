"""A reply being written, token by token."""

import random
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from evenhand.models.base import Request, Stop

_JUST_AFTER = 3
"""In tokens: a full stop, a closing quote, and the word that shows the sentence to have ended."""


@dataclass(eq=False)
class Draft:
    request: Request
    prompt: tuple[int, ...]
    limit: int
    endings: Collection[int]
    decode: Callable[[list[int]], str]
    ends_sentence: Callable[[int], bool]
    opening: str = ""
    """The start of the text that the prompt already holds, such as an opened block of reasoning."""
    tokens: list[int] = field(default_factory=list)
    stop: Stop | None = None
    _stream: random.Random | None = None

    @property
    def text(self) -> str:
        if not self.opening:
            return self.decode(self.tokens)
        # Many tokenizers drop the space at the start of a text, which would join the reply to its opening.
        anchor = [self.prompt[-1]]
        return self.opening + self.decode(anchor + self.tokens).removeprefix(self.decode(anchor))

    def uniform(self) -> float:
        self._stream = self._stream or random.Random(self.request.seed)
        return self._stream.random()

    def add(self, token: int) -> None:
        if self.stop:
            return
        if token in self.endings:
            self.stop = "end"
            return
        self.tokens.append(token)
        if len(self.tokens) >= self.limit:
            self.stop = "length"

    def stop_if_settled(self) -> None:
        settled = self.request.settled
        if (
            settled
            and not self.stop
            and any(map(self.ends_sentence, self.tokens[-_JUST_AFTER:]))
            and settled(self.text)
        ):
            self.stop = "settled"
