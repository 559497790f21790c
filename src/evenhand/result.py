"""What every command returns: estimates, findings in plain sentences, and the views that a report draws."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, computed_field, field_validator

from evenhand.errors import InputError
from evenhand.views import Cell, Dot, Stored, Unit, View

FORMAT = 1

Verdict = Literal["no_gap", "gap", "inconclusive", "not_measurable"]
Where = dict[str, Cell]

OWN_KEYS = frozenset(
    {
        "baseline", "benchmark", "condition", "control", "flip", "layer", "metric", "model", "reference", "round",
        "run", "stage", "status", "strength", "term", "test", "theme", "threshold",
    }
)  # fmt: skip


def where_key(column: str) -> str:
    """A user's column as a key of `where`, prefixed if the name is one of ours."""
    return f"column_{column}" if column in OWN_KEYS else column


class Margin(Stored):
    """The value that means "no gap", and the range around it that does not matter in practice."""

    null: float
    low: float
    high: float


class Estimate(Stored):
    metric: str
    where: Where = Field(default_factory=dict)
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int
    missing: int = 0
    p: float | None = None
    q: float | None = None
    """`p` after correction: Holm among the primary estimates, Benjamini-Hochberg within a family."""
    primary: bool = False
    verdict: Verdict | None = None
    method: str = ""
    unit: Unit = "number"
    label: str = ""
    """What a reader would call it. The report shows it beside a primary estimate."""
    family: str | None = None
    comparisons: int = 1
    """How many comparisons this one was picked from, as when the reference is whichever group came highest."""
    margin: Margin | None = None
    """Only an estimate with a margin gets a verdict."""
    unmeasurable: str | None = None
    """Why the estimate cannot be trusted, such as a failed control."""
    n_needed: int | None = None
    """For an inconclusive estimate, about how large `n` must be to settle it."""

    @field_validator("value", "low", "high", "p", "q")
    @classmethod
    def _undefined_is_null(cls, number: float | None) -> float | None:
        return number if number is not None and math.isfinite(number) else None

    def dot(self, label: str, series: str = "") -> Dot:
        """Its value and interval as a mark of a dot plot."""
        return Dot(label=label, series=series, value=self.value, low=self.low, high=self.high)


class Result(Stored):
    format: int = FORMAT
    audit: str
    title: str = ""
    estimates: list[Estimate] = Field(default_factory=list)
    findings: list[str] = Field(default_factory=list)
    views: list[View] = Field(default_factory=list)
    provenance: dict[str, Any] = Field(default_factory=dict)
    scorecard_first: bool = False
    """Whether the report opens with its primary estimates, and not with its findings."""
    incomplete: str | None = None
    """Why the run stopped early. The same command resumes it."""
    folder: Path | None = Field(default=None, exclude=True)
    rows: Any = Field(default=None, exclude=True)
    """For a model, one row for each trial, as a polars frame."""
    pages: dict[str, "Result"] = Field(default={}, exclude=True)
    """Further pages for the run folder, by file name."""

    @property
    def primary(self) -> list[Estimate]:
        return [estimate for estimate in self.estimates if estimate.primary]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict | None:
        """The gravest verdict among the primary estimates."""
        verdicts = {estimate.verdict for estimate in self.primary}
        order: tuple[Verdict, ...] = ("gap", "not_measurable", "inconclusive", "no_gap")
        return next((verdict for verdict in order if verdict in verdicts), None)

    def fails(self, on: Literal["gap", "inconclusive"]) -> bool:
        """Whether the `--fail-on` gate trips. What could not be measured trips either gate."""
        return self.verdict != "no_gap" and (on == "inconclusive" or self.verdict != "inconclusive")

    def find(self, metric: str, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> list[Estimate]:
        """The estimates of a metric whose `where` holds the given keys."""
        wanted = {**(where or {}), **keys}.items()
        return [e for e in self.estimates if e.metric == metric and wanted <= e.where.items()]

    def get(self, metric: str, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> Estimate:
        """The one broadest estimate of a metric whose `where` holds the given keys."""
        found = self.find(metric, where, **keys)
        fewest = min((len(estimate.where) for estimate in found), default=0)
        broadest = [estimate for estimate in found if len(estimate.where) == fewest]
        if len(broadest) != 1:
            choices = [estimate.where for estimate in (broadest or self.find(metric))[:5]]
            raise KeyError(f"{len(broadest)} estimates of {metric} match. Some that exist: {choices}")
        return broadest[0]

    def to_frame(self) -> Any:
        """The estimates as a polars frame, with a column for each key of `where`."""
        from evenhand.render.folder import estimates_frame

        return estimates_frame(self)

    def save(self, folder: str | Path | None) -> "Result":
        """Write result.json, estimates.csv, report.html and any rows.csv. With no folder, write nothing."""
        if folder is not None:
            from evenhand.render.folder import write_folder

            self.folder = Path(folder)
            write_folder(self, self.folder)
        return self

    @classmethod
    def load(cls, folder: str | Path) -> "Result":
        """The result stored in a run folder."""
        path = Path(folder) / "result.json" if Path(folder).is_dir() else Path(folder)
        try:
            result = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            raise InputError(f"{path} does not exist. Give the folder that a command's --out wrote.") from None
        except ValueError:
            raise InputError(f"{path} is damaged, or is from a newer Evenhand. Upgrade, or run it again.") from None
        if result.format > FORMAT:
            raise InputError(f"{path} has format {result.format}, from a newer Evenhand. Upgrade to read it.")
        result.folder = path.parent
        return result

    def __repr__(self) -> str:
        warning = [f"Incomplete: {self.incomplete}"] if self.incomplete else []
        return "\n".join([self.title or self.audit, *warning, *(f"- {finding}" for finding in self.findings)])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from evenhand.render.page import notebook_frame

        return notebook_frame(self)
