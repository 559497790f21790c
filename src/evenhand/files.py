"""Where output goes, and writing it whole or not at all."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from evenhand.errors import InputError

DATA = Path(__file__).parent / "data"


def default_folder(*words: str) -> Path:
    """The run folder, named after `words`, for a user who named none."""
    return Path("evenhand-runs", re.sub(r"[^A-Za-z0-9.]+", "-", "-".join(words)).strip("-."))


def fresh_folder(command: str) -> Path:
    """A default run folder that no earlier run has used."""
    return default_folder(command, f"{datetime.now():%Y%m%d-%H%M%S}", secrets.token_hex(2))


def check_run_folder(folder: Path) -> None:
    """Refuse a folder in which a run would overwrite a file that no run wrote."""
    if folder.is_file():
        raise InputError(f"--out must be a folder, and {folder} is a file.")
    if not any((folder / name).exists() for name in ("result.json", "run.json")):
        for name in ("estimates.csv", "rows.csv", "report.html"):
            if (folder / name).exists():
                raise InputError(f"A run would overwrite {folder / name}. Give another --out.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch path, for a file or a folder, that becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield scratch
        if scratch.is_dir() and target.is_dir():
            shutil.rmtree(target)
        scratch.replace(target)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)
