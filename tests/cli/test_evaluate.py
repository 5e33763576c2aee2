import io
import json

import pandas as pd
import pytest
from sklearn import metrics

from support.studies import create_grid, create_small_study, run_in_process


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory, backbones):
    """One run on three labels, which `best` links to. The training file spells `maybe` as 2."""
    directory = tmp_path_factory.mktemp("evaluate")
    study = create_small_study(directory, backbones["bert"], grid=[create_grid("lora", ["vanilla"])])
    study["tasks"]["reviews"] |= {"shortcut": {"rule": "bigrams"}, "labels": {"2": "maybe"}}
    for name in ("train.csv", "dev.csv"):
        rows = pd.read_csv(directory / name)
        rows.loc[::5, "verdict"] = "2"
        rows.to_csv(directory / name, index=False)
    run_in_process(directory, study, ["fetch_model", "prepare", "tokenize", "train"])
    (directory / "best").symlink_to("results/small/runs/reviews/small/lora/vanilla/seed1")
    return directory


@pytest.fixture(autouse=True)
def enter_study_directory(study_directory, monkeypatch):
    monkeypatch.chdir(study_directory)


def read_predictions(call_cli):
    predictions = pd.read_csv(io.StringIO(call_cli("predict", "best", "dev.csv")))
    return pd.read_csv("dev.csv").replace({"verdict": {"2": "maybe"}}).join(predictions)


def test_metrics_match_scikit_learn_on_predictions(call_cli):
    rows = read_predictions(call_cli)
    result = json.loads(call_cli("evaluate", "best", "dev.csv", "--group=shop"))
    answers, predictions, is_correct = rows["verdict"], rows["prediction"], rows["verdict"] == rows["prediction"]
    expected = {
        "accuracy": metrics.accuracy_score(answers, predictions),
        "balanced_accuracy": metrics.balanced_accuracy_score(answers, predictions),
        "macro_f1": metrics.f1_score(answers, predictions, average="macro"),
        "auc": sum(metrics.roc_auc_score(answers == name, rows[f"p_{name}"]) for name in set(answers)) / 3,
        "worst_class": is_correct.groupby(answers).mean().min(),
        "worst_group": is_correct.groupby([rows["shop"], answers]).mean().min(),
    }
    assert result["rows"] == 30
    for name, value in expected.items():
        assert result[name] == pytest.approx(100 * value, abs=0.006)
        assert result["intervals"][name][0] <= result[name] <= result["intervals"][name][1]
    assert result["classes"]["yes"]["precision"] == round(100 * is_correct[predictions == "yes"].mean(), 2)
    assert tuple(result["worst_group_key"].values()) == is_correct.groupby([rows["shop"], answers]).mean().idxmin()
    assert result["groups"]["shop1"]["accuracy"] == round(100 * is_correct[rows["shop"] == "shop1"].mean(), 2)


def test_merge_maps_model_labels_to_file_labels(call_cli, tmp_path):
    rows = read_predictions(call_cli)
    gold = rows["verdict"].map({"yes": "1", "no": "other", "maybe": "other"})
    pd.DataFrame({"case": rows["review"], "gold": gold}).to_csv(tmp_path / "a.csv")
    arguments = ["evaluate", "best", tmp_path / "a.csv", "--text=case", "--label=gold", "--labels=1=yes"]
    assert "the label 'other' is absent from training" in call_cli(*arguments, succeeds=False)
    result = json.loads(call_cli(*arguments, "--merge=other=no,maybe"))
    assert result["classes"].keys() == {"other", "yes"}
    assert result["accuracy"] == round(100 * ((rows["prediction"] == "yes") == (gold == "1")).mean(), 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["results", "dev.csv"], "not a finished run's directory"),
        (["best", "dev.csv", "--label=stars"], "no column 'stars'"),
        (["best", "dev.csv", "--group=dialect"], "no column 'dialect'"),
        (["best", "dev.csv", "--label=shop"], "the label 'shop0' is absent from training (maybe, no, yes)"),
        (["best", "dev.csv", "--merge=x=no,never"], "expected each of maybe, no, yes at most once"),
        (["best", "dev.csv", "--merge=x=no", "--merge=y=no"], "expected each of maybe, no, yes at most once"),
    ],
)
def test_bad_input_is_refused(call_cli, arguments, message):
    assert message in call_cli("evaluate", *arguments, succeeds=False)
