"""Compare `predict` and `evaluate` with a batched `pipeline` on BERT-Tiny, by the CPU time of whole processes."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from curriculum_debias.data.synthetic import generate_reviews

PROGRAM = str(Path(sys.executable).with_name("curriculum-debias"))
RUN_DIRECTORY = "results/speed/runs/rows/bert_tiny/lora/vanilla/seed1"
STARTUP_ROWS = 100
STUDY = {
    "study": "speed",
    "seeds": [1],
    "tasks": {"rows": {"text": "text_a", "label": "label", "train": "train.csv", "holdout": 0.1}},
    "train": {"stages": 1, "stage_size": 32, "curve_points": 1, "curve_examples": 32},
    "grid": [{"tasks": "rows", "backbones": "bert_tiny", "methods": "lora", "strategies": "vanilla"}],
}
# It streams the file as ours do, and runs the exported model, so it has no LoRA branches to compute.
PIPELINE_SCRIPT = """import csv, sys, transformers
pipeline = transformers.pipeline("text-classification", "exported", batch_size=int(sys.argv[1]))
texts = (row["text_a"] for row in csv.DictReader(open(sys.argv[2], newline="")))
for scores in pipeline(texts, truncation=True, top_k=None):
    print(*(score["score"] for score in scores))"""


def measure_process(command):
    """Its CPU seconds, and its peak memory in MB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, help="JSON Lines with `text_a` and `label` (default: generated reviews)")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--batch-size", type=int, default=32, help="of the pipeline")
    arguments = parser.parse_args()
    rows = pd.read_json(arguments.texts, lines=True) if arguments.texts else generate_reviews("generated:train", 20_000)
    commands = {
        "pipeline": [sys.executable, "-c", PIPELINE_SCRIPT, str(arguments.batch_size)],
        "predict": [PROGRAM, "predict", RUN_DIRECTORY],
        "evaluate": [PROGRAM, "evaluate", RUN_DIRECTORY],
    }
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        rows.head(500).to_csv("train.csv")
        Path("study.yaml").write_text(json.dumps(STUDY))
        subprocess.run([PROGRAM, "run", "runs", "--configfile", "study.yaml"], check=True, capture_output=True)
        subprocess.run([PROGRAM, "export", RUN_DIRECTORY, "exported"], check=True)
        print("| Command | Rows | CPU seconds | Rows a second after start-up | Peak MB |\n|---|--:|--:|--:|--:|")
        startup_seconds = {}
        for row_count in (STARTUP_ROWS, *arguments.rows):
            rows[["text_a", "label"]].sample(row_count, replace=True, random_state=0).to_csv("rows.csv", index=False)
            for name, command in commands.items():
                seconds, megabytes = measure_process([*command, "rows.csv"])
                working_seconds = seconds - startup_seconds.setdefault(name, seconds)
                rate = f"{(row_count - STARTUP_ROWS) / working_seconds:,.0f}" if working_seconds else ""
                print(f"| `{name}` | {row_count:,} | {seconds:.1f} | {rate} | {megabytes:,} |", flush=True)


if __name__ == "__main__":
    main()
