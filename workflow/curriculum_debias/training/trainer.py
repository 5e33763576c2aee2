"""The training loop. Every model of a study, auxiliary or fine-tuned, goes through it."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.data.inputs import Inputs
from curriculum_debias.errors import StudyError
from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.scores.forgetting import ForgettingTracker
from curriculum_debias.storage.records import Record
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule

STEPS_BETWEEN_CHECKS = 50


class Trainer:
    def __init__(
        self,
        model: TrainableModel,
        inputs: Inputs,
        strategy: Strategy,
        schedule: Schedule,
        seed: int,
        forgetting: ForgettingTracker | None = None,
    ) -> None:
        self.model, self.inputs, self.strategy, self.schedule, self.seed = model, inputs, strategy, schedule, seed
        self.forgetting = forgetting
        self.weights = list(model.trained.values())
        self.optimizer = _create_optimizer(self.weights, schedule.train)
        self.step, self.seconds = 0, 0.0
        self.last_loss: torch.Tensor | None = None
        self._norms = torch.zeros((), device=model.execution.device)

    def run(self) -> Iterator[int]:
        """Train from `self.step` on, and yield the step count after each step."""
        model, schedule, batch_size = self.model, self.schedule, self.schedule.train.batch_size
        model.train()
        while self.step < schedule.steps:
            started = time.perf_counter()
            stage, stage_step = divmod(self.step, schedule.steps_per_stage)
            if stage_step == 0:
                self.strategy.on_stage_start(stage, schedule.stage_size, self._compute_losses)
            indices = self.strategy.sample_indices(stage, schedule.stage_size, self.seed)
            for start in range(stage_step * batch_size, len(indices), batch_size):
                self._train_batch(indices[start : start + batch_size])
                self.seconds += time.perf_counter() - started
                if self.step % STEPS_BETWEEN_CHECKS == 0 or self.step == schedule.steps:
                    self.synchronize()
                yield self.step
                started = time.perf_counter()

    def _train_batch(self, rows: np.ndarray) -> None:
        """No tensor of the step's autograd graph outlives this call, or it would break the next CUDA graph capture."""
        batch, batch_labels = self.strategy.create_batch(self.inputs, rows, self.step)
        labels = torch.from_numpy(batch_labels).to(self.model.execution.device, non_blocking=True)
        logits = self.model(batch)
        self._record_predictions(rows, logits)
        self._apply_loss(self.strategy.compute_loss(logits, labels, rows, self.step / max(self.schedule.steps - 1, 1)))

    def _compute_losses(self, rows: np.ndarray) -> np.ndarray:
        self.synchronize()
        logits, labels = predict_logits(self.model, self.inputs.select(rows)), self.strategy.labels[rows]
        return cross_entropy(torch.from_numpy(logits).double(), torch.from_numpy(labels), reduction="none").numpy()

    def _record_predictions(self, rows: np.ndarray, logits: torch.Tensor) -> None:
        if self.forgetting:
            self.forgetting.record_predictions(rows, logits)

    def _apply_loss(self, loss: torch.Tensor) -> None:
        penalty = self.model.compute_penalty()
        (loss if penalty is None else loss + penalty).backward()
        self.last_loss = loss.detach()
        self._norms += self.last_loss
        self._step_optimizer()

    def _step_optimizer(self) -> None:
        norm = torch.nn.utils.get_total_norm([weight.grad for weight in self.weights if weight.grad is not None])
        self._norms += norm
        # The fused optimizer divides gradients by this as it reads them, which clips them without another pass.
        self.optimizer.grad_scale = (norm / self.schedule.train.max_grad_norm).clamp_min(1)  # type: ignore[attr-defined]
        factor = self.strategy.get_learning_rate_factor(self.step // self.schedule.steps_per_stage)
        for group in self.optimizer.param_groups:
            group["lr"] = self.model.method.learning_rate * self.schedule.get_learning_rate_factor(self.step) * factor
        self.optimizer.step()
        self.step += 1
        self.model.after_step(self.step)
        for weight in self.weights:
            weight.grad = None

    def synchronize(self) -> None:
        """Wait for the device to finish the steps so far, and stop if any of them diverged."""
        started = time.perf_counter()
        if not self._norms.isfinite():
            learning_rate = self.model.method.learning_rate
            raise StudyError(
                f"the loss turned NaN or infinite by step {self.step}: lower the learning_rate ({learning_rate:g})"
            )
        if self.forgetting:
            self.forgetting.synchronize()
        self.seconds += time.perf_counter() - started

    def state_dict(self) -> Record:
        self.synchronize()
        on_gpu = self.model.execution.device == "cuda"
        return {
            "step": self.step,
            "seconds": self.seconds,
            "model": self.model.get_training_state(),
            "optimizer": self.optimizer.state_dict(),
            "strategy": self.strategy.state_dict(),
            "forgetting": self.forgetting and self.forgetting.state_dict(),
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state() if on_gpu else None,
        }

    def load_state_dict(self, state: Record) -> None:
        self.step, self.seconds = state["step"], state["seconds"]
        self.model.load_training_state(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.strategy.load_state_dict(state["strategy"])
        if self.forgetting:
            self.forgetting.load_state_dict(state["forgetting"])
        torch.set_rng_state(state["random"])
        if state["cuda_random"] is not None and self.model.execution.device == "cuda":
            torch.cuda.set_rng_state(state["cuda_random"])


def _create_optimizer(weights: list[torch.nn.Parameter], train: TrainConfig) -> torch.optim.Optimizer:
    groups: list[Record] = [
        {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": train.weight_decay},
        {"params": [weight for weight in weights if weight.ndim == 1], "weight_decay": 0.0},
    ]
    if train.optimizer == "adamw":
        return torch.optim.AdamW(groups, fused=True)
    return torch.optim.SGD(groups, momentum=train.momentum, nesterov=train.optimizer == "nesterov", fused=True)
