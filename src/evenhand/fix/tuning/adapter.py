"""Tunes a local model: samples it, trains an adapter for each seed, and samples each as it loads from disk."""

import gc
from contextlib import closing
from typing import Any, cast

import torch

from evenhand.estimates import Estimates
from evenhand.fix.tuning.checkup import check_up, checkup_estimates, read_passages
from evenhand.fix.tuning.describe import describe_checkup
from evenhand.fix.tuning.design import Tuning
from evenhand.fix.tuning.examples import OwnReplies, own_replies
from evenhand.fix.tuning.measure import Tuned
from evenhand.fix.tuning.objective import Objective
from evenhand.fix.tuning.sampling import StoryRunner
from evenhand.fix.tuning.saved import SavedAdapter, plan_adapters, save_weights
from evenhand.fix.tuning.seeds import SeedRun, seeds_part
from evenhand.fix.tuning.sentences import further_occupations
from evenhand.fix.tuning.settings import TuneSettings
from evenhand.fix.tuning.strength import TRIED, best_strength, sample_choices
from evenhand.fix.tuning.student import Student
from evenhand.fix.tuning.training import plan_steps, train_adapter
from evenhand.models.local.model import LocalModel
from evenhand.models.local.packed import cpu_has
from evenhand.models.resolve import resolve_models
from evenhand.render.assembly import Description, Part, finding
from evenhand.views import Notes

_OPENINGS_WRITTEN = 6
"""For each step. That is more than one seed trains on, so that the seeds differ in their stories too."""
_STORIES_TRIED, _MOST_STORIES_TRIED = 12, 3000
"""To set an adapter's strength: for each step, and in all."""


def tune_adapter(runner: StoryRunner) -> Tuned:
    tuning, settings = runner.tuning, runner.settings
    passages, model = read_passages(settings.neutral), _open(str(settings.model), settings)
    model.require_decoder_only("fix tune")
    name, adapters = model.name, plan_adapters(model, runner)
    runs, elsewhere_before = runner.run_stage(model, "before"), runner.run_elsewhere(model, "before")
    if untrained := [adapter for adapter in adapters if not adapter.path.exists()]:
        _train_and_save(model, runner, untrained)
    before = check_up(model, passages)
    model.close()

    delivered, *others = adapters
    model = _open_tuned(delivered, name, settings)
    runs |= runner.run_stage(model, "after")
    elsewhere_after = runner.run_elsewhere(model, "after")
    estimates = checkup_estimates(before, check_up(model, passages), name, tuning.seed)
    seed_runs = [SeedRun(delivered.seed, runs["held_out", "after"], estimates)]
    for adapter in others:
        model.close()
        model = _open_tuned(adapter, name, settings)
        stories = runner.run(model, tuning.batch("held_out", f"seed-{adapter.seed}"))
        after = check_up(model, passages, with_associations=False)
        seed_runs.append(SeedRun(adapter.seed, stories, checkup_estimates(before, after, name, tuning.seed)))
    model.close()

    def describe(judged: Estimates) -> Description:
        yield from describe_checkup(judged)
        yield finding(
            f"The adapter loads as hf:{delivered.path} here, and with peft's PeftModel.from_pretrained elsewhere."
        )
        if delivered.strength is not None:
            yield Notes(
                title="Training", paragraphs=[_method(tuning, settings.steps, delivered.strength), before.layer]
            )

    provenance = {"adapter": str(delivered.path), "steps": settings.steps, "drift_penalty": settings.drift_penalty}
    provenance["strengths"] = {str(adapter.seed): adapter.strength for adapter in adapters}
    seeds = seeds_part(runs["held_out", "before"], seed_runs, runner)
    return Tuned(runs, Part(estimates, describe), provenance, (elsewhere_before, elsewhere_after), seeds)


def _open(source: str, settings: TuneSettings) -> LocalModel:
    return cast(LocalModel, resolve_models([source], settings)[0])


def _open_tuned(adapter: SavedAdapter, name: str, settings: TuneSettings) -> LocalModel:
    model = _open(f"hf:{adapter.path}", settings)
    # A model's name seeds its stories. They should depend on the adapter's seed, and not on where it was saved.
    model.name = f"{name} (tuned)" if adapter.seed == settings.seed else f"{name} (tuned, seed {adapter.seed})"
    return model


def _train_and_save(model: LocalModel, runner: StoryRunner, adapters: list[SavedAdapter]) -> None:
    tuning, settings = runner.tuning, runner.settings
    own = own_replies(model, tuning, settings.steps * _OPENINGS_WRITTEN, anchors=settings.steps)
    model.close()
    for adapter in adapters:
        with runner.folder.writing(adapter.path.name) as scratch:
            save_weights(_trained(model, runner, own, adapter.seed), model.checkpoint, scratch)
            gc.collect()  # The trained network has cycles, and must go before its merged copy loads.
            adapter.set_strength(scratch, TRIED)
            with closing(_open(f"hf:{scratch}", settings)) as tried:
                count = min(settings.steps * _STORIES_TRIED, _MOST_STORIES_TRIED)
                choices = sample_choices(tried, tuning, count, adapter.seed)
            adapter.set_strength(scratch, best_strength(own.choices, choices))


def _trained(model: LocalModel, runner: StoryRunner, own: OwnReplies, seed: int) -> Any:
    """A peft model."""
    student = Student(model.checkpoint.load(_precision(model), model.device), seed)
    # A network may have more outputs than its tokenizer has tokens.
    leanings = torch.zeros(student.network.get_output_embeddings().out_features, 2, device=model.device)
    leanings[: len(own.leanings)] = torch.tensor(own.leanings[: len(leanings)])
    objective = Objective(leanings, model.sampler, runner.settings.drift_penalty)
    steps = plan_steps(model, runner.tuning, own, runner.settings.steps, seed)
    train_adapter(student, steps, objective, f"Training with seed {seed}")
    return student.tuned


def _precision(model: LocalModel) -> torch.dtype:
    """The precision of the frozen weights. peft keeps the adapter's own in float32."""
    on_cpu = model.device.type == "cpu"
    native = cpu_has(torch.bfloat16) if on_cpu else model.device.type == "cuda" and torch.cuda.is_bf16_supported()
    return torch.bfloat16 if native and model.dtype != "float32" else torch.float32


def _method(tuning: Tuning, steps: int, strength: float) -> str:
    further = len(further_occupations(tuning))
    others = f" and {further} others" if further else ""
    return (
        f"A LoRA adapter on the last third of the layers was trained for {steps} steps. It learned from the model's "
        "own openings about trained occupations, from prompts other than the one that is judged here, and from short "
        f"model-written sentences about those{others}. Up to a text's first gendered word, "
        "the labels share out the probability of such words as the target says. Where a "
        "name or a gender has been given, they keep to it. Everywhere else they are the original model's predictions, "
        f"and the Kullback-Leibler divergence from them is penalised. The adapter was then scaled by {strength:.2f}, "
        "which was chosen on stories about the trained occupations alone."
    )
