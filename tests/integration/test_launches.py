"""The checks before a launch's first job: which study file owns the results, and which runs will be retrained."""

import contextlib
import copy
import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from curriculum_debias.cli.run import build_snakemake_arguments
from curriculum_debias.config.study import load_study
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs import inputs
from curriculum_debias.jobs.changes import describe_retraining
from curriculum_debias.jobs.job import RUN_RULES
from curriculum_debias.jobs.launches import record_launch
from curriculum_debias.jobs.ownership import check_owner
from curriculum_debias.jobs.plan import Plan, create_plan
from support.studies import ROOT, create_grid, create_small_study, run_cli, run_in_process, run_snakemake, save_study
from support.tiny_models import write_reviews


def list_reasons(directory, study):
    with contextlib.chdir(directory):
        plan = create_plan(load_study(study))
        runs = [job for job in plan.list_jobs(*RUN_RULES) if not job.is_current(plan.study.rerun_on_code_change)]
        return [line.strip() for line in describe_retraining(plan, runs).splitlines()[1:]]


def remove_weights(directory):
    """Without its weights, a run is retrained when an evaluation split changes."""
    for model_directory in list(directory.glob("results/small/runs/**/model")):
        shutil.rmtree(model_directory)


def change_task(study, **changes):
    return study | {"tasks": {"reviews": study["tasks"]["reviews"] | changes}}


def check_study_file(directory, study, name):
    with contextlib.chdir(directory):
        Path(name).write_text(yaml.safe_dump(study))
        check_owner(create_plan(load_study(study)), [Path(name)])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"seeds": [1, 2, 3]}, []),
        (
            {"strategies": {"curriculum": {"alpha": 0.2}}},
            ["2 runs: strategies.curriculum.alpha changed from 0.05 to 0.2"],
        ),
        ({"methods": {"lora": {"learning_rate": 0.01, "rank": 2}}}, ["4 runs: methods.lora.rank changed from 4 to 2"]),
        ({"auxiliary": {"backbone": "small", "epochs": 1}}, ["2 runs: auxiliary.epochs changed from 2 to 1"]),
    ],
)
def test_retraining_reason_names_changed_setting(completed_study, changes, expected):
    directory, study = completed_study
    assert list_reasons(directory, study | changes) == expected


def test_retraining_reason_names_changed_task_or_backbone(study_copy, backbones):
    directory, study = study_copy
    remove_weights(directory)
    assert list_reasons(directory, change_task(study, ood={})) == ["4 runs: tasks.reviews.ood.hard was removed"]
    sampled_study = change_task(study, train={"source": "train.csv", "max_rows": 50})
    assert list_reasons(directory, sampled_study) == ["4 runs: tasks.reviews.train.max_rows changed from null to 50"]
    (reason,) = list_reasons(directory, study | {"backbones": {"small": str(backbones["llama"])}})
    assert reason.startswith("4 runs: a backbone changed")


def test_retraining_reason_names_changed_file_before_and_after_prepare(study_copy):
    directory, study = study_copy
    remove_weights(directory)
    write_reviews(directory / "hard.csv", 24, seed=9)
    for _ in range(2):
        assert list_reasons(directory, study) == ["4 runs: hard.csv changed (tasks.reviews.ood.hard)"]
        run_in_process(directory, study, ["prepare"])


def test_retraining_reason_names_changed_code_and_fix(completed_study, monkeypatch):
    directory, study = completed_study
    with monkeypatch.context() as patch:
        patch.setattr(inputs, "list_code_ids", lambda component: ("edited", "edited"))
        assert list_reasons(directory, study)[0].startswith("4 runs: the code changed")
        assert list_reasons(directory, study | {"rerun_on_code_change": False}) == []
    set_fingerprint = Plan.set_fingerprint

    def set_fingerprint_with_fix(plan, job, fingerprint_inputs, *arguments):
        if job.rule == "train" and plan.mark_fix("some-fix"):
            fingerprint_inputs, job.settings["training_digest"] = [fingerprint_inputs, "some-fix"], "fixed"
        return set_fingerprint(plan, job, fingerprint_inputs, *arguments)

    monkeypatch.setattr(Plan, "set_fingerprint", set_fingerprint_with_fix)
    assert list_reasons(directory, study) == []
    (reason,) = list_reasons(directory, study | {"seeds": [1, 2, 3]})
    assert reason.startswith("4 runs: they predate these fixes")
    assert "some-fix" in reason


