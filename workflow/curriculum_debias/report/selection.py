"""The rule that ranks cells and selects learning rates. It reads ID dev data alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, Self

from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.report.runs import Run

RULE_NAME = "dev_slice_f1"


class ExperimentKey(NamedTuple):
    task: str
    backbone: str
    method: str
    strategy: str

    @classmethod
    def from_config(cls, config: TrainJobConfig) -> Self:
        return cls(*(getattr(config.cell, name) for name in cls._fields))

    def format_model(self) -> str:
        return "/".join(self[1:])


@dataclass
class Candidate:
    """A cell at one learning rate. Where a method lists several, `key.method` is `<method>@<rate>`."""

    key: ExperimentKey
    config: TrainJobConfig
    planned_seeds: set[int] = field(default_factory=set)
    runs: dict[int, Run] = field(default_factory=dict)

    @property
    def cell(self) -> ExperimentKey:
        """The key with the plain method name."""
        return self.key._replace(method=self.config.tuned_method or self.key.method)

    def compute_scores(self) -> dict[int, float]:
        """By seed. Empty without a finished run or a dev split."""
        return {seed: compute_score(run) for seed, run in sorted(self.runs.items()) if list_dev_splits(run)}


def list_dev_splits(run: Run) -> list[str]:
    """The ID splits without "test" in their name, and their slices."""
    return [name for name, split in run.splits.items() if split.role != "ood" and "test" not in name.lower()]


def compute_score(run: Run) -> float:
    """The mean macro-F1 of the dev splits; with slices, the mean of that and of theirs."""
    f1_by_role: dict[str, list[float]] = {}
    for name in list_dev_splits(run):
        f1_by_role.setdefault(run.splits[name].role, []).append(run.metrics[name]["macro_f1"])
    return fmean(map(fmean, f1_by_role.values()))


def rank_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """By descending mean score. Ties keep their order; those without a score come last, finished ones first."""
    return sorted(candidates, key=lambda each: (-fmean(each.compute_scores().values() or [-math.inf]), not each.runs))
