"""How well a classifier recovers a yes-or-no label from vectors."""

import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Kind = Literal["linear", "nonlinear"]

FOLDS = 5


def decode(kind: Kind, vectors: Floats, labels: NDArray[Any], unseen: Floats) -> NDArray[Any]:
    """The labels that a classifier trained on `vectors` gives to `unseen` ones.

    The linear one is a logistic regression, and the nonlinear one a support vector machine with a Gaussian kernel.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC

    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    spread = np.where(spread > 1e-9 * spread.max(), spread, np.inf)
    classifier = LogisticRegression(C=0.1, max_iter=200) if kind == "linear" else SVC(C=10)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return classifier.fit((vectors - centre) / spread, labels).predict((unseen - centre) / spread)


def cross_decode(kind: Kind, vectors: Floats, labels: NDArray[Any], folds: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each vector is labelled rightly by a classifier trained on the other folds."""
    right = np.zeros(len(labels), bool)
    for fold in np.unique(folds):
        held = folds == fold
        right[held] = decode(kind, vectors[~held], labels[~held], vectors[held]) == labels[held]
    return right
