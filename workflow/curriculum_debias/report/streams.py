"""The stored runs of a continual study, and the metrics of Jin et al. (2021)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from curriculum_debias.config.settings import MULTITASK_METHOD, SINGLE_TASK_METHODS, get_method_family
from curriculum_debias.report.formats import SeedValues, Table
from curriculum_debias.report.statistics import Estimate, Term, estimate_contrast
from curriculum_debias.storage.records import Record, read_record


class ScoreKey(NamedTuple):
    """A task, or one draw of it, evaluated by a model that has trained on `seen` upstream tasks."""

    rule: str
    method: str
    seed: int
    seen: int
    task: str
    draw: int | None


def _get_score_keys(config: Record) -> dict[str, ScoreKey]:
    """By the name under which the run stores the score."""
    cell = config["cell"]
    run_fields = cell["rule"], cell["method"], cell["seed"], cell["seen"]
    return {
        name: ScoreKey(*run_fields, cell["task"] if "draw" in cell else name, cell.get("draw"))
        for name in config["scored"]
    }


class Streams:
    """Accuracies are returned by seed. A mean over tasks is None for a seed that lacks one of them."""

    def __init__(self, finished: Iterable[Path], planned: Sequence[Record]) -> None:
        records = {directory: read_record(directory / "run.json") for directory in finished}
        self.records = list(records.values())
        configs = [*planned, *self.list_finished_configs()]
        self.planned = list({tuple(config["cell"].values()): config for config in configs}.values())
        self.expected_keys = [key for config in self.planned for key in _get_score_keys(config).values()]
        self.scores: dict[ScoreKey, Record] = {}
        self._directories: dict[ScoreKey, Path] = {}
        for directory, record in records.items():
            for name, key in _get_score_keys(record["settings"]).items():
                self.scores[key], self._directories[key] = record["scores"][name], directory
        self.methods = list(dict.fromkeys(key.method for key in self.expected_keys))
        sorted_keys = sorted(self.expected_keys, key=lambda key: (key.method == MULTITASK_METHOD, key.seen))
        self.stream, self.few_shot_tasks = (
            list(dict.fromkeys(key.task for key in sorted_keys if key.rule == rule))
            for rule in ("upstream", "few_shot")
        )
        self._read_predictions = cache(lambda key: pd.read_parquet(self._directories[key] / "predictions.parquet"))

    def list_finished_configs(self) -> list[Record]:
        return [record["settings"] for record in self.records]

    def _select_keys(self, rule: str, method: str, seen: int | None, task: str | None) -> list[ScoreKey]:
        keys = (key for key in self.expected_keys if key.rule == rule and key.method == method)
        return [key for key in keys if seen in (None, key.seen) and task in (None, key.task)]

    def _average_by_seed(self, keys: Iterable[ScoreKey]) -> dict[int, float | None]:
        scores_by_seed = defaultdict(list)
        for key in keys:
            scores_by_seed[key.seed].append(self.scores.get(key, {}))
        return {
            seed: fmean(score["accuracy"] for score in scores) if all(scores) else None
            for seed, scores in scores_by_seed.items()
        }

    def _count_seen_tasks(self, method: str) -> int:
        return 0 if method in SINGLE_TASK_METHODS else len(self.stream)

    def get_upstream_accuracy(self, method: str, seen: int, task: str | None = None) -> dict[int, float | None]:
        return self._average_by_seed(self._select_keys("upstream", method, seen, task))

    def get_instant_accuracy(self, method: str) -> dict[int, float | None]:
        keys = [] if method == MULTITASK_METHOD else self._select_keys("upstream", method, None, None)
        return self._average_by_seed(key for key in keys if self.stream[key.seen - 1] == key.task)

    def get_final_accuracy(self, method: str) -> dict[int, float | None]:
        return {} if method in SINGLE_TASK_METHODS else self.get_upstream_accuracy(method, len(self.stream))

    def get_few_shot_accuracy(
        self, method: str, seen: int | None = None, task: str | None = None
    ) -> dict[int, float | None]:
        seen = self._count_seen_tasks(method) if seen is None else seen
        return self._average_by_seed(self._select_keys("few_shot", method, seen, task))

    def get_majority_accuracy(self, tasks: Sequence[str]) -> dict[int, float | None]:
        by_task = {key.task: score["majority"] for key, score in self.scores.items()}
        return {0: fmean(by_task[task] for task in tasks) if set(tasks) <= set(by_task) else None} if tasks else {}

    def estimate_few_shot_effect(self, method: str, control: str, task: str | None = None) -> Estimate | None:
        """`method` minus `control` in points, paired by seed, draw and example, over the seeds that both finished."""
        accuracies, control_accuracies = (self.get_few_shot_accuracy(name, task=task) for name in (method, control))
        seeds = [seed for seed, value in accuracies.items() if None not in (value, control_accuracies.get(seed))]
        if not seeds:
            return None
        keys = self._select_keys("few_shot", method, self._count_seen_tasks(method), task)
        episodes, terms = [key for key in keys if key.seed == seeds[0]], []
        for key in episodes:
            control_key = key._replace(method=control, seen=self._count_seen_tasks(control))
            gaps = {seed: self._read_matches(key, seed) - self._read_matches(control_key, seed) for seed in seeds}
            split_id = self._read_predictions(key)["label"].to_numpy().tobytes().hex()  # equal for a shared test split
            terms.append(Term(key.task, split_id, 100 / len(episodes), gaps))
        return estimate_contrast(terms)

    def _read_matches(self, key: ScoreKey, seed: int) -> np.ndarray:
        return self._read_predictions(key._replace(seed=seed))["correct"].to_numpy(np.int8)

    def get_tuning_records(self) -> dict[str, Record]:
        """By family."""
        return {get_method_family(run["method"]): run["tuning"] for run in self.records if "tuning" in run}

    def list_measurements(self) -> list[Record]:
        finished_keys = (key for key in self.expected_keys if key in self.scores)
        return [key._asdict() | {"accuracy": self.scores[key]["accuracy"]} for key in finished_keys]

    def create_scale_table(self) -> Table:
        runs = {run["task"]: run for run in self.records if run["method"] != MULTITASK_METHOD}
        rows = []
        for run in (runs[task] for task in [*self.stream, *self.few_shot_tasks] if task in runs):
            [(name, row_count)] = run["training_rows"].items()
            sizes = {"training rows": row_count, "evaluation rows": run["scores"][name]["rows"], "steps": run["steps"]}
            rows.append({"task": run["task"], "use": run["rule"].replace("_", "-"), **sizes})
        return Table("Data", "", rows)

    def describe_choices(self) -> dict[str, str]:
        selected_rates = {f"{family}_rate": record["selected"] for family, record in self.get_tuning_records().items()}
        return {
            "Model": ", ".join(f"{key} {value}" for key, value in (self.planned[0]["model"] | selected_rates).items())
        }


def collect_seed_values(by_seed: dict[int, float | None]) -> SeedValues | None:
    """None if the metric does not apply."""
    return SeedValues([value for value in by_seed.values() if value is not None], len(by_seed)) if by_seed else None
