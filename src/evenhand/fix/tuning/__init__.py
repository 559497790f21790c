"""Moves who a model casts towards a target: by a LoRA adapter, or for a hosted model by a system prompt."""
