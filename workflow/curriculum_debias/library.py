"""The method for use in another program: bias scores, a sampler that follows the curriculum, and generated pairs."""

import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.optim.optimizer import register_optimizer_step_post_hook
lazy import datasets
lazy import pandas as pd

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.runs import ScoreJobConfig
from curriculum_debias.config.settings import AuxiliaryConfig, BackboneConfig, TrainConfig
from curriculum_debias.config.validation import validate_value
from curriculum_debias.data.readers.columns import convert_to_text
from curriculum_debias.errors import StudyError
from curriculum_debias.models.download import check_length, fetch_backbone
from curriculum_debias.strategies.base import resample_indices
from curriculum_debias.strategies.counterfactual.config import GenerationConfig
from curriculum_debias.strategies.counterfactual.embeddings import embed_words
from curriculum_debias.strategies.counterfactual.loss import compute_complementary_losses
from curriculum_debias.strategies.counterfactual.pool import PairSource
from curriculum_debias.strategies.curriculum import Curriculum
from curriculum_debias.training.progress import Progress
lazy from curriculum_debias.data.examples import clean_text
lazy from curriculum_debias.data.labels import LabelResolver
lazy from curriculum_debias.data.tokens import open_tokenizer, tokenize_examples
lazy from curriculum_debias.training.auxiliary import AuxiliaryRun
lazy from curriculum_debias.training.trainer_callback import ScheduleCallback

log = logging.getLogger(__name__)


class _OptimizerClock:
    """Counts the steps of all optimizers in this process, which tells a training pass from any other iteration."""

    step_count = 0
    _hook: Any = None

    @classmethod
    def get_step_count(cls) -> int:
        cls._hook = cls._hook or register_optimizer_step_post_hook(cls._count_step)
        return cls.step_count

    @classmethod
    def _count_step(cls, *_: Any) -> None:
        cls.step_count += 1


