"""A Python function as a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from evenhand.models.base import Deliver, Reply, Request


@dataclass(frozen=True)
class FunctionModel:
    name: str
    function: Callable[..., Any]

    def settings(self) -> dict[str, Any]:
        return {}

    def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        for request in requests:
            deliver(request, Reply(self.function(request.trial.prompt) or ""))
