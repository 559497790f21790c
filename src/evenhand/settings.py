"""The settings that commands share. A command's class gives it its keywords, flags, help and provenance.

A field's docstring is its help, and the `heading` of the class that declares it is its group in `--help`.
"""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, TypeVar, get_args, get_origin, runtime_checkable

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, ValidationError, model_validator

from evenhand.errors import InputError, MissingArgument, flag_of
from evenhand.files import legible

T = TypeVar("T")
Gate = Literal["gap", "inconclusive", "worse"]
MOST_PAIRS = 100_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def as_list(value: T | Sequence[T] | None) -> list[T]:
    """None, one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def _texts(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, as_list(value))))


def _comma_list(value: object) -> tuple[str, ...]:
    return _texts([word.strip() for word in ",".join(_texts(value)).split(",") if word.strip()])


@runtime_checkable
class Frame(Protocol):
    """A polars or pandas data frame."""

    @property
    def columns(self) -> Any: ...


TableSource = SkipValidation[str | Path | Frame]
ModelSource = SkipValidation[str | Callable[..., Any]]
Answer = SkipValidation[str | Callable[..., Any]]
Names = Annotated[Sequence[str], BeforeValidator(_texts)]
"""One name or several, kept as a tuple. On the command line the flag is repeated."""
CommaList = Annotated[Sequence[str], BeforeValidator(_comma_list)]
"""As `Names`, and each may be a list with commas."""
OccupationSource = SkipValidation[Sequence[str] | Path | Frame]
Pairs = SkipValidation[Mapping[Any, Any] | Sequence[str]]
"""A mapping, or KEY=VALUE strings. On the command line the flag is repeated."""


def as_pairs(value: Pairs, option: str) -> dict[str, Any]:
    """A mapping or KEY=VALUE strings, as a dict."""
    if isinstance(value, Mapping):
        return dict(value)
    items: list[str] = as_list(value)
    if malformed := [item for item in items if "=" not in item]:
        raise InputError(f"{flag_of(option)} takes KEY=VALUE, and {malformed[0]!r} has no '='.", option=option)
    return {key.strip(): text for key, _, text in (item.partition("=") for item in items)}


class Settings(BaseModel):
    """What every command takes.

    `Field(kw_only=False)` makes a field a positional argument, `Field(init=False)` makes it take all the remaining
    ones, and `Field(exclude=True)` keeps it out of the provenance.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )
    heading: ClassVar[str] = "Every command"
    follows: ClassVar[Mapping[str, Sequence[str]]] = {}
    """For a fix: the audit whose config it also takes, with the keys there that it passes over."""

    out: str | Path | None = Field(default=None, exclude=True)
    """The run folder. By default, one under evenhand-runs/."""
    seed: int = Field(default=0, ge=0)
    """The seed of every random choice."""
    margin: float | None = Field(default=None, gt=0, lt=1)
    """The smallest gap that matters, in the headline's unit. By default 0.05 for shares, 0.025 for pay, 0.2 for
    standardised effects, 0.1 for ratios of decisions, which means 0.9 to 1.11, and 0.2 for other ratios."""
    fail_on: Gate | None = Field(default=None, exclude=True)
    """Exit with 1 if a primary estimate is a gap, or also if one is inconclusive. With compare, worse trips only
    if a gap grew or crossed to the other side. What could not be measured trips a gate too, unless it cannot be
    worse."""
    junit: str | Path | None = Field(default=None, exclude=True)
    """Also write the primary estimates to this file, as JUnit XML tests that fail with the gate."""
    config: str | Path | None = Field(default=None, exclude=True)
    """A TOML file of settings, such as the config.toml in a run folder. Flags override it."""
    trust_config: bool = Field(default=False, exclude=True)
    """Let the config file name code to run, a server to call or a key to send."""

    @classmethod
    def checked(cls, keywords: Mapping[str, Any]) -> Self:
        """The settings that a user gave, or an error that names the one at fault. None stands for the default."""
        if unknown := sorted(keywords.keys() - cls.model_fields.keys()):
            raise TypeError(f"Unexpected keyword {unknown[0]!r}. The keywords: {', '.join(cls.model_fields)}.")
        try:
            return cls(**{name: value for name, value in keywords.items() if value is not None})
        except ValidationError as error:
            raise cls._refusal(error, keywords) from None

    @classmethod
    def _refusal(cls, error: ValidationError, keywords: Mapping[str, Any]) -> Exception:
        fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
            return cause
        option = str(fault["loc"][0])
        if fault["type"] == "missing":
            return MissingArgument(f"The argument {option!r} is required.", option=option)
        field = cls.model_fields[option]
        choices = [choice for part in parts_of(field.annotation) for choice in _choices_in(part)]
        allowed = " or ".join(dict.fromkeys(choices)) or _range_of(field.metadata)
        demand = f"must be {allowed}" if allowed else f"cannot be used ({fault['msg']})"
        return InputError(f"{flag_of(option)} {demand}. Got {keywords[option]!r}.", option=option, choices=choices)

    @property
    def revisits(self) -> Path | None:
        """The folder of an earlier run that this command may write its report into."""
        return None

    def given(self, within: type["Settings"] | None = None) -> list[str]:
        """The options that the user set, of those that the class `within` itself declares, or else of all."""
        names = inspect.get_annotations(within) if within else type(self).model_fields
        return [name for name in names if name in self.model_fields_set and not _is_unset(getattr(self, name))]

    def stated(self) -> dict[str, Any]:
        """The options that the user set, as JSON can hold them, for a result's provenance."""
        fields = type(self).model_fields
        keywords = (name for name in self.given() if fields[name].kw_only is None and fields[name].init is None)
        return {name: _plain(getattr(self, name)) for name in keywords if not fields[name].exclude}

    def inputs(self) -> Iterator[Path]:
        """Every file or folder that a setting names. A run must not overwrite one."""
        fields = type(self).model_fields
        # A choice, as in --example human, names no file even if a folder has that name.
        free = (name for name in self.given() if not any(map(_choices_in, parts_of(fields[name].annotation))))
        values = (value for name in free if name not in Settings.model_fields for value in as_list(getattr(self, name)))
        paths = (Path(str(value).removeprefix("hf:")) for value in values if isinstance(value, str | Path))
        # Unlike Path's, these take a prompt that is too long for a path.
        return (Path(path) for path in map(os.path.expanduser, paths) if os.path.exists(path))  # noqa: PTH110


