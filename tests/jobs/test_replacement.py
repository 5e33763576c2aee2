"""A finished result is kept until its replacement is complete, however the rerun ends."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from curriculum_debias.config.study import load_study
from curriculum_debias.jobs import execute
from curriculum_debias.jobs.plan import create_plan
from curriculum_debias.report.publication import list_published_runs
from curriculum_debias.storage.files import BACKUP_PREFIX, write_atomically
from support.studies import (
    ENVIRONMENT,
    build_snakemake_command,
    create_grid,
    list_planned_jobs,
    read_files,
    run_in_process,
    run_snakemake,
    save_study,
    wait_until,
)
from support.tiny_models import write_reviews

JOB = "train/reviews/small/lora/vanilla/seed1"
RUN = "results/small/runs/reviews/small/lora/vanilla/seed1"
ONE_RUN = {"grid": [create_grid(strategies=["vanilla"])], "seeds": [1]}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_rerun_keeps_the_run_and_reverting_finds_it_current(study_copy, signal_number):
    directory, study = study_copy
    expected = read_files(directory / "results/small/runs")
    save_study(directory, study | ONE_RUN | {"train": study["train"] | {"stages": 9999}})
    words = build_snakemake_command("runs", "--cores", "1", "--nolock", forked=True)
    head = subprocess.Popen(words, cwd=directory, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, process_group=0)
    wait_until((directory / "results/small/jobs" / JOB / "checkpoint.pt").exists)
    os.killpg(head.pid, signal_number)
    assert "1 run: train.stages changed from 4 to 9999" in head.communicate()[1]
    assert read_files(directory / "results/small/runs") == expected
    save_study(directory, study)
    assert list_planned_jobs(directory) == set()


def test_failed_jobs_keep_runs_and_prepared_data(study_copy):
    directory, study = study_copy
    expected = {name: read_files(directory / "results/small" / name) for name in ("runs", "data")}
    save_study(directory, study | ONE_RUN | {"methods": {"lora": {"learning_rate": 1e30}}})
    assert "the loss turned NaN" in run_snakemake(directory, "runs", succeeds=False)
    (directory / "dev.csv").write_text("other,columns\n1,2\n")
    assert "no column" in run_snakemake(directory, "runs", succeeds=False)
    assert {name: read_files(directory / "results/small" / name) for name in expected} == expected


def test_a_rerun_replaces_all_files_of_the_run(study_copy):
    directory, study = study_copy
    run_in_process(directory, study | ONE_RUN | {"methods": {"lora": {"rank": 2}}, "keep_weights": False}, ["train"])
    assert json.loads((directory / RUN / "run.json").read_text())["settings"]["method"]["rank"] == 2
    assert not (directory / RUN / "model").exists()
    assert not list(directory.rglob(".draft*"))


@pytest.mark.parametrize("stop", [lambda: os._exit(1), lambda: signal.raise_signal(signal.SIGINT)], ids=["kill", "int"])
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_swap_stopped_at_any_file_operation_leaves_one_whole_version(study_copy, monkeypatch, stop):
    directory, study = study_copy
    monkeypatch.chdir(directory)

    def plan_job(rank):
        return create_plan(load_study(study | {"methods": {"lora": {"rank": rank}}})).jobs[JOB]

    def write_run(job):
        (job.get_path("output") / "model").mkdir(parents=True)
        for name in ("model/weights", "run.json"):
            (job.get_path("output") / name).write_text(str(job.settings["method"]["rank"]))

    def attempt_until(job, operation_limit):
        operation_numbers = itertools.count()

        def wrap_operation(operation):
            def run_operation(*arguments, **options):
                if next(operation_numbers) == operation_limit:
                    stop()
                return operation(*arguments, **options)

            return run_operation

        if (process_id := os.fork()) == 0:
            signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell job ignores it
            for name in ("rename", "replace", "unlink", "rmdir"):
                setattr(os, name, wrap_operation(getattr(os, name)))
            try:
                os._exit(execute.run_job(job))
            finally:
                os._exit(1)
        return os.waitpid(process_id, 0)[1]

    monkeypatch.setattr(execute, "dispatch_job", write_run)
    stored_ranks = []
    for operation_limit in itertools.count():
        assert execute.run_job(plan_job(1)) == 0
        exit_status = attempt_until(plan_job(2), operation_limit)
        (current_rank,) = (rank for rank in (1, 2) if plan_job(rank).is_finished(True))
        assert read_files(Path(RUN)) == dict.fromkeys(map(Path, ("model/weights", "run.json")), b"%d" % current_rank)
        stored_ranks.append(current_rank)
        if exit_status == 0:
            break
    assert stored_ranks == sorted(stored_ranks)
    assert min(stored_ranks.count(1), stored_ranks.count(2)) > 3


def test_a_queued_job_refuses_inputs_that_are_out_of_date(study_copy):
    directory, study = study_copy
    write_reviews(directory / "train.csv", 96, seed=9)
    with contextlib.chdir(directory):
        jobs = create_plan(load_study(study)).jobs
        assert execute.run_job(jobs[JOB], jobs.values()) == 1
        assert "results/small/data/reviews is out of date" in jobs[JOB].read_state("attempt")["cause"]


def test_replacing_keeps_a_directory_if_the_rename_fails(tmp_path, monkeypatch):
    def fail_rename(*arguments):
        raise OSError("no space")

    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").write_text("old")
    monkeypatch.setattr(os, "replace", fail_rename)
    with pytest.raises(OSError, match="no space"), write_atomically(tmp_path / "model") as temporary_path:
        temporary_path.mkdir()
    assert read_files(tmp_path) == {Path("model/weights"): b"old"}


def test_a_published_run_is_restored_after_an_interrupted_replacement(tmp_path):
    for name in (f"{BACKUP_PREFIX}seed1", ".draft.seed1"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "run.json").write_text(name)
    assert list_published_runs(tmp_path) == [tmp_path / "seed1"]
    assert (tmp_path / "seed1/run.json").read_text() == f"{BACKUP_PREFIX}seed1"
