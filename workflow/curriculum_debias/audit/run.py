"""One task's audit: `examples.csv`, and the findings that the report shows."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from curriculum_debias.audit import findings
from curriculum_debias.audit.label_errors import find_label_errors
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.shortcuts import MIN_OCCURRENCES
from curriculum_debias.scores.shortcut import (
    assign_folds,
    compute_ngram_features,
    compute_shortcut_probabilities,
    predict_out_of_fold,
)
from curriculum_debias.scores.storage import read_events
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import Record, write_record
from curriculum_debias.storage.spreadsheets import escape_spreadsheet_cell

MAX_LISTED_ERRORS = 20
DATA_MAP_BINS = 40
EXCERPT_LENGTH = 300
SCORE_COLUMNS = ("row", "label", "bias_score", "forgetting_events", "suspect")


def audit_task(task_directory: Path, scores_file: Path, output_directory: Path, text: list[str], seed: int) -> None:
    task, events, scores = PreparedTask.open(task_directory), read_events(scores_file), pd.read_parquet(scores_file)
    texts, labels = task.read_texts("train"), task.read_training_labels()
    predictors = {"the few strongest shortcuts": compute_shortcut_probabilities(texts, labels, seed)}
    for name, column in zip(text, texts, strict=True):
        features, ngrams = compute_ngram_features(column, MIN_OCCURRENCES)
        predictors[f"all n-grams of {name} alone"] = ngram_probabilities = predict_out_of_fold(
            features, labels, assign_folds([column], seed)
        )
    bias_scores = scores["bias_score"].to_numpy()
    auxiliary_probabilities = scores[[f"p_{label}" for label in task.labels]].to_numpy()
    suspect_scores, likelier_labels, error_rows = find_label_errors(
        [auxiliary_probabilities, ngram_probabilities], labels
    )
    score_columns = scores["row"], np.array(task.labels, object)[labels], bias_scores, events, suspect_scores
    text_headers = [f"text: {name}" if name in SCORE_COLUMNS else name for name in text]
    errors = [
        {
            "row": int(score_columns[0][row]),
            "label": score_columns[1][row],
            "likelier": task.labels[likelier_labels[row]],
        }
        | {"suspect": float(suspect_scores[row]), "text": " / ".join(column[row][:EXCERPT_LENGTH] for column in texts)}
        for row in error_rows[:MAX_LISTED_ERRORS]
    ]
    counts, *_ = np.histogram2d(scores["spread"], bias_scores.clip(0, 1), DATA_MAP_BINS, [(0, 0.5), (0, 1)])
    record = {
        "examples": len(labels),
        "chance": 100 / len(task.labels),
        "predictors": {name: findings.compute_balanced_accuracy(values, labels) for name, values in predictors.items()},
        "unshared_text": max(map(findings.measure_unshared_text, texts)),
        "ngrams": findings.describe_full_overlap(texts, labels, task.labels)
        + findings.find_top_ngrams(features, ngrams, labels, task.labels),
        "errors": errors,
        "duplicates": _count_duplicates(task),
        "map": counts.astype(int).tolist(),
        "events": np.bincount(events).tolist(),
    }
    with write_atomically(output_directory) as temporary_path:
        write_record(temporary_path / "findings.json", record)
        with (temporary_path / "examples.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(map(escape_spreadsheet_cell, [*SCORE_COLUMNS, *text_headers]))
            writer.writerows(
                map(escape_spreadsheet_cell, row)
                for row in zip(*(values.tolist() for values in score_columns), *texts, strict=True)
            )


def _count_duplicates(task: PreparedTask) -> list[Record]:
    training_labels: dict[int, set[str]] = defaultdict(set)
    rows = []
    for split, metadata in task.splits.items():
        keys, labels = findings.hash_normalized_texts(task.read_texts(split)), task.read_column(split, "label")
        if split == "train":
            for key, label in zip(keys.tolist(), labels, strict=True):
                training_labels[key].add(label)
        accepted_labels = {label: set(metadata["merge"].get(label, [label])) for label in set(labels)}
        rows.append(
            findings.describe_duplicates(
                split,
                keys,
                np.array([accepted_labels[label] for label in labels]),
                training_labels,
                task.read_column(split, "row"),
            )
        )
    if (overlap := task.splits["train"].get("overlap")) and overlap["removed"]:
        return [row | {"removed from training": overlap["rows"].get(row["split"], 0)} for row in rows]
    return rows
