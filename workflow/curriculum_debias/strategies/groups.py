"""Strategies that protect the worst class or group. A group is a label with a value of the `group` column, if any."""

__lazy_modules__ = ["torch", "torch.nn.functional"]

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from curriculum_debias.config.settings import create_bounded_field
from curriculum_debias.registry import register_strategy
from curriculum_debias.storage.records import Record
from curriculum_debias.strategies.base import Strategy


@register_strategy("class_balanced", style=("#997700", (5, 2, 0), "--"))
class ClassBalanced(Strategy):
    """Draws every class equally often."""

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        return 1 / np.bincount(self.labels)[self.labels]


@register_strategy("group_balanced", style=("#6699CC", (6, 2, 0), "-."))
class GroupBalanced(Strategy):
    """Draws every group equally often (Idrissi et al. 2022)."""

    @cached_property
    def group_indices(self) -> np.ndarray:
        values = np.zeros_like(self.labels) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        return np.unique(values * (self.labels.max() + 1) + self.labels, return_inverse=True)[1]

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        return 1 / np.bincount(self.group_indices)[self.group_indices]


@register_strategy("group_dro", style=("#994455", (7, 2, 0), "-"))
class GroupDro(GroupBalanced):
    """Online group DRO (Sagawa et al. 2020): each step multiplies a group's weight by exp(`step_size` * its loss)."""

    step_size: float = create_bounded_field(0.01, ge=0)

    def __post_init__(self) -> None:
        self.log_weights = torch.zeros(self.group_indices.max() + 1)

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        is_member = np.arange(len(self.log_weights))[:, None] == self.group_indices[rows]
        averaging = logits.new_tensor(is_member / is_member.sum(1, keepdims=True).clip(1))
        group_losses = averaging @ cross_entropy(logits, labels, reduction="none")
        self.log_weights = (self.log_weights.to(logits) + self.step_size * group_losses.detach()).log_softmax(0)
        return self.log_weights.exp() @ group_losses

    def state_dict(self) -> Record:
        return {"log_weights": self.log_weights}

    def load_state_dict(self, state: Record) -> None:
        self.log_weights = state["log_weights"]
