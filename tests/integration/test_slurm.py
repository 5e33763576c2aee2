"""`snakemake --profile slurm` on a real Slurm with no network. `make test-slurm` starts one."""

import contextlib
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest

from curriculum_debias.config.catalogue import load_catalogue
from support.studies import (
    BIN,
    ENVIRONMENT,
    ROOT,
    build_snakemake_command,
    create_grid,
    create_small_study,
    read_files,
    run_cli,
    run_in_process,
    save_study,
    wait_until,
)

pytestmark = pytest.mark.slurm

RUN = "reviews/small/lora/curriculum/seed1"
POLLING_OPTIONS = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]


def run_slurm_command(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def list_submitted_jobs(directory):
    """Slurm's records of the jobs submitted from `directory`, oldest first."""
    jobs = [
        dict(re.findall(r"(\S+?)=(\S*)", line))
        for line in run_slurm_command("scontrol", "-o", "show", "jobs").splitlines()
    ]
    return sorted((job for job in jobs if job.get("WorkDir") == str(directory)), key=lambda job: int(job["JobId"]))


def get_gpu_request(job):
    return job.get("TresPerJob", "") + job.get("TresPerNode", "")


def preempt_running_jobs():
    run_slurm_command("srun", "--partition", "urgent", "--exclusive", "--mem", "0", "--chdir", "/", "true")


@contextlib.contextmanager
def launch_study(directory, study, *arguments):
    (directory / "slurm").symlink_to(ROOT / "slurm")
    (directory / "config").symlink_to(ROOT / "config")
    save_study(directory, study)
    with (directory / "head.log").open("w") as log:
        command = build_snakemake_command("--profile", "slurm", *POLLING_OPTIONS, *arguments)
        snakemake_process = subprocess.Popen(command, cwd=directory, env=ENVIRONMENT, stdout=log, stderr=log)
    try:
        yield snakemake_process
    finally:
        snakemake_process.kill()
        run_slurm_command("scancel", "--user", "root")
        print((directory / "head.log").read_text())


def test_profile_plans_paper_study(tmp_path):
    command = [BIN / "snakemake", "--profile", "slurm", "--dry-run", "--config", f"results_dir={tmp_path}"]
    output = subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout
    requests = re.findall(r"\nrule train:.*?log: \S+/logs/train/(\S+)\.log.*?resources: (.*?)\n", output, re.DOTALL)
    assert all("gpu=1" in request for _, request in requests)
    memory = {key: int(re.search(r"mem_mb=(\d+)", request)[1]) for key, request in requests}
    assert memory["mnli/llama/full/vanilla/seed1"] > 3 * memory["mnli/bert/lora/vanilla/seed1"]


def test_offline_study_resumes_after_preemption_timeout_and_cancellation(tmp_path, backbones):
    """Slurm checks time limits every 30 s, so the run is suspended until then, or it would finish first."""
    study = create_small_study(tmp_path, backbones["bert"], grid=[create_grid(strategies=["curriculum"])])
    study["train"]["stages"] = 400
    study["tasks"]["reviews"]["shortcut"] = {"rule": "bigrams"}
    log = tmp_path / f"results/small/logs/train/{RUN}.log"

    def wait_for_training(attempt):
        wait_until(lambda: len(list_submitted_jobs(tmp_path)) == 1 + attempt)
        wait_until(lambda: log.exists() and ("resuming" in log.read_text()) == (attempt > 1))
        wait_until(lambda: (tmp_path / f"results/small/jobs/train/{RUN}/progress.json").exists())
        log.unlink()  # the next attempt's must not be confused with it
        return list_submitted_jobs(tmp_path)[-1]["JobId"]

    with launch_study(tmp_path, study, "--retries", "2", "--default-resources", "gpu_model=a100") as snakemake_process:
        wait_for_training(attempt=1)
        save_study(tmp_path, study | {"study": "edited", "grid": []})  # jobs must use the study as it was launched
        preempt_running_jobs()
        job = wait_for_training(attempt=2)
        run_slurm_command("scancel", "--signal=STOP", job)
        save_study(tmp_path, study)
        status = run_cli("status", cwd=tmp_path).stdout
        assert re.search(rf"running  {RUN}  step [\d,]+ of 4,800, .* left", status)
        run_slurm_command("scontrol", "update", f"JobId={job}", "EndTime=now+1")
        run_slurm_command("scancel", wait_for_training(attempt=3))
        assert snakemake_process.wait(300) == 0

    jobs = list_submitted_jobs(tmp_path)
    assert [job["JobState"] for job in jobs] == ["COMPLETED", "PREEMPTED", "TIMEOUT", "CANCELLED", "COMPLETED"]
    assert not any("gpu" in get_gpu_request(job) + job["TRES"] for job in jobs)
    memory = [int(job["MinMemoryNode"].rstrip("M")) for job in jobs[1:]]
    assert memory == [memory[0], memory[0], 2 * memory[0], 3 * memory[0]]
    assert [path.name for path in (tmp_path / "results").iterdir()] == ["small"]
    assert (tmp_path / "results/small/report.html").exists()
    run = tmp_path / "results/small/runs" / RUN
    assert json.loads((run / "run.json").read_text())["resumed_from_step"] > 0

    save_study(tmp_path, study | {"results_dir": "uninterrupted"})
    subprocess.run(
        build_snakemake_command("runs", "--cores", "1"), cwd=tmp_path, env=ENVIRONMENT, check=True, capture_output=True
    )
    expected = (tmp_path / "uninterrupted/small/runs" / RUN / "predictions.parquet").read_bytes()
    assert (run / "predictions.parquet").read_bytes() == expected


def test_only_training_requests_gpu_model_and_its_failure_keeps_completed_run(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"], grid=[create_grid(strategies=["vanilla"])])
    run_in_process(tmp_path, study, ["fetch_model", "prepare", "tokenize", "score", "train"])
    shutil.rmtree(tmp_path / "results/small/scores")
    expected = read_files(tmp_path / "results/small/runs")
    study["train"]["device"] = "auto"
    with launch_study(tmp_path, study, "--retries", "0", "--default-resources", "gpu_model=a100") as snakemake_process:
        assert snakemake_process.wait(300) == 1
    shortcut_job, training_job = list_submitted_jobs(tmp_path)
    assert (shortcut_job["JobState"], get_gpu_request(shortcut_job)) == ("COMPLETED", "")
    assert re.fullmatch(r"gres[:/]gpu:a100[:=]1", get_gpu_request(training_job))
    assert "this job asked for a GPU and torch finds none" in run_cli("status", cwd=tmp_path).stdout
    assert read_files(tmp_path / "results/small/runs") == expected


def test_gpu_check_submits_one_gpu_job(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"])
    study["train"]["device"] = "auto"
    with launch_study(tmp_path, study, "gpu_check", "--retries", "0") as snakemake_process:
        assert snakemake_process.wait(300) == 1
    (job,) = list_submitted_jobs(tmp_path)
    assert re.fullmatch(r"gres[:/]gpu[:=]1", get_gpu_request(job))
    assert "torch finds none" in (tmp_path / "results/small/logs/gpu_check/all.log").read_text()


def test_paper_tasks_complete_with_one_job_preempted(tmp_path, backbones, real_data):
    sample = {"max_rows": 200}
    tasks = {
        name: {"train": {"max_rows": 800}}
        | {role: dict.fromkeys(load_catalogue()["tasks"][name][role], sample) for role in ("id", "ood")}
        for name in ("mnli", "fever", "qqp")
    }
    study = {
        "study": "reduced",
        "seeds": [1],
        "data_dir": str(real_data),
        "tasks": tasks,
        "backbones": {"small": str(backbones["bert"])},
        "auxiliary": {"backbone": "small", "epochs": 1},
        "train": {"stages": 20, "batch_size": 8, "max_length": 48, "device": "cpu", "curve_points": 3},
        "grid": [create_grid(tasks=list(tasks))],
    }
    results = tmp_path / "results/reduced"
    with launch_study(tmp_path, study, "--jobs", "3") as snakemake_process:
        wait_until(lambda: any(results.glob("jobs/train/**/progress.json")), 600)
        preempt_running_jobs()
        assert snakemake_process.wait(900) == 0

    states = [job["JobState"] for job in list_submitted_jobs(tmp_path)]
    assert set(states) == {"PREEMPTED", "COMPLETED"}
    records = [json.loads(file.read_text()) for file in results.glob("runs/**/run.json")]
    assert any(record["resumed_from_step"] for record in records)
    assert len(list(results.glob("scores/*/confidence/seed1.parquet"))) == 3
    accuracies = pd.read_csv(results / "tables/runs.csv").query("metric == 'accuracy'")
    for task, split in {"mnli": "hans", "fever": "symmetric_v0.1", "qqp": "paws_qqp"}.items():
        rows = accuracies[(accuracies["task"] == task) & (accuracies["split"] == split)]
        assert sorted(rows["strategy"]) == ["curriculum", "vanilla"]
    for file in results.glob("runs/**/curve.csv"):
        assert {"biased", "unbiased"} <= set(pd.read_csv(file)["split"])
    assert (results / "figures/convergence.png").exists()
    assert "on 6 runs" in (results / "report.html").read_text()