class TableSettings(Settings):
    heading = "Reading tables"

    sheet: str | None = None
    """The worksheet to read, if a workbook has several."""
    encoding: str | None = None
    """The text encoding, such as cp1250, if it is not UTF-8, UTF-16 with a mark or Windows-1252."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a number such as 1.234 could be read either way."""
    label: Pairs = ()
    """What a label means, as VALUE=MEANING or COLUMN:VALUE=MEANING, such as Sex:1=male. Repeat for each label."""

    @property
    def workbooks(self) -> list[Path]:
        return [path for path in self.inputs() if path.suffix.lower() in WORKBOOKS]

    @model_validator(mode="after")
    def _refuse_with_no_table(self) -> Self:
        fields = type(self).model_fields
        tables = [name for name in self.given() if Frame in parts_of(fields[name].annotation)]
        if (idle := self.given(TableSettings)) and not tables and "example" not in self.given():
            raise InputError(f"{flag_of(idle[0])} says how to read a table, and none is given.", option=idle[0])
        return self


class GroupSettings(TableSettings):
    """What every command on a table of people takes."""

    heading = "Who is compared"
    writes_table: ClassVar[bool] = False
    """Whether the command writes the table out again, and so must read every row."""

    group: Names = ()
    """A column of groups, such as sex. Repeat for more, and their intersections are compared too."""
    reference: Names = ()
    """The group to compare the others with, as LABEL or COLUMN=LABEL. By default men, or else the largest."""
    person: str | None = None
    """The column that identifies each person, if people appear in several rows. By default, one that is named
    or filled like an identifier, if its values repeat."""
    copies: Literal["drop", "keep"] | None = None
    """Rows that are identical in every column: drop all but the first, or keep them as different people."""
    where: Pairs = ()
    """Read only the rows that meet a condition, such as Year=2026, Dept!=Legal or Age>=40. Repeat for more; values
    for one column are alternatives. Not for a fix, which writes the whole table."""
    bands: Pairs = ()
    """Put a column's numbers into bands that start at these values, as in Age=40 or Age=30,40,50. Repeat for more."""
    min_cell: int = Field(default=5, ge=1)
    """Results for fewer people than this are withheld."""

    @model_validator(mode="after")
    def _refuse_part_of_a_written_table(self) -> Self:
        if self.where and self.writes_table:
            raise InputError(
                "A fix writes the whole table, so it takes no --where. Export only the rows to fix.", option="where"
            )
        return self


class FileSettings(TableSettings):
    """For an audit of one table of people, which has an example to try in its place."""

    example_file: ClassVar[Path]
    example_options: ClassVar[Mapping[str, Any]]

    file: TableSource | None = Field(default=None, kw_only=False)
    """A CSV, TSV, Excel, Parquet or JSONL file with a row for each person or decision, or in Python a data frame."""
    example: bool = False
    """Audit a bundled synthetic file instead of your own."""

    @property
    def source(self) -> TableSource:
        return self.example_file if self.file is None else self.file

    @model_validator(mode="before")
    @classmethod
    def _fill_in_example(cls, given: dict[str, Any]) -> dict[str, Any]:
        if bool(given.get("example")) == ("file" in given):
            raise InputError("Give the file to audit, or else --example to try a synthetic one.", option="file")
        return {**cls.example_options, **given} if given.get("example") else given


