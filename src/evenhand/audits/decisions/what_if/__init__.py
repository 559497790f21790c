"""Asks a predictor again with sex, a name or a proxy flipped."""
