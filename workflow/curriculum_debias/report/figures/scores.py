"""The bias scores, and the examples that each strategy samples."""

lazy import numpy as np
lazy from matplotlib.colors import LogNorm
lazy from matplotlib.figure import Figure

from curriculum_debias.report.captions import BANDS
from curriculum_debias.report.predicates import BASELINES, has_strategy
from curriculum_debias.report.registry import register_figure
lazy from curriculum_debias.report import style
lazy from curriculum_debias.report.results import Results, group_cells


@register_figure(
    "scores",
    title="What the curriculum draws",
    caption="The bias scores of the training set; how the curriculum's draws move over them from stage to stage; and "
    f"the fraction of unbiased examples among each stage's draws. The baselines draw as vanilla does. {BANDS}",
    order=620,
    applies=lambda configs: has_strategy(configs, "curriculum"),
)
def plot_bias_scores(results: Results) -> Figure:
    curricula = [cell for cell in results.list_completed_cells() if results.kinds[cell.strategy] == "curriculum"]
    preset = results.get_preset("curriculum")
    rows = [min(cells, key=lambda cell: cell.strategy != preset) for cells in group_cells(curricula, 1)]
    figure, grid = style.create_panels([3] * len(rows), scale=1.2)
    for cell, row in zip(rows, grid, strict=True):
        runs, (histogram_axes, draws_axes, unbiased_axes) = results.runs[cell].values(), row
        percents = 100 * np.mean([run.record.score_histogram for run in runs], 0)
        score_edges = np.linspace(0, 1, len(percents) + 1)
        histogram_axes.bar(score_edges[:-1], percents, 1 / len(percents), align="edge", color="#777777")
        histogram_axes.set(title="Bias scores", xlabel="bias score")
        style.set_log_count_y_axis(histogram_axes, "")
        style.label_row(row, cell[:1], "% of examples")

        draws = 100 * np.mean([run.stages.filter(regex="^score_bin_") for run in runs], 0)
        stage_edges = np.arange(len(draws) + 1) - 0.5
        mesh = draws_axes.pcolormesh(
            stage_edges, score_edges, draws.T, cmap="Blues", norm=LogNorm(0.03, 100), rasterized=True
        )
        figure.colorbar(mesh, ax=draws_axes, format="{x:g}%")
        draws_axes.set(title="The curriculum's draws", ylabel="bias score")
        draws_axes.grid(False)

        unbiased_axes.set(title="Unbiased examples", ylabel="% of the stage's draws")
        for kind in (
            kind for kind in dict.fromkeys(results.kinds.values()) if kind not in (*BASELINES, "debiased_focal")
        ):
            cells = [cell] if kind == "curriculum" else results.list_completed_cells(kind)
            if first := next((each for each in cells if each.task == cell.task), None):
                by_seed = [100 * run.stages["unbiased_share"] for run in results.runs[first].values()]
                style.plot_band(unbiased_axes, by_seed, label=first.strategy, **style.get_line_style(kind))
        for axes in (draws_axes, unbiased_axes):
            style.set_count_x_axis(axes, "stage")
    style.add_legend(figure)
    return figure
