"""Runs a probe's trials on a model: concurrency, the record, resuming and the budget."""
