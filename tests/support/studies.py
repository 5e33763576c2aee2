"""Running small studies: through Snakemake as users do, or job by job in this process, which is faster."""

import contextlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import yaml

from curriculum_debias.config.study import load_study
from curriculum_debias.jobs import execute
from curriculum_debias.jobs.job import Job
from curriculum_debias.jobs.plan import create_plan
from curriculum_debias.storage.records import read_record
from support.fork_server import start_fork_server
from support.tiny_models import write_reviews

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"HF_HUB_OFFLINE": "1", "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def create_small_study(directory, backbone, **changes):
    """Write the data files into `directory`, and return a study config that refers to them by relative path."""
    for seed, (name, rows) in enumerate({"train": 96, "dev": 30, "hard": 24}.items()):
        write_reviews(directory / f"{name}.csv", rows, seed)
    task = {"text": "review", "label": "verdict", "train": "train.csv", "id": {"dev": "dev.csv"}}
    return {
        "study": "small",
        "seeds": [1],
        "tasks": {"reviews": task | {"ood": {"hard": {"source": "hard.csv", "group": "shop"}}}},
        "backbones": {"small": str(backbone)},
        "methods": {"lora": {"learning_rate": 0.01, "rank": 4}},
        "auxiliary": {"backbone": "small", "epochs": 2},
        "train": {"stages": 4, "batch_size": 8, "device": "cpu", "precision": "fp32", "curve_points": 4},
        "grid": [create_grid()],
    } | changes


def create_grid(methods="lora", strategies=("vanilla", "curriculum"), **overrides):
    return {"tasks": "reviews", "backbones": "small", "methods": methods, "strategies": list(strategies)} | overrides


def save_study(directory, study):
    (directory / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def read_files(directory):
    return {file.relative_to(directory): file.read_bytes() for file in directory.rglob("*") if file.is_file()}


def run_in_process(directory, study, rules=None):
    """Run the out-of-date jobs of `rules`, and return the plan. A failed job raises AssertionError with its cause."""
    with contextlib.chdir(directory):
        plan = create_plan(load_study(study))
        plan.save()
        saved_plan = read_record(plan.file)
        for job in (Job(**record) for record in saved_plan["jobs"].values()):
            is_selected = job.rule in rules if rules else job.name not in plan.on_request
            if is_selected and not (job.is_current(True) and job.rule not in ("partial", "publish")):
                assert execute.run_job(job) == 0, job.read_state("attempt")["cause"]
    return plan


def build_snakemake_command(*arguments, project=ROOT, forked=False):
    """With `forked`, Snakemake and its jobs run on the CPU, in processes of the fork server."""
    program = [start_fork_server(), BIN / "snakemake"] if forked else [BIN / "snakemake"]
    return [*program, "--snakefile", project / "Snakefile", *arguments, "--configfile", "study.yaml"]


def run_command(command, directory, succeeds):
    result = subprocess.run(command, cwd=directory, env=ENVIRONMENT, text=True, capture_output=True, timeout=900)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result


def run_snakemake(directory, *arguments, project=ROOT, succeeds=True):
    """Return its standard output, followed by its standard error."""
    command = build_snakemake_command(*arguments, "--cores", "2", project=project, forked=True)
    result = run_command(command, directory, succeeds)
    return result.stdout + result.stderr


def list_planned_jobs(directory, *arguments, project=ROOT):
    """The dry run's jobs, as `rule/key`."""
    output = run_snakemake(directory, *arguments, "--dry-run", "--printshellcmds", project=project)
    return set(re.findall(r"plan\.json (\S+)", output))


def run_cli(*arguments, cwd=None, succeeds=True):
    command = [BIN / "curriculum-debias", *map(str, arguments)]
    return run_command([start_fork_server(), *command] if arguments[0] == "run" else command, cwd, succeeds)


def wait_until(condition, timeout_seconds=300):
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition is still false after {timeout_seconds} s"
        time.sleep(0.05)
    return value
