"""Weights, or a resample, that even out themes across groups."""
