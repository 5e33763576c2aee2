"""Means of paired differences, with 95% intervals that count both seeds and examples. docs/method.md derives them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

QUANTILE = 0.975


class Estimate(NamedTuple):
    value: float
    low: float  # NaN, like `high`, with one seed
    high: float
    seed_count: int

    def transform_bounds(self, increasing: Callable[[float], float]) -> "Estimate":
        return Estimate(increasing(self.value), increasing(self.low), increasing(self.high), self.seed_count)

    def compare_with(self, threshold: float) -> int:
        """1 if the interval lies above `threshold`, -1 if it lies below, and otherwise 0."""
        return (self.low > threshold) - (self.high < threshold)


@dataclass(frozen=True)
class Term:
    """One weighted part of a contrast: for each seed, a value for each example of a split, or one value in all."""

    task: str
    split: str
    weight: float
    by_seed: dict[int, np.ndarray]


def balance_classes(values: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
    """Values whose mean is the mean of the classes' means, and whose variance gives that mean's standard error."""
    _, indices, counts = np.unique(class_indices, return_inverse=True, return_counts=True)
    class_means = np.bincount(indices, values) / counts
    return class_means.mean() + (values - class_means[indices]) * len(values) / len(counts) / counts[indices]


def estimate_contrast(terms: Sequence[Term]) -> Estimate:
    """The weighted sum of the terms' means. Terms with other seeds are bounded as if their errors were correlated."""
    by_seeds = defaultdict(list)
    for term in terms:
        by_seeds[tuple(sorted(term.by_seed))].append(term)
    value, half_width = np.sum([_estimate_paired(each, seeds) for seeds, each in by_seeds.items()], 0).tolist()
    return Estimate(value, value - half_width, value + half_width, min(map(len, by_seeds)))


def _estimate_paired(terms: Sequence[Term], seeds: Sequence[int]) -> tuple[float, float]:
    splits: dict[tuple[str, str], np.ndarray] = {}
    for term in terms:
        key = term.task, term.split
        splits[key] = splits.get(key, 0) + term.weight * np.array([term.by_seed[seed] for seed in seeds], float)
    seed_means = np.sum([values.mean(1) for values in splits.values()], 0)
    if len(seeds) < 2:
        return seed_means.mean(), math.nan
    example_errors: dict[str, float] = defaultdict(float)
    for (task, _), values in splits.items():
        example_errors[task] += _compute_example_error(values)  # not in quadrature: its splits may share their texts
    seed_half_width = stdtrit(len(seeds) - 1, QUANTILE) * seed_means.std(ddof=1) / math.sqrt(len(seeds))
    return seed_means.mean(), math.hypot(seed_half_width, ndtri(QUANTILE) * math.hypot(*example_errors.values()))


def _compute_example_error(values: np.ndarray) -> float:
    """The standard error from the choice of examples, which all seeds share, so that their variance omits it."""
    seed_count, example_count = values.shape
    if example_count < 2:
        return 0.0
    residuals = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    residual_variance = np.square(residuals).sum() / (seed_count - 1) / (example_count - 1)
    return math.sqrt(max(0, values.mean(0).var(ddof=1) - residual_variance / seed_count) / example_count)
