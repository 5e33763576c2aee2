"""On the real BERT-Tiny, which is downloaded once, every method learns at its default learning rate."""

import numpy as np
import pandas as pd
import pytest

from curriculum_debias.data.synthetic import ASPECTS, NEGATIVE_WORDS, POSITIVE_WORDS
from support.studies import run_in_process
from support.tiny_models import METHODS


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory):
    directory, random = tmp_path_factory.mktemp("easy"), np.random.default_rng(0)
    for name, rows in {"train": 1600, "dev": 400}.items():
        labels = np.arange(rows) % 2
        words = np.where(
            labels, random.choice(POSITIVE_WORDS.split(), rows), random.choice(NEGATIVE_WORDS.split(), rows)
        )
        texts = "the " + random.choice(ASPECTS.split(), rows) + " was " + words
        pd.DataFrame({"text": texts, "label": labels}).to_csv(directory / f"{name}.csv")
    return directory


@pytest.mark.parametrize("method", METHODS)
def test_method_exceeds_75_percent_on_easy_task(study_directory, method):
    task = {"text": "text", "label": "label", "train": "train.csv", "id": {"dev": "dev.csv"}}
    # The task has only 288 distinct texts, so most training rows occur in dev.
    study = {
        "study": "easy",
        "seeds": [1],
        "tasks": {"easy": task | {"shortcut": {"rule": "bigrams"}, "remove_overlap": False}},
        "train": {"stages": 3, "curve_points": 1},
        "grid": [{"tasks": "easy", "backbones": "bert_tiny", "methods": method, "strategies": "vanilla"}],
    }
    run_in_process(study_directory, study, ["fetch_model", "prepare", "tokenize", "train", "tables"])
    assert pd.read_csv(study_directory / "results/easy/tables/main.csv").loc[0, "dev (ID)"] > 75
