"""Self-paced learning, with and without a prior curriculum."""

__lazy_modules__ = ["torch"]

from collections.abc import Callable
from dataclasses import field
from typing import Literal

import numpy as np
import torch

from curriculum_debias.config.settings import create_bounded_field
from curriculum_debias.registry import register_strategy
from curriculum_debias.storage.records import Record
from curriculum_debias.strategies.base import Strategy, resample_indices
from curriculum_debias.strategies.pacing import SCHEMES, find_logarithmic_cap, solve_weights


def compute_curriculum_costs(scores: np.ndarray) -> np.ndarray:
    """The paper's a: ranks up to 1, smaller for higher scores, and equal for ties."""
    _, index, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[index] / len(scores)


@register_strategy("spcl", scores="confidence", style=("#4477AA", (4, 1, 45), "-"))
@register_strategy("self_paced", style=("#44AA99", (3, 1, 0), "-."))
class SelfPaced(Strategy):
    """Each stage solves for weights from the model's losses, and draws by them. With scores, those are the prior.

    Each label is solved for alone and keeps its share, or one that starts badly would never be drawn.
    """

    scheme: Literal["binary", "linear", "logarithmic", "mixture"] = "linear"
    share: float = create_bounded_field(0.5, gt=0, lt=1)
    stage_weights: np.ndarray = field(init=False)

    def on_stage_start(self, stage: int, size: int, compute_losses: Callable[[np.ndarray], np.ndarray]) -> None:
        pool = resample_indices(np.ones(len(self.labels)), size, np.random.default_rng([self.seed, stage, 1]))
        losses = self._compute_losses(stage, pool, compute_losses)
        admitted_fraction = self.share + (1 - self.share) * stage / max(self.stages - 1, 1)
        self.stage_weights = np.zeros(len(self.labels))
        for label in np.unique(self.labels[pool]):
            is_member = self.labels[pool] == label
            weights = self._solve_class(pool[is_member], losses[is_member], admitted_fraction)
            self.stage_weights[pool[is_member]] = weights / weights.mean()

    def _compute_losses(
        self, stage: int, pool: np.ndarray, compute_losses: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Stage 0 has no losses, since the model is untrained."""
        return compute_losses(pool) if stage else np.zeros(len(pool))

    def _solve_class(self, rows: np.ndarray, losses: np.ndarray, admitted_fraction: float) -> np.ndarray:
        losses = losses / (1.01 * losses.max() or 1)
        pace = float(np.quantile(losses, admitted_fraction)) * 1.001 + 1e-9
        if self.scheme == "logarithmic":
            pace = max(min(pace, find_logarithmic_cap(losses)), losses.min() + 1e-9)
        scheme = SCHEMES[self.scheme]
        if self.probabilities is None:
            return scheme(losses, pace)
        costs = compute_curriculum_costs(self.scores[rows])
        return solve_weights(
            scheme, losses, pace, costs, np.sort(costs)[: max(round(admitted_fraction * len(rows)), 1)].sum()
        )

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        return self.stage_weights

    def state_dict(self) -> Record:
        return {"current": torch.from_numpy(self.stage_weights)}

    def load_state_dict(self, state: Record) -> None:
        self.stage_weights = state["current"].numpy()


@register_strategy("prior_only", scores="confidence", style=("#EE7733", (4, 1, 0), ":"))
class PriorOnly(SelfPaced):
    """The same region and scheme, with no regard for the model."""

    def _compute_losses(
        self, stage: int, pool: np.ndarray, compute_losses: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        return np.zeros(len(pool))
