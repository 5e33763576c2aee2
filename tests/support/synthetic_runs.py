"""Runs with synthetic predictions and curves, to test and to time the report without training."""

import zlib
from functools import cache

import numpy as np
import pandas as pd
import yaml

from curriculum_debias.config.study import load_study
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.report import paper
from curriculum_debias.storage.records import write_record
from support.studies import ROOT

LABELS = ["contradiction", "entailment", "neutral"]
HEURISTICS = ["constituent", "lexical_overlap", "subsequence"]
SLICE_PERIOD = 5  # every fifth row of an ID split is in its slice


def read_study(name):
    return yaml.safe_load((ROOT / f"config/{name}.yaml").read_text())


def plan_runs(study):
    return [job.settings for job in Plan(load_study(study)).list_jobs("train")]


def plan_mnli_runs(strategies, methods=("lora",), seeds=(1, 2, 3), tasks=("mnli",), presets=None):
    """`presets` holds further keys of the study."""
    grid = {"tasks": list(tasks), "backbones": ["bert"], "methods": list(methods), "strategies": list(strategies)}
    return plan_runs({"study": "example", "seeds": list(seeds), "grid": [grid]} | (presets or {}))


@cache
def _create_examples(split, row_count):
    label_indices = np.arange(row_count) % (2 if split == "hans" else 3)
    labels = np.array(["non-entailment", "entailment"] if split == "hans" else LABELS)[label_indices]
    groups = np.array(HEURISTICS)[np.arange(row_count) % 3] if split == "hans" else None
    return label_indices, pd.DataFrame({"split": split, "row": np.arange(row_count), "label": labels, "group": groups})


def create_synthetic_run(root, config, id_accuracy=0.8, ood_accuracy=0.5, speed=1, slice_accuracy=None, row_count=None):
    """With `speed` above 1 the unbiased loss falls that much sooner, and no loss rises late.

    Splits have the paper's sizes, or `row_count` rows. An ID split named as a test gets `ood_accuracy`.
    """
    cell, method = config["cell"], config["method"]
    names = [cell[name] for name in ("task", "backbone", "method", "strategy")]
    directory = root.joinpath("runs", *names, f"seed{cell['seed']}")
    directory.mkdir(parents=True)
    random = np.random.default_rng(zlib.crc32(str(cell).encode()))
    train_rows, progress = paper.TRAINING_ROWS[cell["task"]], np.linspace(0, 1, 21)
    metadata = {"merge": {}, "grouped": False, "source": "synthetic"}
    splits = {"train": metadata | {"role": "train", "rows": train_rows, "label_counts": dict.fromkeys(LABELS, 1)}}
    curves, tables = {"biased": np.exp(-20 * progress), "unbiased": np.exp(-1.5 * speed * progress)}, []
    for split, role in config["roles"].items():
        label_indices, table = _create_examples(split, row_count or paper.SPLITS[cell["task"]].get(split, 8000))
        accuracies = np.full(len(table), id_accuracy if role == "id" and "test" not in split else ood_accuracy, float)
        if slice_accuracy is not None and role == "id":
            accuracies[::SLICE_PERIOD] = slice_accuracy
            table = table.assign(shortcut_wrong=(table["row"] % SLICE_PERIOD == 0).astype("boolean"))
        predictions = np.where(random.random(len(table)) < accuracies, label_indices, label_indices == 0)
        logits = 2 * np.eye(3)[predictions] + random.random((len(table), 3))
        tables.append(table.assign(**{f"logit_{label}": logits[:, i].astype("f4") for i, label in enumerate(LABELS)}))
        hans = {"merge": {"non-entailment": LABELS[::2]}, "grouped": True} if split == "hans" else {}
        splits[split] = metadata | hans | {"role": role, "rows": len(table)}
        curves[split] = np.exp(-5 * progress) + 0.4 * (1 + progress * (speed <= 1))
    pd.concat(tables).to_parquet(directory / "predictions.parquet", index=False)
    losses = pd.DataFrame(curves, pd.Index(np.arange(21) * 1000, name="step")) * random.normal(1, 0.01, len(curves))
    curve = losses.melt(var_name="split", value_name="loss", ignore_index=False)
    curve.assign(accuracy=100 * np.exp(-curve["loss"].to_numpy())).to_csv(directory / "curve.csv")
    bins = {f"score_bin_{index}": random.random(20) / 10 for index in range(20)}
    pd.DataFrame({"stage": range(20), "unbiased_share": progress[1:] / 4, **bins}).to_csv(directory / "stages.csv")
    size = method["rank"] + method["width"] + method["tokens"]
    record = {
        **cell,
        "settings": config,
        "model": {"model": {"bert": paper.BERT, "llama": paper.LLAMA}[cell["backbone"]]},
        "labels": LABELS,
        "splits": splits,
        "score_histogram": [0.05] * 20,
        "trainable_parameters": 110_000_000 if method["kind"] == "full" else 100_000 + 20_000 * size,
        "total_parameters": 110_000_000,
        "steps": 20_000,
        "train_examples": 20 * train_rows,
        "train_seconds": 0,
        "precision": "none",
        "hardware": {"name": "none", "device": "cpu", "threads": 1},
        "versions": {},
    }
    write_record(directory / "run.json", record)
    return directory
