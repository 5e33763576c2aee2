"""The tables and figures of a continual study."""

from collections.abc import Callable, Sequence
from functools import partial

lazy import numpy as np
lazy from matplotlib.figure import Figure

from curriculum_debias.config.settings import MULTITASK_METHOD, SINGLE_TASK_METHODS
from curriculum_debias.report.captions import BANDS
from curriculum_debias.report.registry import register_figure, register_table
from curriculum_debias.storage.records import Record
lazy from curriculum_debias.report import style
lazy from curriculum_debias.report.formats import SeedValues
lazy from curriculum_debias.report.streams import Streams, collect_seed_values

EXACT_MATCH = "Exact match in percent: mean ± standard deviation over seeds."
# Final, instant and few-shot accuracy on CLIF-26 with BART-base.
PUBLISHED_ACCURACIES = {
    "adapter_single": (None, 74.98, 59.00),
    "bihnet_single": (None, 76.67, 52.66),
    "full_sequential": (19.73, 79.92, 58.96),
    "bihnet_vanilla": (53.15, 79.90, 58.76),
    "bihnet_ewc": (56.15, 78.73, 58.36),
    "bihnet_reg": (77.22, 80.24, 60.09),
    "bihnet_reg_no_zf": (78.78, None, 59.01),
    "bihnet_mtl": (78.20, None, 59.22),
    "majority": (55.22, None, 47.04),
}

BySeed = dict[int, float | None]
register_continual_table = partial(register_table, continual=True)
register_continual_figure = partial(register_figure, continual=True)


def _has_rules(configs: Sequence[Record], *rules: str) -> bool:
    return set(rules) <= {config["cell"]["rule"] for config in configs}


def _combine_by_seed(
    treatment: BySeed, control: BySeed, combine: Callable[[float, float], float | None]
) -> SeedValues | None:
    pairs = {seed: (treatment[seed], control[seed]) for seed in treatment if seed in control}
    return collect_seed_values(
        {seed: None if one is None or other is None else combine(one, other) for seed, (one, other) in pairs.items()}
    )


@register_continual_table(
    "continual",
    title="Continual learning",
    caption="Means over tasks. Instant is right after an upstream task, final is after the last one, and forgetting is "
    "their difference; few-shot is on unseen tasks. The single methods train one model for each task, and "
    f"bihnet_mtl one on all at once. Majority gives each evaluation split's most frequent answer. {EXACT_MATCH}",
    order=0,
    best_columns="final|instant|few_shot",
    means_first=True,
)
def tabulate_methods(streams: Streams) -> list[Record]:
    rows: list[Record] = []
    for method in streams.methods:
        final, instant = streams.get_final_accuracy(method), streams.get_instant_accuracy(method)
        means = {
            "final": collect_seed_values(final),
            "instant": collect_seed_values(instant),
            "few_shot": collect_seed_values(streams.get_few_shot_accuracy(method)),
        }
        rows.append({"method": method, **means, "forgetting": _combine_by_seed(instant, final, float.__sub__)})
    upstream, few_shot = (
        collect_seed_values(streams.get_majority_accuracy(tasks)) for tasks in (streams.stream, streams.few_shot_tasks)
    )
    return [*rows, {"method": "majority", "final": upstream, "instant": upstream, "few_shot": few_shot}]


@register_continual_table(
    "gains",
    title="Relative gains",
    caption="In percent of the single-task models' accuracy, paired by seed: mean ± standard deviation.",
    order=50,
    best_columns=".+",
)
def tabulate_gains(streams: Streams) -> list[Record]:
    def compute_relative_gain(treatment: float, control: float) -> float | None:
        return 100 * (treatment / control - 1) if control else None

    metrics: Record = {"instant": streams.get_instant_accuracy, "few_shot": streams.get_few_shot_accuracy}
    return [
        {"method": method}
        | {
            f"{name} over {control}": _combine_by_seed(
                get_accuracy(method), get_accuracy(control), compute_relative_gain
            )
            for name, get_accuracy in metrics.items()
            for control in SINGLE_TASK_METHODS
            if get_accuracy(control)
        }
        for method in streams.methods
        if method not in SINGLE_TASK_METHODS and set(SINGLE_TASK_METHODS) & set(streams.methods)
    ]


@register_continual_table(
    "matrix", title="Task by task", caption=f"Each upstream task's accuracy, after each one. {EXACT_MATCH}", order=20
)
def tabulate_upstream_tasks(streams: Streams) -> list[Record]:
    return [
        {"method": method, "after": "all" if method == MULTITASK_METHOD else after}
        | {
            f"on {task}": collect_seed_values(streams.get_upstream_accuracy(method, seen, task))
            for task in streams.stream
        }
        for method in streams.methods
        for seen, after in enumerate(streams.stream, 1)
        if streams.get_upstream_accuracy(method, seen)
    ]


@register_continual_table(
    "few_shot",
    title="Few-shot tasks",
    caption=f"Each is a mean over the task's draws. {EXACT_MATCH}",
    order=40,
    applies=lambda configs: _has_rules(configs, "few_shot"),
    best_columns=".+",
)
def tabulate_few_shot_tasks(streams: Streams) -> list[Record]:
    tasks = streams.few_shot_tasks
    rows: list[Record] = [
        {
            "method": method,
            "upstream tasks seen": seen,
            "mean": collect_seed_values(streams.get_few_shot_accuracy(method, seen)),
        }
        | {f"on {task}": collect_seed_values(streams.get_few_shot_accuracy(method, seen, task)) for task in tasks}
        for method in streams.methods
        for seen in range(len(streams.stream) + 1)
        if streams.get_few_shot_accuracy(method, seen)
    ]
    rows.append(
        {"method": "majority", "mean": collect_seed_values(streams.get_majority_accuracy(tasks))}
        | {f"on {task}": collect_seed_values(streams.get_majority_accuracy([task])) for task in tasks}
    )
    return rows


