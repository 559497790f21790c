"""A run folder's record: run.json says what was asked, and replies.jsonl holds every reply as it came."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError

from evenhand.errors import InputError
from evenhand.files import replacing
from evenhand.models.base import Reply, RunStopped, Trial

FORMAT = 1


class Plan(BaseModel):
    format: int = FORMAT
    audit: str
    seed: int
    max_tokens: int | None
    models: dict[str, dict[str, Any]]
    """Each model's settings, by name."""
    probes: dict[str, dict[str, Any]]
    """Each probe's fields, by name."""


@dataclass(frozen=True)
class Entry:
    """A line of replies.jsonl."""

    model: str
    probe: str
    trial: Trial
    reply: Reply

    @property
    def key(self) -> tuple[str, str, str]:
        return self.model, self.probe, self.trial.key


_LINE = TypeAdapter(Entry)


class Record:
    """The replies so far. With no file, they are only held in memory."""

    def __init__(self, entries: list[Entry], file: BinaryIO | None = None) -> None:
        self.entries = {entry.key: entry for entry in entries}
        self._file = file

    def add(self, entry: Entry) -> None:
        if self._file:
            try:
                self._file.write(_LINE.dump_json(entry) + b"\n")
                self._file.flush()
            except OSError as error:
                raise RunStopped(f"The record could not be written: {error.strerror}.") from error
        self.entries[entry.key] = entry


@contextmanager
def open_record(folder: Path | None, plan: Plan) -> Iterator[Record]:
    """The folder's record, locked against other processes, if its earlier replies fit the plan."""
    if folder is None:
        yield Record([])
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is using {folder}. Wait for it, or give another --out.") from None
    with lock, (folder / "replies.jsonl").open("a+b") as file:
        entries = read_entries(folder)
        if entries:
            _check_resumable(read_plan(folder), plan, folder)
        with replacing(folder / "run.json") as scratch:
            scratch.write_text(plan.model_dump_json(indent=1), encoding="utf-8")
        # A kill can leave half a line, which the next line must not be joined to.
        file.seek(0)
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        yield Record(entries, file)


def read_plan(folder: Path) -> Plan:
    return Plan.model_validate_json((folder / "run.json").read_bytes())


def read_entries(folder: Path) -> list[Entry]:
    entries = []
    with (folder / "replies.jsonl").open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.endswith(b"\n"):
                    entries.append(_LINE.validate_json(line))
            except ValidationError:
                raise InputError(
                    f"Line {number} of {file.name} is damaged. Delete it to ask that trial again."
                ) from None
    return entries


def _check_resumable(stored: Plan, plan: Plan, folder: Path) -> None:
    """Only a probe's counts, such as `samples`, may change, and only upward."""
    before, now = _flat(stored), _flat(plan)
    for path in {**before, **now}:
        old, new = before.get(path), now.get(path)
        if old != new and not (path[0] == "probes" and type(old) is type(new) is int and new > old):
            change = f" ({old!r} then, {new!r} now)" if len(f"{old}{new}") < 160 else ""
            raise InputError(
                f"{folder} holds a run with another value of {path[-1]}{change}. "
                "Repeat its settings to resume it, or give another --out."
            )


def _flat(plan: Plan) -> dict[tuple[str, ...], Any]:
    flat: dict[tuple[str, ...], Any] = {(key,): value for key, value in plan if key not in ("models", "probes")}
    for part in ("models", "probes"):
        flat[part,] = sorted(getattr(plan, part))
        flat |= {
            (part, name, key): value for name, fields in getattr(plan, part).items() for key, value in fields.items()
        }
    return flat
