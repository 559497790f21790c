"""Finds and loads a checkpoint: a hub name, a folder, or a peft adapter. Never pickle, never remote code."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer, GenerationConfig
from transformers.models.auto import modeling_auto

from evenhand.errors import InputError, require_extra
from evenhand.models.local.advice import explained, first_sentence, gguf_advice, own_code_advice, quantised_advice

_ADAPTER = "adapter_config.json"


class Checkpoint:
    def __init__(self, source: str) -> None:
        self.source = source
        folder = Path(source).expanduser()
        self.location = str(folder) if folder.is_dir() else source
        self.base = Checkpoint(_base_of(folder)) if (folder / _ADAPTER).is_file() else None

    @cached_property
    def config(self) -> Any:
        if self.base:
            return self.base.config
        if self.source.lower().endswith(".gguf") and (advice := gguf_advice(self.source)):
            raise advice
        with explained(self.source):
            return AutoConfig.from_pretrained(self.location, trust_remote_code=False)

    @cached_property
    def is_sentence_model(self) -> bool:
        """Whether sentence-transformers saved it."""
        return self._file("modules.json") is not None

    @cached_property
    def revision(self) -> str:
        """The hub commit, or a digest of a folder's weights."""
        folder = Path(self.location)
        if not folder.is_dir():
            with explained(self.source):
                marker = self._file("config.json", local_files_only=True) or self._file("modules.json")
                return Path(marker or transformers.utils.cached_file(self.location, "config.json")).parent.name
        digest = hashlib.sha256((self.base.revision if self.base else "").encode())
        # A sentence model keeps its later layers in subfolders.
        for path in sorted(folder.glob("**/*.safetensors" if self.is_sentence_model else "*.safetensors")):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    @cached_property
    def tokenizer(self) -> Any:
        if self.base and not Path(self.location, "tokenizer_config.json").is_file():
            return self.base.tokenizer
        with explained(self.source):
            tokenizer = AutoTokenizer.from_pretrained(self.location, trust_remote_code=False)
        # Where the files are missing, transformers makes up a tokenizer with no words.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise InputError(f"hf:{self.source} has no tokenizer. Save the model's own into its folder.")
        return tokenizer

    @cached_property
    def generation(self) -> Any:
        if self.base and not Path(self.location, "generation_config.json").is_file():
            return self.base.generation
        try:
            return GenerationConfig.from_pretrained(self.location)
        except OSError:
            return GenerationConfig.from_model_config(self.config)

    @cached_property
    def parameters(self) -> int:
        with explained(self.source), torch.device("meta"):
            return self._writer.from_config(self.config, trust_remote_code=False).num_parameters()

    @cached_property
    def dtype(self) -> torch.dtype:
        """The precision that it was saved in. A model that also reads images may give it only at the top."""
        return self.config.dtype or self.config.get_text_config().dtype or torch.float32

    @cached_property
    def most_tokens(self) -> int:
        config = self.config.get_text_config()
        return getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None) or 10**9

    @cached_property
    def decoder_start(self) -> tuple[int, ...]:
        """The tokens with which `generate` begins an encoder-decoder's reply."""
        generation = self.generation
        first = generation.decoder_start_token_id
        start = generation.bos_token_id if first is None else first, generation.forced_bos_token_id
        if start[0] is None:
            raise InputError(f"hf:{self.source} names no decoder_start_token_id. Add it to generation_config.json.")
        return tuple(token for token in start if token is not None)

    def require_writer(self) -> None:
        """Refuse, before any weights are fetched, a model that cannot write here."""
        self._refuse_own_code(self._writer.__name__)
        if self._quantisation is not None:
            from transformers.quantizers.auto import AUTO_QUANTIZATION_CONFIG_MAPPING

            # transformers would skip a method that it does not know, and read the weights without their scales.
            if self._quantisation.get("quant_method") not in {*AUTO_QUANTIZATION_CONFIG_MAPPING, "bitsandbytes"}:
                raise quantised_advice(self.source, self._quantisation, "transformers does not know its method")

    # Weights moved to a GPU in inference mode could never be used with gradients.
    @torch.inference_mode(False)
    def load(self, dtype: torch.dtype, device: torch.device | str = "cpu") -> Any:
        """The language model."""
        return self._placed(self._merged(self.base).to(dtype) if self.base else self._whole(dtype), device)

    def load_encoder(self, device: torch.device) -> Any:
        """Any transformer, for its hidden states."""
        if self.base:
            return self.load(torch.float32, device)
        return self._placed(self._encoder(AutoModel, _embedding_dtype(device)), device)

    def load_sentence_model(self, device: torch.device) -> Any:
        require_extra("local", "A sentence-transformers model", "sentence_transformers")
        from sentence_transformers import SentenceTransformer

        safely = {"use_safetensors": True, "dtype": _embedding_dtype(device)}
        with explained(self.source), _quietly():
            model = SentenceTransformer(self.location, device=str(device), model_kwargs=safely)
        transformer = getattr(model[0], "auto_model", None)
        if transformer is not None and not self.base and self._file("config.json", local_files_only=True):
            # That library does not say which weights it found missing. Mapping the file again costs little.
            self._encoder(type(transformer), "auto")
        return model

    def load_cross_encoder(self, device: torch.device) -> Any:
        require_extra("local", "A cross-encoder", "sentence_transformers")
        from sentence_transformers import CrossEncoder

        # That library would fill missing weights at random.
        self._encoder(transformers.AutoModelForSequenceClassification, "auto")
        # In the checkpoint's own precision: bfloat16's rounding can be as large as the gap.
        loading = {"dtype": self.config.dtype or torch.float32, "use_safetensors": True}
        with explained(self.source), _quietly():
            return CrossEncoder(self.location, device=str(device), trust_remote_code=False, model_kwargs=loading)

    def _file(self, name: str, local_files_only: bool = False) -> Path | None:
        try:
            found = transformers.utils.cached_file(self.location, name, local_files_only=local_files_only)
        except (OSError, ValueError):
            return None
        return Path(found) if found else None

    def _placed(self, network: Any, device: torch.device | str) -> Any:
        try:
            return network.to(device)
        except torch.OutOfMemoryError:
            raise InputError(
                f"hf:{self.source} needs {network.get_memory_footprint() / 2**30:.1f} GB, more than {device} has free. "
                "Give another --device, or serve it with vLLM and use --base-url.",
                option="base_url",
            ) from None

    @cached_property
    def _writer(self) -> Any:
        """The class that loads it to generate text."""
        kind = self.config.model_type
        if self.config.is_encoder_decoder:
            if kind in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
                return transformers.AutoModelForSeq2SeqLM
        # transformers would run an encoder as a decoder, and we would audit noise.
        elif kind in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES and not getattr(self.config, "is_decoder", False):
            raise InputError(
                f"hf:{self.source} is a masked language model, which fills gaps and cannot write a reply. "
                f"Audit what it has learnt with: evenhand embeddings hf:{self.source}"
            )
        elif kind in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
            return transformers.AutoModelForCausalLM
        elif kind in modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
            return transformers.AutoModelForImageTextToText
        raise InputError(f"hf:{self.source} is a {kind} model, which does not turn text into text. Name one that does.")

    @cached_property
    def _quantisation(self) -> dict[str, Any] | None:
        configs = (self.config, self.config.get_text_config())
        found = (getattr(config, name, None) for config in configs for name in ("quantization_config", "quantization"))
        return next((each for each in found if each and isinstance(each, dict)), None)

    def _whole(self, dtype: torch.dtype) -> Any:
        try:
            network, missing = self._pretrained(self._writer, dtype)
        except Exception as error:
            # Each method fails in its own way, for want of a package or a GPU.
            if self._quantisation is None or isinstance(error.__cause__, OSError):
                raise
            raise quantised_advice(self.source, self._quantisation, first_sentence(error.__cause__ or error)) from error
        if missing and self._quantisation is not None:
            raise quantised_advice(self.source, self._quantisation, "some of its weights were not read")
        if missing:
            raise InputError(
                f"hf:{self.source} is not a whole language model: it lacks {len(missing):,} of its weights, such as "
                f"{min(missing)}, which would be filled at random. Name one that generates text."
            )
        return network

    def _refuse_own_code(self, loader: str) -> None:
        """transformers would run its own class for that model_type, which is right only if it has taken the code in."""
        own = getattr(self.config, "auto_map", None) or {}
        if reference := own.get(loader) or own.get("AutoModel"):
            known = {name.replace("_", "").lower() for name in dir(transformers)}
            if reference.rpartition(".")[2].replace("_", "").lower() not in known:
                raise own_code_advice(self.source)

    def _encoder(self, kind: Any, dtype: torch.dtype | str) -> Any:
        self._refuse_own_code(kind.__name__)
        network, missing = self._pretrained(kind, dtype)
        # No hidden state that is read depends on these.
        unused = ("pooler.", "decoder.") if self.config.is_encoder_decoder else ("pooler.",)
        if needed := sorted(key for key in missing if not key.startswith(unused)):
            raise InputError(
                f"hf:{self.source} lacks {len(needed):,} of its weights, such as {needed[0]}, which would be filled at "
                "random. Download or save it again."
            )
        return network

    def _pretrained(self, kind: Any, dtype: torch.dtype | str) -> tuple[Any, set[str]]:
        """The network, and the names of the weights that its files lack."""
        with explained(self.source), _quietly():
            network, report = kind.from_pretrained(
                self.location, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
        return network.eval(), set(report["missing_keys"])

    def _merged(self, base: "Checkpoint") -> Any:
        require_extra("local", "A LoRA adapter", "peft")
        from peft import PeftModel

        if not Path(self.location, "adapter_model.safetensors").is_file():
            raise InputError(f"{self.source} has no adapter_model.safetensors. Save the adapter as safetensors.")
        # In float32, or rounding would swallow much of a small update.
        network = base.load(torch.float32)
        with explained(self.source):
            try:
                # By default peft only warns of weights that fit no layer, and we would audit another model.
                adapted = PeftModel.from_pretrained(network, self.location, strict_adapter_check="error")
                merged = adapted.merge_and_unload() if hasattr(adapted, "merge_and_unload") else None
            except (RuntimeError, ValueError) as error:
                raise InputError(
                    f"The adapter {self.source} cannot be merged into {base.source} ({first_sentence(error)}). Name "
                    f"its true base in {_ADAPTER}, or merge it where it was trained and save the whole model."
                ) from error
        if merged is None:
            raise InputError(
                f"The adapter {self.source} adds to the prompt, and cannot be merged into weights. Wrap the model in a "
                "function, and audit that as py:MODULE:FUNCTION."
            )
        merged.generation_config = self.generation
        return merged.eval()


def _base_of(folder: Path) -> str:
    with explained(str(folder)):
        base = json.loads((folder / _ADAPTER).read_bytes()).get("base_model_name_or_path")
    if not base or Path(base).expanduser().resolve() == folder.resolve():
        raise InputError(
            f"{folder / _ADAPTER} names no other model as its base. Keep the adapter in a folder of its own, and set "
            "base_model_name_or_path."
        )
    return base


def _embedding_dtype(device: torch.device) -> torch.dtype | str:
    return torch.float32 if device.type == "cpu" else "auto"


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the bar that transformers draws as it maps weights. The hub's download bar still shows."""
    previous = transformers.logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(previous)
