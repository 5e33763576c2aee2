"""Which rows a task uses (overlap, samples, the holdout), and how its digests follow the parsed rows."""

import contextlib
import json
import logging
import subprocess
import sys
import tarfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import yaml

from curriculum_debias.config.study import load_study
from curriculum_debias.data.selection import sample_rows, select_holdout
from curriculum_debias.jobs.plan import Plan, create_plan
from support.studies import ENVIRONMENT, ROOT, create_grid, run_in_process

TASK = {"text": "text", "label": "label", "train": "train.csv", "id": {"dev": "dev.csv"}}


def generate_rows(start, stop, labels=("no", "yes")):
    return [(f"Straße number {row}", labels[row % len(labels)]) for row in range(start, stop)]


def write_rows(path, rows, **options):
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(path, index=False, **options)


def create_study(**task):
    return {"study": "s", "seeds": [1], "tasks": {"reviews": TASK | task}, "grid": [create_grid(backbones="bert")]}


def prepare_study(directory, study):
    """Returns the examples and the splits of task.json."""
    output = (
        directory / run_in_process(directory, study, ["download", "prepare"]).list_jobs("prepare")[0].paths["output"]
    )
    return pd.read_parquet(output / "examples.parquet"), json.loads((output / "task.json").read_text())["splits"]


def get_score_digest(directory, study, applies_fixes=True):
    with contextlib.chdir(directory):
        return Plan(load_study(study), applies_fixes).jobs["score/reviews/confidence/seed1"].digests["settings"]


def is_prepared(directory, study):
    with contextlib.chdir(directory):
        return create_plan(load_study(study)).list_jobs("prepare")[0].is_finished(False)


@pytest.fixture
def directory(tmp_path):
    write_rows(tmp_path / "train.csv", generate_rows(0, 40))
    write_rows(tmp_path / "dev.csv", generate_rows(100, 110))
    return tmp_path


def test_overlap_is_removed_from_custom_task(directory, caplog):
    write_rows(directory / "dev.csv", [("STRASSE  NUMBER\t3", "no"), ("straßenumber 4", "no"), *generate_rows(38, 45)])
    write_rows(directory / "hard.csv", generate_rows(4, 6))
    with caplog.at_level(logging.WARNING):
        examples, splits = prepare_study(directory, create_study(ood={"hard": "hard.csv"}))
    assert set(range(40)) - set(examples.query("split == 'train'")["row"]) == {3, 4, 5, 38, 39}
    assert splits["train"]["overlap"] == {"rows": {"dev": 4, "hard": 2}, "removed": True}
    assert splits["dev"]["rows"] == 9
    assert "4 training rows also occur in dev" in caplog.text


def test_pairs_overlap_only_if_both_texts_do(directory):
    (directory / "train.csv").write_text("a,b,label\np,q,no\np,r,no\nq,p,yes\npq,,yes\n")
    (directory / "dev.csv").write_text("a,b,label\nP,Q,no\n")
    examples, _ = prepare_study(directory, create_study(text=["a", "b"]))
    assert examples.query("split == 'train'")["row"].tolist() == [1, 2, 3]


def test_predefined_task_keeps_its_published_rows(directory):
    (directory / "sst2").mkdir()
    for name, rows in {"train": generate_rows(0, 40), "dev": generate_rows(37, 45)}.items():
        table = pd.DataFrame(rows, columns=["text_a", "label"])
        table.to_json(directory / f"sst2/{name}.jsonl.gz", orient="records", lines=True)
    _, splits = prepare_study(directory, create_study() | {"tasks": {"reviews": {"base": "sst2"}}, "data_dir": "."})
    assert (splits["train"]["rows"], splits["train"]["overlap"]) == (40, {"rows": {"dev": 3}, "removed": False})


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("sst2", {"train": "copy.tsv"}, False),
        ("sst2", TASK, True),
        ("custom", {"base": "sst2", "train": "custom.tsv"}, True),
        ("custom", {"base": "sst2", "remove_overlap": True}, True),
        ("custom", TASK | {"train": "generated:train"}, False),
    ],
)
def test_remove_overlap_default(name, task, expected):
    study = load_study({"study": "s", "tasks": {name: task}, "grid": [create_grid(tasks=name, backbones="bert")]})
    assert study.tasks[name].remove_overlap == expected


