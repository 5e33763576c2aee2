"""The accuracy of each cell: by split, against vanilla, by class and group, and beside the paper's."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
lazy from statistics import fmean

from curriculum_debias.report import paper
from curriculum_debias.report.captions import INTERVAL, PERCENT
from curriculum_debias.report.predicates import ABLATIONS, BASELINES, CONTROLS, is_alternative, is_debiasing_study
from curriculum_debias.report.registry import register_table
from curriculum_debias.storage.records import Record
lazy from curriculum_debias.report.contrasts import estimate_effect
lazy from curriculum_debias.report.formats import MISSING, SeedValues
lazy from curriculum_debias.report.results import Results, group_cells
lazy from curriculum_debias.report.selection import ExperimentKey

MAJORITY = "The majority baseline always predicts the most frequent training label."
BALANCED = "Balanced accuracy is the mean recall over classes."
MODEL_COLUMNS = ("backbone", "method", "strategy")


def _join_tasks(rows: list[Record]) -> list[Record]:
    """As in the paper: a row for each model, and the splits of all tasks side by side."""
    has_several_tasks, rows_by_model = len({row["task"] for row in rows}) > 1, defaultdict(list)
    for row in rows:
        rows_by_model[tuple(map(row.get, MODEL_COLUMNS))].append(row)
    joined = []
    for model, model_rows in sorted(rows_by_model.items(), key=lambda entry: entry[0][0] is None):
        percents = [row["trained %"] for row in model_rows if row.get("trained %")]
        joined.append(
            dict(zip(MODEL_COLUMNS, model, strict=True)) | {"trained %": fmean(percents) if percents else None}
        )
        for row in model_rows:
            prefix = f"{row['task']} " * has_several_tasks
            joined[-1] |= {prefix + name: value for name, value in row.items() if isinstance(value, SeedValues)}
    return joined


register_metric_table = partial(register_table, by_task=True, note=lambda results: results.describe_slices())
register_accuracy_table = partial(register_metric_table, best_columns=".+", reshape_csv=_join_tasks)
register_comparison_table = partial(register_accuracy_table, applies=is_debiasing_study)


def _list_metric_columns(results: Results, task: str) -> dict[str, tuple[str, str]]:
    """The split and metric of each column."""
    columns = {}
    for split in results.list_splits(task):
        columns[f"{split} ({results.get_role_name(task, split)})"] = split, "accuracy"
        if split in results.list_evaluated_splits(task, "slice", "ood"):
            columns[f"{split} balanced"] = split, "balanced_accuracy"
            if len(set(results.splits[task][split].gold.answers)) > 1:
                columns[f"{split} AUC"] = split, "auc"
    return columns


def _create_accuracy_rows(results: Results, cells: Iterable[ExperimentKey]) -> list[Record]:
    rows = []
    for task_cells in group_cells(cells, 1):
        columns = _list_metric_columns(results, task_cells[0].task)
        for cell in task_cells:
            percents = [run.trained_percent for run in results.runs[cell].values()]
            values = {name: results.get_seed_values(cell, *source) for name, source in columns.items()}
            rows.append(cell._asdict() | {"trained %": fmean(percents) if percents else None} | values)
    return rows


def _compute_majority_metrics(results: Results, task: str) -> dict[str, dict[str, SeedValues]]:
    counts = next(run for run in results.finished if run.cell.task == task).record.splits["train"]["label_counts"]
    label = max(counts, key=counts.__getitem__)
    return {
        name: {metric: SeedValues([value], 1) for metric, value in split.gold.compute_constant_metrics(label).items()}
        for name, split in results.splits[task].items()
    }


@register_accuracy_table("main", title="Accuracy", caption=f"{PERCENT} {BALANCED} {MAJORITY}", order=400)
def tabulate_accuracy(results: Results) -> list[Record]:
    omitted_kinds = CONTROLS if "curriculum" in results.kinds.values() else ()
    rows = _create_accuracy_rows(
        results, (each for each in results.cells if results.kinds[each.strategy] not in omitted_kinds)
    )
    for task in results.splits:
        majority, columns = _compute_majority_metrics(results, task), _list_metric_columns(results, task)
        values = {name: majority[split][metric] for name, (split, metric) in columns.items() if split in majority}
        rows.append({"task": task, "strategy": "majority"} | values)
    return rows


def _compare_with_curriculum(results: Results, is_selected: Callable[[ExperimentKey], bool]) -> list[Record]:
    """The selected cells, each method's after its vanilla and curriculum."""
    references, cells = [results.get_preset(kind) for kind in ("vanilla", "curriculum")], list[ExperimentKey]()
    for siblings in group_cells(results.cells, 3):
        if selected := list(filter(is_selected, siblings)):
            cells += dict.fromkeys([cell for cell in siblings if cell.strategy in references] + selected)
    return _create_accuracy_rows(results, cells)


@register_comparison_table(
    "alternatives",
    title="Other strategies and scores",
    caption=f"The strategies and bias scores that are not the paper's, beside vanilla and its curriculum. {PERCENT}",
    order=510,
    applies=lambda configs: is_debiasing_study(configs) and any(map(is_alternative, configs)),
)
def tabulate_alternatives(results: Results) -> list[Record]:
    return _compare_with_curriculum(results, lambda cell: is_alternative(results.configs[cell]))


