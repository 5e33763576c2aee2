"""Sections that quote examples: the least and most forgotten, and generated ones. Only a local page has them."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.report.formats import Table
from curriculum_debias.report.page import ReportSection
from curriculum_debias.report.results import Results
from curriculum_debias.report.tables.forgetting import EXTREME_COUNT, find_extreme_examples, select_forgetting_cells

MAX_TEXT_LENGTH = 300
ROWS_PER_GENERATOR = 4


def create_generated_samples(results: Results) -> dict[str, ReportSection]:
    """For each task, the first rows of each generator in any run's generated.csv."""
    sections = {}
    for task in results.splits:
        rows, row_counts = [], Counter[str]()
        files = [run.directory / "generated.csv" for run in results.finished if run.cell.task == task]
        for path in filter(Path.exists, files):
            with path.open(newline="", encoding="utf-8") as file:
                for row in csv.DictReader(file, restval=""):
                    row_counts[row["generator"]] += 1
                    if row_counts[row["generator"]] <= ROWS_PER_GENERATOR:
                        names = ("generator", "text_a", "text_b", "label")
                        rows.append({name: row[name][:MAX_TEXT_LENGTH] for name in names if row[name]})
        if rows:
            caption = "A sample of the rows that were generated for training. Check that their labels are right."
            sections[f"generated-{task}"] = ReportSection.from_table(Table(f"Generated rows of {task}", caption, rows))
    return sections


def create_forgotten_samples(results: Results, task_directories: Sequence[Path]) -> dict[str, ReportSection]:
    cells = {cell.task: cell for cell in select_forgetting_cells(results) if not results.configs[cell].permute}
    sections = {}
    for directory in (directory for directory in task_directories if directory.name in cells):
        task, title = PreparedTask.open(directory), f"(a) Examples of {directory.name}"
        row_numbers, labels = (task.read_column("train", name) for name in ("row", "label"))
        extremes, texts = find_extreme_examples(results, cells[directory.name]), task.read_texts("train")
        indices = {name: row_numbers.searchsorted(examples.index) for name, examples in extremes.items()}
        rows = [
            {"examples": name, "row": str(row_numbers[index]), "label": labels[index]}
            | {"text": " / ".join(column[index][:MAX_TEXT_LENGTH] for column in texts)}
            for name, group in indices.items()
            for index in group
        ]
        caption = "The least and the most forgotten, with their labels."
        sections[f"examples-{directory.name}"] = (
            ReportSection.from_table(Table(title, caption, rows))
            if texts
            else ReportSection.from_figure(title, caption, _plot_images, task, indices)
        )
    return sections


def _plot_images(task: PreparedTask, indices: dict[str, np.ndarray]) -> Figure:
    figure = Figure((EXTREME_COUNT * 0.85, 2.3), layout="constrained")
    pixels, labels = task.load_pixels(), task.read_column("train", "label")
    for row, (name, group) in enumerate(indices.items()):
        for column, index in enumerate(group):
            axes = figure.add_subplot(2, EXTREME_COUNT, row * EXTREME_COUNT + column + 1, xticks=[], yticks=[])
            axes.imshow(pixels.values[index], "gray_r")
            axes.set_title(labels[index][:12], fontsize=8, parse_math=False)
            axes.set_ylabel("" if column else name.replace(" ", "\n"))
    return figure
