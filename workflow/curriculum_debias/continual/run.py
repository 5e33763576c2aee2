"""One run of a continual study: train on an upstream or a few-shot task, and evaluate on the tasks seen."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from curriculum_debias.config.continual_runs import ContinualJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.config.settings import set_learning_rate
from curriculum_debias.continual.model import ContinualModel
from curriculum_debias.continual.questions import Questions, Tasks, load_contexts
from curriculum_debias.continual.training import create_trainer, evaluate_task
from curriculum_debias.models.hardware import choose_execution
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import FORMAT_VERSION, Record, read_record, write_record
from curriculum_debias.training.checkpoints import train_resumably
from curriculum_debias.training.record import describe_run

STATE_FILE = "state.safetensors"


def learn_task(stored_config: Record, paths: dict[str, Path], digests: dict[str, str]) -> None:
    config = deserialize_config(ContinualJobConfig, stored_config)
    method, seed, is_upstream = config.cell.method, config.cell.seed, config.cell.rule == "upstream"
    train = config.train
    model_config, metadata = config.model, {}
    if "tuning" in paths:
        metadata["tuning"] = read_record(paths["tuning"])
        model_config = set_learning_rate(model_config, method, metadata["tuning"]["selected"])
    torch.manual_seed(seed)
    model = ContinualModel(paths["backbone"], method, model_config, choose_execution(train))
    if "earlier" in paths:
        model.load_stream_state(load_file(paths["earlier"] / STATE_FILE))
    model.start_tasks({task: load_contexts(paths[f"encoded/{task}"]) for task in config.trained}, is_upstream)
    tasks = Tasks.from_questions({task: Questions.load(paths[f"encoded/{task}"], "train") for task in config.trained})
    trainer = create_trainer(model, tasks, train, config.steps, seed)
    # Few-shot runs write no periodic checkpoint: they are short, and a hypernetwork's checkpoint can have gigabytes.
    resumed_from = train_resumably(
        trainer, paths["work"], " ".join(digests.values()), {}, lambda step: None, is_upstream
    )
    if is_upstream:
        if method == "bihnet_ewc":
            model.accumulate_fisher(tasks, train.batch_size, seed)
        state = {} if method.endswith("_single") else model.get_stream_state()
        with write_atomically(paths["output"] / STATE_FILE) as temporary_path:
            save_file(state, temporary_path, {"format_version": str(FORMAT_VERSION)})
    metadata["scores"] = _write_predictions(model, config.scored, paths)
    metadata["training_rows"] = {task: len(questions) for task, questions in tasks.questions.items()}
    record = describe_run(trainer, resumed_from, paths["backbone"], stored_config, digests)
    write_record(paths["output"] / "run.json", record | metadata)


def _write_predictions(model: ContinualModel, tasks: list[str], paths: dict[str, Path]) -> dict[str, Record]:
    """Return each task's scores."""
    tables, scores = [], {}
    for task in tasks:
        test = Questions.load(paths[f"encoded/{task}"], "test")
        losses, is_correct = evaluate_task(model, task, test)
        columns = {"task": task, "label": test.labels, "loss": losses.astype("f2"), "correct": is_correct}
        tables.append(pd.DataFrame(columns))
        scores[task] = {
            "accuracy": 100 * int(is_correct.sum()) / len(test),
            "majority": 100 * int(np.bincount(test.labels).max()) / len(test),
            "rows": len(test),
        }
    with write_atomically(paths["output"] / "predictions.parquet") as temporary_path:
        pd.concat(tables).to_parquet(temporary_path, index=False, compression="zstd")
    return scores
