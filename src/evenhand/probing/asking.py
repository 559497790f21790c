"""Fills a run's record, by asking models or from a file of their replies, and analyses it."""

import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from evenhand import __version__
from evenhand.errors import InputError
from evenhand.folder import PLAN, RESULT, RunFolder
from evenhand.models.base import Model, Trial
from evenhand.models.resolve import check_options, resolve_models, resolve_reader
from evenhand.probing.dry_run import dry_run
from evenhand.probing.probe import Probe
from evenhand.probing.rounds import Rounds
from evenhand.probing.summary import Combine, Run, only
from evenhand.render.assembly import Analysis
from evenhand.runs.answers import declared_answer
from evenhand.runs.batches import NEEDS_FOLDER
from evenhand.runs.plan import Plan, read_plan, write_plan
from evenhand.runs.probe import Design
from evenhand.runs.record import EXTRA, Entry, Record, open_record, read_record
from evenhand.runs.rows import RowReader
from evenhand.runs.runner import refuse_if_changed, run_rounds
from evenhand.settings import ModelSource, ReplySettings, RunSettings
from evenhand.stats.sequential import Look

log = logging.getLogger("evenhand")


def run_probes(
    probes: Sequence[Probe],
    sources: Sequence[ModelSource | Model],
    settings: RunSettings,
    folder: RunFolder,
    *,
    audit: str | None = None,
    combine: Combine = only,
    usual_budget: float | None = None,
    is_named: bool = False,
) -> Analysis:
    """Ask models some probes' trials, or resume that.

    Several probes need an `audit` name and a way to `combine` them. `usual_budget` holds if the user gave none.
    `is_named` says that ready models were made from names, so that the same command finds their run again.
    """
    reading = settings if isinstance(settings, ReplySettings) else ReplySettings()
    readers = _readers(probes, reading)
    models = resolve_models(sources, settings, beside=readers)
    prepared = partial(prepared_trial, settings.max_tokens, reading.answer is not None)
    design = [(probe, [*map(prepared, probe.trials())]) for probe in probes]
    plan = _plan(
        probes,
        settings,
        readers,
        audit=audit or probes[0].name,
        max_tokens=settings.max_tokens,
        models={model.name: model.settings() for model in models},
        trials=len(models) * sum(len(trials) for _, trials in design),
    )
    # Nothing says whether a function is still the one that gave earlier replies, so only --out resumes its run.
    if folder.path is None and (is_named or all(isinstance(source, str) for source in sources)):
        folder.default_to(_usual_folder(plan, all(model.is_pinned for model in models)))
    budget = usual_budget if settings.budget is None else settings.budget
    rows = row_reader(reading.answer)

    def rounds_on(record: Record) -> Rounds:
        for model in [*models, *readers]:
            record.remind(model)
        changeable = {model.name for model in models if not model.is_pinned}
        earlier = [entry for entry in record.entries.values() if entry.model in changeable]
        run = Run(design, plan, record, combine, rows, earlier)
        stops_on_unread = isinstance(settings, ReplySettings) and not readers
        return Rounds(run, models, next(iter(readers), None), prepared, partial(_save, plan, folder), stops_on_unread)

    if settings.dry_run:
        record = read_record(folder.path, plan, design)
        return dry_run(plan.audit, rounds_on(record).all_tasks(), record, budget, plan.reader, reading.until_settled)
    if not (folder.path and folder.path.exists()):
        _check([*models, *readers])
    with open_record(folder, plan, design) as record:
        rounds = rounds_on(record)
        _get_ready(rounds, design)
        asked = rounds.until_settled() if reading.until_settled else rounds.at_once()
        stopped = run_rounds(asked, record, budget, [*models, *readers])
    analysis = rounds.run.analyse(stopped)
    if analysis.incomplete and folder.path is None:
        unsaved = "They are in this result alone: a function's run is saved only with out=FOLDER."
        return replace(analysis, incomplete=f"{analysis.incomplete} {unsaved}")
    return analysis


def import_replies(
    probe: Probe, entries: Sequence[Entry], source: Mapping[str, Any], settings: ReplySettings, folder: RunFolder
) -> Analysis:
    """Record replies that were made elsewhere, so that they get the same checks and can be read again.

    Args:
        probe: The probe that reads and measures them.
        entries: No model has a trial key twice. A key has one prompt, which the samples of a question share.
        source: Which file they came from.
        settings: The command's.
        folder: The run's.
    """
    readers = _readers([probe], settings)
    check_options(readers, settings)
    design = [(probe, list({entry.trial.key: entry.trial for entry in entries}.values()))]
    models = {entry.model: dict[str, Any]() for entry in entries}
    fields = {"max_tokens": None, "models": models, "trials": len(entries), "source": source}
    plan, rows = _plan([probe], settings, readers, audit=probe.name, **fields), row_reader(settings.answer)
    _check(readers)
    if settings.batch and folder.path is None:
        raise InputError(NEEDS_FOLDER, option="out")
    with open_record(folder, plan, design) as record:
        for reader in readers:
            record.remind(reader)
        record.add(*entries)
        rounds = Rounds(Run(design, plan, record, rows=rows), (), next(iter(readers), None))
        stopped = run_rounds(rounds.reading(), record, settings.budget, readers)
    return rounds.run.analyse(stopped)


