"""The run to use for each task, and the `best` links to it."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from curriculum_debias.report.results import Results
from curriculum_debias.report.runs import Run
from curriculum_debias.report.selection import RULE_NAME, Candidate, compute_score, list_dev_splits, rank_candidates

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recommendation:
    sentence: str
    candidate: Candidate | None = None  # None if the task has no dev split
    runner_up: Candidate | None = None
    run: Run | None = None  # None if no run has weights


def recommend_runs(results: Results) -> dict[str, Recommendation]:
    """For each task with a finished run, in the study's order."""
    return {task: _recommend_run(results, task) for task in results.roles if task in results.splits}


def _recommend_run(results: Results, task: str) -> Recommendation:
    ranked = [each for each in rank_candidates(results.candidates) if each.key.task == task and each.compute_scores()]
    if not ranked:
        return Recommendation(f"No model is recommended for {task}: it has no ID split without 'test' in its name.")
    rank = next((rank for rank, candidate in enumerate(ranked) if _list_runs_with_weights(candidate)), 0)
    candidate, splits = ranked[rank], " and ".join(list_dev_splits(next(iter(ranked[rank].runs.values()))))
    run = max(_list_runs_with_weights(candidate), key=compute_score, default=None)
    reason = (
        f"it ranks {rank + 1} of {len(ranked)} by the rule {RULE_NAME}, with a mean macro-F1 of "
        f"{fmean(candidate.compute_scores().values()):.1f} on {splits}"
    ) + ", and the cells above it have no weights" * bool(rank)
    model = candidate.key.format_model()
    sentence = (
        f"For {task}, use {model} with seed {run.cell.seed}: {reason}."
        if run
        else f"For {task}, the best cell is {model} (its weights are not stored here): {reason}."
    )
    return Recommendation(sentence, candidate, next(iter(ranked[rank + 1 :]), None), run)


def _list_runs_with_weights(candidate: Candidate) -> list[Run]:
    return [run for _, run in sorted(candidate.runs.items()) if (run.directory / "model").is_dir()]


def link_best_runs(recommendations: dict[str, Recommendation], tasks: list[str], directory: Path) -> None:
    """`best` is the run of the study's first task. With several tasks, each also has `best-<task>`."""
    links = {"best": tasks[0]} | {f"best-{task}": task for task in tasks if len(tasks) > 1}
    for link in [directory / "best", *directory.glob("best-*")]:
        if link.is_symlink():
            link.unlink()
    for name, task in links.items():
        if task in recommendations and (run := recommendations[task].run):
            if (directory / name).exists():
                log.warning(f"warning: {directory / name} is not a symbolic link, so it is not updated; remove it")
            else:
                (directory / name).symlink_to(os.path.relpath(run.directory, directory), target_is_directory=True)
