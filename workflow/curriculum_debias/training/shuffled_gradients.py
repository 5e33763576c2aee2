"""Forgetting by chance (Toneva et al. 2019): the events of a control model that takes the gradients shuffled."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.storage.records import Record
from curriculum_debias.training.trainer import Trainer


class ShuffledGradientTrainer(Trainer):
    def __init__(self, control_model: TrainableModel, *arguments: Any) -> None:
        """`control_model` starts with the model's weights."""
        super().__init__(*arguments)
        self.control_trainer = Trainer(control_model, self.inputs, self.strategy, self.schedule, self.seed)

    def _record_predictions(self, rows: np.ndarray, logits: Tensor) -> None:
        with torch.no_grad():
            super()._record_predictions(rows, self.control_trainer.model.train()(self.inputs.select(rows)))

    def _step_optimizer(self) -> None:
        random = np.random.default_rng([self.seed, self.step, 2])
        for weight, control_weight in zip(self.weights, self.control_trainer.weights, strict=True):
            if weight.grad is not None:
                control_weight.grad = shuffle_gradient(weight.grad, random)
        self.control_trainer._step_optimizer()
        super()._step_optimizer()

    def state_dict(self) -> Record:
        return super().state_dict() | {"twin": self.control_trainer.state_dict()}

    def load_state_dict(self, state: Record) -> None:
        self.control_trainer.load_state_dict(state["twin"])
        super().load_state_dict(state)


def shuffle_gradient(gradient: Tensor, random: np.random.Generator) -> Tensor:
    """Only nonzero values need a new index, and an embedding's gradient is nearly all zero."""
    values = gradient.cpu().numpy().ravel()
    shuffled, nonzero = np.zeros_like(values), values[values != 0]
    shuffled[random.choice(len(values), len(nonzero), replace=False)] = nonzero
    return torch.empty_like(gradient).copy_(torch.from_numpy(shuffled).view(gradient.shape))
