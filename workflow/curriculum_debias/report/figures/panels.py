"""What the figures of a grid study share: panels by split, and a style for each strategy preset."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from curriculum_debias.report.formats import MISSING
from curriculum_debias.report.results import Results
from curriculum_debias.report.selection import ExperimentKey
from curriculum_debias.report.style import MARKERS, compute_mean_and_deviation, get_point_style


def summarize_metric(
    results: Results, cell: ExperimentKey, split: str, metric: str = "accuracy"
) -> tuple[float, float]:
    """The mean and the deviation. NaN, which is not plotted, if no run of `cell` was evaluated on `split`."""
    return compute_mean_and_deviation(results.get_seed_values(cell, split, metric).values or [float("nan")])


def format_split_title(results: Results, task: str, split: str) -> str:
    return f"{results.get_role_name(task, split)}: {split}"


def select_split_panels(results: Results, task: str, row: Sequence[Axes], splits: list[str]) -> list[tuple[Axes, str]]:
    """Title each split's panel, mark those of the missing splits, and return the others."""
    for axes, split in zip(row, splits, strict=True):
        axes.set_title(format_split_title(results, task, split))
        if split not in results.splits[task]:
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, MISSING, transform=axes.transAxes, ha="center")
    return [(axes, split) for axes, split in zip(row, splits, strict=True) if split in results.splits[task]]


def get_preset_style(results: Results, strategy: str) -> dict[str, Any]:
    """The further presets of a kind have its color, and hollow markers."""
    kind = results.kinds[strategy]
    variants = [name for name, each in results.kinds.items() if each == kind and name != results.get_preset(kind)]
    if strategy not in variants:
        return get_point_style(kind)
    return get_point_style(kind) | {
        "marker": MARKERS[variants.index(strategy) % len(MARKERS)],
        "markerfacecolor": "none",
    }
