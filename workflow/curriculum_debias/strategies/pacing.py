"""The weights of self-paced curriculum learning (Jiang et al. 2015): min of v . l + f(v), with a . v <= c."""

from collections.abc import Callable

import numpy as np

BISECTIONS = 44
MIXTURE_RATIO = 0.5  # the paper's lambda2 / lambda1


def compute_binary_weights(losses: np.ndarray, pace: float) -> np.ndarray:
    return (losses < pace).astype(float)


def compute_linear_weights(losses: np.ndarray, pace: float) -> np.ndarray:
    return np.maximum(1 - losses / pace, 0)


def compute_logarithmic_weights(losses: np.ndarray, pace: float) -> np.ndarray:
    """For a pace under 1."""
    return np.log(np.minimum(losses + (1 - pace), 1)) / np.log(1 - pace)


def compute_mixture_weights(losses: np.ndarray, pace: float) -> np.ndarray:
    low = MIXTURE_RATIO * pace
    return (pace / losses.clip(low, pace) - 1) * (low / (pace - low))


Scheme = Callable[[np.ndarray, float], np.ndarray]
SCHEMES: dict[str, Scheme] = {
    "binary": compute_binary_weights,
    "linear": compute_linear_weights,
    "logarithmic": compute_logarithmic_weights,
    "mixture": compute_mixture_weights,
}


def solve_weights(scheme: Scheme, losses: np.ndarray, pace: float, costs: np.ndarray, budget: float) -> np.ndarray:
    """`costs`, which are positive, and `budget` are the paper's a and c.

    The solution is the scheme at `losses + multiplier * costs`. Bisection brackets the multiplier, and the two ends
    are mixed to meet the budget exactly, which also determines the binary scheme's fractional weight and its ties.
    """
    weights = scheme(losses, pace)
    if costs @ weights <= budget:
        return weights
    rows = np.flatnonzero(weights)
    losses, costs = losses[rows], costs[rows]
    low, high = 0.0, 2 * pace / costs.min()
    infeasible, feasible = weights[rows], np.zeros(len(rows))
    for _ in range(BISECTIONS):
        multiplier = (low * high) ** 0.5 if low else high / 256
        candidate = scheme(losses + multiplier * costs, pace)
        if costs @ candidate > budget:
            low, infeasible = multiplier, candidate
        else:
            high, feasible = multiplier, candidate
    mix = (budget - costs @ feasible) / (costs @ infeasible - costs @ feasible)
    weights[rows] = feasible + mix * (infeasible - feasible)
    return weights


def find_logarithmic_cap(losses: np.ndarray) -> float:
    """The pace from which that scheme's weights fall again, against the paper's third condition."""
    sample, paces = np.quantile(losses, np.linspace(0, 1, 500)), np.linspace(0.005, 0.995, 199)
    sums = np.array([compute_logarithmic_weights(sample, pace).sum() for pace in paces])
    falling = np.flatnonzero(np.diff(sums) < -1e-9)
    return float(paces[falling[0] if len(falling) else -1])
