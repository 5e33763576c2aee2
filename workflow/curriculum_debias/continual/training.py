"""Training and evaluation of a ContinualModel on encoded tasks."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from torch import Tensor

from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.continual.model import ContinualModel
from curriculum_debias.continual.questions import Questions, Tasks
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.trainer import Trainer


@dataclass
class SingleTaskBatches(Strategy):
    """Shuffled epochs of full batches, each from one task. A task gets as many steps as it would get alone."""

    row_counts: list[int] = field(default_factory=list)
    schedules: list[Schedule] = field(default_factory=list)

    def sample_indices(self, stage: int, size: int, seed: int) -> np.ndarray:
        rng, batches, offset = np.random.default_rng([seed, stage]), [], 0
        for row_count, schedule in zip(self.row_counts, self.schedules, strict=True):
            sample_count = schedule.steps_per_stage * schedule.train.batch_size
            epochs = [rng.permutation(row_count) for _ in range(math.ceil(sample_count / row_count))]
            batches.append(offset + np.concatenate(epochs)[:sample_count].reshape(schedule.steps_per_stage, -1))
            offset += row_count
        return rng.permutation(np.concatenate(batches)).flatten()

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        return logits[:, 0].mean()


def create_trainer(
    model: ContinualModel, tasks: Tasks, train: TrainConfig, few_shot_steps: int | None, seed: int
) -> Trainer:
    """With `few_shot_steps`, the batch size is at most the task's row count."""
    row_counts = [len(questions) for questions in tasks.questions.values()]
    if few_shot_steps:
        train = replace(train, stages=1, stage_size=None, batch_size=min(train.batch_size, row_counts[0]))
    schedules = [
        Schedule(train, few_shot_steps * train.batch_size if few_shot_steps else count) for count in row_counts
    ]
    sample_count = sum(schedule.steps_per_stage for schedule in schedules) * train.batch_size
    labels = np.zeros(sum(row_counts), int)
    strategy = SingleTaskBatches(train.stages, labels, row_counts=row_counts, schedules=schedules)
    return Trainer(model, tasks, strategy, Schedule(replace(train, stage_size=None), sample_count), seed)


def evaluate_task(model: ContinualModel, task: str, questions: Questions) -> tuple[np.ndarray, np.ndarray]:
    """Return each example's loss, and whether its answer is an exact match."""
    losses, matches = predict_logits(model, Tasks.from_questions({task: questions})).T
    return losses, matches > 0
