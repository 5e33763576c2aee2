"""Preprocessing of an image task's files."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data import prepared
from curriculum_debias.data.labels import normalize_label
from curriculum_debias.data.noise import flip_labels
from curriculum_debias.data.pixels import Pixels
from curriculum_debias.data.preprocessing import check_labels, describe_split, list_training_labels, read_split_entries
from curriculum_debias.data.readers.images import read_images
from curriculum_debias.data.row_keys import hash_index, index_images
from curriculum_debias.data.selection import select_rows
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import Record, write_record

log = logging.getLogger(__name__)


def prepare_images(
    directory: Path, splits: dict[str, Record], holdout: float | None, flip: float, permute: bool
) -> dict[str, str]:
    """As `prepare_task`. With `permute`, one fixed permutation is applied to the pixels of every image."""
    metadata: dict[str, Record] = {}
    split_configs, files = read_split_entries(splits, holdout)
    parsed = {name: read_indexed_images(file, split_configs[name]) for name, file in files.items()}
    indexes, overlap = select_rows(
        {name: index for name, (_, index) in parsed.items()},
        split_configs,
        holdout,
        splits["train"].get("remove_overlap", False),
        lambda index: index["key"].to_numpy(),
        files["train"],
    )
    labels = list_training_labels(files["train"], indexes["train"]["label"])
    tables, split_images = [], []
    for name, entry in splits.items():
        file, (images, _) = files.get(name, files["train"]), parsed.get(name, parsed["train"])
        index = indexes[name][["row", "label"]]
        if name == "train":
            index = index.assign(**flip_labels(index["label"], labels, flip))
        check_labels(file, index, labels, {})
        split_images.append(images[index["row"]])
        if split_images[-1].shape[1:] != split_images[0].shape[1:]:
            raise StudyError(f"{file}: its images differ in size or channel count from the training images")
        tables.append(index.assign(split=name, shortcut=0, flipped=index.get("flipped", False)))
        metadata[name] = describe_split(entry, index["label"], {}, metadata)
        log.info(f"{name}: {len(index):,} images")
    pixels = np.concatenate(split_images)
    if permute:
        flattened = pixels.reshape(len(pixels), -1, pixels.shape[-1])
        pixels = flattened.take(np.random.default_rng(0).permutation(flattened.shape[1]), 1).reshape(pixels.shape)
    Pixels(pixels, np.arange(len(pixels))).save(directory / prepared.PIXELS)
    with write_atomically(directory / prepared.EXAMPLES) as temporary_path:
        pd.concat(tables).to_parquet(temporary_path, index=False)
    metadata["train"] |= overlap
    write_record(directory / prepared.DESCRIPTION, {"labels": labels, "splits": metadata})
    return {name: hash_index(index) for name, (_, index) in parsed.items()}


def read_indexed_images(file: Path, split: SplitConfig) -> tuple[np.ndarray, pd.DataFrame]:
    """All the images, and the index of those that have a label."""
    images, raw_labels = read_images(file, split)
    label_mapping = {normalize_label(value): normalize_label(name or "") for value, name in split.labels.items()}
    index = index_images(images, [label_mapping.get(name, name) for name in map(normalize_label, raw_labels)])
    return images, index[index["label"] != ""]
