"""What the jobs of a continual study are given."""

from dataclasses import dataclass

from curriculum_debias.config.settings import HypernetworkConfig, TrainConfig


@dataclass(frozen=True)
class EncodeJobConfig:
    question: str
    frozen_encoder: bool
    backbone: str
    train: TrainConfig
    shots: int | None = None  # for each label, if the training rows are sampled
    draw: int = 0
    crossfit_seeds: list[int] | None = None


@dataclass(frozen=True)
class TuneJobConfig:
    method: str
    tasks: list[str]
    learning_rates: list[float]
    train: TrainConfig
    model: HypernetworkConfig
    shots: int
    steps: int


@dataclass(frozen=True)
class ContinualRunKey:
    rule: str  # `upstream` or `few_shot`
    method: str
    seed: int


@dataclass(frozen=True)
class ContinualJobConfig:
    cell: ContinualRunKey
    trained: list[str]
    scored: list[str]
    train: TrainConfig
    model: HypernetworkConfig
    steps: int | None = None  # of a few-shot run
