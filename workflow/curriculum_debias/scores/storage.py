"""Reading and writing the Parquet files of per-example scores."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import FORMAT_VERSION


def write_scores(path: Path, task: PreparedTask, probabilities: np.ndarray, **extra_columns: np.ndarray) -> None:
    label_probabilities = probabilities[np.arange(len(probabilities)), task.read_training_labels()]
    probability_columns = {f"p_{label}": probabilities[:, index] for index, label in enumerate(task.labels)}
    write_by_example(path, task, {"bias_score": label_probabilities} | probability_columns | extra_columns)


def write_by_example(path: Path, task: PreparedTask, columns: dict[str, np.ndarray]) -> None:
    table = pa.table(
        {"row": task.read_column("train", "row")} | columns, metadata={"format_version": str(FORMAT_VERSION)}
    )
    with write_atomically(path) as temporary_path:
        pq.write_table(table, temporary_path, compression="zstd", use_dictionary=False)


def read_probabilities(path: Path, labels: list[str]) -> np.ndarray:
    table = pq.read_table(path)
    return np.column_stack([table[f"p_{label}"].to_numpy() for label in labels])


def read_events(path: Path) -> np.ndarray:
    table = pq.read_table(path)
    if "forgetting_events" not in table.column_names:
        raise StudyError(f"{path}: it is from a release that recorded no forgetting; delete it, and run again")
    return table["forgetting_events"].to_numpy()


def check_score_rows(path: Path, task: PreparedTask) -> None:
    if not np.array_equal(pq.read_table(path, columns=["row"])["row"], task.read_column("train", "row")):
        raise StudyError(f"{path}: it scores other training rows than the task now has; rerun with `--forcerun score`")