@register_comparison_table(
    "ablation",
    title="Ablation",
    caption="no_scheduler jumps from the first distribution to the last; no_sampling keeps the first stage's draw; "
    "neither adds hard buckets from easy to hard (baby steps: our inference of what the paper ran). static is our "
    f"own control: the last distribution throughout, so the weights without the order. {PERCENT}",
    order=520,
)
def tabulate_ablation(results: Results) -> list[Record]:
    return _compare_with_curriculum(results, lambda cell: results.kinds[cell.strategy] in (*ABLATIONS, "static"))


@register_comparison_table(
    "reversed", title="The reversed order", caption=f"From unbiased to biased. {PERCENT}", order=530
)
def tabulate_reversed_order(results: Results) -> list[Record]:
    return _compare_with_curriculum(results, lambda cell: results.kinds[cell.strategy] == "reversed")


@register_comparison_table(
    "baselines",
    title="Baselines",
    caption="These sample uniformly and change the loss. focal downweights what the model already gets right; "
    "debiased_focal and reweighting, what the bias model does. poe trains the model in a product with the bias "
    f"model; poe_ce adds a plain loss; bias_experts does that with a more biased one. {PERCENT}",
    order=540,
)
def tabulate_baselines(results: Results) -> list[Record]:
    return _compare_with_curriculum(
        results, lambda cell: results.kinds[cell.strategy] in (*BASELINES, "debiased_focal")
    )


@register_metric_table(
    "effects",
    title="Effects",
    caption=f"Each strategy's accuracy and balanced accuracy minus vanilla's, in points, paired by seed. {INTERVAL}. "
    "The verdict is from the balanced effect's interval, and is not corrected for the number of tests.",
    order=500,
)
def tabulate_effects(results: Results) -> list[Record]:
    rows = []
    for cell in results.cells:
        vanilla = results.get_sibling(cell, "vanilla")
        for split in results.list_splits(cell.task) if cell != vanilla and vanilla in results.configs else ():
            effect, balanced = (estimate_effect(results, cell, split, is_balanced) for is_balanced in (False, True))
            verdict = {1: "gain", 0: "inconclusive", -1: "loss"}[balanced.compare_with(0)] if balanced else "not run"
            row = cell._asdict() | {"split": split, "role": results.get_role_name(cell.task, split)}
            rows.append(row | {"effect": effect or MISSING, "balanced effect": balanced or MISSING, "verdict": verdict})
    return rows


def _create_breakdown_rows(results: Results, prefix: str, overall_columns: dict[str, str]) -> list[Record]:
    """For each split that has metrics named `prefix`..., those and the metrics in `overall_columns`."""
    rows = []
    for cells in group_cells([cell for cell in results.cells if cell.task in results.splits], 1):
        task = cells[0].task
        for split, majority in _compute_majority_metrics(results, task).items():
            if parts := {
                metric: f"on {metric.removeprefix(prefix)}" for metric in majority if metric.startswith(prefix)
            }:
                columns = {metric: name for metric, name in overall_columns.items() if metric in majority} | parts
                for cell in cells:
                    values = {name: results.get_seed_values(cell, split, metric) for metric, name in columns.items()}
                    rows.append(cell._asdict() | {"split": split} | values)
                values = {name: majority[metric] for metric, name in columns.items()}
                rows.append({"task": task, "strategy": "majority", "split": split} | values)
    return rows


@register_metric_table(
    "classes",
    title="By class",
    caption="A model that only shifts its class prior can gain accuracy, but not AUC (one class against the rest). "
    f"{BALANCED} {PERCENT} {MAJORITY}",
    order=800,
    best_columns=".+",
)
def tabulate_classes(results: Results) -> list[Record]:
    columns = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "macro_f1": "macro-F1", "auc": "AUC"}
    return _create_breakdown_rows(results, "class/", columns | {"worst_class": "worst class"}) + [
        {"task": task, "split": name, "accuracy": SeedValues([], 0)}
        for task, splits in results.splits.items()
        for name in results.roles[task]
        if name not in splits
    ]


@register_metric_table(
    "groups",
    title="By group and label",
    caption="Accuracy within each group of a split, such as the heuristics of HANS, and each gold label. The worst "
    f"group is each run's lowest. {PERCENT} {MAJORITY}",
    order=810,
    applies=lambda configs: any(config.has_groups for config in configs),
    best_columns=".+",
)
def tabulate_groups(results: Results) -> list[Record]:
    return _create_breakdown_rows(results, "group/", {"worst_group": "worst group"})


@register_table(
    "published",
    title="Beside the paper",
    caption="The paper's accuracy stands beside ours only where the backbone, size, data and length of training are "
    f"the same. Its learning rates, alpha and beta are unknown to us, and it gives no spread. {PERCENT}",
    order=410,
    applies=lambda configs: any(config.cell.task in paper.TASKS for config in configs),
    by_task=True,
)
def tabulate_published_accuracy(results: Results) -> list[Record]:
    rows = []
    for cell in (cell for cell in results.list_completed_cells() if cell.task in paper.TASKS):
        for split in results.list_splits(cell.task, "id", "ood"):
            run = next(iter(results.select_runs(cell, split).values()), None)
            accuracy, note = paper.find_published_accuracy(run.record, split) if run else (None, "the split is missing")
            row = cell._asdict() | {"split": split, "ours": results.get_seed_values(cell, split)}
            rows.append(row | {"paper": accuracy and SeedValues([accuracy], 1), "note": note})
    return rows
