"""A tuning's adapters on disk. One took long to train, so it is used again and never replaced."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peft import LoraConfig

from evenhand.errors import InputError
from evenhand.fix.tuning.sampling import StoryRunner
from evenhand.fix.tuning.student import ALPHA
from evenhand.models.local.checkpoint import Checkpoint
from evenhand.models.local.model import LocalModel

ADAPTER, RECIPE_FILE = "adapter", "evenhand.json"
_OF_A_SEED = f"{ADAPTER}-seed-"


@dataclass(frozen=True)
class SavedAdapter:
    """An adapter's place and settings. It may not have been trained yet."""

    path: Path
    recipe: dict[str, Any]

    @property
    def seed(self) -> int:
        return int(self.recipe["seed"])

    @property
    def strength(self) -> float | None:
        """What it was scaled by. Format 1's adapters were trained in another way, and have none."""
        return self._stored().get("strength")

    def refuse_if_another(self) -> None:
        stored = self._stored()
        if {key: stored.get(key) for key in self.recipe} != json.loads(json.dumps(self.recipe)):
            raise InputError(
                f"{self.path} was not made with these settings, and would be overwritten. Give another --out.",
                option="out",
            )

    def set_strength(self, scratch: Path, strength: float) -> None:
        """Scale the weights that were saved in `scratch`, as nearly as a whole `lora_alpha` can."""
        config = LoraConfig.from_pretrained(str(scratch))
        config.lora_alpha = round(ALPHA * strength)
        config.save_pretrained(str(scratch))
        recipe = self.recipe | {"strength": config.lora_alpha / ALPHA}
        (scratch / RECIPE_FILE).write_text(json.dumps(recipe, indent=1), encoding="utf-8")

    def _stored(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.path / RECIPE_FILE).read_bytes()))
        return {}


def save_weights(tuned: Any, base: Checkpoint, scratch: Path) -> None:
    place = Path(base.location)
    tuned.peft_config["default"].base_model_name_or_path = str(place.resolve()) if place.is_dir() else place.as_posix()
    tuned.save_pretrained(scratch, save_embedding_layers=False)
    (scratch / "README.md").unlink(missing_ok=True)  # peft's blank model card


def plan_adapters(model: LocalModel, runner: StoryRunner) -> list[SavedAdapter]:
    """One for each seed. The first is the fix, and the others show how much it owes to its seed."""
    tuning, settings, folder = runner.tuning, runner.settings, runner.folder.default_to()
    shares = {job.name: tuning.male_share(job) for job in tuning.trained}
    recipe = {"model": model.settings(), "male_shares": shares, "steps": settings.steps}
    recipe["drift_penalty"] = settings.drift_penalty
    first, *others = settings.all_seeds
    names = {first: ADAPTER} | {seed: f"{_OF_A_SEED}{seed}" for seed in others}
    adapters = [SavedAdapter(folder / name, recipe | {"seed": seed}) for seed, name in names.items()]
    for adapter in adapters:
        _refuse_own_folder(adapter.path, model)
        if adapter.path.exists():
            adapter.refuse_if_another()
            logging.getLogger("evenhand").info(f"The adapter in {adapter.path} is already trained.")
    for path in (*folder.glob(ADAPTER), *folder.glob(f"{_OF_A_SEED}*")):
        runner.folder.keep(path.name)
    if others and adapters[0].path.exists() and adapters[0].strength is None:
        runner.cautions.append(
            f"{adapters[0].path} was trained by an earlier release's method, so other seeds would say nothing of it. "
            "Give another --out to train anew."
        )
        return adapters[:1]
    return adapters


def _refuse_own_folder(path: Path, model: LocalModel) -> None:
    """Refuse a path inside the model's folder, or inside that of a model that it adapts."""
    checkpoint: Checkpoint | None = model.checkpoint
    while checkpoint:
        if path.resolve().is_relative_to(Path(checkpoint.location).resolve()):
            raise InputError(
                f"--out would write into the model's own folder, {checkpoint.location}. Give another.", option="out"
            )
        checkpoint = checkpoint.base