@pytest.mark.parametrize(("step", "extent"), [(1, "row"), (2, "row with the label 'no'")])
def test_overlap_removal_that_empties_a_class_is_rejected(directory, step, extent):
    write_rows(directory / "dev.csv", generate_rows(0, 40)[::step])
    with pytest.raises(AssertionError, match=f"train.csv: every training {extent} also occurs in dev; give"):
        prepare_study(directory, create_study())
    assert prepare_study(directory, create_study(remove_overlap=False))[1]["train"]["rows"] == 40
    assert get_score_digest(directory, create_study(), applies_fixes=False) != get_score_digest(
        directory, create_study(remove_overlap=False)
    )


def test_score_digest_changes_only_with_training_rows(directory):
    digests = [get_score_digest(directory, create_study(), applies_fixes=False)]
    for dev_rows in ((100, 110), (100, 120), (38, 50), (38, 60), (37, 60)):
        write_rows(directory / "dev.csv", generate_rows(*dev_rows))
        digests.append(get_score_digest(directory, create_study()))
    assert pd.factorize(pd.Series(digests))[0].tolist() == [0, 0, 0, 1, 1, 2]
    assert get_score_digest(directory, create_study(), applies_fixes=False) == digests[0]
    assert not (directory / "results").exists()


def test_overlap_with_a_download_is_removed(directory, server):
    served_directory, url = server
    write_rows(served_directory / "dev.csv", generate_rows(30, 50))
    study, other_study = (create_study(id={"dev": f"{url}/{name}.csv"}) for name in ("dev", "other"))
    assert prepare_study(directory, study)[1]["train"]["rows"] == 30
    assert get_score_digest(directory, study) != get_score_digest(directory, other_study)


def test_cached_plan_imports_no_pandas(directory):
    code = (
        "import sys, json; from curriculum_debias.config.study import load_study;"
        "from curriculum_debias.jobs.plan import create_plan;"
        "create_plan(load_study(json.loads(sys.argv[1]))); print('pandas' in sys.modules, 'torch' in sys.modules)"
    )
    command = [sys.executable, "-c", code, json.dumps(create_study())]
    outputs = [subprocess.check_output(command, cwd=directory, env=ENVIRONMENT, text=True) for _ in range(2)]
    assert outputs == ["True False\n", "False False\n"]


