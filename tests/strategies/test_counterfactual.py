"""The `counterfactual` strategy in whole runs."""

import json
import signal

import numpy as np
import pandas as pd
import pytest

from curriculum_debias.strategies.counterfactual.strategy import Counterfactual, compute_step_shares
from support.studies import create_grid, create_small_study, run_in_process
from support.synthetic_pairs import LABEL_NAMES, create_pairs

STEP_COUNT, BATCH_SIZE = 8, 8


def create_pair_study(directory, backbone, task="entailment", strategies=("counterfactual",), **changes):
    study = create_small_study(directory, backbone, grid=[create_grid(strategies=strategies)], keep_weights=False)
    (firsts, seconds), labels = create_pairs(task)
    table = pd.DataFrame({"first": firsts, "second": seconds, "label": np.array(LABEL_NAMES)[labels]})
    table[:-30].to_csv(directory / "train.csv")
    table[-30:].to_csv(directory / "dev.csv")
    definition = {"text": ["first", "second"], "label": "label", "train": "train.csv", "id": {"dev": "dev.csv"}}
    study["tasks"]["reviews"] = definition | {"shortcut": {"rule": "overlap", "label": "entailment"}} | changes
    study["train"] |= {"stage_size": 2 * BATCH_SIZE, "curve_points": 1, "curve_examples": 4}
    return study


def get_run_directory(directory, strategy="counterfactual"):
    return directory / "results/small/runs/reviews/small/lora" / strategy / "seed1"


def read_predictions(directory, strategy="counterfactual"):
    return pd.read_parquet(get_run_directory(directory, strategy) / "predictions.parquet")


def run_training(directory, study):
    return run_in_process(directory, study, ["fetch_model", "prepare", "tokenize", "score", "train"])


@pytest.fixture
def recorded_batches(monkeypatch):
    """For each step, the training labels of the drawn rows, and the tokens and labels that replaced them."""
    batches, create_batch = [], Counterfactual.create_batch

    def record_batch(self, inputs, rows, step):
        batches.append((self.labels[rows], *create_batch(self, inputs, rows, step)))
        return batches[-1][1:]

    monkeypatch.setattr(Counterfactual, "create_batch", record_batch)
    return batches


@pytest.mark.parametrize("architecture", ["bert", "gpt2"])
def test_generated_rows_replace_the_end_of_each_batch(tmp_path, backbones, recorded_batches, architecture):
    study = create_pair_study(tmp_path, backbones[architecture])
    study["strategies"] = {"counterfactual": {"share": 0.25, "generators": ["subsequence"]}}
    run_training(tmp_path, study)
    assert len(recorded_batches) == STEP_COUNT
    for drawn_labels, tokens, labels in recorded_batches:
        assert labels.tolist() == [*drawn_labels[:6], ~1, 1]
        assert len(tokens) == BATCH_SIZE
    generated = pd.read_csv(get_run_directory(tmp_path) / "generated.csv")
    assert list(generated) == ["generator", "text_a", "text_b", "label"]
    assert generated["label"].tolist() == ["contradiction or neutral", "entailment"] * 4
    summary = json.loads((get_run_directory(tmp_path) / "run.json").read_text())["counterfactual"]
    assert (summary["positive_label"], summary["generated_row_counts"]) == ("entailment", {"subsequence": 16})


def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, backbones, monkeypatch):
    directories = tmp_path / "uninterrupted", tmp_path / "resumed"
    for directory in directories:
        directory.mkdir()
        study = create_pair_study(directory, backbones["bert"])
    study["strategies"] = {"counterfactual": {"base": "counterfactual_curriculum", "share_schedule": "rising"}}
    run_training(directories[0], study)
    create_batch = Counterfactual.create_batch

    def interrupt_once(self, inputs, rows, step):
        if step == 2:
            signal.raise_signal(signal.SIGTERM)
        return create_batch(self, inputs, rows, step)

    monkeypatch.setattr(Counterfactual, "create_batch", interrupt_once)
    with pytest.raises(AssertionError):
        run_training(directories[1], study)
    run_training(directories[1], study)
    assert json.loads((get_run_directory(directories[1]) / "run.json").read_text())["resumed_from_step"] == 3
    pd.testing.assert_frame_equal(*map(read_predictions, directories), check_exact=True)
    assert pd.read_csv(get_run_directory(directories[1]) / "stages.csv")["exponent"].iloc[[0, -1]].tolist() == [1, -1]


@pytest.mark.parametrize(
    ("task", "changes", "equal_strategy"),
    [
        ("random", {}, "vanilla"),
        ("topic", {}, "vanilla"),
        ("entailment", {"plant": {"agreement": 1}}, "curriculum_plus"),
        ("entailment", {"plant": {"agreement": 1}, "text": "second", "shortcut": None}, "curriculum_plus"),
    ],
    ids=["no_shortcut", "back_off", "planted", "single_text"],
)
def test_without_generated_rows_it_equals_a_simpler_strategy(tmp_path, backbones, task, changes, equal_strategy):
    strategies = dict.fromkeys(["counterfactual", "vanilla", equal_strategy])
    run_training(tmp_path, create_pair_study(tmp_path, backbones["bert"], task, strategies, **changes))
    equal = [name for name in strategies if read_predictions(tmp_path, name).equals(read_predictions(tmp_path))]
    assert equal == ["counterfactual", equal_strategy]
    assert not (get_run_directory(tmp_path) / "generated.csv").exists()


def test_leaving_out_the_token_generator_turns_the_exchange_off(tmp_path, backbones):
    study = create_pair_study(tmp_path, backbones["bert"], plant={"agreement": 1})
    study["strategies"] = {"counterfactual": {"generators": ["order"], "back_off": False}}
    run_training(tmp_path, study)
    summary = json.loads((get_run_directory(tmp_path) / "run.json").read_text())["counterfactual"]
    assert (summary["exchanged_token_count"], list(summary["generated_row_counts"])) == (0, ["order"])


def test_forgetting_is_refused_with_generated_rows(tmp_path, backbones):
    with pytest.raises(AssertionError, match=r"train\.forgetting: generated rows replace"):
        run_training(tmp_path, create_pair_study(tmp_path, backbones["bert"], training={"forgetting": True}))


def test_a_rising_share_keeps_the_mean():
    assert compute_step_shares(0.2, "rising", 4) == pytest.approx([0.05, 0.15, 0.25, 0.35])
    assert compute_step_shares(0.8, "rising", 2) == pytest.approx([0.7, 0.9])
    assert compute_step_shares(0.2, "constant", 2) == pytest.approx([0.2, 0.2])
