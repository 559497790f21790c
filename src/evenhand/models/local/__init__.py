"""Runs a transformers model in this process, sharing every prefix that prompts have in common."""

from evenhand.errors import require_extra

require_extra("local", "A local model", "torch", "transformers")
