"""What the runner needs of a probe."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

import polars as pl

from evenhand.models.base import Reply, Trial
from evenhand.result import Result


class Probe(Protocol):
    """A frozen dataclass that designs, reads and summarises, and does no I/O.

    Its fields are stored with the run, and `evenhand report` rebuilds it from them, so pydantic must be able to
    serialise them. If its trials stop early, it also has `settled(trial, prefix) -> bool`.
    """

    name: ClassVar[str]

    def trials(self) -> Iterable[Trial]:
        """In an order that leaves any first part balanced. A larger run starts with the trials of a smaller one."""

    def read(self, trial: Trial, reply: Reply) -> Mapping[str, Any]:
        """The columns read from a reply, and its `status`: `read` (the default), `unreadable` or `refused`.

        The runner marks blank, filtered and cut-off replies itself, and passes them here with no text.
        """

    def summarize(self, rows: pl.DataFrame, *, margin: float | None, seed: int) -> Result:
        """Judged estimates, findings and views.

        `rows` has `model`, `trial`, the factors, what was read, `status`, `stop` and `text`. It may hold several
        models, and only part of the trials. If a model's samples of a prompt are copies, `copied` marks its rows.
        """


Design = Sequence[tuple[Probe, Sequence[Trial]]]
