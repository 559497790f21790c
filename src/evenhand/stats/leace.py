"""Least-squares concept erasure (LEACE; Belrose et al. 2023)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Eraser:
    """The affine map that reads some coordinates of a vector, measured from `centre`, and takes them away."""

    centre: Any
    readout: Any
    """Dimensions by rank."""
    directions: Any
    """Rank by dimensions. All three are numpy arrays, or all torch tensors."""

    def __call__(self, vectors: Any) -> Any:
        return vectors - (vectors - self.centre) @ self.readout @ self.directions

    @property
    def rank(self) -> int:
        return len(self.directions)


def fit_leace(vectors: Floats, concept: Floats, background: Floats | None = None) -> Eraser:
    """The eraser that leaves `vectors` uncorrelated with each column of `concept`, and changes them least.

    No linear classifier then does better than a constant on them. `background` holds more unlabelled vectors that
    should change little.
    """
    labels = concept.reshape(len(vectors), -1)
    cross = (vectors - vectors.mean(axis=0)).T @ (labels - labels.mean(axis=0))
    basis, strengths, _ = np.linalg.svd(cross, full_matrices=False)
    sample = vectors if background is None else np.concatenate([vectors, background])
    directions = basis[:, strengths > 1e-9 * strengths[0]].T
    return erase_directions(directions, sample.mean(axis=0), shrunk_covariance(sample))


def shrunk_covariance(sample: Floats) -> Floats:
    """Ledoit and Wolf's (2004) estimate. It keeps the guarantee, and stops a small sample's noise from steering."""
    from sklearn.covariance import ledoit_wolf

    return ledoit_wolf(sample)[0]


def erase_directions(directions: Floats, centre: Floats, covariance: Floats) -> Eraser:
    """Of all maps that send the rows of `directions` to zero, the one that moves data of this covariance least."""
    ridge = 1e-9 * (np.trace(covariance) or 1) / len(covariance)
    whitened = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), directions.T)
    return Eraser(centre, whitened @ np.linalg.pinv(directions @ whitened), directions)
