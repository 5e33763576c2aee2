"""The prior curriculum alone, self-pacing alone, and both."""

lazy from matplotlib.figure import Figure

from curriculum_debias.report.captions import BANDS
from curriculum_debias.report.predicates import PACED, has_strategy
from curriculum_debias.report.registry import register_figure
from curriculum_debias.report.tables.pacing import group_paced_cells
lazy from curriculum_debias.report import style
lazy from curriculum_debias.report.results import Results


@register_figure(
    "paced",
    title="Self-paced learning along the run",
    caption=f"Accuracy along the run on a sample of the first ID split, whose labels are never flipped. {BANDS}",
    order=310,
    applies=lambda configs: has_strategy(configs, *PACED),
)
def plot_paced_accuracy(results: Results) -> Figure:
    groups = group_paced_cells(results, results.list_completed_cells())
    figure, panels = style.create_wrapped_panels(len(groups), scale=1.35)
    for cells, axes in zip(groups, panels, strict=True):
        split, flipped_fraction = results.list_splits(cells[0].task, "id")[0], results.configs[cells[0]].flip
        for cell in cells:
            runs = [run for run in results.runs[cell].values() if split in run.accuracies]  # not if it changed later
            if curves := [run.accuracies[split].iloc[1:] for run in runs]:
                style.plot_band(axes, curves, label=cell.strategy, **style.get_line_style(results.kinds[cell.strategy]))
        axes.set(title=f"{cells[0].task}, {cells[0].method}: {flipped_fraction:.0%} flipped", ylabel="accuracy, %")
        style.set_count_x_axis(axes, "step")
    style.add_legend(figure)
    return figure
