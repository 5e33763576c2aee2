"""The one style of all figures. A strategy has a color, and a marker and a line style for black and white."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from curriculum_debias.registry import get_plot_style
from curriculum_debias.storage.files import write_atomically

PANEL_INCHES = 2.9, 2.4
DPI, SCREEN_DPI = 150, 100
TALL_PIXELS = 2400  # a taller figure gets a lower resolution, to keep its page small
RC_PARAMS = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5.5,
    "errorbar.capsize": 2,
    "savefig.dpi": DPI,
    "pdf.fonttype": 42,
}

# A continual study's methods use these strategies' styles.
CONTINUAL_STYLES = {
    "adapter_single": "focal",
    "bihnet_single": "no_sampling",
    "full_sequential": "vanilla",
    "bihnet_vanilla": "reversed",
    "bihnet_ewc": "neither",
    "bihnet_reg": "curriculum",
    "bihnet_reg_no_zf": "no_scheduler",
    "bihnet_mtl": "static",
}
MARKERS = "osD^v<>PXp*hd8H"
FAMILY_MARKERS = {"full": "*", "adapter": "o", "lora": "s", "adalora": "D", "prefix": "^", "prompt": "v", "bitfit": "P"}


def get_line_style(kind: str) -> dict[str, Any]:
    return {"color": get_plot_style(kind).color, "linestyle": get_plot_style(kind).linestyle}


def get_point_style(kind: str) -> dict[str, Any]:
    return {
        "color": get_plot_style(kind).color,
        "marker": get_plot_style(kind).marker,
        "linestyle": "none",
        "elinewidth": 0.8,
    }


def create_panels(widths: Sequence[int], scale: float = 1) -> tuple[Figure, list[list[Axes]]]:
    """`widths` has the number of panels in each row."""
    size = scale * PANEL_INCHES[0] * max(*widths, 2), scale * PANEL_INCHES[1] * len(widths) + 0.5
    figure = Figure(size, layout="constrained")
    grid = figure.add_gridspec(len(widths), max(widths))
    return figure, [[figure.add_subplot(grid[row, i]) for i in range(width)] for row, width in enumerate(widths)]


def create_wrapped_panels(count: int, columns: int = 3, scale: float = 1) -> tuple[Figure, list[Axes]]:
    figure, grid = create_panels([min(columns, count - start) for start in range(0, count, columns)], scale)
    return figure, [axes for row in grid for axes in row]


def compute_mean_and_deviation(values: Sequence[float]) -> tuple[float, float]:
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else 0.0


def label_row(row: Sequence[Axes], names: Iterable[str], quantity: str) -> None:
    row[0].set_ylabel(f"{textwrap.fill(', '.join(names), 34)}\n{quantity}", fontsize=8.5)


def plot_band(axes: Axes, by_seed: Sequence[pd.Series], **plot_style: Any) -> None:
    """The mean over seeds, within one standard deviation."""
    values = np.array(by_seed)
    indices, mean = by_seed[0].index, values.mean(0)
    axes.plot(indices, mean, **plot_style)
    if len(values) > 1:
        deviation = values.std(0, ddof=1)
        axes.fill_between(
            indices, (mean - deviation).clip(0), mean + deviation, color=plot_style["color"], alpha=0.15, linewidth=0
        )


def set_count_x_axis(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def set_log_count_y_axis(axes: Axes, label: str) -> None:
    axes.set(ylabel=label, yscale="log")
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())


def expand_axis_near_100(axes: Axes) -> None:
    """If one strategy lies far to the left, scale the axis by the logarithm of the error, to separate the others."""
    low, high = axes.dataLim.intervalx
    if 101 - low > 3 * (101 - min(high, 100)):
        axes.set_xscale("function", functions=(lambda x: -np.log(np.maximum(101 - x, 0.5)), lambda x: 101 - np.exp(-x)))
        axes.set_xticks([tick for tick in (0, 40, 60, 70, 80, 85, 90, 93, 95, 97, 99) if low - 6 <= tick <= high + 1])
        axes.set_xlabel(f"{axes.get_xlabel()}; stretched towards 100")


def add_legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if not entries:
        return
    columns = max(int(figure.get_figwidth() / (0.7 + 0.07 * max(map(len, entries)))), 1)
    figure.set_figheight(figure.get_figheight() + 0.2 * ((len(entries) - 1) // columns))
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns, handlelength=2.6)


def save_figure(plot: Callable[[Any], Figure], results: Any, stem: Path) -> None:
    with matplotlib.rc_context(RC_PARAMS):  # type: ignore[arg-type]
        figure = plot(results)
        dpi = min(DPI, max(TALL_PIXELS // figure.get_figheight(), SCREEN_DPI))
        for suffix, metadata in ((".png", {}), (".pdf", {"CreationDate": None})):
            with write_atomically(stem.with_suffix(suffix)) as temporary_path:
                figure.savefig(temporary_path, dpi=dpi, metadata=metadata)
            figure.set_layout_engine("none")  # the second format reuses the first one's layout
