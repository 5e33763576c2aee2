"""The size and the training settings of the study that `init` writes. docs/data.md has the measurements behind them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from curriculum_debias.config.settings import AuxiliaryConfig, TrainConfig
from curriculum_debias.strategies.classes import find_rare_classes

CHARACTERS_PER_TOKEN = 4
MAX_LENGTHS = (128, 256, 512)
MAX_TRUNCATED_FRACTION = 0.05
CLASS_BALANCE = 0.7
EPOCHS, MIN_DRAWS = 3, 3200
BATCH_SIZES, MIN_STEPS = (32, 16, 8), 250
CPU_BACKBONE, CPU_LEARNING_RATE, GPU_BACKBONE = "all_minilm", 1e-4, "bert"
# Budgets in tokens, with which a study of three strategies takes about ten minutes on two cores.
CPU_STRATEGY_TOKENS = 450_000  # for all seeds of one strategy
CPU_TRAINING_TOKENS = 1_000_000  # the training file's sample, and all epochs of the auxiliary model
CPU_EVALUATION_TOKENS = 200_000  # for each evaluation file


@dataclass(frozen=True)
class TrainingPlan:
    seeds: list[int]
    batch_size: int
    stage_size: int
    auxiliary_epochs: int


def estimate_token_counts(character_counts: Mapping[int, int]) -> tuple[int, int]:
    """The mean token count, and a `max_length` that truncates few examples, from the row count of each text length."""
    lengths = np.array(list(character_counts)) / CHARACTERS_PER_TOKEN + 3
    weights = list(character_counts.values())
    sufficient = (
        limit for limit in MAX_LENGTHS if np.average(lengths > limit, weights=weights) < MAX_TRUNCATED_FRACTION
    )
    max_length = next(sufficient, MAX_LENGTHS[-1])
    return round(np.average(lengths.clip(max=max_length), weights=weights)), max_length


def choose_max_rows(row_count: int, mean_tokens: int, token_budget: int) -> int | None:
    return round(token_budget // mean_tokens, -2) if row_count * mean_tokens > 1.1 * token_budget else None


def plan_training(row_count: int, mean_tokens: int, has_gpu: bool) -> TrainingPlan:
    """On a CPU, one well-trained model for each strategy takes priority over three seeds."""
    draw_count = min(max(EPOCHS * row_count, MIN_DRAWS), TrainConfig.stages * row_count)
    seeds, auxiliary_epochs = [1, 2, 3], AuxiliaryConfig.epochs
    if not has_gpu and len(seeds) * draw_count * mean_tokens > CPU_STRATEGY_TOKENS:
        seeds, draw_count = [1], min(draw_count, CPU_STRATEGY_TOKENS // mean_tokens)
        auxiliary_epochs = min(max(CPU_TRAINING_TOKENS // (row_count * mean_tokens), 1), auxiliary_epochs)
    batch_size = next((size for size in BATCH_SIZES if draw_count >= MIN_STEPS * size), BATCH_SIZES[-1])
    stage_size = math.ceil(draw_count / TrainConfig.stages / batch_size) * batch_size
    return TrainingPlan(seeds, batch_size, stage_size, auxiliary_epochs)


def choose_class_balance(label_counts: Mapping[str, int]) -> float | None:
    return CLASS_BALANCE if find_rare_classes(np.array(list(label_counts.values()))).any() else None
