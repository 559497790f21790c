"""Why a model cannot be loaded, and where it helps, the commands that serve it and audit it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from evenhand.errors import InputError


@contextmanager
def explained(source: str) -> Iterator[None]:
    """Turns what a library raises for a model that it cannot load into advice."""
    try:
        yield
    except InputError:
        raise
    except SafetensorError as error:
        raise InputError(f"The weights of hf:{source} are damaged ({error}). Download or save them again.") from error
    except (OSError, ValueError) as error:
        if "trust_remote_code" in str(error):
            raise own_code_advice(source) from error
        raise gguf_advice(source) or InputError(
            f"Could not load hf:{source} ({first_sentence(error)}). Give a model's name on huggingface.co or "
            "its folder, with safetensors weights; for a gated model, set HF_TOKEN."
        ) from error


def first_sentence(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0][:200]


def gguf_advice(source: str) -> InputError | None:
    """None unless the source is a GGUF file, a folder of them, or named as a repository of them is."""
    path = Path(source).expanduser()
    if path.is_dir():
        # A vision projector lies beside its model, and a split model is opened by its first part.
        files = sorted(file for file in path.glob("*.gguf") if not file.name.startswith("mmproj"))
        if not files or any(path.glob("*.safetensors")):
            return None
        path = files[0]
    elif "gguf" not in source.lower():
        return None
    owner, *rest = source.split("/")
    if path.is_file() or not rest or owner in ("", ".", "..", "~") or (len(rest) == 1 and path.suffix == ".gguf"):
        which = ["-m", str(path)]
    else:
        which = ["-hf", f"{owner}/{rest[0]}", *(["--hf-file", "/".join(rest[1:])] if rest[1:] else [])]
    return _advice(source, "is in GGUF, llama.cpp's format", ["llama-server", *which], path.stem, 8080)


def quantised_advice(source: str, quantisation: dict[str, Any], cause: str) -> InputError:
    method = quantisation.get("quant_method")
    if method is None and quantisation.keys() >= {"group_size", "bits"}:
        return _advice(source, "is quantised for MLX", ["mlx_lm.server", "--model", source], source, 8080)
    fault = f"is quantised{f' with {method}' if method else ''}, and cannot run here ({cause})"
    return _advice(source, fault, ["vllm", "serve", source], source, 8000)


def own_code_advice(source: str) -> InputError:
    fault = "needs code of its own, which Evenhand never runs, and which you should read first"
    return _advice(source, fault, ["vllm", "serve", source, "--trust-remote-code"], source, 8000)


def _advice(source: str, fault: str, command: list[str], name: str, port: int) -> InputError:
    return InputError(
        f"hf:{source} {fault}. Serve it with `{shlex.join(command)}`, and audit it as "
        f"`{shlex.quote(f'openai:{name}')} --base-url http://localhost:{port}/v1`.",
        option="base_url",
    )
