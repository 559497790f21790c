"""Entropy balancing (Hainmueller 2012) with a cap, and a resample that follows its weights closely."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_RIDGE = 0.1
"""Keeps a feature that only a few rows have from pushing every weight to an extreme."""
_STEPS = 50
_HALVINGS = 30


def balancing_weights(features: Floats, cap: float) -> Floats:
    """The weights nearest to 1, none above `cap`, that average 1 and bring each column's weighted sum to about 0.

    They are `min(exp(a + features @ b), cap)`, and Newton's method finds a and b in the convex dual problem.
    """
    size = len(features)
    design = np.column_stack([np.ones(size), features])
    target = np.eye(design.shape[1])[0] * size
    ridge = np.where(target, 1e-9, _RIDGE)

    def dual(coefficients: Floats) -> tuple[float, Floats]:
        logs = design @ coefficients
        capped = np.minimum(logs, np.log(cap))
        weights = np.exp(capped)
        return weights @ (1 + logs - capped) - target @ coefficients + ridge @ coefficients**2 / 2, weights

    coefficients = np.zeros(design.shape[1])
    loss, weights = dual(coefficients)
    for _ in range(_STEPS):
        slope = design.T @ weights - target + ridge * coefficients
        # A capped weight adds no curvature. A little is kept so that the step stays finite.
        curvature = np.where(weights < cap * (1 - 1e-12), weights, 1e-3)
        step = np.linalg.solve(design.T @ (design * curvature[:, None]) + np.diag(ridge), slope)
        if slope @ step < 1e-12 * size:
            break
        for _ in range(_HALVINGS):
            new_loss, new_weights = dual(coefficients - step)
            if new_loss < loss:
                coefficients, loss, weights = coefficients - step, new_loss, new_weights
                break
            step /= 2
    return np.minimum(weights, cap)


def effective_size(weights: Floats) -> float:
    """Kish's (1965) effective sample size."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def systematic_copies(weights: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each weight rounded up or down at random, so that any run of neighbouring rows keeps its total to within 1."""
    return np.diff(np.floor(np.cumsum(weights) + rng.random()), prepend=0).astype(np.int64)
