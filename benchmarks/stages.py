"""Time all but the training step, through the commands and jobs that users run, at a usual size and at ten times it."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from curriculum_debias.config.study import load_study
from curriculum_debias.data.synthetic import generate_reviews
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.storage.records import write_record
from support.synthetic_runs import create_synthetic_run
lazy from curriculum_debias import CurriculumSampler

BIN = Path(sys.executable).parent
PAPER = Path(__file__).parents[1] / "config/paper.yaml"
COLUMNS = ["--text", "text_a", "--label", "label"]
RUN = "rows/bert_tiny/lora/vanilla/seed1"
measured = {}

# A small process starts each command: a child's peak memory begins at its parent's.
WATCH = """import json, resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(json.dumps([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10]))"""


def measure(name, size, *words):
    done = subprocess.run([sys.executable, "-c", WATCH, *words], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, megabytes = json.loads(done.stdout)
    measured.setdefault(name, []).append(f"{size}: {seconds:.1f} s, {megabytes:,} MB")
    print(name, measured[name][-1], file=sys.stderr, flush=True)


def job(plan, name):
    return sys.executable, "-m", "curriculum_debias.jobs.execute", plan.file, name


def planned(rows):
    """A study of a CSV file of so many reviews, each of 23 tokens, whose runs have one step."""
    generate_reviews("generated:train", rows).to_csv(f"{rows}.csv", index=False)
    task = {"text": "text_a", "label": "label", "train": f"{rows}.csv", "shortcut": {"rule": "bigrams"}}
    grid = {"tasks": "rows", "backbones": "bert_tiny", "methods": "lora", "strategies": ["vanilla", "curriculum"]}
    study = {"study": f"s{rows}", "tasks": {"rows": task | {"id": {"dev": "100.csv"}}}, "grid": [grid]}
    plan = Plan(load_study(study | {"train": {"stages": 1, "stage_size": 32, "curve_points": 1, "curve_examples": 32}}))
    plan.save()
    subprocess.run(job(plan, plan.list_jobs("fetch_model")[0].name), check=True, capture_output=True)
    return plan


def time_data_and_commands():
    program = BIN / "curriculum-debias"
    measure("`--help`", "once", program, "--help")
    planned(100)
    for rows in (100_000, 1_000_000):
        plan, size = planned(rows), f"{rows:,} rows"
        measure("`inspect`", size, program, "inspect", f"{rows}.csv", *COLUMNS)
        measure("`init`", size, program, "init", "--train", f"{rows}.csv", *COLUMNS)
        measure("Prepare, with the bigram rule", size, *job(plan, "prepare/rows"))
        measure("Tokenize", size, *job(plan, "tokenize/rows/bert_tiny"))
        measure("A training job of one step", size, *job(plan, f"train/{RUN}"))
    for rows in (100, 100_000):
        measure(
            "`predict`, BERT-Tiny", f"{rows:,} rows", program, "predict", f"{plan.directory}/runs/{RUN}", f"{rows}.csv"
        )
    for rows in (1000, 10_000):
        plan = planned(rows)
        for name in ("prepare/rows", "tokenize/rows/bert_tiny"):
            subprocess.run(job(plan, name), check=True, capture_output=True)
        measure("Bias scores", f"{rows:,} rows", *job(plan, "score/rows/confidence/seed1"))


def time_planning_and_reporting():
    for seeds in (3, 30):
        study = yaml.safe_load(PAPER.read_text()) | {"seeds": list(range(seeds))}
        Path("paper.yaml").write_text(yaml.safe_dump(study))
        size = f"{len(Plan(load_study(study)).list_jobs('train')):,} runs"
        words = [BIN / "curriculum-debias", "run", "--configfile", "paper.yaml", "--dry-run"]
        measure("Dry run of the paper's grid", size, *words)
        measure("`status`", size, BIN / "curriculum-debias", "status", "paper.yaml")
    for seeds, grid in ((2, study["grid"][:2]), (5, study["grid"])):
        plan = Plan(load_study(study | {"study": f"paper{seeds}", "seeds": list(range(seeds)), "grid": grid}))
        plan.save()
        for run in plan.list_jobs("train"):
            create_synthetic_run(plan.directory, run.settings, 0.8, 0.6, 1)
            write_record(run.file("done.json"), run.digests | {"kept_weights": True})
        for rule in ("tables", "figures", "report"):
            measure(rule.capitalize(), f"{len(plan.list_jobs('train'))} runs", *job(plan, f"{rule}/all"))


def time_sampling():
    for rows in (10**5, 10**6):
        sampler, started = CurriculumSampler(np.random.default_rng(0).random(rows), 20), time.perf_counter()
        list(sampler)
        measured.setdefault("Draw one stage", []).append(f"{rows:,} rows: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        time_data_and_commands()
        time_planning_and_reporting()
        time_sampling()
    print("| Stage | Smaller | Larger |\n|---|---|---|")
    for name, cells in measured.items():
        print(f"| {name} | " + " | ".join([*cells, ""][:2]) + " |")
