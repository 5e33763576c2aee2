"""Bias Experts (Jeon et al. 2023): one binary head for each label, trained to lean on the biased examples."""

__lazy_modules__ = ["torch", "torch.nn.functional"]

from functools import cached_property

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from curriculum_debias.strategies.base import Strategy

EPOCHS = 3
AMPLIFICATION = 0.2
TEMPERATURE = 1.45


class OneVersusRest(Strategy):
    @cached_property
    def class_fractions(self) -> np.ndarray:
        return np.bincount(self.labels) / len(self.labels)

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        is_label = self.labels[rows, None] == np.arange(len(self.class_fractions))
        score = self.scores[rows, None]
        weights = np.where(
            is_label,
            (1 - self.class_fractions) * score**AMPLIFICATION,
            self.class_fractions * (1 - score) ** AMPLIFICATION,
        )
        return binary_cross_entropy_with_logits(logits, logits.new_tensor(is_label), logits.new_tensor(weights))