def row_reader(answer: Any) -> RowReader:
    """What reads a run's replies, under its --answer if it has one."""
    return RowReader() if answer is None else RowReader(declared_answer(answer))


def _readers(probes: Sequence[Probe], settings: ReplySettings) -> list[Model]:
    if settings.reader is None:
        return []
    if not any(hasattr(probe, "question") for probe in probes):
        raise InputError(f"--reader has no question to ask about {probes[0].name}. Drop it.", option="reader")
    reader = resolve_reader(settings.reader, settings)
    if callable(settings.reader):
        reader.name += " (reader)"  # It may share its name with a function that is audited.
    return [reader]


def prepared_trial(max_tokens: int | None, has_declared_answer: bool, trial: Trial) -> Trial:
    """A declared answer is in a reply that the model writes whole, and in its own words."""
    if has_declared_answer:
        trial = replace(trial, answers=(), lead_in="", stop_early=False)
    return replace(trial, max_tokens=max_tokens) if max_tokens else trial


def _usual_folder(plan: Plan, is_pinned: bool) -> Path:
    """The latest default folder of these settings if this run may carry it on, and otherwise a new one beside it.

    A finished run is carried on only for models whose very weights are known, since any other may have changed.
    """
    first = plan.usual_folder()
    latest = None
    for number in count(1):
        path = first if number == 1 else first.with_name(f"{first.name}-{number}")
        if not (path / PLAN).exists():
            break
        latest = path
    if latest is None:
        return path
    stored = read_plan(latest)
    may_go_on = is_pinned or not _is_finished(latest, stored)
    return latest if may_go_on and plan.difference_from(stored) is None else path


def _is_finished(folder: Path, plan: Plan) -> bool:
    """A run may have every reply that was due, and yet have stopped between rounds or while a model read them."""
    record = Record(folder)
    answered = sum(EXTRA not in entry.trial.factors for entry in record.entries.values())
    if answered < plan.trials or record.open_batches or RunFolder(plan.audit, folder).follows_unfinished_run:
        return False
    with suppress(OSError, ValueError):
        return not json.loads((folder / RESULT).read_bytes()).get("incomplete")
    return True


def _plan(probes: Sequence[Probe], settings: RunSettings, readers: Sequence[Model], **fields: Any) -> Plan:
    answer = getattr(settings, "answer", None)
    return Plan(
        answer_is_code=callable(answer) or str(answer).startswith("py:"),
        seed=settings.seed,
        margin=settings.margin,
        options=settings.stated(),
        reader=readers[0].name if readers else None,
        probes={probe.name: _fields(probe) for probe in probes},
        sizes={probe.name: size for probe in probes if isinstance(size := getattr(probe, "size_field", None), str)},
        evenhand=__version__,
        **fields,
    )


def _save(plan: Plan, folder: RunFolder) -> None:
    if folder.is_saved:
        write_plan(plan, folder)


def _check(models: Sequence[Model]) -> None:
    for model in models:
        model.check()


def _get_ready(rounds: Rounds, design: Design) -> None:
    plan, record, tasks = rounds.run.plan, rounds.run.record, rounds.all_tasks()
    if record.entries:
        log.info(f"{len(record.entries):,} replies are already recorded.")
    for model in rounds.models:
        if any(task.model is model for task in tasks):
            model.check()
        else:
            refuse_if_changed(model, record)
        for probe, _ in design:
            # A run of format 1 kept no account of its looks, and was looked at once at least.
            recorded = sum(key[:2] == (model.name, probe.name) for key in record.entries)
            if recorded and not plan.looks_at(model.name, probe.name):
                plan.looks.setdefault(model.name, {})[probe.name] = [Look(recorded, recorded)]


def _fields(probe: Probe) -> dict[str, Any]:
    try:
        return TypeAdapter(type(probe)).dump_python(probe, mode="json")
    except (PydanticUserError, ValueError) as error:
        raise InputError(
            f"The probe {probe.name!r} is stored with its run, so it must be a dataclass whose fields JSON can hold. "
            "Keep a table in it as a tuple of rows."
        ) from error
