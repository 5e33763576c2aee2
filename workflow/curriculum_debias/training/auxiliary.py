"""Training the auxiliary model, and storing the probabilities that it gives each training example."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from curriculum_debias.config.runs import ScoreJobConfig
from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import choose_execution
from curriculum_debias.scores import confidence
from curriculum_debias.scores.forgetting import ForgettingTracker
from curriculum_debias.scores.storage import read_probabilities, write_scores
from curriculum_debias.strategies import experts
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.training.checkpoints import train_resumably
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.trainer import Trainer


class AuxiliaryRun:
    """With `base_probabilities`, the plain auxiliary model's probabilities, it trains the Bias Experts."""

    def __init__(
        self,
        backbone: Path,
        tokens: Tokens,
        label_names: list[str],
        labels: np.ndarray,
        config: ScoreJobConfig,
        base_probabilities: np.ndarray | None = None,
    ) -> None:
        train = replace(
            config.train,
            stages=config.epochs if base_probabilities is None else experts.EPOCHS,
            stage_size=None,
            warmup=confidence.WARMUP,
            decay=1 - confidence.WARMUP,
            weight_decay=confidence.WEIGHT_DECAY,
            max_grad_norm=confidence.MAX_GRAD_NORM,
        )
        strategy_class = Strategy if base_probabilities is None else experts.OneVersusRest
        strategy, schedule = strategy_class(train.stages, labels, base_probabilities), Schedule(train, len(labels))
        method = MethodConfig("full", config.learning_rate or confidence.choose_learning_rate(len(labels)))
        self.scored_at = (
            confidence.list_checkpoint_steps(schedule.steps) if base_probabilities is None else [schedule.steps]
        )
        self.temperature = 1 if base_probabilities is None else experts.TEMPERATURE
        torch.manual_seed(config.seed)
        execution = choose_execution(train)
        model = Classifier.create(backbone, label_names, method, schedule.steps, execution, train.max_length)
        self.forgetting = ForgettingTracker(labels)
        self.trainer = Trainer(model, tokens, strategy, schedule, config.seed, self.forgetting)
        self.sums = {
            name: torch.zeros(len(labels), len(label_names), dtype=torch.float64) for name in ("sum", "squares")
        }

    def record_step(self, step: int) -> None:
        if step in self.scored_at:
            logits = predict_logits(self.trainer.model, self.trainer.inputs) / self.temperature
            probabilities = torch.from_numpy(logits).double().softmax(1)
            self.sums["sum"] += probabilities
            self.sums["squares"] += probabilities.square()

    def get_mean_probabilities(self) -> np.ndarray:
        return (self.sums["sum"] / len(self.scored_at)).numpy()

    def compute_deviation(self) -> np.ndarray:
        """The standard deviation, over checkpoints, of the gold label's probability."""
        variance = self.sums["squares"].numpy() / len(self.scored_at) - np.square(self.get_mean_probabilities())
        return np.sqrt(variance[np.arange(len(variance)), self.trainer.strategy.labels].clip(0))


def score_examples(config: ScoreJobConfig, paths: dict[str, Path], fingerprint: str) -> None:
    task = PreparedTask.open(paths["task"])
    labels, tokens = task.read_training_labels(), Tokens.load(paths["tokens"]).select(task.get_row_indices("train"))
    base_probabilities = read_probabilities(paths["scores"], task.labels) if config.kind == "experts" else None
    run = AuxiliaryRun(paths["backbone"], tokens, task.labels, labels, config, base_probabilities)
    train_resumably(run.trainer, paths["work"], fingerprint, run.sums, run.record_step)
    write_scores(
        paths["output"],
        task,
        run.get_mean_probabilities(),
        spread=run.compute_deviation(),
        **run.forgetting.get_columns(),
    )
