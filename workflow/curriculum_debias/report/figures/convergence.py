"""Loss along the run: by strategy, and by the size of the method."""

from collections.abc import Sequence

lazy import matplotlib
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from curriculum_debias.report.captions import BANDS
from curriculum_debias.report.predicates import CONTROLS, has_several_methods
from curriculum_debias.report.registry import register_figure
lazy from curriculum_debias.report import style
lazy from curriculum_debias.report.figures.panels import format_split_title
lazy from curriculum_debias.report.formats import MISSING
lazy from curriculum_debias.report.results import Results, group_cells
lazy from curriculum_debias.report.selection import ExperimentKey

SUBSET_RULE_NAMES = {
    "planted": "planted marker",
    "overlap": "word overlap",
    "bigrams": "top bigrams",
    "scores": "tenth by score",
    "none": "no shortcut",
}


def _list_comparisons(results: Results, cells: Sequence[ExperimentKey]) -> list[list[ExperimentKey]]:
    """For one task and backbone: a strategy of each kind, in the fewest presets of each method that cover its kinds."""
    rows, covered = [], set[tuple[str, str]]()
    for siblings in sorted(
        group_cells(cells, 3), key=lambda each: (-len(each), each[0].method not in style.FAMILY_MARKERS)
    ):
        by_kind: dict[str, ExperimentKey] = {}
        for cell in siblings:
            kind = results.kinds[cell.strategy]
            by_kind[kind] = cell if cell.strategy == kind else by_kind.get(kind, cell)
        if added := {(results.get_family(siblings[0]), kind) for kind in by_kind} - covered:
            covered |= added
            rows.append(list(by_kind.values()))
    rows.sort(key=lambda row: cells.index(row[0]))
    return [row for row in rows if any(results.kinds[cell.strategy] != "vanilla" for cell in row)] or rows


def _plot_loss_panel(axes: Axes, results: Results, cell: ExperimentKey, name: str, **line_style: object) -> None:
    is_subset, rule_name = name not in results.roles[cell.task], SUBSET_RULE_NAMES[results.configs[cell].subsets]
    axes.set_title(f"{name.capitalize()} ({rule_name})" if is_subset else format_split_title(results, cell.task, name))
    style.set_count_x_axis(axes, "step")
    if losses := [run.losses[name] for run in results.runs[cell].values() if name in run.losses]:
        for placeholder in list(axes.texts):
            placeholder.remove()
        style.plot_band(axes, losses, **line_style)
    elif not axes.texts and not axes.lines:
        axes.text(0.5, 0.5, "no such examples" if is_subset else MISSING, transform=axes.transAxes, ha="center")


def _list_first_splits(results: Results, task: str) -> list[str]:
    splits_by_role = (
        results.list_evaluated_splits(task, role) or results.list_splits(task, role) for role in ("id", "ood")
    )
    return [splits[0] for splits in splits_by_role if splits]


@register_figure(
    "convergence",
    title="Convergence",
    caption="Loss along the run, on samples of the training examples that the shortcut classifies correctly (biased) "
    "and wrongly (unbiased), and of the first ID and OOD splits. The panel's title names the shortcut; \"tenth by "
    'score" means that the task has no known one, and the highest and lowest tenth by bias score are used. Each kind '
    f"of strategy and of method has one preset here, and the ablations and baselines have none. {BANDS}",
    order=430,
    applies=lambda configs: (
        any(config.subsets != "none" for config in configs) or not any(config.train.forgetting for config in configs)
    ),
)
def plot_convergence(results: Results) -> Figure:
    rows = [
        row for cells in group_cells(results.list_completed_cells(), 2) for row in _list_comparisons(results, cells)
    ]
    curve_names = [["biased", "unbiased", *_list_first_splits(results, cells[0].task)] for cells in rows]
    figure, grid = style.create_panels(list(map(len, curve_names)))
    for cells, names, row in zip(rows, curve_names, grid, strict=True):
        style.label_row(row, cells[0][:3], "loss")
        main_cells = [cell for cell in cells if results.kinds[cell.strategy] not in set(CONTROLS) - {"reversed"}]
        for cell in main_cells if len(main_cells) > 1 else cells:
            line_style = style.get_line_style(results.kinds[cell.strategy])
            for axes, name in zip(row, names, strict=True):
                _plot_loss_panel(axes, results, cell, name, label=cell.strategy, **line_style)
    style.add_legend(figure)
    return figure


@register_figure(
    "subsets",
    title="Convergence by size",
    caption="Vanilla's loss on the biased and the unbiased training examples, by the fraction of parameters that is "
    f"trained. Darker is larger. {BANDS}",
    order=610,
    applies=has_several_methods,
)
def plot_convergence_by_size(results: Results) -> Figure:
    rows = []
    for cells in (cells for cells in group_cells(results.list_completed_cells("vanilla"), 2) if len(cells) > 1):
        families = [
            [cell for cell in cells if results.get_family(cell) in (name, "full")] for name in style.FAMILY_MARKERS
        ]
        rows += [each for each in families if sum(results.get_family(cell) != "full" for cell in each) > 1] or [cells]
    figure, grid = style.create_panels([2] * len(rows), scale=1.4)
    for cells, row in zip(rows, grid, strict=True):
        style.label_row(row, cells[0][:2], "loss")
        cells.sort(key=lambda cell: -results.get_any_run(cell).trained_percent)
        for index, cell in enumerate(cells):
            line_style = {
                "label": f"{cell.method}, {results.get_any_run(cell).trained_percent:.3g}%",
                "color": matplotlib.colormaps["viridis"](0.85 * index / (len(cells) - 1)),
                "linestyle": ("-", "--", "-.", ":")[index % 4],
            }
            for axes, name in zip(row, ("biased", "unbiased"), strict=True):
                _plot_loss_panel(axes, results, cell, name, **line_style)
        if row[0].lines:
            row[0].legend(handlelength=2.6)
    return figure
