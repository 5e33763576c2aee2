"""Digests and comparisons of the parsed rows of local files, for planning. `jobs.rows` caches the results."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from curriculum_debias.config.schema import TaskConfig
from curriculum_debias.config.settings import HOLDOUT_SPLIT, SplitConfig
from curriculum_debias.data.examples import Examples, list_text_columns
from curriculum_debias.data.images import read_indexed_images
from curriculum_debias.data.noise import flip_labels
from curriculum_debias.data.prepared import EXAMPLES, PreparedTask
from curriculum_debias.data.row_keys import hash_index, index_texts
from curriculum_debias.data.selection import draw_random_sample, draw_samples
from curriculum_debias.storage.records import Record


def hash_parsed_rows(split: SplitConfig, is_image: bool) -> str:
    return hash_index(_read_index(split, is_image))


def describe_samples(splits: Mapping[str, SplitConfig], task: TaskConfig) -> Record:
    """The digest of the training rows that are removed as overlap, if any, and the splits that are stratified."""
    indexes = {name: _read_index(split, task.image) for name, split in splits.items()}
    samples = draw_samples(indexes, splits, bool(task.holdout), task.remove_overlap)
    return {
        "removed": hash_index(samples.removed) if len(samples.removed) else None,
        "stratified": samples.stratified_splits,
    }


def matches_prepared_rows(task_directory: Path, name: str, task: TaskConfig) -> bool:
    """Whether the file of the split `name` parses to the rows in a task that release 0.3.0 prepared."""
    split = task.list_splits()[name][1]
    names = [name, HOLDOUT_SPLIT] if name == "train" and task.holdout else [name]
    stored = pd.read_parquet(task_directory / EXAMPLES, filters=[("split", "in", names)]).set_index("row").sort_index()
    row_numbers, chunks = [], []
    for chunk in Examples(Path(split.source).expanduser(), split):
        row_numbers.append(chunk[["row"]])
        chunks.append(chunk[chunk["row"].isin(stored.index)])
    if draw_random_sample(pd.concat(row_numbers), split.max_rows)["row"].tolist() != stored.index.tolist():
        return False
    parsed = pd.concat(chunks).set_index("row")
    if task.flip and name == "train":
        is_train, labels = stored["split"] == "train", PreparedTask.open(task_directory).labels
        if not parsed["label"].isin(labels).all():
            return False
        parsed.loc[is_train, "label"] = flip_labels(parsed.loc[is_train, "label"], labels, task.flip)["label"]
    if task.plant and not split.merge:
        marker = re.compile(f"^(?:{'|'.join(map(re.escape, task.plant.markers))}) ")
        column = list_text_columns(stored)[-1]
        stored[column] = stored[column].map(lambda text: marker.sub("", text))
    return all(column in stored and parsed[column].tolist() == stored[column].tolist() for column in parsed)


def _read_index(split: SplitConfig, is_image: bool) -> pd.DataFrame:
    file = Path(split.source).expanduser()
    if is_image:
        return read_indexed_images(file, split)[1]
    return pd.concat(map(index_texts, Examples(file, split)), ignore_index=True)
