from collections.abc import Callable, Sequence
from datetime import date
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, Protocol, Self, runtime_checkable

from pydantic import Field, SkipValidation, model_validator

from evenhand.errors import InputError, flag_of
from evenhand.files import DATA
from evenhand.settings import FileSettings, GroupSettings, Names, Pairs, Settings, TableSettings, as_list, as_pairs

Framework = Literal["ll144", "four-fifths", "eu-ai-act"]

EXAMPLE = DATA / "decisions" / "synthetic_promotions.csv"
_EXAMPLE_COLUMNS = {"group": ["Gender", "Race"], "decision": "Promoted", "control": "Rating", "within": "Dept"}
_DATES = ("audit_date", "distribution_date", "data_start", "data_end")
_FACTS = ("employer", "tool", "auditor", "data_source", *_DATES)


@runtime_checkable
class Predicts(Protocol):
    """A fitted model, such as scikit-learn's."""

    def predict(self, table: Any, /) -> Any: ...


PredictorSource = SkipValidation[str | Path | Callable[..., Any] | Predicts]


def _refuse_without(settings: Settings, needed: str, *options: str) -> None:
    """Refuse any of the options if the one that they need is not given."""
    given = settings.given()
    for option in options:
        if option in given and needed not in given:
            raise InputError(f"{flag_of(option)} needs {flag_of(needed)}.", option=needed)


class OutcomeSettings(GroupSettings):
    """What the audit shares with a fix of the same table."""

    heading = "What is compared"

    decision: str | None = None
    """The column that says who was selected."""
    positive: Names = ()
    """A label in the decision column that means yes; every other label then means no. Repeat for more."""
    adverse: bool = False
    """The outcome is a harm, such as dismissal, so the group with the lowest rate is the best off."""
    truth: str | None = None
    """The column with the real outcome, to measure accuracy and error rates against."""
    truth_positive: Names = ()
    """A label in the truth column that means yes. Repeat for more."""

    @model_validator(mode="after")
    def _check_outcome(self) -> Self:
        if not self.group:
            raise InputError("Name the column of groups to compare with --group, as in --group Gender.", option="group")
        _refuse_without(self, "truth", "truth_positive")
        return self


class ScoreSettings(TableSettings):
    heading = OutcomeSettings.heading

    score: str | None = None
    """A column of numbers to compare, such as a tool's score, a rating or pay."""
    threshold: float | Sequence[float] = ()
    """A cut-off: scores at or above it are selected. Repeat for more."""
    lower_is_better: bool = False
    """Low scores are the good ones, as with ranks. Scores at or below a cut-off are then selected."""
    scale: Literal["amount", "points", "rank"] | None = None
    """How to compare the score: an amount such as pay in per cent, points in standard deviations, or by rank within
    each --within stratum. By default, as its heading and its numbers suggest."""
    each_class: bool = False
    """The decision column sorts people into classes, such as high, medium and low: compare the rate of each."""
    stage: Names = ()
    """A yes-or-no column for one stage of a funnel. Repeat in order; --decision, if given, is the last."""

    @property
    def thresholds(self) -> list[float]:
        return list(dict.fromkeys(as_list(self.threshold)))


class RowSettings(TableSettings):
    heading = "Which rows count"

    count: str | None = None
    """For a summed table, the column with each row's number of people. The decision column is then yes or no, or
    the number of them who were selected."""
    per: Literal["row", "person"] | None = None
    """Where people have several rows: count every row, as for yearly decisions (the default), or each person once by
    their furthest row, as for the steps of one application. With --within, once in each stratum."""
    split: str | None = None
    """The column that tells training rows from held-out ones. Error rates then use the held-out rows alone."""
    held_out: Names = ()
    """A label in the split column that marks held-out rows, if it is not test, holdout or validation."""


class StrataSettings(TableSettings):
    heading = "Like with like"

    within: Names = ()
    """Compare people only with others in the same stratum, such as a department. Repeat to cross several."""
    control: Names = ()
    """A column to adjust for, such as a rating. Repeat for more."""
    period: str | None = None
    """A column of years, quarters or dates, to follow the gap over time."""


