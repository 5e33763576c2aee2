"""Warnings for the top of the report: faults of the data or the runs that the tables would not make obvious."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from curriculum_debias.config.runs import RunRecord
from curriculum_debias.report.results import Results, group_cells
from curriculum_debias.report.runs import Run
from curriculum_debias.report.selection import ExperimentKey

MAX_LISTED_NAMES = 4
MIN_REPORTED_FRACTION = 0.01


def list_notices(results: Results) -> list[str]:
    """At most one of each kind for a task, or for a task and backbone. The most serious kind comes first."""
    runs_by_task, runs_by_backbone = (
        [
            [run for cell in cells for run in results.runs[cell].values()]
            for cells in group_cells(results.list_completed_cells(), field_count)
        ]
        for field_count in (1, 2)
    )
    return [
        *(notice for runs in runs_by_task for notice in _describe_unpredicted_classes(runs)),
        *(notice for runs in runs_by_task for notice in _describe_overlap(runs[0].record)),
        *(notice for runs in runs_by_task for notice in _describe_missing_splits(runs[0].record)),
        *(notice for runs in runs_by_backbone for notice in _describe_token_counts(runs)),
    ]


def _find_unpredicted_classes(run: Run) -> list[tuple[str, str]]:
    """(class, split) for each class that an ID split has, and that the run predicts for none of its rows."""
    unpredicted = []
    for split, logits in run.read_logits().items():
        if run.splits[split].role == "id":
            gold, predicted = (
                run.splits[split].gold,
                {run.record.labels[index] for index in np.unique(logits.argmax(1))},
            )
            classes = sorted(set(gold.answers))
            unpredicted += [(name, split) for name in classes if predicted.isdisjoint(gold.merge.get(name, [name]))]
    return unpredicted


def _describe_unpredicted_classes(runs: list[Run]) -> Iterator[str]:
    affected = [(run.record.settings, classes) for run in runs if (classes := _find_unpredicted_classes(run))]
    if affected:
        class_counts = Counter(pair for _, classes in affected for pair in classes)
        class_names = _join_names(f"{name!r} on {split}" for (name, split), _ in class_counts.most_common())
        cell_names = _join_names(ExperimentKey.from_config(config).format_model() for config, _ in affected)
        yield (
            f"{runs[0].cell.task}: a class is never predicted in {len(affected)} of {len(runs)} runs: "
            f"{class_names}. The runs are of {cell_names}. Raise train.class_balance if it is rare, or train longer."
        )


def _describe_overlap(record: RunRecord) -> Iterator[str]:
    if overlap := record.splits["train"].get("overlap"):
        row_counts = _join_names(f"{split} ({count:,})" for split, count in overlap["rows"].items())
        effect = "were left out of training" if overlap["removed"] else "were trained on, which inflates those scores"
        yield f"{record.settings.cell.task}: some training rows also occur in {row_counts}. They {effect}."


def _describe_missing_splits(record: RunRecord) -> Iterator[str]:
    if missing := [split for split in record.settings.roles if split not in record.splits]:
        yield f"{record.settings.cell.task}: unavailable optional splits have no results: {_join_names(missing)}."


def _describe_token_counts(runs: list[Run]) -> Iterator[str]:
    record = next((run.record for run in runs if run.record.token_counts), None)
    if record is None:
        return
    clauses = []
    for part, total, template in (
        ("truncated_rows", "rows", "{fraction:.0%} of the rows of {split} are truncated at max_length"),
        ("unknown_tokens", "tokens", "{fraction:.0%} of the tokens of {split} are unknown to the tokenizer"),
    ):
        fractions = {split: counts[part] / max(counts[total], 1) for split, counts in record.token_counts.items()}
        split = max(fractions, key=fractions.__getitem__)
        if fractions[split] > MIN_REPORTED_FRACTION:
            clauses.append(template.format(fraction=fractions[split], split=split))
    if clauses:
        yield f"{record.settings.cell.task}, {record.settings.cell.backbone}: {'; '.join(clauses)}."


def _join_names(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    omitted_count = len(distinct) - MAX_LISTED_NAMES
    return ", ".join(distinct[:MAX_LISTED_NAMES]) + (f" and {omitted_count} more" if omitted_count > 0 else "")
