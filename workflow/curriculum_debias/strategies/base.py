"""What a strategy is: which examples each stage draws, what the model sees of them, and how their loss is formed."""

__lazy_modules__ = ["torch", "torch.nn.functional"]

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy

from curriculum_debias.config.settings import StrategyConfig, TrainConfig
from curriculum_debias.data.inputs import Inputs
from curriculum_debias.errors import StudyError
from curriculum_debias.registry import list_strategies, register_strategy
from curriculum_debias.storage.records import Record
from curriculum_debias.strategies.classes import balance_classes

if TYPE_CHECKING:  # planning imports this module, and needs no pyarrow
    from curriculum_debias.data.prepared import PreparedTask


@dataclass(frozen=True)
class RunContext:
    """What a strategy needs to make training rows of its own."""

    task: "PreparedTask"
    paths: dict[str, Path]  # of the job's `backbone` and `tokens`
    train: TrainConfig
    step_count: int


@register_strategy("vanilla", style=("#000000", "o", "--"))
@dataclass
class Strategy:
    """Plain fine-tuning. Most others override `get_sampling_weights`, `augment_batch` or `compute_loss`."""

    stages: int
    labels: np.ndarray
    probabilities: np.ndarray | None = None  # [example, label], from the auxiliary model
    seed: int = 0
    class_balance: float = 0
    groups: np.ndarray | None = None  # the training split's `group` column

    supports_images: ClassVar[bool] = True
    shuffles_gradients: ClassVar[bool] = False

    @cached_property
    def scores(self) -> np.ndarray:
        """The bias scores: the probability that the auxiliary model gives each example's label."""
        if self.probabilities is None:
            raise StudyError(f'{type(self).__name__} uses bias scores: pass scores="confidence" to register_strategy')
        return self.probabilities[np.arange(len(self.labels)), self.labels].astype(np.float64)

    def get_exponent(self, stage: int) -> float | None:
        """The paper's S, for strategies that have one."""
        return None

    def prepare_inputs(self, inputs: Inputs, backbone: Path) -> None:
        """Called once, with the training examples as the model will get them."""

    def prepare_run(self, context: RunContext) -> None:
        """Called once, after `prepare_inputs`."""

    def on_stage_start(self, stage: int, size: int, compute_losses: Callable[[np.ndarray], np.ndarray]) -> None:
        """Called before a stage of `size` draws. `compute_losses` gives the model's present loss on some rows."""

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        """A stage draws examples in proportion to these."""
        return np.ones(len(self.labels))

    def compute_sampling_weights(self, stage: int) -> np.ndarray:
        """`get_sampling_weights`, with `class_balance` applied."""
        weights = np.asarray(self.get_sampling_weights(stage), np.float64)
        if weights.shape != self.labels.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise StudyError(
                f"{type(self).__name__}.get_sampling_weights({stage}) must return {len(self.labels):,} finite weights "
                f"of 0 or more; it returned {np.array2string(weights, threshold=6)}, of shape {weights.shape}"
            )
        return balance_classes(weights, self.labels, self.class_balance) if self.class_balance else weights

    def sample_indices(self, stage: int, size: int, seed: int) -> np.ndarray:
        """The rows of a stage, in order. They are the same each time, so a run can resume anywhere."""
        return resample_indices(self.compute_sampling_weights(stage), size, np.random.default_rng([seed, stage]))

    def augment_batch(self, batch: Inputs, step: int) -> Inputs:
        """What the model sees of a batch while it trains."""
        return batch

    def create_batch(self, inputs: Inputs, rows: np.ndarray, step: int) -> tuple[Inputs, np.ndarray]:
        """The inputs and labels that a step trains on, one for each of `rows`."""
        return self.augment_batch(inputs.select(rows), step), self.labels[rows]

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        """The loss of a batch. `progress` runs from 0 at the first step to 1 at the last."""
        return cross_entropy(logits, labels)

    def get_learning_rate_factor(self, stage: int) -> float:
        return 1

    def get_tracked_subsets(self) -> dict[str, np.ndarray]:
        """Sets of training examples that get a curve of their own."""
        return {}

    def write_outputs(self, run_directory: Path) -> Record:
        """Store the strategy's own files with a finished run, and return its entries for `run.json`."""
        return {}

    def state_dict(self) -> Record:
        """What a checkpoint must hold to resume this strategy."""
        return {}

    def load_state_dict(self, state: Record) -> None:
        pass


def create_strategy(config: StrategyConfig, *arguments: Any, **keywords: Any) -> Strategy:
    """The other arguments are the fields of `Strategy`. An option that `config` lacks takes its default."""
    entry = list_strategies()[config.kind]
    options = {field.name: config.options[field.name] for field in entry.list_options() if field.name in config.options}
    return entry.strategy_class(*arguments, **keywords, **entry.defaults | options)


def resample_indices(weights: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Systematic resampling: every example's count is within one of its expectation."""
    order = random.permutation(np.flatnonzero(weights) if weights.any() else len(weights))
    edges = (weights[order] if weights.any() else np.ones(len(order))).cumsum()
    points = (random.random() + np.arange(size)) * (edges[-1] / size)
    return random.permutation(order[np.searchsorted(edges[:-1], points, side="right")])
