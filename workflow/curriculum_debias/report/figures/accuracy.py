"""Final accuracy: OOD against ID, by the size of the method, and by the curriculum's settings."""

from itertools import cycle
from typing import Any

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.lines import Line2D
lazy from matplotlib.ticker import EngFormatter, NullFormatter

from curriculum_debias.report.captions import BANDS
from curriculum_debias.report.predicates import (
    CONTROLS,
    has_curriculum_sweep,
    has_several_methods,
    is_papers_curriculum,
)
from curriculum_debias.report.registry import register_figure
lazy from curriculum_debias.report import style
lazy from curriculum_debias.report.figures.panels import get_preset_style, select_split_panels, summarize_metric
lazy from curriculum_debias.report.results import Results, group_cells
lazy from curriculum_debias.report.selection import ExperimentKey


@register_figure(
    "tradeoff",
    title="The trade-off",
    caption="Balanced accuracy of every cell: on each OOD split or slice, against ID. Up and right is better. "
    "The method with the most strategies has a row of its own; in the row of the other methods, the color gives the "
    f"strategy and the marker the method. {BANDS}",
    order=420,
    applies=lambda configs: any({"ood", "slice"} & set(config.roles.values()) for config in configs),
)
def plot_tradeoff(results: Results) -> Figure:
    rows: list[list[ExperimentKey]] = []
    for cells in group_cells(results.list_completed_cells(), 2):
        if results.list_splits(cells[0].task, "slice", "ood"):
            largest = max(group_cells(cells, 3), key=len)
            rows += filter(None, [largest, [cell for cell in cells if cell not in largest]])
    splits = [results.list_splits(cells[0].task, "slice", "ood") for cells in rows]
    figure, grid = style.create_panels(list(map(len, splits)), scale=1.45)
    for cells, names, row in zip(rows, splits, grid, strict=True):
        markers = dict(zip(dict.fromkeys(cell.method for cell in cells), cycle(style.MARKERS)))
        style.label_row(row, cells[0][: 3 if len(markers) == 1 else 2], "balanced accuracy, %")
        for axes, split in select_split_panels(results, cells[0].task, row, names):
            _plot_tradeoff_panel(axes, results, cells, split, markers if len(markers) > 1 else {})
        if len(markers) > 1:
            handles = [Line2D([], [], color="gray", marker=marker, linestyle="none") for marker in markers.values()]
            row[-1].legend(handles, markers, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.1)
    style.add_legend(figure)
    return figure


def _plot_tradeoff_panel(
    axes: Axes, results: Results, cells: list[ExperimentKey], split: str, method_markers: dict[str, str]
) -> None:
    id_split = results.list_splits(cells[0].task, "id")[0]
    axes.set_xlabel(f"ID: {id_split}, %")
    for cell in cells:
        (x, x_error), (y, y_error) = (
            summarize_metric(results, cell, name, "balanced_accuracy") for name in (id_split, split)
        )
        point_style: dict[str, Any] = get_preset_style(results, cell.strategy) | {"markersize": 7, "capsize": 0}
        axes.errorbar([], [], label=cell.strategy, **point_style)
        point_style["marker"] = method_markers.get(cell.method, point_style["marker"])
        axes.errorbar(x, y, y_error, x_error, **point_style)
    axes.locator_params(nbins=6)
    style.expand_axis_near_100(axes)


@register_figure(
    "size",
    title="Accuracy by size",
    caption="Accuracy against the number of trained parameters. A line joins the sizes of one method; the color gives "
    f"the strategy. {BANDS}",
    order=600,
    applies=has_several_methods,
)
def plot_accuracy_by_size(results: Results) -> Figure:
    models = [cells[0][:2] for cells in group_cells(results.list_completed_cells("vanilla"), 2) if len(cells) > 1]
    figure, grid = style.create_panels([len(results.list_splits(task)) for task, _ in models], scale=1.15)
    for (task, backbone), row in zip(models, grid, strict=True):
        style.label_row(row, (task, backbone), "accuracy, %")
        lines: dict[tuple[str, str], list[ExperimentKey]] = {}
        for kind in (kind for kind in dict.fromkeys(results.kinds.values()) if kind not in CONTROLS):
            for cell in (cell for cell in results.list_completed_cells(kind) if cell[:2] == (task, backbone)):
                lines.setdefault((results.get_family(cell), kind), []).append(cell)
        for axes, split in select_split_panels(results, task, row, results.list_splits(task)):
            axes.set(xlabel="trained parameters", xscale="log")
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
            for (family, kind), cells in lines.items():
                counts = [results.get_any_run(cell).record.trainable_parameters for cell in cells]
                means, errors = zip(*(summarize_metric(results, cell, split) for cell in cells), strict=True)
                line_style: dict[str, Any] = style.get_line_style(kind) | {
                    "marker": style.FAMILY_MARKERS[family],
                    "elinewidth": 0.8,
                }
                fill = "white" if kind == "vanilla" else None
                axes.errorbar(
                    counts, means, errors, label=f"{family}, {cells[0].strategy}", markerfacecolor=fill, **line_style
                )
    style.add_legend(figure)
    return figure


@register_figure(
    "sweep",
    title="Alpha and beta",
    caption="The curriculum at several values of alpha and beta, whose published values we do not know. The defaults "
    f"were fixed beforehand, and are not chosen from this figure. {BANDS}",
    order=630,
    applies=has_curriculum_sweep,
)
def plot_curriculum_sweep(results: Results) -> Figure:
    curricula = [cell for cell in results.list_completed_cells() if is_papers_curriculum(results.configs[cell])]
    rows = [cells for cells in group_cells(curricula, 3) if len(cells) > 1]
    figure, grid = style.create_panels([len(results.list_splits(cells[0].task)) for cells in rows], scale=1.15)
    for cells, row in zip(rows, grid, strict=True):
        style.label_row(row, cells[0][:3], "accuracy, %")
        options = {cell: [results.configs[cell].strategy.options[name] for name in ("beta", "alpha")] for cell in cells}
        cells.sort(key=options.__getitem__)
        vanilla = results.get_sibling(cells[0], "vanilla")
        for axes, split in select_split_panels(results, vanilla.task, row, results.list_splits(vanilla.task)):
            means, errors = zip(*(summarize_metric(results, cell, split) for cell in cells), strict=True)
            axes.errorbar(range(len(cells)), means, errors, label="curriculum", **style.get_point_style("curriculum"))
            axes.set_xlim(-0.5, len(cells) - 0.5)
            axes.set_xticks(range(len(cells)), ["β {:g}\nα {:g}".format(*options[cell]) for cell in cells])
            if results.runs[vanilla]:
                mean, deviation = summarize_metric(results, vanilla, split)
                axes.axhline(mean, label=vanilla.strategy, **style.get_line_style("vanilla"))
                axes.axhspan(mean - deviation, mean + deviation, color="black", alpha=0.1, linewidth=0)
    style.add_legend(figure)
    return figure
