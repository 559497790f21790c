"""Imports skops, which saves and loads scikit-learn models without pickle."""

import sys
from importlib import import_module
from types import ModuleType

_TORCH_BRIDGE = "sklearn.externals.array_api_compat.torch"


def import_skops() -> ModuleType:
    """`skops.io`. It walks every package of scikit-learn, and is kept from the one that would load PyTorch."""
    if "torch" in sys.modules:
        return import_module("skops.io")
    sys.modules[_TORCH_BRIDGE] = None  # type: ignore[assignment]
    try:
        return import_module("skops.io")
    finally:
        del sys.modules[_TORCH_BRIDGE]
