"""Directories of shards, globs and `save_to_disk` directories."""

import datasets
import pandas as pd
import pytest

from curriculum_debias.errors import StudyError
from support.tables import FRAME, RECORDS, ROWS, read_examples, write_file


def write_shards(directory, names):
    """Shard i contains the one text `row i`."""
    for index, name in enumerate(names):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"text": [f"row {index}"], "label": "x"}).to_parquet(directory / name)


@pytest.mark.parametrize(
    "names",
    [
        [f"train-0000{index}-of-00003-{index}f3a9c.parquet" for index in range(3)],
        [f"part-{index}.snappy.parquet" for index in (1, 2, 10)],
        [f"year={year}/0.parquet" for year in (2023, 2024, 2025)],
    ],
)
def test_shards_are_read_in_numeric_order(tmp_path, names):
    directory = tmp_path / "data [v1]"
    write_shards(directory, names)
    for name in ("README.txt", "_SUCCESS", "._a.parquet", "dataset_info.json"):
        write_file(directory, name, "metadata")
    expected = [(f"row {index}", "x") for index in range(3)]
    assert read_examples(directory) == read_examples(directory / "**/*.parquet") == expected


@pytest.mark.parametrize(
    ("names", "pattern", "message"),
    [
        (["train-0.parquet", "test-0.parquet"], "", "test-0.parquet and train-0.parquet are not shards of one split"),
        (["train/0.parquet", "test/0.parquet"], "", "are not shards of one split"),
        (["train-0.parquet", "validation-0.parquet"], "*.parquet", "it matches files of different splits"),
        (["train-00000-of-00002.parquet"], "", "it contains 1 of 2 shards"),
        (["a.parquet"], "*.csv", "no file matches this pattern"),
        ([], "", "contains no data file"),
    ],
)
def test_ambiguous_source_is_rejected(tmp_path, names, pattern, message):
    write_shards(tmp_path, names)
    with pytest.raises(StudyError, match=message):
        read_examples(tmp_path / pattern)


def test_save_to_disk_directories(tmp_path):
    dataset = datasets.Dataset.from_list(RECORDS)
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk(tmp_path, num_shards={"train": 2, "test": 1})
    FRAME.to_feather(tmp_path / "train/cache-0123.arrow")  # a cache file of `Dataset.map`
    assert read_examples(tmp_path / "train") == ROWS
    with pytest.raises(StudyError, match=r"it is a DatasetDict; give the directory of one split: .*/train"):
        read_examples(tmp_path)
