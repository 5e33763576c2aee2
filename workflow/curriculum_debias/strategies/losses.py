"""The baselines, which draw examples evenly and change the loss."""

__lazy_modules__ = ["torch", "torch.nn.functional"]

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from curriculum_debias.config.settings import create_bounded_field
from curriculum_debias.registry import register_strategy
from curriculum_debias.strategies.base import Strategy

EPSILON = 1e-12


@register_strategy("focal", style=("#888888", "p", "-"))
class Focal(Strategy):
    gamma: float = create_bounded_field(2.0, ge=0)

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        losses = cross_entropy(logits, labels, reduction="none")
        error_probabilities = (1 - (-losses).exp()).clamp_min(EPSILON)  # at 0, a gamma under 1 has no gradient
        return (error_probabilities**self.gamma * losses).mean()


@register_strategy("debiased_focal", scores="confidence", style=("#999933", "h", "--"))
class DebiasedFocal(Focal):
    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        weights = logits.new_tensor((1 - self.scores[rows]) ** self.gamma)
        return (weights * cross_entropy(logits, labels, reduction="none")).mean()


@register_strategy("reweighting_annealed", scores="confidence", final_exponent=0.8, style=("#CC6677", "X", "--"))
@register_strategy("reweighting", scores="confidence", style=("#882255", "P", "-"))
class Reweighting(Strategy):
    """Weights of (1 - score) ** a, normalised within the batch, with a going from 1 to `final_exponent`."""

    final_exponent: float = create_bounded_field(1.0, ge=0)

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        exponent = 1 + progress * (self.final_exponent - 1)
        weights = np.maximum(1 - self.scores[rows], EPSILON) ** exponent
        return logits.new_tensor(weights / weights.sum()) @ cross_entropy(logits, labels, reduction="none")


@register_strategy("bias_experts", scores="experts", ce_weight=0.3, style=("#117733", "H", ":"))
@register_strategy("poe_ce", scores="confidence", ce_weight=0.3, style=("#AA4499", "d", "--"))
@register_strategy("poe", scores="confidence", style=("#332288", "*", "-"))
class ProductOfExperts(Strategy):
    ce_weight: float = create_bounded_field(0.0, ge=0)

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        assert self.probabilities is not None
        bias = torch.from_numpy(self.probabilities[rows]).to(logits).clamp_min(EPSILON).log()
        return cross_entropy(logits + bias, labels) + self.ce_weight * cross_entropy(logits, labels)
