"""The training rows of a few-shot task. They depend on neither the method nor the study's seed."""

from collections.abc import Sequence

import numpy as np


def sample_shots(labels: np.ndarray, shots: int, seed: int) -> np.ndarray:
    """Return the sorted indices of at most `shots` rows of each label."""
    return _take_per_label(np.random.default_rng(seed).permutation(len(labels)), labels, shots)


def sample_crossfit_shots(labels: np.ndarray, shots: int, seeds: Sequence[int]) -> np.ndarray:
    """Concatenate CrossFit's samples for `seeds`, which may overlap. CrossFit uses numpy's legacy generator."""
    orders = (np.random.RandomState(seed).permutation(len(labels)) for seed in seeds)
    return np.concatenate([_take_per_label(order, labels, shots) for order in orders])


def _take_per_label(order: np.ndarray, labels: np.ndarray, shots: int) -> np.ndarray:
    return np.sort(np.concatenate([order[labels[order] == label][:shots] for label in np.unique(labels)]))
