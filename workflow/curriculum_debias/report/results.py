"""The runs of a study by cell: what the function of a table or figure receives."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.registry import list_strategies
from curriculum_debias.report.formats import SeedValues
from curriculum_debias.report.runs import SLICE_COLUMN, EvaluationSplit, Run, read_runs
from curriculum_debias.report.selection import Candidate, ExperimentKey, rank_candidates
from curriculum_debias.storage.records import Record

ROLE_NAMES = {"id": "ID", "slice": "slice", "ood": "OOD"}


class Results:
    """`planned` holds the config of every run of the study, so that what has not finished shows as missing.

    `candidates` has every learning rate. Everything else has the selected rate alone, under the plain method name.
    """

    def __init__(self, finished: Iterable[Path], planned: Sequence[TrainJobConfig]) -> None:
        self.finished = read_runs(finished)
        configs = [*planned, *(run.record.settings for run in self.finished)]
        self.planned = list({config.cell: config for config in configs}.values())

        # By task. `splits` has those that any run was evaluated on, and `roles` also the missing ones.
        self.splits: dict[str, dict[str, EvaluationSplit]] = {}
        self.roles: dict[str, dict[str, str]] = {}
        candidates: dict[ExperimentKey, Candidate] = {}
        for config in self.planned:
            key = ExperimentKey.from_config(config)
            candidate = candidates.setdefault(key, Candidate(key, config))
            candidate.config = config
            candidate.planned_seeds.add(config.cell.seed)
            self.roles.setdefault(key.task, {}).update(config.roles)
        for run in self.finished:
            candidates[ExperimentKey.from_config(run.record.settings)].runs[run.cell.seed] = run
            self.splits.setdefault(run.cell.task, {}).update(run.splits)
            self.roles[run.cell.task].update({name: split.role for name, split in run.splits.items()})
        self.candidates = _sort_candidates(list(candidates.values()))

        rates: dict[ExperimentKey, list[Candidate]] = defaultdict(list)
        for candidate in self.candidates:
            rates[candidate.cell].append(candidate)
        self.selected = {cell: rank_candidates(each)[0] if len(each) > 1 else each[0] for cell, each in rates.items()}
        self.cells = list(self.selected)
        self.runs = defaultdict(dict, {cell: candidate.runs for cell, candidate in self.selected.items()})
        self.configs = {cell: candidate.config for cell, candidate in self.selected.items()}
        self.kinds: dict[str, str] = {cell.strategy: each.strategy.kind for cell, each in self.configs.items()}

    def list_finished_configs(self) -> list[TrainJobConfig]:
        """Their roles include the slices, which a plan cannot know of."""
        return [replace(run.record.settings, roles=self.roles[run.cell.task]) for run in self.finished]

    def get_family(self, cell: ExperimentKey) -> str:
        return self.configs[cell].method.kind

    def list_splits(self, task: str, *roles: str) -> list[str]:
        """ID splits, then slices, then OOD splits; or those of `roles`."""
        return [name for role in roles or ROLE_NAMES for name, each in self.roles[task].items() if each == role]

    def list_evaluated_splits(self, task: str, *roles: str) -> list[str]:
        """As `list_splits`, without the optional splits that are missing."""
        return [name for name in self.list_splits(task, *roles) if name in self.splits.get(task, {})]

    def get_role_name(self, task: str, split: str) -> str:
        return ROLE_NAMES[self.roles[task][split]]

    def select_runs(self, cell: ExperimentKey, split: str) -> dict[int, Run]:
        """The runs that were evaluated on `split`, by seed."""
        return {seed: run for seed, run in self.runs[cell].items() if split in run.splits}

    def get_any_run(self, cell: ExperimentKey) -> Run:
        return next(iter(self.runs[cell].values()))

    def get_seed_values(self, cell: ExperimentKey, split: str, metric: str = "accuracy") -> SeedValues:
        metrics = [run.metrics[split] for run in self.select_runs(cell, split).values()]
        return SeedValues([each[metric] for each in metrics if metric in each], len(self.selected[cell].planned_seeds))

    def get_preset(self, kind: str) -> str:
        """The strategy that represents a kind: the one of that name, or else the first."""
        names = [name for name, each in self.kinds.items() if each == kind]
        return kind if kind in names or not names else names[0]

    def get_sibling(self, cell: ExperimentKey, kind: str) -> ExperimentKey:
        return cell._replace(strategy=self.get_preset(kind))

    def list_completed_cells(self, *kinds: str) -> list[ExperimentKey]:
        """Cells that have a run; with `kinds`, those of the first kind whose siblings of the others have one too."""
        cells = [cell for cell in self.cells if self.runs[cell]]
        if kinds:
            cells = [cell for cell in cells if cell == self.get_sibling(cell, kinds[0])]
        return [cell for cell in cells if all(self.runs[self.get_sibling(cell, kind)] for kind in kinds)]

    def list_measurements(self) -> list[Record]:
        return [
            candidate.key._asdict() | {"seed": seed, "split": split, "metric": metric, "value": value}
            for candidate in self.candidates
            for seed, run in sorted(candidate.runs.items())
            for split, metrics in run.metrics.items()
            for metric, value in metrics.items()
        ]

    def describe_slices(self) -> str:
        has_slices = any(self.list_splits(task, "slice") for task in self.roles)
        return (
            f"The slice {SLICE_COLUMN} has the rows of an ID split that the shortcut-only model gets wrong."
            * has_slices
        )


def group_cells(cells: Iterable[ExperimentKey], field_count: int) -> list[list[ExperimentKey]]:
    """Cells that share their first fields: 1 for the task, 2 with the backbone, 3 with the method."""
    groups = defaultdict(list)
    for cell in cells:
        groups[cell[:field_count]].append(cell)
    return list(groups.values())


def _sort_candidates(candidates: list[Candidate]) -> list[Candidate]:
    """The study's order, with the sizes of a method together. Strategies are in the registry's, unknown kinds last."""
    tasks, backbones, methods, _ = zip(*(candidate.cell for candidate in candidates), strict=True)
    families = [candidate.config.method.kind for candidate in candidates]
    kinds = [*list_strategies(), *(candidate.config.strategy.kind for candidate in candidates)]

    def get_sort_key(candidate: Candidate) -> tuple[int, ...]:
        cell, method = candidate.cell, candidate.config.method
        return (
            tasks.index(cell.task),
            backbones.index(cell.backbone),
            families.index(method.kind),
            method.rank + method.width + method.tokens,
            methods.index(cell.method),
            kinds.index(candidate.config.strategy.kind),
        )

    return sorted(candidates, key=get_sort_key)
