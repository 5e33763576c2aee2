"""Strategies that train on a part of the examples, which by default is chosen by how often they are forgotten."""

from functools import cached_property

import numpy as np

from curriculum_debias.config.settings import create_bounded_field
from curriculum_debias.registry import register_strategy
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.strategies.classes import restore_undersampled_classes

SECOND_PHASE_RATE_FACTOR = 0.1
PHASE_COUNT = 4


@register_strategy("forgettables", scores="forgetting", style=("#663333", "1", "-"))
class Forgettables(Strategy):
    """Yaghoobzadeh et al. (2021): the last stages draw the forgettable examples, every label equally, at a low rate."""

    share: float = create_bounded_field(0.1, gt=0, lt=1)

    def _is_second_phase(self, stage: int) -> bool:
        return stage >= max(self.stages - max(round(self.share * self.stages), 1), 1)

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        if not self._is_second_phase(stage):
            return super().get_sampling_weights(stage)
        forgettable = self.scores < 0.5
        forgettable |= np.bincount(self.labels, forgettable)[self.labels] == 0  # or that label would be unlearned
        return forgettable / np.bincount(self.labels, forgettable)[self.labels]

    def get_learning_rate_factor(self, stage: int) -> float:
        return SECOND_PHASE_RATE_FACTOR if self._is_second_phase(stage) else 1


class Ranked(Strategy):
    @cached_property
    def ranks(self) -> np.ndarray:
        """From 0 for the highest score, which is the least forgotten. Ties, and all without scores, are random."""
        tie_breakers = np.random.default_rng([self.seed, 0, 1]).random(len(self.labels))
        return np.lexsort([tie_breakers] if self.probabilities is None else [tie_breakers, -self.scores]).argsort()


@register_strategy("random_pruning", style=("#DDAA33", "x", "--"))
@register_strategy("pruning", scores="forgetting", style=("#004488", "2", "-"))
class Pruning(Ranked):
    share: float = create_bounded_field(0.3, gt=0, lt=1)

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        removed = min(round(self.share * len(self.labels)), len(self.labels) - 1)
        return restore_undersampled_classes((self.ranks >= removed).astype(float), self.labels, restores_absent=True)


@register_strategy("random_alternating", style=("#666633", "4", "--"))
@register_strategy("alternating", scores="forgetting", style=("#225555", "3", "-"))
class Alternating(Ranked):
    """Alternates between the two halves of the ranking."""

    def get_tracked_subsets(self) -> dict[str, np.ndarray]:
        first = self.ranks < len(self.labels) / 2
        return {"first half": first, "second half": ~first}

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        half = list(self.get_tracked_subsets().values())[stage * min(PHASE_COUNT, self.stages) // self.stages % 2]
        return restore_undersampled_classes(half.astype(float), self.labels)
