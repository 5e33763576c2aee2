"""Likely label errors, by per-class thresholds as in confident learning (Northcutt, Jiang and Chuang 2021)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

MIN_PROBABILITY = 1e-4


class LabelErrors(NamedTuple):
    suspect_scores: np.ndarray  # for each row, from 0 to 1
    likelier_labels: np.ndarray  # for each row, the most probable label other than the annotated one
    rows: np.ndarray  # the likely errors, by descending score


def divide_by_thresholds(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A class's threshold is its mean probability on the rows with its label. A poorly learned class has a low one."""
    probabilities = probabilities.clip(MIN_PROBABILITY)
    return probabilities / (np.bincount(labels, probabilities[np.arange(len(labels)), labels]) / np.bincount(labels))


def find_label_errors(model_probabilities: Sequence[np.ndarray], labels: np.ndarray) -> LabelErrors:
    """`model_probabilities` has one [row, label] array for each model.

    A row is listed if, averaged over the models, its label is below its threshold and another label is not.
    """
    label_indices = np.arange(len(labels)), labels
    ratios = [divide_by_thresholds(probabilities, labels) for probabilities in model_probabilities]
    label_fractions = np.clip(
        [ratio[label_indices] / ratio.sum(1) for ratio in ratios], MIN_PROBABILITY, 1 - MIN_PROBABILITY
    )
    suspect_scores = expit(-logit(label_fractions).mean(0))
    mean_ratios = np.mean(ratios, 0)
    is_under_threshold = mean_ratios[label_indices] < 1
    mean_ratios[label_indices] = -1
    rows = np.flatnonzero(is_under_threshold & (mean_ratios.max(1) >= 1))
    return LabelErrors(suspect_scores, mean_ratios.argmax(1), rows[np.argsort(-suspect_scores[rows], kind="stable")])
