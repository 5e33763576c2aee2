"""Curriculum Debiasing, and the variants that take a part of it away."""

import numpy as np

from curriculum_debias.config.settings import create_bounded_field
from curriculum_debias.registry import register_strategy
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.strategies.classes import restore_undersampled_classes


@register_strategy("curriculum", scores="confidence", style=("#0072B2", "s", "-"))
class Curriculum(Strategy):
    """Draws in proportion to min(1, alpha * p ** S), with S falling from beta to beta - 2."""

    alpha: float = create_bounded_field(0.05, gt=0, le=1)
    beta: float = create_bounded_field(1.0, ge=-10, le=10)

    def get_exponent(self, stage: int) -> float:
        return self.beta - 2 * stage / max(self.stages - 1, 1)

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):  # a score of 0 under a negative S reaches the cap
            return np.minimum(1, self.alpha * self.scores ** self.get_exponent(stage))


class BiasedEnding(Curriculum):
    """Ends on high scores, which a rare class lacks, so it could otherwise end without that class."""

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        return restore_undersampled_classes(super().get_sampling_weights(stage), self.labels)


@register_strategy("reversed", scores="confidence", style=("#D55E00", "v", ":"))
class Reversed(BiasedEnding):
    def get_exponent(self, stage: int) -> float:
        return -super().get_exponent(stage)


@register_strategy("no_scheduler", scores="confidence", style=("#56B4E9", "D", "-."))
class NoScheduler(Curriculum):
    """S has its first value for the first half of the stages, and its last for the rest."""

    def get_exponent(self, stage: int) -> float:
        return self.beta - (0 if stage < self.stages / 2 else 2)


@register_strategy("no_sampling", scores="confidence", style=("#CC79A7", "^", (0, (1, 2))))
class NoSampling(BiasedEnding):
    """The first stage's draw is kept, and only reshuffled."""

    def get_exponent(self, stage: int) -> float:
        return self.beta

    def sample_indices(self, stage: int, size: int, seed: int) -> np.ndarray:
        first = super().sample_indices(0, size, seed)
        return np.random.default_rng([seed, stage]).permutation(first) if stage else first


@register_strategy("static", scores="confidence", style=("#009E73", ">", (0, (3, 1, 1, 1, 1, 1))))
class Static(Curriculum):
    """The curriculum's last distribution throughout: its weights without its order."""

    def get_exponent(self, stage: int) -> float:
        return self.beta - 2


@register_strategy("neither", scores="confidence", style=("#E69F00", "<", (0, (5, 1))))
class BabySteps(Strategy):
    """One bucket for each stage, from the most biased down; each stage adds a bucket to those before."""

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        admitted = -(-len(self.labels) * (stage + 1) // self.stages)
        weights = np.zeros(len(self.labels))
        weights[np.argsort(-self.scores, kind="stable")[:admitted]] = 1
        return restore_undersampled_classes(weights, self.labels)
