"""Intervals, tests, clustering, multiplicity and verdicts. Knows nothing of gender."""
