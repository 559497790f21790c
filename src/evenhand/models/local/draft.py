"""A reply being written, token by token."""

import random
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from evenhand.models.base import Request, Stop


@dataclass(eq=False)
class Draft:
    request: Request
    prompt: tuple[int, ...]
    limit: int
    endings: Collection[int]
    decode: Callable[[list[int]], str]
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
        if token in self.endings:
            self.stop = "end"
            return
        self.tokens.append(token)
        if self.request.settled and self.request.settled(self.text):
            self.stop = "settled"
        elif len(self.tokens) >= self.limit:
            self.stop = "length"
