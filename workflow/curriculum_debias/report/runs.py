"""The files of stored runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from curriculum_debias.config.runs import RunKey, RunRecord
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.report.metrics import SplitLabels
from curriculum_debias.storage.records import read_record

SLICE_COLUMN = "shortcut_wrong"


@dataclass(frozen=True)
class EvaluationSplit:
    role: str  # "id", "ood", or "slice": the rows of an ID split that the shortcut-only model gets wrong
    row_indices: np.ndarray  # in predictions.parquet
    gold: SplitLabels


@dataclass
class Run:
    directory: Path
    record: RunRecord
    splits: dict[str, EvaluationSplit]

    @property
    def cell(self) -> RunKey:
        return self.record.settings.cell

    def read_logits(self) -> dict[str, np.ndarray]:
        columns = [f"logit_{label}" for label in self.record.labels]
        table = pq.ParquetFile(self.directory / "predictions.parquet").read(columns, use_threads=False)
        logits = np.column_stack([table[column].to_numpy() for column in columns])
        return {name: logits[split.row_indices] for name, split in self.splits.items()}

    @cached_property
    def correct(self) -> dict[str, np.ndarray]:
        return {name: self.splits[name].gold.mark_correct(logits) for name, logits in self.read_logits().items()}

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        return {name: self.splits[name].gold.compute_metrics(logits) for name, logits in self.read_logits().items()}

    @cached_property
    def losses(self) -> pd.DataFrame:
        """A row for each step, and a column for each split and training subset."""
        return self._read_curve("loss")

    @cached_property
    def accuracies(self) -> pd.DataFrame:
        return self._read_curve("accuracy")

    def _read_curve(self, column: str) -> pd.DataFrame:
        curve = pd.read_csv(self.directory / "curve.csv", dtype={"split": str}, keep_default_na=False)
        return curve.pivot(index="step", columns="split", values=column)

    @cached_property
    def forgetting(self) -> pd.DataFrame:
        return pd.read_parquet(self.directory / "forgetting.parquet").set_index("row")

    @cached_property
    def stages(self) -> pd.DataFrame:
        return pd.read_csv(self.directory / "stages.csv", index_col="stage")

    @property
    def trained_percent(self) -> float:
        return 100 * self.record.trainable_parameters / self.record.total_parameters


def read_runs(directories: Iterable[Path]) -> list[Run]:
    """All runs of a task get the slices of the first one that stores them, so that they are compared on equal rows."""
    records = {
        directory: deserialize_config(RunRecord, read_record(directory / "run.json")) for directory in directories
    }
    slice_masks: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for directory, record in records.items():
        task = record.settings.cell.task
        slice_masks[task] = slice_masks[task] or _read_slice_masks(directory)
    runs, shared_splits = [], {}
    for directory, record in records.items():
        key = record.settings.cell.task, *record.splits  # an optional split may be absent from some runs
        if key not in shared_splits:
            shared_splits[key] = _read_splits(directory, record, slice_masks[key[0]])
        runs.append(Run(directory, record, shared_splits[key]))
    return runs


def _read_slice_masks(directory: Path) -> dict[str, np.ndarray]:
    file = directory / "predictions.parquet"
    if SLICE_COLUMN not in pq.read_schema(file).names:
        return {}
    predictions = pd.read_parquet(file, columns=["split", SLICE_COLUMN])
    is_in_slice = predictions[SLICE_COLUMN].astype("boolean").fillna(False)
    return {str(name): mask.to_numpy(bool) for name, mask in is_in_slice.groupby(predictions["split"]) if mask.any()}


def _read_splits(directory: Path, record: RunRecord, slice_masks: dict[str, np.ndarray]) -> dict[str, EvaluationSplit]:
    splits = {}
    for split_name, all_rows in pd.read_parquet(directory / "predictions.parquet").groupby("split", sort=False):
        metadata = record.splits[str(split_name)]
        subsets = [(str(split_name), metadata["role"], all_rows)]
        if split_name in slice_masks:
            subsets.append((f"{split_name}/{SLICE_COLUMN}", "slice", all_rows[slice_masks[str(split_name)]]))
        for name, role, rows in subsets:
            groups = rows["group"].to_numpy() if metadata["grouped"] else None
            gold = SplitLabels(record.labels, metadata["merge"], rows["label"].to_numpy(), groups)
            splits[name] = EvaluationSplit(role, rows.index.to_numpy(), gold)
    return splits