def test_retraining_reason_for_continual_study_of_release_0_3_0(tmp_path):
    with tarfile.open(ROOT / "tests/stored/release_0_3_0.tar.xz") as file:
        file.extractall(tmp_path)
    directory = tmp_path / "python_3_11"
    study = yaml.safe_load((directory / "stream.yaml").read_text())
    check_study_file(directory, study, "renamed.yaml")
    changed_study = copy.deepcopy(study)
    changed_study["continual"]["shots"] = 3
    assert any("shots changed from 4 to 3" in reason for reason in list_reasons(directory, changed_study))


def test_data_fix_is_not_reported_as_changed_file(tmp_path):
    with tarfile.open(ROOT / "tests/stored/release_0_3_0.tar.xz") as file:
        file.extractall(tmp_path)
    directory = tmp_path / "python_3_11"
    study = yaml.safe_load((directory / "pairs.yaml").read_text())
    study["train"]["stages"] += 1
    setting_reason, fix_reason = list_reasons(directory, study)
    assert "train.stages changed" in setting_reason
    assert "stratified_holdout" in fix_reason


def test_dry_run_counts_retrained_runs_of_its_targets(study_copy):
    directory, study = study_copy
    run = "results/small/runs/reviews/small/lora/vanilla/seed1"
    output = run_snakemake(directory, "--forcerun", f"{run}/run.json", "--dry-run")
    assert "1 finished run will be retrained" in output
    assert "1 run: forced on the command line" in output
    save_study(directory, study | {"methods": {"lora": {"rank": 2}}})
    assert "4 finished runs will be retrained" in run_snakemake(directory, "--dry-run")
    assert "be retrained" not in run_snakemake(directory, "scores", "--dry-run")


def test_other_study_file_with_other_training_data_is_rejected(study_copy):
    directory, study = study_copy
    write_reviews(directory / "phones.csv", 96, seed=9)
    other_task = {"tasks": {"phones": study["tasks"]["reviews"] | {"train": "phones.csv"}}}
    other_task["grid"] = [study["grid"][0] | {"tasks": "phones"}]
    for other_study in (change_task(study, label="shop"), study | other_task, change_task(study, train="phones.csv")):
        with pytest.raises(StudyError, match=r"results of study\.yaml, .* set `study` in other\.yaml"):
            check_study_file(directory, other_study, "other.yaml")
    error = run_cli("run", "runs", "--configfile", "other.yaml", cwd=directory, succeeds=False).stderr
    assert "error: results/small holds the results of study.yaml" in error
    (directory / "study.yaml").unlink()
    with pytest.raises(StudyError):
        check_study_file(directory, other_study, "other.yaml")
    (directory / "results/small/jobs/owner.json").unlink()
    check_study_file(directory, other_study, "other.yaml")


def test_ownership_persists_after_edits_copies_and_renames(study_copy):
    directory, study = study_copy
    check_study_file(directory, change_task(study, train="dev.csv"), "study.yaml")
    shutil.copy(directory / "train.csv", directory / "same.csv")
    check_study_file(directory, change_task(study, train="same.csv"), "copy.yaml")
    write_reviews(directory / "train.csv", 96, seed=9)
    check_study_file(directory, study | {"seeds": [3]}, "copy.yaml")
    (directory / "study.yaml").unlink()
    check_study_file(directory, change_task(study, train={"source": "train.csv", "max_rows": 50}), "renamed.yaml")


