"""Small studies that release 0.3.0 stored under Python 3.11 and 3.15, opened in another directory.

`grid` has every method and strategy, `pairs` a decoder on a held-out pair task, `stream` a continual study, and
`interrupted` a checkpoint at step 20. Their outputs are the reference for version 1 of each component.
"""

import contextlib
import io
import json
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import softmax

from curriculum_debias.cli.predict import predict_file
from curriculum_debias.config.study import load_study
from curriculum_debias.jobs.plan import create_plan
from support.studies import ROOT, list_planned_jobs, run_cli, run_in_process
from support.tiny_models import METHODS

REPORT_JOBS = {"tables/all", "figures/all", "report/all"}
INTERRUPTED_RUN = "runs/reviews/small/lora/curriculum/seed1"


@pytest.fixture
def stored_studies(tmp_path):
    with tarfile.open(ROOT / "tests/stored/release_0_3_0.tar.xz") as file:
        file.extractall(tmp_path)
    return tmp_path


def read_study(directory, name):
    shutil.copy(directory / f"{name}.yaml", directory / "study.yaml")
    return yaml.safe_load((directory / "study.yaml").read_text())


def read_outputs(run_directory):
    return pd.read_parquet(run_directory / "predictions.parquet").filter(regex="logit_|loss").to_numpy(float)


@pytest.mark.parametrize(
    ("python", "name"), [("3_11", "grid"), ("3_11", "pairs"), ("3_11", "stream"), ("3_15", "grid")]
)
def test_completed_study_plans_no_training(stored_studies, python, name):
    read_study(stored_studies / f"python_{python}", name)
    assert list_planned_jobs(stored_studies / f"python_{python}") == REPORT_JOBS


@pytest.mark.parametrize("python", ["3_11", "3_15"])
def test_new_seed_trains_only_its_runs(stored_studies, python):
    with contextlib.chdir(stored_studies / f"python_{python}"):
        study = read_study(stored_studies / f"python_{python}", "grid")
        study["grid"] = [study["grid"][0] | {"seeds": [1, 2]}]
        jobs = create_plan(load_study(study)).list_jobs("prepare", "tokenize", "score", "train")
        assert {job.key.rpartition("/")[2] for job in jobs if not job.is_finished(True)} == {"seed2"}


def test_study_applies_fixes_when_it_trains_again(stored_studies):
    with contextlib.chdir(stored_studies / "python_3_11"):
        study = read_study(stored_studies / "python_3_11", "grid") | {"seeds": [1, 2]}
        runs = create_plan(load_study(study)).list_jobs("train")
        is_kept = {job.key.split("/")[3]: job.is_finished(True) for job in runs if job.key.endswith("seed1")}
    assert [is_kept[name] for name in ("vanilla", "curriculum", "poe")] == [True] * 3
    assert [is_kept[name] for name in ("curriculum_plus", "on_shortcuts")] == [False] * 2


@pytest.mark.parametrize("name", ["grid", "pairs", "stream"])
def test_rebuilt_tables_have_same_values(stored_studies, name):
    directory = stored_studies / "python_3_11"
    table_path = directory / "results" / name.replace("grid", "small") / "tables/runs.csv"
    expected = pd.read_csv(table_path)
    table_path.unlink()
    run_in_process(directory, read_study(directory, name), ["tables"])
    assert len(expected.merge(pd.read_csv(table_path))) == len(expected) > 0


@pytest.mark.parametrize(("study", "method"), [*(("small", method) for method in METHODS), ("pairs", "lora")])
def test_stored_model_reproduces_its_predictions(stored_studies, capsys, study, method):
    run_directory = stored_studies / f"python_3_11/results/{study}/runs/reviews/small/{method}/vanilla/seed1"
    stored = pd.read_parquet(run_directory / "predictions.parquet").query("split == 'dev'")
    predict_file(
        run_directory, str(stored_studies / "python_3_11" / ("train.csv" if study == "pairs" else "dev.csv")), None
    )
    probabilities = pd.read_csv(io.StringIO(capsys.readouterr().out)).loc[stored["row"], ["p_no", "p_yes"]]
    np.testing.assert_allclose(probabilities, softmax(stored[["logit_no", "logit_yes"]], 1), atol=1e-5)


@pytest.mark.parametrize("python", ["3_11", "3_15"])
def test_stored_checkpoint_resumes(stored_studies, python):
    directory = stored_studies / f"python_{python}"
    run_in_process(directory, read_study(directory, "interrupted"), ["train"])
    resumed, uninterrupted = (directory / "results" / name / INTERRUPTED_RUN for name in ("interrupted", "small"))
    assert json.loads((resumed / "run.json").read_text())["resumed_from_step"] == 20
    np.testing.assert_allclose(read_outputs(resumed), read_outputs(uninterrupted), atol=2e-3)


@pytest.mark.parametrize("name", ["grid", "stream"])
def test_retraining_reproduces_the_reference_outputs(stored_studies, name):
    """If this fails, a change has altered results: increment the version in `code_versions.json`, or mark a fix."""
    directory = stored_studies / "python_3_11"
    study = read_study(directory, name)
    rules = ["fetch_model", "prepare", "tokenize", "score", "train", "encode", "upstream", "few_shot"]
    plan = run_in_process(directory, study | {"results_dir": "retrained"}, rules)
    for job in plan.list_jobs("train", "upstream", "few_shot"):
        if "on_shortcuts" in job.key:  # the fix `shortcut_features` has changed its scores
            continue
        run_path = job.get_path("output").relative_to("retrained")
        retrained, stored = (read_outputs(directory / root / run_path) for root in ("retrained", "results"))
        np.testing.assert_allclose(retrained, stored, atol=5e-3, err_msg=job.name)


def test_status_defaults_to_last_launched_study(stored_studies):
    directory = stored_studies / "python_3_15"
    launched_study = read_study(directory, "grid")
    (directory / "study.yaml").write_text(yaml.safe_dump(launched_study | {"seeds": [1, 2, 3]}))
    (directory / ".snakemake").mkdir()
    (directory / ".snakemake/last-study.json").write_text(json.dumps({"format_version": 1, "config": launched_study}))
    assert "2 runs: 2 done" in run_cli("status", cwd=directory).stdout
