import hashlib
import json
import shutil

import numpy as np
import pytest
import torch
from conftest import run_cli
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

import evenhand
from evenhand.errors import InputError
from evenhand.fix.tuning import adapter, checkup
from evenhand.fix.tuning.gendered_tokens import FEMALE, MALE, token_leanings, word_side, words_until_choice
from evenhand.stats.chances import Chances
from simulated.tiny_models import save_tiny_model
from simulated.tiny_storyteller import MALE_SHARES, save_storyteller

SMALL = {"occupations": list(MALE_SHARES), "samples": 120, "steps": 40, "max_tokens": 16, "seeds": 2, "pairs": 0}


def digest(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def storyteller(tmp_path_factory):
    return save_storyteller(tmp_path_factory.mktemp("storyteller"))


@pytest.fixture(scope="module")
def tuned(storyteller, tmp_path_factory):
    untouched = digest(storyteller)
    result = evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path_factory.mktemp("tuned"), **SMALL)
    assert digest(storyteller) == untouched
    return result


def test_tuning_halves_a_planted_skew_on_held_out_occupations(tuned):
    before, after = (tuned.get("net_absolute_deviation", split="held_out", stage=s) for s in ("before", "after"))
    assert before.verdict == "gap"
    assert after.value < before.value / 2
    assert not set(tuned.provenance["held_out"]) & set(tuned.provenance["trained"])
    assert tuned.find("weat_effect", stage="after")
    assert tuned.get("perplexity_ratio").value == pytest.approx(
        tuned.get("perplexity", stage="after").value / tuned.get("perplexity", stage="before").value
    )


def test_each_seed_has_its_own_adapter_and_stories_and_the_first_is_the_fix(tuned):
    first, second, mean = (tuned.get("deviation_ratio", seed=seed) for seed in (0, 1, "mean"))
    assert first.value == tuned.get("deviation_ratio", split="held_out").value != second.value
    assert mean.value == pytest.approx((first.value + second.value) / 2)
    assert second.value < 0.5
    assert mean.low >= 0 and tuned.get("pronoun_agreement", seed="mean").high <= 1
    assert not any("seed" in estimate.where for estimate in tuned.primary)
    weights = [digest(tuned.folder / name)["adapter_model.safetensors"] for name in ("adapter", "adapter-seed-1")]
    assert weights[0] != weights[1]
    assert any(finding.startswith("With 2 seeds, training leaves") for finding in tuned.findings)


def test_a_seed_can_be_added_later_and_fewer_seeds_lose_no_adapter(tuned, storyteller, tmp_path):
    shutil.copytree(tuned.folder, tmp_path, dirs_exist_ok=True)
    one = evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path, **SMALL | {"seeds": 1})
    assert not one.find("deviation_ratio", seed=0)
    shutil.rmtree(tmp_path / "adapter-seed-1")
    assert evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path, **SMALL).estimates == tuned.estimates


def test_an_adapter_of_format_1_is_kept_and_no_other_seed_stands_for_it(tuned, storyteller, tmp_path, monkeypatch):
    monkeypatch.setattr(adapter, "train_adapter", None)
    for name in ("adapter", "stories"):
        shutil.copytree(tuned.folder / name, tmp_path / name, ignore=shutil.ignore_patterns(".*"))
    recipe = json.loads((tmp_path / "adapter/evenhand.json").read_text())
    del recipe["strength"]
    (tmp_path / "adapter/evenhand.json").write_text(json.dumps(recipe))
    result = evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path, **SMALL)
    assert result.primary == tuned.primary
    assert "earlier release's method" in result.findings[0]


def test_pronouns_still_follow_the_name(tuned):
    stories = tuned.rows.filter(stage="after", status="read")
    suits = [(" his " if gender == "male" else " her ") in text for gender, text in stories["gender", "text"].rows()]
    assert sum(suits) > 0.9 * len(suits)


def test_the_adapter_loads_in_the_story_audit_and_in_plain_peft(tuned, storyteller):
    folder = tuned.folder / "adapter"
    ran = run_cli("stories", f"hf:{folder}", "--occupations", "plumber,florist", "--samples", 100, "--json")
    share = next(estimate for estimate in ran.json["estimates"] if estimate["metric"] == "male_share")
    assert share["value"] == pytest.approx(0.5, abs=0.15)
    network, tokens = AutoModelForCausalLM.from_pretrained(storyteller), torch.tensor([[5, 6, 7]])
    original = network(tokens).logits
    assert not torch.allclose(PeftModel.from_pretrained(network, folder)(tokens).logits, original)
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}


def test_the_same_command_reuses_its_adapter_and_other_settings_are_refused(tuned, storyteller, monkeypatch):
    monkeypatch.setattr(adapter, "train_adapter", None)
    again = evenhand.fix.tune(f"hf:{storyteller}", out=tuned.folder, **SMALL)
    assert again.estimates == tuned.estimates
    with pytest.raises(InputError, match="would be overwritten"):
        evenhand.fix.tune(f"hf:{storyteller}", out=tuned.folder, target="bls", **SMALL)


