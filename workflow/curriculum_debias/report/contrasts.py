"""Differences between cells, paired by seed, as terms for `statistics.estimate_contrast`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from curriculum_debias.report.results import Results
from curriculum_debias.report.selection import ExperimentKey
from curriculum_debias.report.statistics import Estimate, Term, balance_classes, estimate_contrast


def compute_accuracy_gap(
    results: Results, cell: ExperimentKey, control: ExperimentKey, split: str, is_balanced: bool, weight: float = 1
) -> list[Term]:
    """`cell` minus `control`, in points of accuracy or balanced accuracy. Empty if they share no seed."""
    runs, control_runs = results.select_runs(cell, split), results.select_runs(control, split)
    gaps = {}
    for seed in runs.keys() & control_runs:
        gap = runs[seed].correct[split].astype(np.int8) - control_runs[seed].correct[split]
        gaps[seed] = balance_classes(gap, runs[seed].splits[split].gold.class_indices) if is_balanced else gap
    return [Term(cell.task, split, 100 * weight, gaps)] if gaps else []


def estimate_effect(results: Results, cell: ExperimentKey, split: str, is_balanced: bool = False) -> Estimate | None:
    """`cell` minus vanilla."""
    gap = compute_accuracy_gap(results, cell, results.get_sibling(cell, "vanilla"), split, is_balanced)
    return estimate_contrast(gap) if gap else None


def compute_role_gap(
    results: Results, cell: ExperimentKey, control: ExperimentKey, weights: dict[str, float]
) -> list[Term]:
    """The balanced gap, averaged over the splits of each role (`id`, `ood`) and weighted. Empty if a role has none.

    The slices replace the OOD splits in a task that has none.
    """
    roles = {"id": "id", "ood": "ood" if results.list_splits(cell.task, "ood") else "slice"}
    splits = {role: results.list_evaluated_splits(cell.task, roles[role]) for role in weights}
    return [
        term
        for role, names in splits.items()
        for name in names
        for term in compute_accuracy_gap(results, cell, control, name, True, weights[role] / len(names))
        if all(splits.values())
    ]


def measure_per_seed(results: Results, *cells: ExperimentKey, measure: Callable[..., float | None]) -> list[Term]:
    """One number for each seed, from that seed's run of each cell. Empty if `measure` returns None."""
    runs = [results.runs[cell] for cell in cells]
    values = {seed: measure(*(each[seed] for each in runs)) for seed in set(runs[0]).intersection(*runs)}
    if not values or None in values.values():
        return []
    return [Term(cells[0].task, "", 1, {seed: np.array([value]) for seed, value in values.items()})]


def pool_contrasts(contrasts: Sequence[list[Term]]) -> list[Term]:
    """The mean of several contrasts, in which each task has the same weight."""
    tasks = [terms[0].task for terms in contrasts if terms]
    fractions = {task: 1 / len(set(tasks)) / tasks.count(task) for task in tasks}
    return [replace(term, weight=term.weight * fractions[term.task]) for terms in contrasts for term in terms]
