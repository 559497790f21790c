"""How far many shares lie from their targets, once the scatter that sampling alone adds is taken out."""

import numpy as np

from evenhand.stats.shares import Numbers


def net_distances(successes: Numbers, totals: Numbers, targets: Numbers, counts: Numbers) -> Numbers:
    """The mean absolute distance in each resample, where `counts` says how often each share is drawn in it.

    The distances are drawn in towards their mean until their variance is the observed one less the sampling variance,
    as in constrained Bayes estimation (Louis 1984). Every total must be at least 2.
    """
    shares, weights = successes / totals, counts / len(totals)
    means = (weights @ (shares - targets))[:, None]
    spreads = shares - targets - means
    observed = (weights * spreads**2).sum(axis=1) * len(totals) / max(len(totals) - 1, 1)
    noise = weights @ (shares * (1 - shares) / (totals - 1))
    kept = np.sqrt(np.clip(1 - noise / np.maximum(observed, 1e-12), 0, 1))
    return (weights * np.abs(means + kept[:, None] * spreads)).sum(axis=1)