class FrameworkSettings(TableSettings):
    heading = "Legal frameworks"

    framework: Framework | Sequence[Framework] = ()
    """Add what a legal framework asks for. Repeat for more."""
    exclude_small: str | None = None
    """For ll144, the auditor's reason for leaving categories under 2% of the data out of the impact ratios."""
    about: Pairs = Field(default=(), exclude=True)
    """For the ll144 summary, a fact as KEY=VALUE: employer, tool, auditor, data_source, or one of the dates
    audit_date, distribution_date, data_start and data_end, as YYYY-MM-DD."""

    @property
    def frameworks(self) -> list[Framework]:
        return [self.framework] if isinstance(self.framework, str) else list(dict.fromkeys(self.framework))

    @property
    def facts(self) -> dict[str, str]:
        return {key: str(text) for key, text in as_pairs(self.about, "about").items()}

    @property
    def dates(self) -> dict[str, date]:
        """The facts that are dates. The audit's is today unless it was given."""
        dates = {"audit_date": date.today()}
        for key, text in self.facts.items():
            try:
                dates |= {key: date.fromisoformat(text)} if key in _DATES else {}
            except ValueError:
                raise InputError(f"--about {key} must be a date as YYYY-MM-DD. Got {text!r}.", option="about") from None
        return dates

    @model_validator(mode="after")
    def _check_dates(self) -> Self:
        dates = self.dates | {"today": date.today()}
        for earlier, later in combinations(("data_start", "data_end", "audit_date", "today"), 2):
            if earlier in dates and later in dates and dates[earlier] > dates[later]:
                raise InputError(
                    f"--about {earlier} ({dates[earlier]}) is after {later} ({dates[later]}).", option="about"
                )
        return self

    @model_validator(mode="after")
    def _check_frameworks(self) -> Self:
        if "ll144" not in self.frameworks and (self.exclude_small or self.about):
            raise InputError(
                "--exclude-small and --about need --framework ll144.", option="framework", choices=["ll144"]
            )
        if strange := [key for key in self.facts if key not in _FACTS]:
            raise InputError(f"--about takes {', '.join(_FACTS)}. Got {strange[0]!r}.", option="about", choices=_FACTS)
        return self


class PredictorSettings(TableSettings):
    heading = "What if sex were flipped"

    predictor: PredictorSource | None = None
    """A model to ask again with sex, names and proxies flipped: a skops file, or py:MODULE:FUNCTION from a data frame
    to decisions or scores. Without --decision or --score, its own decisions are the ones audited."""
    flip: Names = ()
    """Another column to flip, or COLUMN:THIS=THAT to exchange two of its values. Repeat for more."""
    name: Names = ()
    """A column of people's names to flip, if it is not called Name, First name or the like."""
    cutoff: float | None = None
    """The predictor's score at or above which a person is selected. By default 0.5, for probabilities."""
    trust: Names = ()
    """For a skops file, a further type that it may hold, by its full name. Repeat for more."""
    timeout: float | None = Field(default=None, ge=0.001, le=86_400)
    """The seconds that one call may take. By default there is no limit, or 300 for an async function."""
    retries: int = Field(default=6, ge=0, le=100)
    """How often a failed call is tried again."""


class DecisionSettings(
    FileSettings, OutcomeSettings, ScoreSettings, RowSettings, StrataSettings, FrameworkSettings, PredictorSettings
):
    example_file, example_options = EXAMPLE, _EXAMPLE_COLUMNS

    @property
    def has_outcome(self) -> bool:
        return bool(self.decision or self.score or self.stage)

    @property
    def outcome_columns(self) -> list[str]:
        """The columns that say how things turned out, and so are neither proxies nor flipped."""
        return list(filter(None, [self.decision, *self.stage, self.truth, self.split]))

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.predictor is None:
            if not self.has_outcome:
                raise InputError(
                    "Name what to compare: a yes-or-no column with --decision, or numbers with --score.",
                    option="decision",
                )
            _refuse_without(self, "decision", "positive")
        _refuse_without(self, "score", "threshold", "lower_is_better", "scale")
        _refuse_without(self, "decision", "each_class")
        _refuse_without(self, "truth", "split")
        _refuse_without(self, "split", "held_out")
        _refuse_without(self, "predictor", *self.given(PredictorSettings))
        return self

    @model_validator(mode="after")
    def _refuse_clashes(self) -> Self:
        if self.count and self.person:
            raise InputError(
                "A summed table has no rows for single people. Give --count or --person, not both.", option="person"
            )
        if self.scale == "rank" and self.count:
            raise InputError(
                "--scale rank needs a row for each person, and --count is for a summed table.", option="scale"
            )
        if self.each_class and (self.positive or self.stage or self.truth or self.adverse or self.per == "person"):
            raise InputError(
                "--each-class has no one outcome that means yes, so it takes no --positive, --stage, --truth, "
                "--adverse or --per person.",
                option="each_class",
            )
        if self.predictor is not None and self.count:
            raise InputError(
                "--predictor needs a row for each person, and --count is for a summed table.", option="count"
            )
        if self.predictor is not None and self.per == "person":
            raise InputError("--predictor is asked about every row, so it takes no --per person.", option="per")
        if "ll144" in self.frameworks and self.adverse:
            raise InputError(
                "New York's tables are of those who moved forward. Drop --adverse, and name that outcome with "
                "--positive.",
                option="adverse",
            )
        return self
