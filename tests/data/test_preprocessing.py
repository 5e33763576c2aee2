"""Preparing a text task: markers, chunking, the holdout, label validation and the record."""

from dataclasses import asdict

import pandas as pd
import pytest

from curriculum_debias.config.settings import PlantConfig, SplitConfig
from curriculum_debias.data import examples
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.preprocessing import prepare_task
from curriculum_debias.errors import StudyError
from support.tiny_models import write_reviews


def create_split_config(source, **options):
    return SplitConfig(str(source), ["review"], "verdict", **options)


def prepare_examples(directory, splits, plant=None, holdout=None, files=None):
    entries = {
        name: {
            "role": "ood" if name == "ood" else "id",
            "file": (files or {}).get(name, split.source),
            "settings": asdict(split),
        }
        for name, split in splits.items()
    }
    prepare_task(directory, entries, None, plant, holdout)
    return pd.read_parquet(directory / "examples.parquet")


def test_planted_marker_has_configured_agreement(tmp_path):
    file = write_reviews(tmp_path / "a.csv", 200, seed=0)
    markers = {"train": None, "dev": None, "ood": None, "reversed": "reversed"}
    table = prepare_examples(
        tmp_path / "t",
        {name: create_split_config(file, marker=marker) for name, marker in markers.items()},
        PlantConfig(0.9),
    )
    agrees = table["text_a"].str.split().str[0] == table["label"].map({"no": "north", "yes": "south"})
    assert agrees.groupby(table["split"]).mean().to_dict() == {"train": 0.9, "dev": 0.9, "ood": 0.5, "reversed": 0}
    assert agrees.tolist() == (table["shortcut"] == 1).tolist()


def test_chunk_size_does_not_affect_output(tmp_path, monkeypatch):
    splits = {"train": create_split_config(write_reviews(tmp_path / "a.csv", 200, seed=0), max_rows=50)}
    single_chunk = prepare_examples(tmp_path / "single_chunk", splits, PlantConfig())
    monkeypatch.setattr(examples, "CHUNK_CHARACTERS", 40)
    pd.testing.assert_frame_equal(prepare_examples(tmp_path / "chunked", splits, PlantConfig()), single_chunk)
    assert len(single_chunk) == 50


def test_holdout_keeps_equal_first_texts_together_and_every_label_in_training(tmp_path):
    rows = [(f"evidence {row // 4}", f"claim {row}", "rare" if row == 150 else row % 2) for row in range(400)]
    pd.DataFrame(rows, columns=["a", "b", "y"]).to_csv(tmp_path / "a.csv")
    split = SplitConfig(str(tmp_path / "a.csv"), ["a", "b"], "y")
    table = prepare_examples(tmp_path / "t", {"train": split, "dev": split}, holdout=0.25)
    train, dev = (table[table["split"] == name] for name in ("train", "dev"))
    assert (len(dev), sorted(table["row"])) == (100, list(range(400)))
    assert set(train["text_a"]).isdisjoint(dev["text_a"])
    assert "rare" in set(train["label"])


def test_label_absent_from_training_is_reported_with_its_row(tmp_path):
    (tmp_path / "dev.csv").write_text("review,verdict\na,yes\nb,maybe\n")
    splits = {
        "train": create_split_config(write_reviews(tmp_path / "a.csv", 9, seed=0)),
        "dev": create_split_config(tmp_path / "dev.csv"),
    }
    with pytest.raises(StudyError, match=r"dev.csv, row 2: the label 'maybe' is absent from training \(no, yes\)"):
        prepare_examples(tmp_path / "t", splits)


def test_record_omits_directories_and_credentials(tmp_path):
    file = write_reviews(tmp_path / "a.csv", 9, seed=0)
    splits = {
        "train": create_split_config(file),
        "dev": create_split_config("https://me:secret@example.org/b.csv?token=secret"),
    }
    prepare_examples(tmp_path / "t", splits, files={"dev": file})
    sources = [split["source"] for split in PreparedTask.open(tmp_path / "t").splits.values()]
    assert sources == ["a.csv", "https://example.org/b.csv"]
