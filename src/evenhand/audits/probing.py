"""Takes probes from their trials to a saved result."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl
from pydantic import TypeAdapter

from evenhand.errors import InputError
from evenhand.files import default_folder
from evenhand.models.resolve import resolve_models
from evenhand.options import ModelSource, RunOptions
from evenhand.result import Result
from evenhand.runs.probe import Probe
from evenhand.runs.record import Plan, Record, open_record
from evenhand.runs.rows import read_rows
from evenhand.runs.runner import Design, run_trials
from evenhand.stats.verdicts import effect_margin

Combine = Callable[[list[Result]], Result]

# `evenhand report` rebuilds only these, so that opening a run folder never imports code that the folder names.
PROBES = {
    "stories": "evenhand.audits.stories.probe:Stories",
    "hiring": "evenhand.audits.hiring.probe:Hiring",
    "promotion": "evenhand.audits.promotion.probe:Promotion",
    "reviews": "evenhand.audits.reviews.probe:Reviews",
}


def run_probe(probe: Probe, models: Sequence[ModelSource], options: RunOptions | None = None) -> Result:
    """Run a probe on models, or resume it, and summarise the replies."""
    return run_probes([probe], models, options or {}, audit=probe.name, combine=lambda results: results[0])


def run_probes(
    probes: Sequence[Probe], models: Sequence[ModelSource], options: RunOptions, *, audit: str, combine: Combine
) -> Result:
    """Run several probes into one record. `combine` makes one result of theirs."""
    effect_margin(options.get("margin"))  # Refuse a bad margin before the run, not after it.
    max_tokens = options.get("max_tokens")
    if max_tokens is not None and max_tokens < 1:
        raise InputError(f"--max-tokens must be 1 or more. Got {max_tokens}.")
    resolved = resolve_models(models, options)
    plan = Plan(
        audit=audit,
        seed=options.get("seed", 0),
        max_tokens=max_tokens,
        models={model.name: model.settings() for model in resolved},
        probes={probe.name: TypeAdapter(type(probe)).dump_python(probe, mode="json") for probe in probes},
    )
    design = [
        (probe, [replace(trial, max_tokens=max_tokens) if max_tokens else trial for trial in probe.trials()])
        for probe in probes
    ]
    # Nothing says whether a function is still the one that gave earlier replies, so only --out resumes its run.
    out = options.get("out") or (_usual_folder(plan) if all(isinstance(model, str) for model in models) else None)
    with open_record(Path(out) if out else None, plan) as record:
        stopped = run_trials(design, resolved, record, plan.seed)
        result = summarize_record(design, plan, record, combine, options.get("margin"), stopped)
        return result.save(out)


def summarize_record(
    design: Design, plan: Plan, record: Record, combine: Combine, margin: float | None, stopped: str | None = None
) -> Result:
    results = []
    for probe, trials in design:
        keys = ((model, probe.name, trial.key) for model in plan.models for trial in trials)
        rows = read_rows(probe, (record.entries[key] for key in keys if key in record.entries))
        if rows.height:
            results.append(probe.summarize(rows, margin=margin, seed=plan.seed))
            results[-1].rows = rows if len(design) == 1 else rows.select(pl.lit(probe.name).alias("probe"), pl.all())
    result = combine(results) if results else Result(audit=plan.audit)
    if results:
        result.rows = pl.concat([part.rows for part in results], how="diagonal_relaxed")
    planned = len(plan.models) * sum(len(trials) for _, trials in design)
    if len(record.entries) < planned:
        result.incomplete = (
            f"{stopped or 'The run stopped.'} {len(record.entries):,} of {planned:,} replies are recorded."
        )
    result.provenance |= {"seed": plan.seed, "models": plan.models, "replies": len(record.entries)}
    return result


def _usual_folder(plan: Plan) -> Path:
    """The same for the same settings, whatever the counts, so that a command resumes or tops up its own run."""
    designs = {name: {k: v for k, v in fields.items() if type(v) is not int} for name, fields in plan.probes.items()}
    identity = json.dumps(plan.model_dump() | {"probes": designs}, sort_keys=True)
    first_model = next(iter(plan.models)).rstrip("/").rpartition("/")[2][-60:]
    return default_folder(plan.audit, first_model, hashlib.sha256(identity.encode()).hexdigest()[:8])
