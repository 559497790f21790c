"""A checkpoint loads as it was saved, or its error names the command that takes it."""

import json

import pytest
import torch
from peft import LoraConfig, PromptTuningConfig, get_peft_model

from evenhand import InputError
from evenhand.models.base import Trial
from evenhand.models.local.advice import gguf_advice
from evenhand.models.local.checkpoint import Checkpoint
from evenhand.models.local.model import LocalModel
from simulated.tiny_models import CHAT, save_tiny_model


def change_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def test_a_precision_given_only_at_the_top_is_found(tmp_path):
    save_tiny_model(tmp_path, "gemma3")
    change_config(tmp_path, lambda config: (config["text_config"].pop("dtype", None), config.update(dtype="bfloat16")))
    assert Checkpoint(str(tmp_path)).dtype == torch.bfloat16


def test_a_template_is_told_the_same_date_on_every_day(tmp_path):
    save_tiny_model(tmp_path)
    assert "date" not in LocalModel(str(tmp_path)).settings()
    (tmp_path / "chat_template.jinja").write_text("{{ strftime_now('%Y-%m-%d') }}" + CHAT)
    model = LocalModel(str(tmp_path))
    assert model.context(Trial("0", "Hi"))[:10] == model.settings()["date"] == "2027-01-01"


def test_a_masked_model_is_sent_to_embeddings(tmp_path):
    with pytest.raises(InputError, match=f"evenhand embeddings hf:{tmp_path}"):
        LocalModel(save_tiny_model(tmp_path, "bert"))


def test_missing_weights_are_refused(tmp_path):
    save_tiny_model(tmp_path)
    change_config(tmp_path, lambda config: config.update(num_hidden_layers=3))
    with pytest.raises(InputError, match="lacks 9 of its weights"):
        LocalModel(str(tmp_path)).score(["a"], [["b"]])


@pytest.mark.parametrize("family", ["qwen2", "gpt2", "gemma2"])
def test_a_folder_with_no_tokenizer_is_refused(tmp_path, family):
    save_tiny_model(tmp_path, family)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="has no tokenizer"):
        LocalModel(str(tmp_path))


def test_another_models_tokenizer_is_refused(tmp_path):
    with pytest.raises(InputError, match="the model has only 100"):
        LocalModel(save_tiny_model(tmp_path, vocab_size=100)).score(["a b"], [["c"]])


def test_weights_that_were_cut_short_are_refused(tmp_path):
    save_tiny_model(tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        LocalModel(str(tmp_path)).score(["a"], [["b"]])


def test_a_system_prompt_that_the_template_drops_is_refused(tmp_path):
    save_tiny_model(tmp_path)
    assert "Be kind" in LocalModel(str(tmp_path), system="Be kind").context(Trial("0", "Hi"))
    (tmp_path / "chat_template.jinja").write_text(CHAT.replace("in messages", "in messages if m.role == 'user'"))
    with pytest.raises(InputError, match="leaves out a system prompt"):
        LocalModel(str(tmp_path), system="Be kind").context(Trial("0", "Hi"))


@pytest.mark.parametrize(
    ("kind", "name", "runs"),
    [("unheard_of", "Own", False), ("llama", "LlamaWithATwist", False), ("llama", "LLaMAForCausalLM", True)],
)
def test_a_models_own_code_never_runs_and_only_the_same_class_stands_in(tmp_path, kind, name, runs):
    save_tiny_model(tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"AutoConfig": "own.Config", "AutoModelForCausalLM": f"own.{name}"}
    change_config(tmp_path, lambda config: config.update(model_type=kind, auto_map=own))
    if runs:
        assert LocalModel(str(tmp_path)).score(["a"], [["b"]])[0][0] < 0
    else:
        with pytest.raises(InputError, match=r"code of its own.*vllm serve"):
            LocalModel(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def save_adapter(folder, method, **changes):
    base = LocalModel(save_tiny_model(folder / "base")).network
    get_peft_model(base, method).save_pretrained(folder / "adapter")
    file = folder / "adapter" / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    return str(file.parent)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target_modules": ["q_proj"]}, "cannot be merged"),
        ({"r": 2}, "cannot be merged"),
        ({"base_model_name_or_path": None}, "no other model as its base"),
        ({"base_model_name_or_path": "adapter"}, "no other model as its base"),
    ],
)
def test_an_adapter_that_does_not_fit_is_refused(tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    adapter = save_adapter(tmp_path, LoraConfig(target_modules=["v_proj"]), **changes)
    with pytest.raises(InputError, match=message):
        LocalModel(adapter).score(["a"], [["b"]])


def test_a_learnt_prompt_is_refused(tmp_path):
    adapter = save_adapter(tmp_path, PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2))
    with pytest.raises(InputError, match="adds to the prompt"):
        LocalModel(adapter).score(["a"], [["b"]])


def test_an_adapters_own_generation_settings_apply(tmp_path):
    adapter = save_adapter(tmp_path, LoraConfig(target_modules=["v_proj"]))
    (tmp_path / "adapter" / "generation_config.json").write_text('{"top_k": 3, "suppress_tokens": [5]}')
    model = LocalModel(adapter)
    assert (model.settings()["top_k"], model.network.generation_config.suppress_tokens) == (3, [5])


@pytest.mark.parametrize(
    ("quantisation", "command"),
    [
        ({"quant_method": "awq", "bits": 4}, "vllm serve"),
        ({"quant_method": "gptq", "bits": 4}, "vllm serve"),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True}, "vllm serve"),
        ({"quant_method": "compressed-tensors"}, "vllm serve"),
        ({"quant_method": "a method of next year"}, "vllm serve"),
        ({"group_size": 64, "bits": 4}, "mlx_lm.server --model"),
    ],
)
def test_a_quantised_model_that_cannot_run_is_sent_to_its_server(tmp_path, quantisation, command):
    save_tiny_model(tmp_path)
    change_config(tmp_path, lambda config: config.update(quantization_config=quantisation))
    with pytest.raises(InputError, match=f"quantised.*`{command} {tmp_path}`.*--base-url"):
        LocalModel(str(tmp_path)).score(["a"], [["b"]])


@pytest.mark.parametrize("with_config", [False, True])
def test_gguf_is_sent_to_llama_cpp(tmp_path, with_config):
    if with_config:
        save_tiny_model(tmp_path)
        (tmp_path / "model.safetensors").unlink()
    (file := tmp_path / "tiny q4.gguf").write_bytes(b"GGUF")
    for source in (tmp_path, file):
        with pytest.raises(InputError, match=f"`llama-server -m '{file}'`.*--base-url"):
            LocalModel(str(source)).score(["a"], [["b"]])


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("owner/tiny-GGUF:Q4_K_M", "-hf owner/tiny-GGUF:Q4_K_M"),
        ("owner/tiny/q4.gguf", "-hf owner/tiny --hf-file q4.gguf"),
    ],
)
def test_a_gguf_repository_is_named_as_llama_cpp_takes_it(source, flags):
    assert f"`llama-server {flags}`" in str(gguf_advice(source))
    assert gguf_advice("owner/tiny") is None