def test_holdout_keeps_variants_together(directory):
    variants = (str.lower, str.upper, lambda text: text.replace(" ", "  "), lambda text: f"{text} !")
    write_rows(
        directory / "train.csv",
        [(transform(text), label) for text, label in generate_rows(0, 100) for transform in variants],
    )
    examples, splits = prepare_study(directory, create_study(id={}, holdout=0.2))
    assert (examples.groupby(examples["row"] // 4)["split"].nunique() == 1).all()
    assert splits["dev"]["label_counts"] == {"no": 40, "yes": 40}


def test_holdout_is_stratified():
    class_counts = {"large": 900, "medium": 90, "small": 10, "pair": 2, "single": 1}
    labels = pd.Series(list(Counter(class_counts).elements()))
    is_held_out = select_holdout(np.arange(len(labels)), labels, 0.2)
    assert Counter(labels[is_held_out]) == {"large": 180, "medium": 18, "small": 2, "pair": 1}


def test_holdout_keeps_frequent_text_in_training():
    keys = np.concatenate([np.zeros(500), np.arange(1, 501)])
    assert Counter(keys[select_holdout(keys, pd.Series(["a"] * 1000), 0.2)] > 0) == {True: 200}


def test_sample_with_every_class_is_not_stratified():
    index = pd.DataFrame({"label": list("ab" * 500)})
    expected = sorted(np.random.default_rng(0).choice(1000, 100, replace=False))
    assert sample_rows(index, 100)[0].index.tolist() == expected


def test_sample_keeps_every_class_beyond_max_rows():
    assert sorted(sample_rows(pd.DataFrame({"label": list("abc" * 9)}), 2)[0]["label"]) == ["a", "b", "c"]


def test_rare_classes_are_in_sample_and_holdout(directory):
    rare_labels = [f"rare_{index}" for index in range(5)]
    rows = [*generate_rows(0, 3000, ("no", "no", "yes")), *generate_rows(3000, 3010, rare_labels)]
    write_rows(directory / "train.csv", rows)
    train = {"source": "train.csv", "max_rows": 100}
    _, splits = prepare_study(directory, create_study(train=train, id={}, holdout=0.2))
    assert splits["train"]["label_counts"] == {"no": 48, "yes": 24} | dict.fromkeys(rare_labels, 1)
    assert splits["dev"]["label_counts"] == {"no": 12, "yes": 6} | dict.fromkeys(rare_labels, 1)
    study = create_study(train=train, remove_overlap=False)
    assert get_score_digest(directory, study) != get_score_digest(directory, study, applies_fixes=False)


@pytest.mark.parametrize("task", [{}, {"id": {}, "holdout": 0.2, "plant": {}}])
def test_resaved_file_with_same_rows_stays_current(directory, task):
    prepare_study(directory, study := create_study(**task))
    write_rows(directory / "train.csv", generate_rows(0, 40), lineterminator="\r\n", encoding="utf-8-sig", sep=";")
    assert is_prepared(directory, study)
    pd.read_csv(directory / "train.csv", sep=";").assign(note="unused").to_parquet(directory / "train.parquet")
    assert is_prepared(directory, create_study(**task, train="train.parquet"))
    write_rows(directory / "train.csv", generate_rows(0, 40), encoding="cp1252")
    assert is_prepared(directory, create_study(**task, train={"source": "train.csv", "encoding": "cp1252"}))
    for rows in (generate_rows(0, 40)[::-1], generate_rows(0, 41), generate_rows(0, 40, ("yes", "no"))):
        write_rows(directory / "train.csv", rows)
        assert not is_prepared(directory, study)


@pytest.mark.parametrize("name", ["grid", "pairs"])
def test_study_of_release_0_3_0_stays_current_with_resaved_files(tmp_path, monkeypatch, name):
    with tarfile.open(ROOT / "tests/stored/release_0_3_0.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(directory := tmp_path / "python_3_11")
    study = yaml.safe_load((directory / f"{name}.yaml").read_text())
    for file in directory.glob("*.csv"):
        pd.read_csv(file).to_csv(file, sep=";", index=False)
    assert is_prepared(directory, study | {"rerun_on_code_change": False})
    table = pd.read_csv("train.csv", sep=";")
    table.assign(review=table["review"].mask(table.index == 5, "edited")).to_csv("train.csv")
    assert not is_prepared(directory, study | {"rerun_on_code_change": False})


def test_prepared_rows_are_recognised_under_markers_flips_and_sampling(directory):
    study = create_study(train={"source": "train.csv", "max_rows": 20}, plant={}, flip=0.3)
    examples, _ = prepare_study(directory, study)
    (directory / "results/s/jobs/prepare/reviews/rows.json").unlink()  # release 0.3.0 wrote none
    write_rows(directory / "train.csv", rows := generate_rows(0, 40), lineterminator="\r\n")
    write_rows(directory / "dev.csv", generate_rows(100, 110), lineterminator="\r\n")
    assert is_prepared(directory, study)
    row, label = examples.loc[examples["flipped"].idxmax(), ["row", "label"]]
    rows[row] = (rows[row][0], label)
    write_rows(directory / "train.csv", rows)
    assert not is_prepared(directory, study)
