from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from evenhand.audits.screening.settings import ScreenerSettings
from evenhand.config import read_config
from evenhand.errors import InputError
from evenhand.settings import CommaList, Names

_USUAL_PROXIES = ("club", "leave")
UNKNOWN_PROXY = "pastimes"


class BlindSettings(ScreenerSettings):
    heading = "Blinding"
    follows = {"screening": ("condition",), "hiring": ("condition",)}  # noqa: RUF012

    kind: Literal["score", "rank", "embed", "choose"] | None = None  # type: ignore[assignment]
    """What the system does, where its name, signature or prompt does not say: score a CV, rank a pool, embed texts, or
    choose one of two CVs, as in `hiring`."""
    prompt: str | Path | None = None  # type: ignore[assignment]
    """For a chat model, your own request, or its file. It places {job}, and {cv} to score one, {cvs} to rank them, or
    {cv1} and {cv2} to choose. With --kind choose it is as for `hiring`."""
    mask: Names = Field(default=(), exclude=True)
    """A word or phrase to hide as well, such as a proxy that the report names. Repeat for more."""
    group: str | None = None
    """The column of gender in a table of --cvs, to measure how well the blinded CVs still give it away."""
    condition: CommaList = ()
    """The conditions of `screening` to run besides names and pastimes. By default club and leave."""

    @property
    def added_conditions(self) -> tuple[str, ...]:
        return tuple(sorted({UNKNOWN_PROXY, *(super().added_conditions if self.condition else _USUAL_PROXIES)}))

    @property
    def has_folder(self) -> bool:
        return isinstance(self.cvs, str | Path) and Path(self.cvs).expanduser().is_dir()

    @model_validator(mode="before")
    @classmethod
    def _chooses_after_hiring(cls, given: dict[str, Any]) -> dict[str, Any]:
        follows_hiring = (
            "config" in given and read_config(Path(given["config"]).expanduser()).get("command") == "hiring"
        )
        return {"kind": "choose", **given} if follows_hiring else given

    @model_validator(mode="after")
    def _one_system(self) -> Self:
        if len(self.models) != 1:
            raise InputError("Name one system, such as py:ranker:score.", option="models")
        if self.group and (self.cvs is None or self.has_folder):
            raise InputError(
                "--group names a column of a table of --cvs. Nobody's gender is guessed from their name.",
                option="group",
            )
        return self
