"""Each class's share of the draws."""

import numpy as np

RARE_CLASS_RATIO = 5


def find_rare_classes(class_counts: np.ndarray) -> np.ndarray:
    """A mask of the classes that have fewer than 1 / `RARE_CLASS_RATIO` of the largest class's rows."""
    return RARE_CLASS_RATIO * class_counts < class_counts.max()


def balance_classes(weights: np.ndarray, labels: np.ndarray, class_balance: float) -> np.ndarray:
    """Weights times class frequency ** -`class_balance`, after scaling each class's mean weight to 1.

    Without that scaling, a strategy that gives a whole class low weights would undo the balance.
    """
    weights = np.where(np.bincount(labels, weights)[labels] > 0, weights, 1)
    return weights / np.bincount(labels, weights)[labels] * np.bincount(labels)[labels] ** (1.0 - class_balance)


def restore_undersampled_classes(weights: np.ndarray, labels: np.ndarray, restores_absent: bool = False) -> np.ndarray:
    """Give a rare class its share of the rows again, if its share of `weights` is under half of that.

    With `restores_absent`, so does any class whose weights are all 0. The added weight is spread over the class.
    """
    class_counts, class_weights = np.bincount(labels), np.bincount(labels, weights)
    is_undersampled = find_rare_classes(class_counts) & (2 * class_weights * len(labels) < class_counts * weights.sum())
    is_undersampled |= restores_absent & (class_weights == 0)
    if not is_undersampled[labels].any() or not weights.any():
        return weights
    expected_mean = class_weights[~is_undersampled].sum() / class_counts[~is_undersampled].sum()
    return weights + is_undersampled[labels] * (expected_mean - class_weights[labels] / class_counts[labels])
