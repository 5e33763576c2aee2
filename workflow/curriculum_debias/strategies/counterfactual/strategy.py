"""The `counterfactual` strategy: generated pairs replace a share of each batch."""

__lazy_modules__ = [
    "pandas",
    "torch",
    "curriculum_debias.data.tokenizer_files",
    "curriculum_debias.data.tokens",
    "curriculum_debias.strategies.counterfactual.embeddings",
    "curriculum_debias.strategies.counterfactual.loss",
]

import logging
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from torch import Tensor

from curriculum_debias.data.inputs import Inputs
from curriculum_debias.data.tokenizer_files import insert_pair_separator
from curriculum_debias.data.tokens import Tokens, open_tokenizer, read_token_description, tokenize_examples
from curriculum_debias.errors import StudyError
from curriculum_debias.registry import register_strategy
from curriculum_debias.storage.files import remove_path, write_atomically
from curriculum_debias.storage.records import Record
from curriculum_debias.strategies.base import RunContext
from curriculum_debias.strategies.counterfactual.config import GenerationConfig
from curriculum_debias.strategies.counterfactual.embeddings import embed_words, read_token_embeddings
from curriculum_debias.strategies.counterfactual.loss import compute_complementary_losses
from curriculum_debias.strategies.counterfactual.pool import GeneratedRow, PairSource
from curriculum_debias.strategies.curriculum import Curriculum
from curriculum_debias.strategies.token_swap import TokenSwap

GENERATED_FILE = "generated.csv"
SAMPLED_ROWS_PER_GENERATOR = 8
MIN_POOL_LIMIT = 100_000  # the pool is no larger than this or the training set, and a longer run repeats it
MAX_TOKEN_COVERAGE = 0.5

log = logging.getLogger(__name__)


@register_strategy("counterfactual", style=("#228833", (8, 1, 0), "-"))
class Counterfactual(TokenSwap, GenerationConfig):
    """All rows are generated before the first step, from the seed alone, so a step only slices them."""

    share_schedule: Literal["constant", "rising"] = "constant"

    def __post_init__(self) -> None:
        self.pool: Tokens | None = None

    def prepare_run(self, context: RunContext) -> None:
        if any(names is not None and "token" not in names for names in (self.generators, self.shortcuts)):
            self.swap_probabilities = np.zeros_like(self.swap_probabilities)
        self.summary: Record = {"exchanged_token_count": int(np.count_nonzero(self.swap_probabilities))}
        self.sampled_rows: list[tuple[str, ...]] = []
        if len(context.task.list_text_columns()) == 1:
            return
        if self.shortcuts is None and self.generators is None and self.measure_coverage() > MAX_TOKEN_COVERAGE:
            log.info("most rows hold a token that gives their label away, so only the token exchange is used")
            return
        source = PairSource(context.task.read_texts("train"), self.labels, context.task.labels, self)
        rows = self._generate_pool(source, context) if source.generator_names else []
        counts = Counter(row.generator for row in rows)
        self.summary |= source.describe_detection() | {"generated_row_counts": dict(counts)}
        self.sampled_rows = [
            (name, row.text_a, row.text_b, source.format_label(row.is_positive))
            for name in source.generator_names
            for row in [row for row in rows if row.generator == name][:SAMPLED_ROWS_PER_GENERATOR]
        ]
        log.info(f"generated rows: {', '.join(f'{name} {count:,}' for name, count in counts.items()) or 'none'}")

    def _generate_pool(self, source: PairSource, context: RunContext) -> list[GeneratedRow]:
        backbone_directory, train = context.paths["backbone"], context.train
        if train.forgetting:
            raise StudyError("train.forgetting: generated rows replace the draws that it would record; set it to false")
        tokenizer = open_tokenizer(backbone_directory, train.max_length)
        if separator := read_token_description(context.paths["tokens"]).get("pair_separator"):
            insert_pair_separator(tokenizer, separator)
        shares = compute_step_shares(self.share, self.share_schedule, context.step_count)
        self.pool_offsets = np.append(0, (shares * train.batch_size).cumsum().round().astype(int))
        row_count = min(self.pool_offsets[-1], max(len(self.labels), MIN_POOL_LIMIT))
        embedder = partial(embed_words, tokenizer, read_token_embeddings(backbone_directory))
        if rows := source.generate_rows(row_count, embedder, self.seed):
            self.pool = tokenize_examples(tokenizer, ((row.text_a, row.text_b) for row in rows))
            self.pool_labels = source.encode_labels(rows)
        return rows

    def augment_batch(self, batch: Inputs, step: int) -> Inputs:
        return super().augment_batch(batch, step) if self.swap_probabilities.any() else batch

    def create_batch(self, inputs: Inputs, rows: np.ndarray, step: int) -> tuple[Inputs, np.ndarray]:
        batch, labels = super().create_batch(inputs, rows, step)
        if self.pool is None:
            return batch, labels
        assert isinstance(batch, Tokens)
        generated = np.arange(*self.pool_offsets[step : step + 2])[: len(rows)] % len(self.pool)
        kept = np.arange(len(rows) - len(generated))
        tokens = batch.select(kept).concatenate(self.pool.select(generated))
        return tokens, np.concatenate([labels[kept], self.pool_labels[generated]])

    def compute_loss(self, logits: Tensor, labels: Tensor, rows: np.ndarray, progress: float) -> Tensor:
        if self.pool is None or logits.shape[1] == 2:  # no label is complementary
            return super().compute_loss(logits, labels, rows, progress)
        return compute_complementary_losses(logits, labels).mean()

    def write_outputs(self, run_directory: Path) -> Record:
        remove_path(run_directory / GENERATED_FILE)
        if self.sampled_rows:
            with write_atomically(run_directory / GENERATED_FILE) as temporary_path:
                columns = ["generator", "text_a", "text_b", "label"]
                pd.DataFrame(self.sampled_rows, columns=columns).to_csv(temporary_path, index=False)
        return {"counterfactual": self.summary}


@register_strategy("counterfactual_curriculum", scores="shortcut", style=("#AA3377", (7, 1, 0), "--"))
class CounterfactualCurriculum(Counterfactual, Curriculum):
    """The paper's curriculum draws the training rows."""

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        weights = Curriculum.get_sampling_weights(self, stage)
        return weights * super().get_sampling_weights(stage) if self.swap_probabilities.any() else weights


def compute_step_shares(share: float, schedule: str, step_count: int) -> np.ndarray:
    """The generated fraction of each step's batch. A rising one is linear, and has the mean `share` too."""
    amplitude = min(share, 1 - share) if schedule == "rising" else 0
    return share + amplitude * ((2 * np.arange(step_count) + 1) / step_count - 1)
