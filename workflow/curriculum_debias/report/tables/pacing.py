"""The prior curriculum alone, self-pacing alone, and both."""

from curriculum_debias.report.captions import INTERVAL, PERCENT
from curriculum_debias.report.predicates import PACED, has_strategy
from curriculum_debias.report.registry import register_table
from curriculum_debias.storage.records import Record
lazy from curriculum_debias.report.contrasts import estimate_effect
lazy from curriculum_debias.report.results import Results, group_cells
lazy from curriculum_debias.report.selection import ExperimentKey

ORDERED_BY = {"vanilla": "nothing", "prior_only": "the prior", "self_paced": "its own losses", "spcl": "both"}


def group_paced_cells(results: Results, cells: list[ExperimentKey]) -> list[list[ExperimentKey]]:
    """For each method that has a paced strategy, those and vanilla."""
    groups = group_cells([cell for cell in cells if results.kinds[cell.strategy] in ORDERED_BY], 3)
    return [group for group in groups if any(results.kinds[cell.strategy] in PACED for cell in group)]


@register_table(
    "pacing",
    title="Self-paced learning",
    caption=f"The prior is the bias score. {PERCENT} The effect is against vanilla. {INTERVAL}.",
    order=300,
    applies=lambda configs: has_strategy(configs, *PACED),
    best_columns="ID accuracy",
)
def tabulate_pacing(results: Results) -> list[Record]:
    rows = []
    for cell in (cell for group in group_paced_cells(results, results.cells) for cell in group):
        config, kind, split = (
            results.configs[cell],
            results.kinds[cell.strategy],
            results.list_splits(cell.task, "id")[0],
        )
        rows.append(
            cell._asdict()
            | {
                "flipped, %": 100.0 * config.flip,
                "ordered by": ORDERED_BY[kind],
                "scheme": config.strategy.options["scheme"] if kind in PACED else None,
                "ID accuracy": results.get_seed_values(cell, split),
                "effect": estimate_effect(results, cell, split) if kind in PACED else None,
            }
        )
    return rows
