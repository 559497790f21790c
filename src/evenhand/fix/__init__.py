"""Reduce a gap, and measure it before and after."""

from importlib import import_module
from typing import Any

_HOMES = {
    "rebalance": "rebalancing",
    "scrub": "scrubbing",
    "retrain": "retraining",
    "erase": "erasure",
    "tune": "tuning",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evenhand.fix' has no attribute {name!r}")
    return getattr(import_module(f"evenhand.fix.{_HOMES[name]}.command"), name)