def _has_few_shot_control(configs: Sequence[Record]) -> bool:
    methods = {config["cell"]["method"] for config in configs if config["cell"]["rule"] == "few_shot"}
    return {method in SINGLE_TASK_METHODS for method in methods} == {False, True}


@register_continual_table(
    "few_shot_effects",
    title="Few-shot effect of upstream training",
    caption="Few-shot accuracy after the whole stream, minus that of a single-task model, in points. The 95% intervals "
    "are paired, and count seeds and evaluation examples; they hold for these tasks and draws.",
    order=45,
    applies=_has_few_shot_control,
)
def tabulate_few_shot_effects(streams: Streams) -> list[Record]:
    return [
        {"method": method, "over": control, "mean": streams.estimate_few_shot_effect(method, control)}
        | {f"on {task}": streams.estimate_few_shot_effect(method, control, task) for task in streams.few_shot_tasks}
        for method in streams.methods
        for control in SINGLE_TASK_METHODS
        if method not in SINGLE_TASK_METHODS and control in streams.methods
    ]


@register_continual_table(
    "learning_rates",
    title="Learning rate tuning",
    caption="Exact match in percent on held-out training rows of the tuning tasks, after training on each as an "
    "upstream task and as a few-shot task. The rate with the highest sum is selected; a diverged trial counts as 0.",
    order=55,
    applies=lambda configs: any("tuning" in config for config in configs),
)
def tabulate_learning_rates(streams: Streams) -> list[Record]:
    return [
        {"family": family, **trial, "selected": "yes" if trial["learning_rate"] == record["selected"] else None}
        for family, record in streams.get_tuning_records().items()
        for trial in record["trials"]
    ]


@register_continual_table(
    "clif26",
    title="Beside the paper",
    caption="The paper's figures are for BART-base on 9 upstream and 17 few-shot tasks. Unless this study is that one, "
    "compare the order of the methods, and not the numbers.",
    order=60,
    best_columns=".+",
)
def tabulate_published_results(streams: Streams) -> list[Record]:
    rows = []
    for summary in tabulate_methods(streams):
        row = {"method": summary["method"]}
        for name, accuracy in zip(
            ("final", "instant", "few_shot"), PUBLISHED_ACCURACIES[summary["method"]], strict=True
        ):
            row |= {name: summary[name], f"paper {name}": accuracy and SeedValues([accuracy], 1)}
        rows.append(row)
    return rows


def _get_points(by_position: dict[int, BySeed]) -> tuple[list[int], np.ndarray, np.ndarray]:
    values = {
        index: seed_values.values
        for index, by_seed in by_position.items()
        if (seed_values := collect_seed_values(by_seed)) and seed_values.values
    }
    means, deviations = np.array(list(map(style.compute_mean_and_deviation, values.values()))).reshape(-1, 2).T
    return list(values), means, deviations


def _get_plot_style(method: str) -> Record:
    return (
        style.get_point_style(style.CONTINUAL_STYLES[method])
        | style.get_line_style(style.CONTINUAL_STYLES[method])
        | {"label": method}
    )


@register_continual_figure(
    "stream",
    title="Along the stream",
    caption="Each upstream task's accuracy, from when it is learned to the end of the stream. The grey line is its "
    f"majority baseline; a model falls below it when it gives another task's answers. {BANDS}",
    order=10,
    applies=lambda configs: _has_rules(configs, "upstream"),
)
def plot_stream(streams: Streams) -> Figure:
    indices = range(1, len(streams.stream) + 1)
    figure, grid = style.create_wrapped_panels(len(indices), columns=4 if len(indices) == 4 else 3)
    for task, axes in zip(streams.stream, grid, strict=True):
        for method in streams.methods:
            axes.errorbar(
                *_get_points({seen: streams.get_upstream_accuracy(method, seen, task) for seen in indices}),
                **_get_plot_style(method),
            )
        if majority := streams.get_majority_accuracy([task])[0]:
            axes.axhline(majority, color="#999999", linewidth=1, zorder=1)
        axes.set(title=task, xlim=(0.6, len(indices) + 0.4), ylim=(-4, 100))
        style.set_count_x_axis(axes, "upstream tasks seen")
    grid[0].set_ylabel("exact match, %")
    style.add_legend(figure)
    return figure


@register_continual_figure(
    "transfer",
    title="Few-shot accuracy along the stream",
    caption="Mean few-shot accuracy against the number of upstream tasks seen. The single methods have seen none. "
    f"Points are offset horizontally. {BANDS}",
    order=30,
    applies=lambda configs: _has_rules(configs, "upstream", "few_shot"),
)
def plot_transfer(streams: Streams) -> Figure:
    figure, [[axes]] = style.create_panels([1], scale=1.3)
    for index, method in enumerate(streams.methods):
        indices, means, deviations = _get_points(
            {seen: streams.get_few_shot_accuracy(method, seen) for seen in range(len(streams.stream) + 1)}
        )
        axes.errorbar(
            np.add(indices, 0.05 * (index - len(streams.methods) / 2)), means, deviations, **_get_plot_style(method)
        )
    axes.set_ylabel("few-shot exact match, %")
    style.set_count_x_axis(axes, "upstream tasks seen")
    style.add_legend(figure)
    return figure
