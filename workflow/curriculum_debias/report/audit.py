"""The audit's sections of a page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from curriculum_debias.report.formats import SeedValues, Table
from curriculum_debias.report.page import ReportSection
from curriculum_debias.report.style import create_panels, set_count_x_axis
from curriculum_debias.storage.records import Record, read_record

STRONG_GAIN, WEAK_GAIN = 0.5, 0.1  # fractions of chance's errors that a shortcut removes
MAX_UNSHARED_TEXT = 0.5
DATA_MAP_CAPTION = (
    "Each training example by the auxiliary model's mean probability of its label, and how that varied along the run "
    "(Swayamdipta et al. 2020). At the top are the easy and the biased examples, to the right the ambiguous ones, and "
    "at the bottom the hard and the mislabelled. One that is never learned counts as forgotten in every epoch."
)


def create_audit_sections(directories: Sequence[Path]) -> dict[str, ReportSection]:
    return {
        f"audit-{directory.name}-{name}": section
        for directory in directories
        for name, section in _create_task_sections(directory).items()
    }


def _create_task_sections(directory: Path) -> dict[str, ReportSection]:
    task, findings = directory.name, read_record(directory / "findings.json")
    accuracies = {"chance": findings["chance"], **findings["predictors"]}
    tables = {
        "shortcuts": Table(
            f"Audit of {task}",
            f"{format_verdict(findings)} "
            "Each accuracy is of a logistic regression, on training examples that it was not fitted "
            "to. The strongest shortcuts are the n-grams of the last text, and the high word overlaps, that a lasso "
            "keeps.",
            [
                {"predicted from": name, "mean accuracy over labels, %": SeedValues([value], 1)}
                for name, value in accuracies.items()
            ],
        ),
        "ngrams": Table(
            f"{task}: what gives a label away",
            "Each label's top n-grams, by local mutual information. Those that have nothing to do "
            "with the label's meaning are shortcuts.",
            findings["ngrams"],
        ),
        "errors": Table(
            f"{task}: the likeliest label errors",
            "Where the auxiliary model and the n-grams most doubt the label, relative to their usual confidence in "
            "each class. Examples that defy a shortcut look the same to them, so read before you relabel. Rows count "
            f"from 0; audit/{task}/examples.csv has them all.",
            findings["errors"],
        ),
        "duplicates": Table(
            f"{task}: duplicates",
            "Texts that are equal but for case, spaces and punctuation. Those of an evaluation split flatter its "
            "score. For training itself, these are the repeats of an earlier row.",
            findings["duplicates"],
        ),
    }
    sections = {name: ReportSection.from_table(table) for name, table in tables.items() if table.rows}
    return sections | {
        "map": ReportSection.from_figure(f"{task}: the data map", DATA_MAP_CAPTION, plot_data_map, findings)
    }


def format_verdict(findings: Record) -> str:
    sparse_accuracy, *column_accuracies = findings["predictors"].values()
    sparse_gain, column_gain = (
        (each - findings["chance"]) / (100 - findings["chance"]) for each in (sparse_accuracy, max(column_accuracies))
    )
    if sparse_gain > STRONG_GAIN:
        return "A few features give most labels away: a strong shortcut, unless they are what the task is about."
    if len(column_accuracies) == 2 and column_gain > WEAK_GAIN:
        return "There is a shortcut: one text of the pair predicts the label without the other."
    if sparse_gain > WEAK_GAIN:
        return "A few features predict some labels: a weak shortcut, unless they are what the task is about."
    if (unshared := findings.get("unshared_text", 0)) > MAX_UNSHARED_TEXT:
        return (
            f"The search for shortcuts is inconclusive: {unshared:.0%} of the text is in words that occur in one row "
            "only. There are too few rows, or the text could not be split into words."
        )
    return "No shortcut was found among n-grams and word overlap; there may be other kinds."


def plot_data_map(findings: Record) -> Figure:
    figure, [[map_axes, events_axes]] = create_panels([2], scale=1.3)
    counts = np.array(findings["map"]).T
    image = map_axes.imshow(
        counts, "viridis_r", LogNorm(1, max(counts.max(), 10)), origin="lower", extent=(0, 0.5, 0, 1), aspect="auto"
    )
    figure.colorbar(image, ax=map_axes, format="{x:g}", label="examples")
    map_axes.set(xlabel="standard deviation along the run", ylabel="bias score")
    events_axes.bar(range(len(findings["events"])), findings["events"], color="#777777")
    set_count_x_axis(events_axes, "forgetting events")
    events_axes.set_ylabel("examples")
    map_axes.grid(False)
    return figure