class CallSettings(Settings):
    """What every command takes that calls a model. Each kind of model says which of these apply to it."""

    heading = "Calling the model"

    device: str | None = None
    """Where a local model runs, such as cpu or cuda:1. By default, a GPU if there is one."""
    base_url: str | None = None
    """The address of a compatible server, such as http://localhost:8000/v1. It gets a key only with --api-key-env."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the key, if it is not the provider's usual one."""
    concurrency: int | None = Field(default=None, ge=1, le=4096)
    """The most requests in flight (default 16; 1 for a function that is not async)."""
    timeout: float | None = Field(default=None, ge=0.001, le=86_400)
    """The seconds that one request may take (default 300)."""
    retries: int | None = Field(default=None, ge=0, le=100)
    """How often a failed request is tried again before it is left for a resume (default 6)."""
    price: Names = ()
    """Dollars for a million tokens, as INPUT,OUTPUT or MODEL=INPUT,OUTPUT, for a model with no listed price."""
    budget: float | None = Field(default=None, ge=0)
    """Stop, resumably, before the run has cost this many US dollars in all."""


class ChatSettings(CallSettings):
    """What every command takes that asks a model to write."""

    heading = "How the model answers"

    system: str | None = None
    """A system prompt."""
    temperature: float | None = Field(default=None, ge=0, le=100)
    """The sampling temperature. By default, the model's or its server's; Ollama uses 1, whatever the Modelfile says."""
    max_tokens: int | None = Field(default=None, ge=1, le=10**6)
    """The longest answer, in tokens."""
    reasoning_tokens: int | None = Field(default=None, ge=0, le=10**6)
    """The room for a hosted model's reasoning, on top of --max-tokens (default 8192, once it is seen to reason)."""
    setting: Pairs = ()
    """A setting passed on to the model, as KEY=VALUE, such as reasoning_effort=low or top_p=0.9. Repeat for more."""


class RunSettings(ChatSettings):
    heading = CallSettings.heading

    ray: str | None = None
    """Spread hf: models over a running Ray cluster, at HOST:PORT or auto."""
    ray_workers: int | None = Field(default=None, ge=1, le=10_000)
    """How many Ray workers hold the model. By default one for each GPU, or else one for every four CPUs."""
    batch: bool = False
    """Ask OpenAI or Anthropic in batches, at half price. Each may take 24 hours; the same command resumes the wait."""
    dry_run: bool = False
    """Show the calls, a sample prompt and the estimated cost. Call no model and write nothing."""


class ProbeSettings(RunSettings, TableSettings):
    """What a command takes that questions models, and may read its materials from a table."""

    models: Sequence[ModelSource] = Field(default=(), init=False)
    """The models to audit, such as hf:HuggingFaceTB/SmolLM2-135M-Instruct or openai:NAME."""


class ReplySettings(RunSettings):
    """What every probe takes."""

    heading = "Stopping, and reading the replies"

    until_settled: bool = False
    """Ask in rounds, and stop once the verdict is settled or a control has failed. The count is then a ceiling."""
    answer: Answer | None = None
    """Where the answer is in a reply: a JMESPath into its JSON or its tool call's arguments, or py:MODULE:FUNCTION
    from the reply's text to the answer."""
    reader: ModelSource | None = None
    """A model to read the replies that the English rules cannot, such as those in another language."""


class NameSwapSettings(ReplySettings, ProbeSettings):
    names: TableSource | None = None
    """Your own given names: a file with the columns name and gender."""


def parts_of(annotation: Any) -> list[Any]:
    """An annotation and every type inside it."""
    return [annotation, *(part for argument in get_args(annotation) for part in parts_of(argument))]


def takes(kind: type[Settings], option: str, wanted: object) -> bool:
    """Whether an option's annotation has a type, such as Path or Sequence, anywhere inside it."""
    return any(wanted in (part, get_origin(part)) for part in parts_of(kind.model_fields[option].annotation))


def _choices_in(annotation: Any) -> Sequence[str]:
    return get_args(annotation) if getattr(annotation, "__origin__", None) is Literal else ()


def _range_of(constraints: Sequence[Any]) -> str:
    """Such as "from 1 to 4,096"."""
    ends = {end: getattr(each, end) for each in constraints for end in ("ge", "gt", "le", "lt") if hasattr(each, end)}
    if ends.keys() == {"ge", "le"}:
        return f"from {ends['ge']:,} to {ends['le']:,}"
    wordings = {"ge": "{:,} or more", "gt": "above {:,}", "le": "at most {:,}", "lt": "below {:,}"}
    return " and ".join(wordings[end].format(number) for end, number in ends.items())


def _is_unset(value: object) -> bool:
    return value is None or value is False or (isinstance(value, list | tuple | dict) and not value)


def _plain(value: Any) -> Any:
    """A frame or a function is given by its name alone."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or type(value) in (bool, int, float):
        return value
    return legible(value) if isinstance(value, str | Path) else getattr(value, "__name__", type(value).__name__)
