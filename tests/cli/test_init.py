import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from curriculum_debias.cli.naming import create_short_name, create_study_name
from curriculum_debias.config.study import load_study
from curriculum_debias.storage.records import write_record
from curriculum_debias.strategies.base import create_strategy

COLUMNS = ["--text", "text", "--label", "label"]


@pytest.fixture(autouse=True)
def use_cpu_and_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("curriculum_debias.cli.init._has_gpu", lambda: False)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("has_gpu", "row_count", "seed_count", "backbone"),
    [(False, 100, 3, "all_minilm"), (False, 60_000, 1, "all_minilm"), (True, 60_000, 3, "bert")],
)
def test_study_size_follows_data_and_machine(call_cli, monkeypatch, has_gpu, row_count, seed_count, backbone):
    monkeypatch.setattr("curriculum_debias.cli.init._has_gpu", lambda: has_gpu)
    file, tokens_per_row = "2024: no #1.csv", 43
    pd.DataFrame({"no": "word " * 32, "a: b": np.arange(row_count) % 2}).to_csv(file)
    output = call_cli("init", "--train", file, "--text", "no", "--label", "a: b", "--labels=0=off", f"--ood=x={file}")
    study = load_study(yaml.safe_load(output))
    (task,) = study.tasks.values()
    assert (task.train.source, task.train.text, task.train.label) == (file, ["no"], "a: b")
    assert task.train.labels == task.ood["x"].labels == {"0": "off"}
    assert (len(study.seeds), study.grid[0].backbones) == (seed_count, [backbone])
    is_sampled = not has_gpu and row_count > 100
    assert bool(task.train.max_rows) == bool(task.ood["x"].max_rows) == is_sampled
    draw_count = study.train.stages * study.train.stage_size
    assert has_gpu or draw_count * seed_count * tokens_per_row < 500_000
    assert is_sampled or draw_count >= 3 * row_count * (1 - task.holdout)


def test_encoding_is_passed_to_study(call_cli):
    Path("reviews.csv").write_text("text,label\n" + "café,0\nthé,1\n" * 20, "cp1252")
    study = yaml.safe_load(call_cli("init", "--train", "reviews.csv", *COLUMNS, "--encoding", "cp1252"))
    assert study["tasks"]["reviews"]["encoding"] == "cp1252"


@pytest.mark.parametrize(("rare_count", "is_balanced"), [(3, True), (50, False)])
def test_only_rare_classes_are_balanced_and_no_strategy_favors_low_scores(call_cli, rare_count, is_balanced):
    Path("a.csv").write_text("text,label\n" + "a,rare\n" * rare_count + "b,usual\n" * (100 - rare_count))
    study = load_study(yaml.safe_load(call_cli("init", "--train", "a.csv", *COLUMNS)))
    assert (study.train.class_balance > 0) == is_balanced
    for name in study.grid[0].strategies:
        strategy = create_strategy(study.strategies[name], 5, np.array([0, 0]), np.array([[0.1, 0.9], [0.9, 0.1]]))
        assert all(np.diff(strategy.get_sampling_weights(stage)) >= 0 for stage in range(5))


def test_ood_options_apply_to_preceding_file(call_cli):
    Path("a.csv").write_text("text,label\n" + "a,hate\nb,rude\nc,fine\n" * 5)
    Path("b.csv").write_text("case,gold,target\nx,hateful,women\ny,other,men\n")
    arguments = ["init", "--train", "a.csv", *COLUMNS, "--ood=same=a.csv", "--ood=other=b.csv"]
    arguments += ["--ood-text=case", "--ood-label=gold", "--ood-group=target", "--ood-labels=hateful=hate"]
    assert "--ood-merge 'other=LABEL,LABEL'" in call_cli(*arguments, succeeds=False)
    assert yaml.safe_load(call_cli(*arguments, "--ood-merge=other=Rude,fine"))["tasks"]["a"]["ood"] == {
        "same": "a.csv",
        "other": {"source": "b.csv", "text": ["case"], "label": "gold", "group": "target"}
        | {"labels": {"hateful": "hate"}, "merge": {"other": ["rude", "fine"]}},
    }
    assert "more than once for other" in call_cli(*arguments, "--ood-label=x", succeeds=False)
    assert "must follow the --ood" in call_cli("init", "--ood-text=case", succeeds=False)


@pytest.mark.parametrize(
    ("source", "expected_name"),
    [
        ("Hotel Reviews.v2.csv", "hotel_reviews"),
        ("/mnt/davidson/train.jsonl.gz", "davidson"),
        ("../phones/data/train-00000-of-00002.parquet", "phones"),
        ("hotels/*.gz", "hotels"),
        ("tweets_train.csv", "tweets_train"),
    ],
)
def test_names_skip_generic_path_components(source, expected_name):
    assert create_study_name(source) == create_short_name(source, "task") == expected_name


def test_study_name_gets_hash_where_it_is_reserved_or_ambiguous():
    write_record(Path("results/reviews/jobs/owner.json"), {"tasks": {"a": {"source": "../../a/reviews.csv"}}})
    assert create_study_name("a/reviews.csv") == "reviews"
    remote_sources = [f"hf://datasets/{owner}/reviews@main/data/train.csv" for owner in "ab"]
    names = {create_study_name(source) for source in ["b/reviews.csv", "c/reviews.csv", *remote_sources]}
    assert len(names) == 4
    assert all(re.fullmatch("reviews_[0-9a-f]{6}", name) for name in names)
    assert create_study_name("published.csv") != "published"