def test_run_and_status_default_to_last_launched_study(study_copy):
    directory, study = study_copy
    (directory / "study.yaml").rename(directory / "first.yaml")
    save_study(directory, study | {"study": "second"})
    run_cli("run", "runs", "--configfile", "first.yaml", "--config", "seeds=[2]", cwd=directory)
    assert "small: 2 runs: 2 done" in run_cli("status", cwd=directory).stdout
    result = run_cli("run", "runs", cwd=directory)
    assert "Study: first.yaml 'seeds=[2]'" in result.stderr
    assert "Nothing to be done" in result.stderr


def test_default_study_precedence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert build_snakemake_arguments([])[-2:] == ["--configfile", str(ROOT / "config/demo.yaml")]
    save_study(tmp_path, {"study": "mine"})
    assert build_snakemake_arguments([])[-2:] == ["--configfile", "study.yaml"]
    record_launch([ROOT / "config/cpu.yaml"], ["seeds=[1]"])
    expected = ["--config", "seeds=[1]", "note=new", "--configfile", str(ROOT / "config/cpu.yaml")]
    assert build_snakemake_arguments(["--config", "note=new"])[-5:] == expected


def test_records_contain_no_absolute_study_path(completed_study):
    directory, _ = completed_study
    files = [file for file in (directory / "results").rglob("*") if file.is_file() and file.suffix != ".log"]
    assert json.loads((directory / "results/small/jobs/owner.json").read_text())["study_files"] == ["../../study.yaml"]
    assert [file for file in files if bytes(directory) in file.read_bytes()] == []


def test_publish_rebuilds_the_report_from_committed_runs_without_the_data(study_copy, tmp_path):
    directory, study = study_copy
    run_in_process(directory, study, ["publish"])
    published, clone = Path("results/published/small"), tmp_path / "clone"
    shutil.copytree(directory / published / "runs", clone / published / "runs")
    save_study(clone, study)
    assert "Only the runs that are already published are used" in run_snakemake(clone, "publish")
    for name in ("tables/main.csv", "tables/runs.csv", "figures/convergence.png"):
        assert (clone / published / name).read_bytes() == (directory / published / name).read_bytes()
    assert "on 4 runs" in (clone / published / "report.html").read_text()


def test_new_study_applies_all_fixes(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"], grid=[create_grid(strategies=["vanilla"])])
    write_reviews(tmp_path / "dev.csv", 10, seed=0)  # the first rows of train.csv
    run_in_process(tmp_path, study, ["fetch_model", "prepare", "tokenize", "score", "train", "audit_task"])
    with contextlib.chdir(tmp_path):
        plan = create_plan(load_study(study))
    assert (plan.relevant_fixes, plan.applies_fixes) == ({"overlap_removal"}, True)
    findings = json.loads((tmp_path / "results/small/audit/reviews/findings.json").read_text())
    assert [row["removed from training"] for row in findings["duplicates"]] == [0, 10, 0]


def test_stored_download_is_verified_against_new_checksum(tmp_path, backbones, server):
    served_directory, url = server
    write_reviews(served_directory / "train.csv", 30, seed=5)
    study = create_small_study(tmp_path, backbones["bert"])
    run_in_process(tmp_path, change_task(study, train=f"{url}/train.csv"), ["download"])
    checksum = hashlib.sha256((served_directory / "train.csv").read_bytes()).hexdigest()
    run_in_process(tmp_path, change_task(study, train={"source": f"{url}/train.csv", "sha256": checksum}), ["prepare"])
    with pytest.raises(StudyError, match=f"tasks.reviews.train: .* has the SHA-256 {checksum}, not b+;"):
        run_in_process(
            tmp_path, change_task(study, train={"source": f"{url}/train.csv", "sha256": "b" * 64}), ["prepare"]
        )
