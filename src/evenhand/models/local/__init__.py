"""Runs a transformers model in this process, sharing every prefix that prompts have in common."""

import os

from evenhand.errors import require_extra

require_extra("local", "A local model", "torch", "transformers")

# Otherwise transformers fetches GPU kernels from the hub and runs them, whatever trust_remote_code says.
os.environ.setdefault("USE_HUB_KERNELS", "NO")
