"""Work in child processes, so that it can be stopped, and cannot take the page down."""

import asyncio
import json
import os
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE
from typing import Any

from evenhand import progress
from evenhand.errors import InputError
from evenhand.files import remove

_LONGEST_LINE = 2**27


async def in_child(command: str, options: dict[str, Any], listener: progress.Listener | None = None) -> Any:
    """What the worker returns, or its refusal. Cancelling this ends the child and all that it started."""
    # -P keeps the current folder's files from being imported.
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "evenhand.web.worker"),
        stdin=PIPE,
        stdout=PIPE,
        limit=_LONGEST_LINE,
        start_new_session=True,
        umask=0o077,
    )
    assert child.stdin and child.stdout
    try:
        child.stdin.write(json.dumps({"command": command, "options": options}).encode())
        child.stdin.close()
        async for line in child.stdout:
            news = json.loads(line)
            if "refusal" in news:
                raise InputError(news["refusal"], **news.get("about", {}))
            if "done" in news:
                return news["done"]
            if listener:
                listener(*news["progress"])
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
        await child.wait()
    raise InputError(
        "The work stopped unexpectedly, perhaps for lack of memory. Your file is unchanged. The terminal in which "
        "Evenhand runs may say more."
    )


@dataclass
class PageJob:
    """One run that the page started. Its folder's name is its key."""

    title: str
    folder: Path
    task: str
    options: dict[str, Any]
    upload: Path | None
    started: float = field(default_factory=time.monotonic)
    step: tuple[str, int, int] = ("Reading and measuring", 0, 0)
    refusal: InputError | None = None
    is_done: bool = False

    def advance(self, name: str, done: int, total: int) -> None:
        self.step = (name, done, total) if done < total else ("Measuring", 0, 0)


class PageJobs:
    def __init__(self) -> None:
        self.by_key: dict[str, PageJob] = {}
        self._going: dict[str, asyncio.Task[None]] = {}

    def start(self, job: PageJob, command: str) -> None:
        key = job.folder.name
        self.by_key[key], self._going[key] = job, asyncio.create_task(_carry_out(job, command))
        self._going[key].add_done_callback(lambda _: self._tidy(job))

    @property
    def running(self) -> list[PageJob]:
        return [self.by_key[key] for key in self._going]

    def is_reading(self, upload: Path) -> bool:
        return any(job.upload == upload for job in self.running)

    async def cancel(self, key: str) -> None:
        if going := self._going.get(key):
            going.cancel()
            await asyncio.wait([going])

    async def cancel_all(self) -> None:
        await asyncio.gather(*map(self.cancel, list(self._going)))

    def _tidy(self, job: PageJob) -> None:
        del self._going[job.folder.name]
        if not job.is_done:
            remove(job.folder)


async def _carry_out(job: PageJob, command: str) -> None:
    paths = {"out": str(job.folder), **({"file": str(job.upload)} if job.upload else {})}
    try:
        await in_child(command, job.options | paths, job.advance)
        job.is_done = True
    except InputError as error:
        job.refusal = error
