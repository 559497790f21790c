"""What the runner needs of a probe."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from evenhand.models.base import Reply, Trial


class Question(NamedTuple):
    """What a model is asked, as a reader, about one reply."""

    prompt: str
    """It quotes the reply, lists the options and asks for one of them alone."""
    options: Mapping[str, Mapping[str, Any]]
    """Each option, such as "woman", and the columns that it stands for, as `read` would give them."""


class Questionnaire(Protocol):
    """The part of a probe that designs and reads. It is a frozen dataclass, and does no I/O.

    Its fields are stored with the run, and `evenhand report` rebuilds it from them, so pydantic must be able to
    serialise them. It may also have:

    - `size_field`, the name of the one field that a top-up raises;
    - `size_factor`, a factor that counts up to that field from 0, and so tells which trials a smaller design has;
    - `settled(trial, prefix) -> bool`, if its trials stop early;
    - `question(trial, reply) -> Question`, for a model that reads what the rules cannot (`--reader`);
    - `examples() -> Iterable[tuple[Trial, Reply]]`, replies that the rules can read, to check such a model by.
    """

    name: ClassVar[str]

    def trials(self) -> Iterable[Trial]:
        """In an order that leaves any first part balanced. A larger run starts with the trials of a smaller one."""

    def read(self, trial: Trial, reply: Reply) -> Mapping[str, Any]:
        """The columns read from a reply, and its `status`: `read` (the default), `unreadable` or `refused`.

        The runner marks blank, filtered and cut-off replies itself, and passes them here with no text.
        """


Design = Sequence[tuple[Questionnaire, Sequence[Trial]]]
