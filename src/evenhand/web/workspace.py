"""The folder of runs, and the uploads inside it. The page reads and deletes nothing else."""

import re
import secrets
import unicodedata
from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from evenhand.config import read_config
from evenhand.errors import InputError
from evenhand.files import legible, remove
from evenhand.folder import CONFIG, RESULT, RunFolder, fresh_folder
from evenhand.render.wording import badge, badge_kind
from evenhand.result import Result

MOST_UPLOAD_BYTES = 2 * 2**30
_PRIVATE = 0o700
_LONGEST_NAME = 60
"""In characters, which at four bytes each every file system takes."""


class NotThere(InputError):
    def __init__(self) -> None:
        super().__init__("That is not here. It may have been deleted.")


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"That file is past the page's limit of {MOST_UPLOAD_BYTES / 2**30:g} GB. Export fewer columns, or audit "
            "it from the command line."
        )


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    made: datetime
    audit: str
    title: str
    badge: str
    badge_kind: str
    config: dict[str, Any]
    """Empty for a run from before there were configs."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def files(self) -> list[str]:
        paths = (self.folder / name for name in RunFolder(self.audit, self.folder).files)
        return [path.name for path in paths if path.is_file() and not path.is_symlink()]


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder, self._uploads = folder, folder / ".uploads"

    async def receive(self, name: str, chunks: AsyncIterable[bytes]) -> Path:
        """Store an upload where only this user can read it. Its folder's name is its key."""
        self._uploads.mkdir(_PRIVATE, parents=True, exist_ok=True)
        (self._uploads / ".gitignore").write_text("*\n")
        path = self._uploads / secrets.token_hex(8) / _file_name(name)
        path.parent.mkdir(_PRIVATE)
        try:
            path.touch(0o600)
            with path.open("wb") as file:
                async for chunk in chunks:
                    if file.tell() + len(chunk) > MOST_UPLOAD_BYTES:
                        raise TooLarge
                    file.write(chunk)
        except BaseException:
            remove(path.parent)
            raise
        return path

    def _uploaded(self, key: str) -> Path | None:
        paths = (self._uploads / key).glob("[!.]*") if re.fullmatch("[0-9a-f]{16}", key) else ()
        return next((path for path in paths if not _is_linked(path)), None)

    def upload(self, key: str) -> Path:
        if (path := self._uploaded(key)) is None:
            raise NotThere
        return path

    def upload_of(self, run: SavedRun) -> Path | None:
        """The upload that a run read, if it read one."""
        return self._uploaded(Path(str(run.config.get("file", ""))).parent.name)

    def idle_uploads(self) -> list[Path]:
        """Those that no saved run read."""
        used = set(map(self.upload_of, self.runs()))
        uploads = (self._uploaded(folder.name) for folder in self._uploads.glob("*"))
        return [path for path in uploads if path and path not in used]

    def delete_upload(self, path: Path) -> None:
        """Unless a saved run read it."""
        if path in self.idle_uploads():
            remove(path.parent)

    def new_run(self, command: str, upload: Path | None = None) -> Path:
        """A comparison calls each run by its folder's name, so that begins with the file's."""
        start = re.sub(r"\W+", "-", f"{upload.stem[: _LONGEST_NAME // 2]}-").lstrip("-") if upload else ""
        path = self.folder / f"{start}{fresh_folder(command).name}"
        path.mkdir(_PRIVATE, parents=True)
        return path

    def runs(self) -> list[SavedRun]:
        """Newest first. One that cannot be read is passed over."""
        found = []
        for path in self.folder.glob(f"*/{RESULT}"):
            with suppress(InputError, OSError):
                if not _is_linked(path) and legible(path.parent.name) == path.parent.name:
                    found.append(_saved_run(path.parent, path.stat().st_mtime))
        return sorted(found, key=lambda run: run.made, reverse=True)

    def run(self, name: str) -> SavedRun:
        if (run := next((run for run in self.runs() if run.name == name), None)) is None:
            raise NotThere
        return run

    def delete_run(self, run: SavedRun) -> None:
        """With its upload, unless another run read that too."""
        RunFolder(run.audit, run.folder).delete()
        if upload := self.upload_of(run):
            self.delete_upload(upload)


@lru_cache(maxsize=4096)
def _saved_run(folder: Path, changed: float) -> SavedRun:
    result, config = Result.load(folder), {}
    with suppress(InputError):
        config = {} if (folder / CONFIG).is_symlink() else read_config(folder / CONFIG)
    shown = badge(*result.primary), badge_kind(*result.primary)
    if result.incomplete:
        shown = "Incomplete", "not_measurable"
    return SavedRun(folder, datetime.fromtimestamp(changed), result.audit, result.title or result.audit, *shown, config)


def _is_linked(path: Path) -> bool:
    return path.is_symlink() or path.parent.is_symlink()


def _file_name(name: str) -> str:
    """The name without its folders, or anything that a file system refuses. Its ending says how to read it."""
    last = re.split(r"[/\\]", legible(unicodedata.normalize("NFC", name)))[-1]
    return re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", last)[-_LONGEST_NAME:].strip(". -") or "upload.csv"
