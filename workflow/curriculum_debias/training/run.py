"""One cell of the grid: fine-tune, predict, and store the run."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save_file

from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.config.serialization import serialize_config
from curriculum_debias.data.inputs import Inputs
from curriculum_debias.data.pixels import Pixels
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.tokens import Tokens, read_token_description
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.download import describe_backbone
from curriculum_debias.models.hardware import choose_execution
from curriculum_debias.models.images import ImageClassifier
from curriculum_debias.models.serialization import WEIGHTS, save_classifier
from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.scores.forgetting import ForgettingTracker, convert_events_to_probabilities
from curriculum_debias.scores.storage import check_score_rows, read_events, read_probabilities, write_by_example
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import FORMAT_VERSION, Record, write_record
from curriculum_debias.strategies.base import RunContext, create_strategy
from curriculum_debias.training import diagnostics
from curriculum_debias.training.checkpoints import train_resumably
from curriculum_debias.training.events import EventWriter
from curriculum_debias.training.predictions import write_predictions
from curriculum_debias.training.record import describe_run
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.shuffled_gradients import ShuffledGradientTrainer
from curriculum_debias.training.trainer import Trainer

FORGETTING_FILE = "forgetting.parquet"


def fine_tune(config: TrainJobConfig, paths: dict[str, Path], digests: dict[str, str]) -> None:
    directory, task = paths["output"], PreparedTask.open(paths["task"])
    for kind in paths.keys() & {"confidence", "experts", "shortcut", "curves"}:
        check_score_rows(paths[kind], task)
    inputs = task.load_pixels() if config.network else Tokens.load(paths["tokens"])
    trainer = _create_trainer(config, paths, task, inputs.select(task.get_row_indices("train")))
    model, strategy, schedule = trainer.model, trainer.strategy, trainer.schedule
    if config.subsets == "scores":
        probabilities = read_probabilities(paths.get("curves") or paths["confidence"], task.labels)
        shortcut = diagnostics.mark_extreme_deciles(probabilities[np.arange(len(strategy.labels)), strategy.labels])
    else:
        shortcut = task.read_column("train", "shortcut")
    subsets = {"biased": shortcut == 1, "unbiased": shortcut == -1}
    tracked_subsets = subsets | strategy.get_tracked_subsets()
    curve_evaluator = diagnostics.CurveEvaluator(task, inputs, tracked_subsets, config.train.curve_examples)
    curve_steps = set(np.linspace(0, schedule.steps, config.train.curve_points + 1).round().astype(int).tolist())
    tables: Record = {"curve": [], "stages": []}

    def record_step(step: int) -> None:
        curve_points = curve_evaluator.evaluate_subsets(model, step) if step in curve_steps else []
        tables["curve"] += curve_points
        events.write_step(trainer, curve_points)
        if step > len(tables["stages"]) * schedule.steps_per_stage:
            tables["stages"].append(diagnostics.describe_stage(trainer, len(tables["stages"]), task.labels, shortcut))

    with EventWriter(paths.get("tensorboard")) as events:
        resumed_from = train_resumably(trainer, paths["work"], " ".join(digests.values()), tables, record_step)

    write_predictions(directory, model, task, inputs)
    for name, rows in tables.items():
        pd.DataFrame(rows).to_csv(directory / f"{name}.csv", index=False, float_format="%.5g")
    if trainer.forgetting:
        flips = {"flipped": task.read_column("train", "flipped")} if config.flip else {}
        write_by_example(directory / FORGETTING_FILE, task, trainer.forgetting.get_columns() | flips)
    if config.keep_weights:
        _save_weights(model, config, paths, task.labels)
    histogram = diagnostics.compute_score_histogram(strategy.scores).round(6) if config.strategy.scores else None
    metadata = {
        "labels": task.labels,
        "splits": task.splits,
        "subset_sizes": {name: int(members.sum()) for name, members in subsets.items()},
        "score_histogram": None if histogram is None else histogram.tolist(),
        **strategy.write_outputs(directory),
        **(read_token_description(paths["tokens"]) if "tokens" in paths else {}),
    }
    record = describe_run(trainer, resumed_from, paths["backbone"], serialize_config(config), digests)
    write_record(directory / "run.json", record | metadata)


def _create_trainer(config: TrainJobConfig, paths: dict[str, Path], task: PreparedTask, inputs: Inputs) -> Trainer:
    train, seed, labels = config.train, config.cell.seed, task.read_training_labels()
    execution, schedule = choose_execution(train), Schedule(train, len(labels))
    probabilities = _read_score_probabilities(config.strategy.scores, paths, task)
    groups = task.read_column("train", "group") if task.splits["train"]["grouped"] else None
    strategy = create_strategy(config.strategy, train.stages, labels, probabilities, seed, train.class_balance, groups)
    strategy.prepare_inputs(inputs, paths["backbone"])
    strategy.prepare_run(RunContext(task, paths, train, schedule.steps))

    def create_model() -> TrainableModel:
        torch.manual_seed(seed)
        if config.network and isinstance(inputs, Pixels):
            return ImageClassifier(config.network, inputs, len(task.labels), config.method, execution)
        return Classifier.create(
            paths["backbone"], task.labels, config.method, schedule.steps, execution, train.max_length
        )

    forgetting = ForgettingTracker(labels) if train.forgetting else None
    arguments = create_model(), inputs, strategy, schedule, seed, forgetting
    return ShuffledGradientTrainer(create_model(), *arguments) if strategy.shuffles_gradients else Trainer(*arguments)


def _read_score_probabilities(scores: str | None, paths: dict[str, Path], task: PreparedTask) -> np.ndarray | None:
    if scores in ("forgetting", "own_forgetting"):
        file = paths["confidence"] if scores == "forgetting" else paths[scores] / FORGETTING_FILE
        return convert_events_to_probabilities(read_events(file), task.read_training_labels())
    return read_probabilities(paths[scores], task.labels) if scores else None


def _save_weights(model: TrainableModel, config: TrainJobConfig, paths: dict[str, Path], labels: list[str]) -> None:
    model_directory = paths["output"] / "model"
    if not isinstance(model, Classifier):
        with write_atomically(model_directory / WEIGHTS) as temporary_path:
            save_file(model.get_training_state()["weights"], temporary_path, {"format_version": str(FORMAT_VERSION)})
        return
    metadata = {
        "labels": labels,
        "backbone": describe_backbone(paths["backbone"], model_directory),
        "text": config.text,
        "label_column": config.label_column,
        "label_mapping": config.label_mapping,
        "cell": serialize_config(config.cell),
        "max_length": config.train.max_length,
        "precision": model.execution.precision,
        "pair_separator": read_token_description(paths["tokens"]).get("pair_separator"),
    }
    save_classifier(model, model_directory, paths["backbone"], metadata)