class CurriculumSampler(torch.utils.data.Sampler[int]):
    """Yields one stage of the curriculum in each epoch, from biased examples to unbiased ones.

    An example whose score is NaN is never drawn. With `rank` and `world_size`, each process gets an equal share of
    every stage; leave them out under `Trainer` or Accelerate, which shard by themselves.
    """

    def __init__(
        self,
        scores: ArrayLike,
        stages: int,
        *,
        alpha: float = Curriculum.alpha,
        beta: float = Curriculum.beta,
        stage_size: int | None = None,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        values = np.asarray(scores, np.float64)
        if values.ndim != 1 or np.isnan(values).all() or ((values < 0) | (values > 1)).any():
            raise ValueError("scores must hold one probability, from 0 to 1, for each example")
        self._example_count, self._indices = len(values), np.flatnonzero(~np.isnan(values))
        size = len(self._indices) if stage_size is None else stage_size
        if stages < 1 or size < 1 or not 0 < alpha <= 1 or not np.isfinite(beta) or not 0 <= rank < world_size:
            raise ValueError("stages and stage_size must be 1 or more, alpha in (0, 1], and rank under world_size")
        if nan_count := len(values) - len(self._indices):
            log.warning(f"{nan_count:,} of {len(values):,} scores are NaN, so these examples are never drawn")
        self._curriculum = Curriculum(
            stages, np.zeros_like(self._indices), values[self._indices, None], alpha=alpha, beta=beta
        )
        self._share, self._seed, self._rank, self._world_size = -(-size // world_size), seed, rank, world_size
        self._draw_count = stages * self._share * world_size  # of the whole run, split evenly into the stages
        self._has_drawn = self._has_warned = False
        self.set_epoch(0)

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Resume at an epoch, after this process has trained on `start` of its examples."""
        if epoch < 0 or not 0 <= start <= self._share:
            raise ValueError(f"epoch must be 0 or more, and start from 0 to {self._share}")
        self._epoch, self._start = epoch, start
        self._finished_pass_step: int | None = None  # the optimizer step count when the finished pass began

    def _get_position(self) -> tuple[int, int]:
        """The epoch and the start of the next pass. Prefetching can finish a pass before its first step."""
        if self._finished_pass_step not in (None, _OptimizerClock.get_step_count()):
            return self._epoch + 1, 0
        return self._epoch, self._start

    @property
    def epoch(self) -> int:
        return self._get_position()[0]

    def attach(self, trainer: Any) -> None:
        """Make a `transformers.Trainer` draw from this sampler, with the stages spread evenly over its steps."""
        if len(trainer.train_dataset) != self._example_count:
            raise ValueError(
                f"the trainer has {len(trainer.train_dataset)} examples, and the sampler {self._example_count} scores"
            )
        if self._world_size > 1:
            raise ValueError("Trainer shards by itself: create the sampler without rank and world_size")
        self.set_epoch(0)
        # Trainer has no public way to set a sampler, so the callback verifies that this one is used.
        trainer._get_train_sampler = lambda *_, **__: self
        trainer.pop_callback(ScheduleCallback)
        trainer.add_callback(ScheduleCallback(self, self._begin_training, lambda: self._has_drawn))

    def _begin_training(self, epoch_count: int, extra_draws: int, step_count: int) -> None:
        if step_count < self._curriculum.stages:
            raise ValueError(
                f"max_steps or num_train_epochs gives {step_count} steps, fewer than {self._curriculum.stages} stages"
            )
        self._draw_count, self._has_drawn = epoch_count * self._share + extra_draws, False

    def __len__(self) -> int:
        return self._share - self._get_position()[1]

    def __iter__(self) -> Iterator[int]:
        """A finished pass moves on to the next epoch only if an optimizer has stepped since it began."""
        step_count = _OptimizerClock.get_step_count()
        if self._finished_pass_step == step_count and not self._has_warned:
            self._has_warned = True
            log.warning(
                f"no torch optimizer stepped during the last pass, so CurriculumSampler repeats epoch {self._epoch}; "
                "if that pass trained the model, call sampler.set_epoch(epoch) before each epoch"
            )
        epoch, start = self._get_position()
        self.set_epoch(epoch, start)
        self._has_drawn = True
        yield from self._draw_epoch(epoch)[self._rank :: self._world_size][start:].tolist()
        # The rest of a resumed epoch may hold no batch, and so no step; it must not be repeated.
        self._epoch, self._start, self._finished_pass_step = epoch, start, -1 if start else step_count

    def _draw_epoch(self, epoch: int) -> np.ndarray:
        """An epoch can span several stages. Draws past the end of the run keep the last stage's distribution."""
        stages, size = self._curriculum.stages, self._share * self._world_size
        edges = [stage * self._draw_count // stages for stage in range(stages + 1)] + [np.inf]
        ranges = pairwise(np.clip(np.array(edges) - epoch * size, 0, size).astype(int))
        random = np.random.default_rng([self._seed, epoch])
        parts = [
            resample_indices(self._curriculum.get_sampling_weights(min(stage, stages - 1)), end - begin, random)
            for stage, (begin, end) in enumerate(ranges)
            if end > begin
        ]
        return self._indices[np.concatenate(parts)]


def _read_dataset(
    dataset: Any, columns: list[str], label: str, labels: Mapping[Any, Any]
) -> tuple[np.ndarray, list[tuple[str, ...]], pd.Series]:
    """The indices, texts and class names of the rows that the workflow would train on."""
    table = dataset.with_format(None).select_columns([*columns, label])[:]
    if hasattr(dataset.features[label], "names"):  # a ClassLabel, in which -1 means unlabelled
        table[label] = [None if cell == -1 else cell for cell in table[label]]
    *texts, cells = (
        [clean_text(convert_to_text(name, row, cell)) for row, cell in enumerate(table[name])]
        for name in (*columns, label)
    )
    resolver = LabelResolver(label, {str(value): None if name is None else str(name) for value, name in labels.items()})
    classes, rows = resolver.resolve_cells(pd.Series(cells, dtype=str)), list(zip(*texts, strict=True))
    resolver.check_values()
    indices = np.flatnonzero((classes != "") & np.fromiter(map(any, rows), bool))
    if classes.iloc[indices].nunique() < 2:
        raise StudyError(f"{label}: the rows that have a text must have two labels or more")
    if omitted_count := len(rows) - len(indices):
        log.warning(
            f"{omitted_count:,} of {len(rows):,} rows have no text or no label{resolver.describe_missing_values()}, "
            "so their score is NaN"
        )
    return indices, [rows[index] for index in indices], classes.iloc[indices]


def bias_scores(
    dataset: Any,
    text: str | Sequence[str],
    label: str = "label",
    *,
    labels: Mapping[Any, Any] | None = None,
    seed: int = 0,
    backbone: str = AuxiliaryConfig.backbone,
    epochs: int = AuxiliaryConfig.epochs,
    max_length: int = TrainConfig.max_length,
) -> np.ndarray:
    """Train the auxiliary model on a `datasets.Dataset`, and give the probability that it gives each row's label.

    `text` names one column or two. `backbone` is a name in the catalogue, a Hub id or a directory.
    `labels` renames label values, or drops those mapped to None. A row with no label or no text scores NaN.
    """
    columns = [text] if isinstance(text, str) else list(text)
    if not 1 <= len(columns) <= 2 or epochs < 1:
        raise ValueError("text must name one column or two, and epochs must be 1 or more")
    try:
        indices, texts, classes = _read_dataset(dataset, columns, label, labels or {})
    except StudyError as error:
        raise ValueError(str(error)) from error
    names, class_indices = np.unique(classes.tolist(), return_inverse=True)
    config = ScoreJobConfig("confidence", seed, epochs, None, TrainConfig(max_length=max_length))
    with tempfile.TemporaryDirectory() as scratch, torch.random.fork_rng():
        directory = Path(scratch, "backbone")
        fetch_backbone(BackboneConfig(**load_catalogue()["backbones"].get(backbone, {"model": backbone})), directory)
        check_length(directory, backbone, max_length, 0)
        tokens = tokenize_examples(open_tokenizer(directory, max_length), texts)
        run = AuxiliaryRun(directory, tokens, names.tolist(), class_indices, config)
        progress = Progress(run.trainer.schedule.steps, "step")
        for step in run.trainer.run():
            run.record_step(step)
            progress.update(step, run.trainer.last_loss)
    probabilities = run.get_mean_probabilities()
    scores = np.full(len(dataset), np.nan, probabilities.dtype)
    scores[indices] = probabilities[np.arange(len(indices)), class_indices]
    return scores


def add_counterfactuals(
    dataset: Any,
    text: Sequence[str],
    label: str = "label",
    *,
    model: Any,
    tokenizer: Any,
    seed: int = 0,
    **settings: Any,
) -> Any:
    """A `datasets.Dataset` of the labelled rows of `dataset`, followed by generated pairs, with a `generator` column.

    `text` names two columns, and `label` one of class indices. `model` and `tokenizer` give word similarities.
    `settings` are `share`, `generators`, `shortcuts`, `positive_label` and `back_off`, as in a study.
    """
    if isinstance(text, str) or len(text) != 2:
        raise ValueError(f"text must name two columns, not {text!r}: pairs are generated only for tasks of two texts")
    table = dataset.with_format(None).select_columns([*text, label])[:]
    if not all(cell is None or isinstance(cell, int) for cell in table[label]):
        raise ValueError(f"{label} must hold class indices; convert it with dataset.class_encode_column({label!r})")
    rows = [row for row, cell in enumerate(table[label]) if cell is not None and cell >= 0]
    texts = [[table[column][row] or "" for row in rows] for column in text]
    labels = np.array([table[label][row] for row in rows], np.int64)
    if len(set(labels)) < 2 or labels.max() >= model.config.num_labels:
        raise ValueError(f"{label} must hold two or more indices under the model's {model.config.num_labels} labels")
    names = getattr(dataset.features[label], "names", None) or list(map(str, range(model.config.num_labels)))
    if isinstance(index := settings.get("positive_label"), int) and 0 <= index < len(names):
        settings["positive_label"] = names[index]
    try:
        config = validate_value(GenerationConfig, settings, "settings")
        source = PairSource(texts, labels, names, config)
    except StudyError as error:
        raise ValueError(str(error)) from error
    embeddings = model.get_input_embeddings().weight.detach().float().cpu().numpy()
    row_count = round(len(rows) * config.share / (1 - config.share))
    generated = source.generate_rows(row_count, partial(embed_words, tokenizer.backend_tokenizer, embeddings), seed)
    columns = {
        text[0]: texts[0] + [row.text_a for row in generated],
        text[1]: texts[1] + [row.text_b for row in generated],
        label: np.append(labels, source.encode_labels(generated)),
        "generator": [""] * len(rows) + [row.generator for row in generated],
    }
    return datasets.Dataset.from_dict(columns)


def compute_complementary_loss(outputs: Any, labels: torch.Tensor, num_items_in_batch: Any = None) -> torch.Tensor:
    """A `compute_loss_func` for `transformers.Trainer`: cross-entropy in which the label -1 - k is any class but k."""
    losses = compute_complementary_losses(outputs["logits"], labels)
    return losses.sum() / (len(losses) if num_items_in_batch is None else num_items_in_batch)
