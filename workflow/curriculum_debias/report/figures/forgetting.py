"""The figures of the experiments of Toneva et al. (2019)."""

lazy import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from curriculum_debias.report.captions import BANDS
from curriculum_debias.report.predicates import ALTERNATING, PRUNING, has_forgetting_events, has_strategy
from curriculum_debias.report.registry import register_figure
from curriculum_debias.report.tables.forgetting import select_forgetting_cells
lazy from curriculum_debias.report import style
lazy from curriculum_debias.report.figures.panels import summarize_metric
lazy from curriculum_debias.report.results import Results, group_cells
lazy from curriculum_debias.report.selection import ExperimentKey


def _format_title(results: Results, cell: ExperimentKey) -> str:
    """The task, with the model where it has several."""
    model_count = len({each[:3] for each in results.cells if each.task == cell.task})
    return cell.task if model_count == 1 else ", ".join(cell[:3])


def _read_seen_examples(results: Results, cell: ExperimentKey) -> pd.DataFrame:
    return pd.concat([run.forgetting for run in results.runs[cell].values()]).query("appearances > 0")


def _plot_histogram(axes: Axes, examples: pd.DataFrame, kind: str, label: str) -> None:
    event_counts = examples.query("learning_events > 0")["forgetting_events"].to_numpy()
    percents = 100 * np.bincount(event_counts, minlength=1) / max(len(examples), 1)
    line_style = style.get_line_style(kind) | {"marker": style.get_point_style(kind)["marker"]}
    axes.plot(np.where(percents > 0, percents, np.nan), label=label, markersize=4, **line_style)
    style.set_count_x_axis(axes, "forgetting events")
    style.set_log_count_y_axis(axes, "% of examples")


@register_figure(
    "events",
    title="(a, f) Events",
    caption="How often the training examples are forgotten in a run, over all seeds; and where it was measured, how "
    "often by chance. Examples that are never learned are not plotted.",
    order=210,
    applies=lambda configs: has_forgetting_events(configs, "vanilla", is_noisy=False),
)
def plot_forgetting_events(results: Results) -> Figure:
    cells = select_forgetting_cells(results)
    figure, panels = style.create_wrapped_panels(len(cells))
    for cell, axes in zip(cells, panels, strict=True):
        axes.set_title(_format_title(results, cell))
        for kind, label in (("vanilla", "in training"), ("chance", "by chance")):
            if results.runs[sibling := results.get_sibling(cell, kind)]:
                _plot_histogram(axes, _read_seen_examples(results, sibling), kind, label)
    style.add_legend(figure)
    return figure


@register_figure(
    "noise",
    title="(b) Events under label noise",
    caption="Forgetting events of the examples whose label was changed, and of the others, each as a fraction of its "
    "own group. The title gives the fraction of the changed ones that is never learned, and so not plotted.",
    order=240,
    applies=lambda configs: has_forgetting_events(configs, "vanilla", is_noisy=True),
)
def plot_label_noise(results: Results) -> Figure:
    cells = select_forgetting_cells(results, is_noisy=True)
    figure, panels = style.create_wrapped_panels(len(cells), scale=1.2)
    for cell, axes in zip(cells, panels, strict=True):
        examples = _read_seen_examples(results, cell)
        flipped = examples.query("flipped")
        _plot_histogram(axes, examples.query("~flipped"), "vanilla", "label kept")
        _plot_histogram(axes, flipped, "reversed", "label changed")
        axes.set_title(f"{_format_title(results, cell)}: {(flipped['learning_events'] == 0).mean():.0%} never learned")
    style.add_legend(figure)
    return figure


@register_figure(
    "halves",
    title="(c) Two halves in turn",
    caption="Training alternates between two halves of the training set, the first half first, and the accuracy on "
    f"both is tracked. Under alternating, the first half is the less forgotten one. {BANDS}",
    order=250,
    applies=lambda configs: has_strategy(configs, *ALTERNATING),
)
def plot_alternating_halves(results: Results) -> Figure:
    rows = group_cells(
        [cell for cell in results.list_completed_cells() if results.kinds[cell.strategy] in ALTERNATING], 3
    )
    figure, grid = style.create_panels(list(map(len, rows)), scale=1.25)
    for cells, row in zip(rows, grid, strict=True):
        for cell, axes in zip(cells, row, strict=True):
            for name, kind in (("first half", "curriculum"), ("second half", "reversed")):
                curves = [run.accuracies[name].iloc[1:] for run in results.runs[cell].values()]  # step 0 is an outlier
                style.plot_band(axes, curves, label=name, **style.get_line_style(kind))
            axes.set(title=f"{_format_title(results, cell)}: {cell.strategy}", ylabel="accuracy, %")
            axes.sharey(row[0])
            style.set_count_x_axis(axes, "step")
    style.add_legend(figure)
    return figure


@register_figure(
    "pruning",
    title="(d) Accuracy by the share removed",
    caption=f"Held-out accuracy after removing the least forgotten training examples, or random ones. {BANDS}",
    order=270,
    applies=lambda configs: has_forgetting_events(configs, *PRUNING),
)
def plot_pruning(results: Results) -> Figure:
    groups = group_cells([cell for kind in PRUNING for cell in select_forgetting_cells(results, kind, None)], 3)
    figure, panels = style.create_wrapped_panels(len(groups), scale=1.2)
    for cells, axes in zip(groups, panels, strict=True):
        split, vanilla = results.list_splits(cells[0].task, "id")[0], results.get_sibling(cells[0], "vanilla")
        for kind, label in zip(PRUNING, ("least forgotten first", "at random"), strict=True):
            pruned = [cell for cell in cells if results.kinds[cell.strategy] == kind]
            if points := sorted((100 * results.configs[cell].strategy.options["share"], cell) for cell in pruned):
                points = [(0, vanilla)] * bool(results.runs[vanilla]) + points
                means, errors = zip(*(summarize_metric(results, cell, split) for _, cell in points), strict=True)
                line_style = style.get_point_style(kind) | style.get_line_style(kind)
                axes.errorbar([percent for percent, _ in points], means, errors, label=label, **line_style)
        axes.set(title=_format_title(results, cells[0]), xlabel="% removed", ylabel="accuracy, %")
    style.add_legend(figure)
    return figure
