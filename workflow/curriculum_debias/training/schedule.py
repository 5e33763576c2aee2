"""A run's step count and learning rate schedule."""

import math
from dataclasses import dataclass

from curriculum_debias.config.settings import TrainConfig

DROP_FACTOR = 0.2  # what the rate is multiplied by at each of `drops`


@dataclass(frozen=True)
class Schedule:
    """The size of a run. It does not depend on the strategy."""

    train: TrainConfig
    examples: int

    @property
    def stage_size(self) -> int:
        return min(self.train.stage_size or self.examples, self.examples)

    @property
    def steps_per_stage(self) -> int:
        return math.ceil(self.stage_size / self.train.batch_size)

    @property
    def steps(self) -> int:
        return self.train.stages * self.steps_per_stage

    def get_learning_rate_factor(self, step: int) -> float:
        """Warm up, hold, and decay, with no step at a rate of zero."""
        warmup_factor = (step + 1) / max(self.train.warmup * self.steps, 1)
        decay_factor = (self.steps - step) / max(self.train.decay * self.steps, 1)
        return min(warmup_factor, 1, decay_factor) * DROP_FACTOR ** sum(
            step >= round(fraction * self.steps) for fraction in self.train.drops
        )
