"""The tables of the experiments of Toneva et al. (2019)."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

lazy import numpy as np
lazy import pandas as pd
lazy from sklearn.metrics import roc_auc_score

from curriculum_debias.report.captions import DEVIATION, INTERVAL
from curriculum_debias.report.predicates import PRUNING, has_forgetting_events
from curriculum_debias.report.registry import register_table
from curriculum_debias.storage.records import Record
lazy from curriculum_debias.report.contrasts import estimate_effect
lazy from curriculum_debias.report.formats import MISSING, SeedValues
lazy from curriculum_debias.report.results import Results
lazy from curriculum_debias.report.selection import ExperimentKey

EXTREME_COUNT = 10
# From a secondary source. By network, and whether the pixels are permuted.
PAPER_UNFORGETTABLE = {("cnn", False): 91.7, ("cnn", True): 75.3, ("resnet18", False): 31.3}

register_vanilla_table = partial(register_table, applies=lambda configs: has_forgetting_events(configs, "vanilla"))


def select_forgetting_cells(
    results: Results, kind: str = "vanilla", is_noisy: bool | None = False
) -> list[ExperimentKey]:
    """The completed cells of a kind that record forgetting events."""
    cells = results.list_completed_cells()
    return [cell for cell in cells if has_forgetting_events([results.configs[cell]], kind, is_noisy=is_noisy)]


def find_extreme_examples(results: Results, cell: ExperimentKey) -> dict[str, pd.DataFrame]:
    """The least and the most forgotten examples, over seeds. The mean margin breaks ties."""
    means = pd.concat([run.forgetting for run in results.runs[cell].values()]).groupby(level=0).mean()
    ranked = means.query("appearances > 0").sort_values(["forgetting_events", "margin"], ascending=[True, False])
    return {"least forgotten": ranked.head(EXTREME_COUNT), "most forgotten": ranked[::-1].head(EXTREME_COUNT)}


def _measure_over_seeds(results: Results, cell: ExperimentKey, measure: Callable[[pd.DataFrame], float]) -> SeedValues:
    values = [float(measure(run.forgetting.query("appearances > 0"))) for run in results.runs[cell].values()]
    return SeedValues([value for value in values if not np.isnan(value)], len(results.selected[cell].planned_seeds))


def _get_model_columns(cell: ExperimentKey) -> Record:
    return {"task": cell.task, "backbone": cell.backbone, "method": cell.method}


def _mark_unforgettable(results: Results, cell: ExperimentKey) -> pd.Series:
    """Learned, and never forgotten with any seed."""
    totals = pd.concat([run.forgetting for run in results.runs[cell].values()]).groupby(level=0).sum()
    return totals.query("appearances > 0")["forgetting_events"] == 0


def _select_learned(examples: pd.DataFrame, column: str = "forgetting_events") -> pd.Series:
    return examples.query("learning_events > 0")[column]


@register_vanilla_table(
    "forgetting",
    title="(a) Forgetting",
    caption="An example is unforgettable if, once learned, it is never wrong again with any seed. It is first learned "
    "at its nth appearance, and its margin is the gold logit less the best other, averaged over its appearances. The "
    "paper's figures (second-hand) are for the whole of MNIST or CIFAR-10 and 200 epochs; shorter runs are not "
    "comparable.",
    order=200,
)
def tabulate_forgetting(results: Results) -> list[Record]:
    rows = []
    for cell in select_forgetting_cells(results):
        record, config = results.get_any_run(cell).record, results.configs[cell]
        row_count, measure = record.splits["train"]["rows"], partial(_measure_over_seeds, results, cell)
        published = PAPER_UNFORGETTABLE.get((config.network or "", config.permute))
        is_comparable = "mnist" in cell.task or "cifar" in cell.task
        rows.append(
            _get_model_columns(cell)
            | {
                "examples": row_count,
                "epochs": record.train_examples / row_count,
                "seeds": len(results.runs[cell]),
                "unforgettable, %": SeedValues([100 * _mark_unforgettable(results, cell).mean()], 1),
                "the paper's, %": SeedValues([published], 1) if published and is_comparable else None,
                "never learned, %": measure(lambda examples: 100 * (examples["learning_events"] == 0).mean()),
                "first learned at": measure(lambda examples: _select_learned(examples, "first_learned").mean()),
                "margin": measure(lambda examples: examples["margin"].mean()),
            }
        )
    return rows


@register_vanilla_table(
    "forgotten",
    title="(a) The least and most forgotten",
    caption="By their row in the training file, from 0.",
    order=220,
)
def tabulate_extreme_examples(results: Results) -> list[Record]:
    return [
        _get_model_columns(cell)
        | {"examples": name, "mean events": float(examples["forgetting_events"].mean())}
        | {"rows": ", ".join(map(str, examples.index))}
        for cell in select_forgetting_cells(results)
        for name, examples in find_extreme_examples(results, cell).items()
    ]


@register_table(
    "relabelled",
    title="(b) Relabelled examples",
    caption="Examples whose label was changed, against the rest; one that is never learned has the highest count. The "
    "AUC is of the events as a detector of the change. The paper found no relabelled example unforgettable. "
    + DEVIATION,
    order=230,
    applies=lambda configs: has_forgetting_events(configs, "vanilla", is_noisy=True),
)
def tabulate_relabelled_examples(results: Results) -> list[Record]:
    rows = []
    for cell in select_forgetting_cells(results, is_noisy=True):
        is_flipped, is_unforgettable = (
            results.get_any_run(cell).forgetting["flipped"],
            _mark_unforgettable(results, cell),
        )
        row = _get_model_columns(cell) | {"flipped, %": SeedValues([100 * is_flipped.mean()], 1)}
        for name, mask in (("flipped", is_flipped), ("others", ~is_flipped)):
            row[f"events: {name}"] = _measure_over_seeds(results, cell, partial(_compute_mean_events, mask))
            row[f"unforgettable, %: {name}"] = SeedValues(
                [100 * is_unforgettable[mask].mean()] if mask.any() else [], 1
            )
        rows.append(row | {"AUC": _measure_over_seeds(results, cell, _compute_flip_auc)})
    return rows


def _compute_mean_events(mask: pd.Series, examples: pd.DataFrame) -> float:
    return examples["forgetting_events"][mask].mean()


def _compute_flip_auc(examples: pd.DataFrame) -> float:
    is_flipped = examples["flipped"]
    return 100 * roc_auc_score(is_flipped, examples["forgetting_events"]) if 0 < is_flipped.mean() < 1 else np.nan


@register_table(
    "pruned",
    title="(d) Pruning",
    caption="Accuracy after removing the least forgotten examples, or random ones, and training for as many steps as "
    f"on all; the effect is against all. {INTERVAL}. The paper could remove 30% of CIFAR-10 at no cost.",
    order=260,
    applies=lambda configs: has_forgetting_events(configs, *PRUNING),
    best_columns="accuracy",
)
def tabulate_pruning(results: Results) -> list[Record]:
    rows: list[Record] = []
    for cell in (cell for kind in PRUNING for cell in select_forgetting_cells(results, kind, None)):
        split = results.list_splits(cell.task, "id")[0]
        rows.append(
            _get_model_columns(cell)
            | {"removed, %": 100 * results.configs[cell].strategy.options["share"], "strategy": cell.strategy}
            | {
                "accuracy": results.get_seed_values(cell, split),
                "effect": estimate_effect(results, cell, split) or MISSING,
            }
        )
    return sorted(rows, key=lambda row: (list(results.roles).index(row["task"]), row["removed, %"]))


@register_vanilla_table(
    "agreement",
    title="(e) Agreement between seeds",
    caption="Pearson's correlation between two seeds' events. The paper has 0.89 on CIFAR-10 (second-hand).",
    order=280,
)
def tabulate_seed_agreement(results: Results) -> list[Record]:
    rows = []
    for cell in select_forgetting_cells(results):
        events = [run.forgetting.query("appearances > 0")["forgetting_events"] for run in results.runs[cell].values()]
        correlations = [
            first.corr(second) for first, second in combinations(events, 2) if first.std() > 0 < second.std()
        ]
        summary = {"mean": float(np.mean(correlations)), "lowest": float(min(correlations))} if correlations else {}
        rows.append(_get_model_columns(cell) | {"pairs of seeds": len(correlations)} | summary)
    return rows


@register_table(
    "chance",
    title="(f) Events by chance",
    caption="Under chance, the events are those of a copy of the model that takes the same gradients, shuffled within "
    f"each weight. Only examples that were ever classified correctly count here. {DEVIATION}",
    order=290,
    applies=lambda configs: has_forgetting_events(configs, "chance"),
)
def tabulate_chance_events(results: Results) -> list[Record]:
    measures = {
        "learned, %": lambda examples: 100 * len(_select_learned(examples)) / len(examples),
        "of those forgotten, %": lambda examples: 100 * (_select_learned(examples) > 0).mean(),
        "events: 95th percentile": lambda examples: _select_learned(examples).quantile(0.95),
        "events: most": lambda examples: _select_learned(examples).max(),
    }
    return [
        cell._asdict() | {name: _measure_over_seeds(results, cell, measure) for name, measure in measures.items()}
        for chance_cell in select_forgetting_cells(results, "chance", None)
        for cell in (results.get_sibling(chance_cell, "vanilla"), chance_cell)
        if results.runs[cell]
    ]
