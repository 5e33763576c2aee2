"""What the jobs that train a classifier are given, and what a finished run records in `run.json`."""

from dataclasses import dataclass, field
from typing import Any

from curriculum_debias.config.settings import (
    RATE_SEPARATOR,
    AuxiliaryConfig,
    MethodConfig,
    PlantConfig,
    StrategyConfig,
    TrainConfig,
)
from curriculum_debias.storage.records import Record


@dataclass(frozen=True)
class RunKey:
    """The names, from the study file, that select a run's directory."""

    task: str
    backbone: str
    method: str
    strategy: str
    seed: int


@dataclass(frozen=True)
class TrainJobConfig:
    """A run's `settings`."""

    cell: RunKey
    train: TrainConfig
    method: MethodConfig
    strategy: StrategyConfig
    auxiliary: AuxiliaryConfig | None
    subsets: str  # the rule that separates biased from unbiased training examples
    plant: PlantConfig | None
    data: str  # the digest of the prepared task
    text: list[str]
    roles: dict[str, str]  # `id` or `ood`, by evaluation split
    has_groups: bool
    keep_weights: bool
    flip: float = 0
    permute: bool = False
    study_train: TrainConfig | None = None  # where the task's `training` overrides it
    network: str | None = None  # of an image task
    label_column: str | None = None  # with `label_mapping`, the defaults of `evaluate`
    label_mapping: dict[str, str | None] | None = None
    training_digest: str | None = None  # of all that decides the weights, which the evaluation splits do not

    @property
    def tuned_method(self) -> str | None:
        """The method's name without its rate, if the study gave it a list of learning rates."""
        name, separator, _ = self.cell.method.partition(RATE_SEPARATOR)
        return name if separator else None


@dataclass(frozen=True)
class ScoreJobConfig:
    """For training the auxiliary model."""

    kind: str  # `confidence` or `experts`
    seed: int
    epochs: int
    learning_rate: float | None
    train: TrainConfig


@dataclass(frozen=True)
class RunRecord:
    """The `run.json` of a grid's run. Earlier releases did not store the fields that have a default."""

    settings: TrainJobConfig
    model: dict[str, str | None]
    versions: dict[str, str]
    hardware: dict[str, Any]
    precision: str
    trainable_parameters: int
    total_parameters: int
    steps: int
    train_examples: int
    train_seconds: float
    labels: list[str]
    splits: dict[str, Record]
    score_histogram: list[float] | None
    digests: dict[str, str] = field(default_factory=dict)
    resumed_from_step: int = 0
    token_counts: dict[str, dict[str, int]] = field(default_factory=dict)
