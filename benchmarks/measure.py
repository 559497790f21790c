"""Times a whole command in a process of its own, and prints comparisons."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    output: str


def measure(*command: object) -> Measured:
    """Wall seconds, CPU seconds and peak resident memory of a command, start-up included."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} exited with {process.returncode}:\n{err.read()[-2000:]}")
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Measured(wall, usage.ru_utime + usage.ru_stime, peak_mb, out.read())


def evenhand(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "evenhand", *arguments)


def python(code: str, *arguments: object) -> Measured:
    return measure(sys.executable, "-c", code, *arguments)


def show(label: str, measured: Measured, note: str = "") -> None:
    print(
        f"{label:<52}{measured.wall:8.2f} s{measured.cpu:8.2f} CPU-s{measured.peak_mb:7.0f} MB  {note}".rstrip(),
        flush=True,
    )
