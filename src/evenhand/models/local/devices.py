"""Where a local model runs, and what happens when that has no memory left."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from evenhand.errors import InputError, RunStopped


def choose_device(name: str | None) -> torch.device:
    """The device of this name. With no name, a CUDA GPU if there is one, or else the CPU."""
    try:
        number = torch.zeros(1, device=name or ("cuda" if torch.cuda.is_available() else "cpu"))
        number.item()  # The "meta" device takes tensors, but holds no values.
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch cannot use the device {name!r} here. Try --device cpu.", option="device") from None
    return number.device


@contextmanager
def stopping_if_full(name: str) -> Iterator[None]:
    """The replies so far are kept, and the run can be resumed."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise RunStopped(f"{name} ran out of memory. Free some, or give another --device.") from None
