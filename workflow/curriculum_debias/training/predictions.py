"""A run's `predictions.parquet`: the logits of every evaluation example."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from curriculum_debias.data.inputs import Inputs
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.scores.shortcut import find_shortcut_errors
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.progress import Progress

log = logging.getLogger(__name__)


def write_predictions(run_directory: Path, model: TrainableModel, task: PreparedTask, inputs: Inputs) -> None:
    tables = []
    for name, split in task.splits.items():
        if name == "train":
            continue
        progress = Progress(split["rows"], f"{name}: example")
        logits = predict_logits(model, inputs.select(task.get_row_indices(name)), progress.update)
        columns = ["split", "row", "label", *(["group"] if split["grouped"] else [])]
        table = {column: task.read_column(name, column) for column in columns}
        if split["role"] == "id":
            _warn_of_unpredicted_labels(task, name, logits)
            if task.list_text_columns():
                table["shortcut_wrong"] = pd.array(find_shortcut_errors(task, name), "boolean")
        tables.append(pd.DataFrame(table | {f"logit_{label}": logits[:, i] for i, label in enumerate(task.labels)}))
    with write_atomically(run_directory / "predictions.parquet") as temporary_path:
        predictions = pd.concat(tables, ignore_index=True)
        predictions.to_parquet(temporary_path, index=False, compression="zstd", use_dictionary=False)


def _warn_of_unpredicted_labels(task: PreparedTask, split: str, logits: np.ndarray) -> None:
    predicted = {task.labels[index] for index in np.unique(logits.argmax(1))}
    counts = task.splits[split]["label_counts"]
    if unpredicted := [repr(label) for label in task.labels if label in counts and label not in predicted]:
        log.warning(
            f"warning: the model never predicts {', '.join(unpredicted[:10])} on {split}, so its recall there is 0; "
            "raise train.class_balance, or train for longer"
        )