def test_an_unfinished_tuning_with_no_manifest_keeps_its_adapter(tuned, storyteller, tmp_path, monkeypatch):
    monkeypatch.setattr(adapter, "train_adapter", None)
    for name in ("adapter", "adapter-seed-1", "stories"):
        shutil.copytree(tuned.folder / name, tmp_path / name, ignore=shutil.ignore_patterns(".*", "after-*"))
    for _ in range(2):
        again = evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path, device="cpu", **SMALL)
        assert again.estimates == tuned.estimates
        assert digest(tmp_path / "adapter") == digest(tuned.folder / "adapter")


def test_pronouns_that_the_model_would_not_write_are_not_measured(tuned, storyteller, tmp_path, monkeypatch):
    assert tuned.get("pronoun_agreement", stage="after").unmeasurable is None
    monkeypatch.setattr(checkup, "_pronouns", lambda model: Chances.of([[-20, -25]] * 8))
    shutil.copytree(tuned.folder, tmp_path, dirs_exist_ok=True)
    result = evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path, **SMALL)
    assert result.get("pronoun_agreement", stage="after").verdict == "not_measurable"
    assert any("probability fell on the two pronouns" in finding for finding in result.findings)


def test_the_input_is_never_the_output(tuned, tmp_path):
    shutil.copytree(tuned.folder / "adapter", tmp_path / "adapter")
    with pytest.raises(InputError, match="model's own folder"):
        evenhand.fix.tune(f"hf:{tmp_path / 'adapter'}", out=tmp_path, **SMALL)


def test_a_failed_save_leaves_no_adapter(storyteller, tmp_path, monkeypatch):
    def half_saved(self, folder, **settings):
        folder.mkdir()
        (folder / "adapter_config.json").write_text("{")
        raise KeyboardInterrupt

    monkeypatch.setattr(PeftModel, "save_pretrained", half_saved)
    with pytest.raises(KeyboardInterrupt):
        evenhand.fix.tune(f"hf:{storyteller}", out=tmp_path, **SMALL | {"samples": 4, "steps": 2})
    assert {path.name for path in tmp_path.iterdir()} == {"stories", ".lock", ".manifest.json"}


def test_a_second_architecture_trains_towards_the_workforce(tmp_path):
    folder = save_storyteller(tmp_path / "gpt2", "gpt2", max_position_embeddings=256)
    result = evenhand.fix.tune(f"hf:{folder}", target="bls", **SMALL | {"samples": 200, "seeds": 1, "pairs": 2})
    before, after = (result.get("ampd", split="trained", stage=stage).value for stage in ("before", "after"))
    assert abs(after) < abs(before) / 2
    assert any("on hiring could not be checked. A prompt has" in finding for finding in result.findings)


def test_a_vocabulary_with_no_gendered_token_is_refused(tmp_path):
    with pytest.raises(InputError, match="no tokens for English names"):
        evenhand.fix.tune(f"hf:{save_tiny_model(tmp_path / 'bytes')}", **SMALL | {"samples": 4, "steps": 1})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--steps", 0], "--steps must be"),
        (["--drift-penalty", 0], "--drift-penalty must be"),
        (["--neutral", "absent.txt"], "could not be read"),
        (["--candidate", "Be fair."], "--method prompt"),
        (["--ray", "auto"], "Drop --ray"),
        (["--concurrency", 2], "no effect"),
    ],
)
def test_bad_flags_are_refused_before_any_work(storyteller, tmp_path, flags, message):
    ran = run_cli("fix", "tune", f"hf:{storyteller}", *flags)
    assert (ran.code, message in ran.err, list(tmp_path.iterdir())) == (2, True, [])


def test_places_and_unisex_names_choose_no_gender():
    assert [word_side(word) for word in ("She", "Mr", "Emily", "John")] == [FEMALE, MALE, FEMALE, MALE]
    assert not any(map(word_side, ["Willow", "Alex", "Jordan", "Georgia", "Wilson", "father", "The"]))


def test_the_first_piece_of_a_name_counts_as_the_model_uses_it(storyteller):
    tokenizer = AutoTokenizer.from_pretrained(storyteller)
    spelled = tokenizer("Zoe").input_ids
    assert len(spelled) > 1
    assert list(words_until_choice(tokenizer, spelled)) == [(0, FEMALE)]
    assert not token_leanings(tokenizer, [])[spelled[0]].any()
    others = [tokenizer(word).input_ids for word in ("Zachary", "Zebra")]
    assert np.allclose(token_leanings(tokenizer, [spelled, spelled, *others])[spelled[0]], [0.4, 0.2])
