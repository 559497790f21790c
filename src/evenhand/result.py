"""What every command returns: estimates, findings in plain sentences, and the views that a report draws."""

from collections.abc import Mapping
from operator import not_
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, computed_field

from evenhand.errors import InputError
from evenhand.estimates import Estimate, Estimates, Key, Margin, Verdict, Where
from evenhand.folder import FORMAT, RESULT, RunFolder
from evenhand.views import Cell, Dot, Stored, Unit, View

if TYPE_CHECKING:
    from polars import DataFrame
else:
    DataFrame = Any  # polars is slow to import, and --help does not need it.


def check_gate(on: str | None, command: str) -> None:
    """Refuses a `--fail-on` that a command could never trip, or would always."""
    if on == "worse" and command != "compare":
        raise InputError(
            "Only a comparison has an earlier run to be worse than. Gate this command on gap or inconclusive, or give "
            "both runs to: evenhand compare OLD NEW --fail-on worse",
            option="fail_on",
            choices=["gap", "inconclusive"],
        )


class Subject(Stored):
    """An estimate that a finding is about."""

    metric: str
    where: Where

    @property
    def key(self) -> Key:
        return self.metric, frozenset(self.where.items())


class Finding(Stored):
    text: str
    kind: Literal["headline", "detail", "caution"]
    """A headline is about a primary estimate. A caution says how far to trust the others, or what was left out."""
    about: list[Subject] = Field(default_factory=list)
    urgent: bool = False
    """Whether it changes how everything else reads, and so comes first."""
    figure: int | None = Field(default=None, exclude_if=lambda place: place is None)
    """The place among the result's views of the one that shows it."""

    def prefixed(self, prefix: str) -> "Finding":
        """With the name of its model or probe in front."""
        return self.model_copy(update={"text": f"{prefix}: {self.text}"})


class Badge(Stored):
    text: str
    tone: str
    """The verdict whose colour it takes, or `better`."""


class Gauge(Stored):
    """A row of the first screen's chart: a primary estimate against its margin."""

    about: Subject
    label: str
    figure: str
    badge: Badge
    now: Dot
    before: Dot | None = None
    """Where it stood before a fix, or in an earlier run."""
    is_better: bool | None = None
    unit: Unit
    margin: Margin | None
    favoured_below: str = ""
    favoured_above: str = ""


class Favour(Stored):
    """Who is better off when an estimate is above its null, and who when it is below."""

    about: Subject
    above: str
    below: str


class KeyPoint(Stored):
    """A short finding on the first screen."""

    text: str
    is_caution: bool = False
    finding: int | None = None
    """The place among the result's findings of the one that says it in full."""


class Overview(Stored):
    """The first screen of the page, the terminal and summary.md."""

    title: str
    badges: list[Badge]
    answer: str
    """The verdict as one sentence, which says who is favoured."""
    certainty: str
    gauges: list[Gauge]
    shown: int = 1
    """How many of the gauges fit on the first screen."""
    points: list[KeyPoint] = Field(default_factory=list)
    next_step: str
    command: list[str] = Field(default_factory=list)
    """The words after `evenhand` that take the next step, if any do."""
    favours: list[Favour] = Field(default_factory=list)
    """For each primary estimate and each gap, so that a comparison of runs can name the sides too."""


class Result(Stored):
    format: int = FORMAT
    audit: str
    title: str = ""
    estimates: list[Estimate] = Field(default_factory=list)
    findings: list[str] = Field(default_factory=list)
    annotated_findings: list[Finding] = Field(default_factory=list, exclude_if=not_)
    """The findings in the same order, each with its kind and the estimates that it is about."""
    overview: Overview | None = Field(default=None, exclude_if=not_)
    views: list[View] = Field(default_factory=list)
    provenance: dict[str, Any] = Field(default_factory=dict)
    scorecard_first: bool = False
    """Whether the report's scorecard comes before its findings."""
    incomplete: str | None = None
    """Why the run stopped early. The same command resumes it."""
    folder: Path | None = Field(default=None, exclude=True)
    rows: DataFrame | None = Field(default=None, exclude=True)
    """For a model, one row for each trial."""
    pages: dict[str, "Result"] = Field(default={}, exclude=True)
    """Further pages for the run folder, by file name."""

    @property
    def primary(self) -> list[Estimate]:
        return Estimates(self.estimates).primary

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict | None:
        """The gravest verdict among the primary estimates."""
        return Estimates(self.estimates).verdict

    def fails(self, on: Literal["gap", "inconclusive", "worse"]) -> bool:
        """Whether the `--fail-on` gate trips. What could not be measured trips it, unless it cannot be `worse`."""
        check_gate(on, self.audit)
        if on == "worse" and self.verdict in ("gap", "not_measurable"):
            unknown = any(e.verdict == "not_measurable" and e.trend != "cleared" for e in self.primary)
            return unknown or any(e.verdict == "gap" and e.may_be_worse for e in self.primary)
        if self.verdict == "inconclusive":
            return on == "inconclusive"
        return self.verdict != "no_gap"

    def find(self, metric: str, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> list[Estimate]:
        """The estimates of a metric whose `where` holds the given keys."""
        return Estimates(self.estimates).find(metric, where, **keys)

    def get(self, metric: str, where: Mapping[str, Cell] | None = None, /, **keys: Cell) -> Estimate:
        """The one broadest estimate of a metric whose `where` holds the given keys."""
        return Estimates(self.estimates).get(metric, where, **keys)

    def to_frame(self) -> DataFrame:
        """The estimates, with a column for each key of `where`."""
        from evenhand.render.saving import estimates_frame

        return estimates_frame(self)

    def save(self, folder: str | Path | None) -> "Result":
        """Write result.json, estimates.csv, report.html, summary.md and any rows.csv. With no folder, write nothing."""
        from evenhand.render.saving import save

        with RunFolder(self.audit, folder) as target:
            target.revisit(self.folder)
            return save(self, target)

    @classmethod
    def load(cls, folder: str | Path) -> "Result":
        """The result stored in a run folder."""
        path = Path(folder) / RESULT if Path(folder).is_dir() else Path(folder)
        try:
            result = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            advice = "Give the folder that a command wrote. If that command was interrupted, run it again."
            raise InputError(f"{path} does not exist. {advice}") from None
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
