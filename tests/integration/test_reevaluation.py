"""Evaluation splits that are added or changed after training."""

import shutil

import pandas as pd
import pytest

from curriculum_debias.training.trainer import Trainer
from support.studies import create_grid, read_files, run_in_process, run_snakemake, save_study
from support.tiny_models import write_reviews

RUN = "results/small/runs/reviews/small/lora/curriculum/seed1"
RULES = ["prepare", "tokenize", "score", "train"]


def change_evaluation_splits(directory, study):
    write_reviews(directory / "dev.csv", 33, seed=8)
    write_reviews(directory / "extra.csv", 21, seed=9)
    study["tasks"]["reviews"]["ood"]["extra"] = "extra.csv"
    save_study(directory, study)


def test_new_evaluation_files_give_the_predictions_of_a_new_run_without_training(study_copy, monkeypatch):
    directory, study = study_copy
    study["grid"].append(create_grid(strategies=["self_paced"], seeds=[1]))  # its figure shows the ID split's curve
    run_in_process(directory, study, RULES)
    model_files = read_files(directory / RUN / "model")
    change_evaluation_splits(directory, study)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "run", lambda trainer: pytest.fail("a model was trained"))
        run_in_process(directory, study)
    assert read_files(directory / RUN / "model") == model_files
    assert set(pd.read_csv(directory / RUN / "curve.csv")["split"]) == {"biased", "unbiased", "hard"}
    assert "extra" in set(pd.read_csv(directory / "results/small/tables/runs.csv")["split"])

    run_in_process(
        directory,
        study | {"results_dir": "fresh/results", "grid": [create_grid(strategies=["curriculum"], seeds=[1])]},
        RULES,
    )
    reevaluated, fresh = (pd.read_parquet(directory / each / RUN / "predictions.parquet") for each in (".", "fresh"))
    pd.testing.assert_frame_equal(reevaluated, fresh, atol=1e-5)


def test_a_run_without_weights_is_retrained_and_the_audit_stays_in_the_report(study_copy):
    directory, study = study_copy
    run_in_process(directory, study, ["score", "audit_task"])
    shutil.rmtree(directory / RUN / "model")
    change_evaluation_splits(directory, study)
    output = run_snakemake(directory)
    assert "3 finished runs will only be evaluated again" in output
    assert "1 finished run will be retrained" in output
    assert "logistic regression" in (directory / "results/small/report.html").read_text()
