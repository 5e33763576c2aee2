"""The jobs that a dry run plans after each kind of change."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from support.studies import (
    ENVIRONMENT,
    ROOT,
    create_grid,
    create_small_study,
    list_planned_jobs,
    run_snakemake,
    save_study,
)
from support.tiny_models import write_reviews

REPORT_JOBS = {"tables/all", "figures/all", "report/all"}
DATA_JOBS = {"prepare/reviews", "tokenize/reviews/small"}
SCORE_JOBS = {"score/reviews/confidence/seed1", "score/reviews/confidence/seed2"}
SUBSET_SCORE_JOBS = {"score/reviews/curves/seed0"}
RUN = "results/small/runs/reviews/small/lora/vanilla/seed2"


def list_train_jobs(methods=("lora",), strategies=("vanilla", "curriculum"), seeds=(1, 2)):
    return {
        f"train/reviews/small/{method}/{strategy}/seed{seed}"
        for method in methods
        for strategy in strategies
        for seed in seeds
    }


@pytest.fixture
def checkout(tmp_path):
    """A fresh copy of the project, whose files are all newer than the results."""
    (tmp_path / "checkout").mkdir()
    shutil.copy(ROOT / "Snakefile", tmp_path / "checkout")
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, copy_function=shutil.copy)
    return tmp_path / "checkout"


def edit_source(checkout, module, old, new):
    file = checkout / "workflow/curriculum_debias" / module
    assert file.read_text().count(old), f"{module} does not contain {old!r}"
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"seeds": [1, 2, 3]}, list_train_jobs(seeds=[3]) | {"score/reviews/confidence/seed3"}),
        ({"grid": [create_grid(["lora", "adapter"])]}, list_train_jobs(["adapter"])),
        ({"grid": [create_grid(strategies=["vanilla", "curriculum", "poe"])]}, list_train_jobs(strategies=["poe"])),
        ({"strategies": {"curriculum": {"alpha": 0.2}}}, list_train_jobs(strategies=["curriculum"])),
        ({"methods": {"lora": {"rank": 2}}}, list_train_jobs()),
        ({"auxiliary": {"backbone": "small", "epochs": 1}}, list_train_jobs(strategies=["curriculum"]) | SCORE_JOBS),
        ({"note": "Only the report shows this."}, set()),
        ({"seeds": [1]}, set()),
    ],
    ids=["seed", "method", "strategy", "alpha", "rank", "auxiliary", "note", "fewer seeds"],
)
def test_changed_study_reruns_only_dependent_jobs(study_copy, changes, expected):
    directory, study = study_copy
    save_study(directory, study | changes)
    assert list_planned_jobs(directory) == expected | REPORT_JOBS


def test_grid_without_bias_scores_trains_no_auxiliary_model(tmp_path, backbones):
    save_study(
        tmp_path, create_small_study(tmp_path, backbones["bert"], grid=[create_grid(strategies=["vanilla", "focal"])])
    )
    assert {job for job in list_planned_jobs(tmp_path) if job.startswith("score")} == SUBSET_SCORE_JOBS
    assert "score/reviews/confidence/seed1" in list_planned_jobs(tmp_path, "scores")


def test_changed_training_file_reruns_its_task(study_copy):
    directory, _ = study_copy
    original_stat = (directory / "train.csv").stat()
    write_reviews(directory / "train.csv", 96, seed=9)
    os.utime(directory / "train.csv", ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert list_planned_jobs(directory) == DATA_JOBS | SCORE_JOBS | SUBSET_SCORE_JOBS | list_train_jobs() | REPORT_JOBS


def test_changed_evaluation_file_keeps_scores(study_copy):
    directory, _ = study_copy
    write_reviews(directory / "hard.csv", 24, seed=9)
    assert list_planned_jobs(directory) == DATA_JOBS | list_train_jobs() | REPORT_JOBS


def test_new_task_keeps_existing_results(study_copy):
    directory, study = study_copy
    study["tasks"]["more"] = study["tasks"]["reviews"] | {"train": "dev.csv"}
    study["grid"].append(create_grid(strategies=["vanilla"], tasks="more", seeds=[1]))
    save_study(directory, study)
    assert {job.split("/")[1] for job in list_planned_jobs(directory) - REPORT_JOBS} == {"more"}


def test_changed_plot_or_table_does_not_retrain(study_copy, checkout):
    edit_source(checkout, "strategies/curriculum.py", '"#0072B2"', '"#0072B3"')
    edit_source(checkout, "report/tables/accuracy.py", '"Accuracy"', '"How often it is right"')
    assert list_planned_jobs(study_copy[0], project=checkout) == REPORT_JOBS


def test_changed_caption_rebuilds_report(study_copy, checkout):
    edit_source(checkout, "report/figures/convergence.py", 'caption="', 'caption="New. ')
    assert list_planned_jobs(study_copy[0], project=checkout) == REPORT_JOBS


def test_renamed_variable_and_listed_refactoring_do_not_retrain(study_copy, checkout):
    edit_source(checkout, "training/schedule.py", "warmup_factor", "ramp_factor")
    assert list_planned_jobs(study_copy[0], project=checkout) == set()
    for module in ("strategies/curriculum.py", "strategies/counterfactual/strategy.py"):
        edit_source(checkout, module, "Curriculum", "BiasCurriculum")
    environment = ENVIRONMENT | {"PYTHONPATH": str(checkout / "workflow")}
    subprocess.run([sys.executable, "-m", "curriculum_debias.jobs.code_versions"], env=environment, check=True)
    assert list_planned_jobs(study_copy[0], project=checkout) <= REPORT_JOBS


def test_fresh_checkout_touched_files_and_edited_comments_rerun_nothing(study_copy, checkout):
    directory, _ = study_copy
    shutil.rmtree(directory / ".snakemake")
    inputs = ("*.csv", "downloads/**/*", *(f"results/small/{name}/**/*" for name in ("data", "tokens", "scores")))
    for file in (file for pattern in inputs for file in directory.glob(pattern)):
        os.utime(file, (time.time() + 5,) * 2)
    edit_source(checkout, "training/trainer.py", "# The fused", "# Note: the fused")
    edit_source(checkout, "training/trainer.py", '"""The training loop.', '"""The one training loop.')
    assert list_planned_jobs(directory, project=checkout) == set()


def test_changed_training_code_retrains(study_copy, checkout):
    directory, study = study_copy
    edit_source(checkout, "strategies/curriculum.py", "np.minimum(1,", "np.minimum(0.5,")
    assert list_planned_jobs(directory, project=checkout) == list_train_jobs(strategies=["curriculum"]) | REPORT_JOBS
    edit_source(checkout, "models/attention.py", "**-0.5", "**-1")
    assert list_planned_jobs(directory, project=checkout) == SCORE_JOBS | list_train_jobs() | REPORT_JOBS
    save_study(directory, study | {"rerun_on_code_change": False})
    assert list_planned_jobs(directory, project=checkout) == set()
    assert "4 runs were made by other code" in run_snakemake(directory, "--dry-run", project=checkout)


def test_completed_study_applies_fix_only_when_forced(study_copy, checkout):
    edit_source(checkout, "jobs/grid.py", "score_digests, *fixes]", 'score_digests, *plan.mark_fix("some-fix")]')
    assert "This study finished before these fixes" in run_snakemake(study_copy[0], "--dry-run", project=checkout)
    output = run_snakemake(study_copy[0], "--forcerun", "train", "--dry-run", project=checkout)
    assert re.search(r"4 runs: they predate these fixes in CHANGELOG.md: .*some-fix", output)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--forcerun", "figures"], {"figures/all", "report/all"}),
        (["--forcerun", "train"], list_train_jobs() | REPORT_JOBS),
        (["--forcerun", f"{RUN}/run.json"], list_train_jobs(strategies=["vanilla"], seeds=[2]) | REPORT_JOBS),
        ([f"{RUN}/run.json", "--force"], list_train_jobs(strategies=["vanilla"], seeds=[2])),
        (["results/small/figures/convergence.png", "--force"], {"figures/all"}),
    ],
    ids=["figures", "train", "forcerun a run", "force a run", "force a figure"],
)
def test_forced_rule_or_file_reruns(completed_study, arguments, expected):
    assert list_planned_jobs(completed_study[0], *arguments) == expected


def test_deleted_run_reruns_but_deleted_weights_and_tokens_do_not(study_copy):
    directory, _ = study_copy
    shutil.rmtree(directory / RUN / "model")
    shutil.rmtree(directory / "results/small/tokens")
    assert list_planned_jobs(directory) == set()
    shutil.rmtree(directory / RUN)
    assert (
        list_planned_jobs(directory)
        == {"tokenize/reviews/small"} | list_train_jobs(strategies=["vanilla"], seeds=[2]) | REPORT_JOBS
    )
