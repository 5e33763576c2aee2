"""A table, and its cells as text and as plain numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, NamedTuple

from curriculum_debias.report.statistics import Estimate
from curriculum_debias.storage.records import Record

MISSING = "missing"
CONTEXT_COLUMNS = ("task", "backbone", "method")


class SeedValues(NamedTuple):
    """A value for each finished seed."""

    values: list[float]
    planned_count: int


class TableSection(NamedTuple):
    """A part of a table as text. The context that all its rows share is in the heading."""

    heading: str
    columns: list[str]
    rows: list[list[str]]
    is_numeric: list[bool]
    best_cells: set[tuple[int, int]]  # row and column indices


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: list[Record]
    by_task: bool = False  # one section for each task, with its own columns
    best_columns: str = ""  # a regular expression for the columns whose highest mean is bold
    means_first: bool = False  # in CSV, the deviations come after all the means
    reshape_csv: Callable[[list[Record]], list[Record]] = list

    def list_sections(self) -> Iterator[TableSection]:
        for task in dict.fromkeys(row["task"] if self.by_task else None for row in self.rows):
            rows = [row for row in self.rows if task is None or row["task"] == task]
            values = {name: {row[name] for row in rows if row.get(name)} for name in CONTEXT_COLUMNS}
            shared = {name: each.pop() for name, each in values.items() if len(each) == 1}
            columns = [name for name in list_columns(rows) if name not in shared]
            is_numeric = [any(not isinstance(row.get(name), str | None) for row in rows) for name in columns]
            texts = [[format_value(row.get(name)) for name in columns] for row in rows]
            best_cells = set(self._find_best_cells(rows, columns))
            yield TableSection(", ".join(shared.values()), columns, texts, is_numeric, best_cells)

    def _find_best_cells(self, rows: list[Record], columns: list[str]) -> Iterator[tuple[int, int]]:
        """Rows are compared within a task, backbone and split, at the precision that is shown."""
        means: dict[tuple, dict[tuple[int, int], float]] = defaultdict(dict)
        for row_index, row in enumerate(rows):
            for column_index, name in enumerate(columns):
                value = row.get(name)
                if isinstance(value, SeedValues) and value.values and re.fullmatch(self.best_columns, name, re.DOTALL):
                    key = name, *map(row.get, ("task", "backbone", "split"))
                    means[key][row_index, column_index] = round(fmean(value.values), 1)
        for group in means.values():
            lowest, highest = min(group.values()), max(group.values())
            yield from (cell for cell, mean in group.items() if mean == highest > lowest)

    def list_plain_rows(self) -> list[Record]:
        """With one number to a column."""
        rows = self.reshape_csv(self.rows)
        first_columns = dict.fromkeys(list_columns(rows) if self.means_first else [])
        return [first_columns | dict(_flatten_row(row)) for row in rows]


def format_value(value: Any) -> str:
    match value:
        case SeedValues([], _):
            return MISSING
        case SeedValues(values, planned_count):
            deviation = f" ± {stdev(values):.1f}" if len(values) > 1 else ""
            return f"{fmean(values):.1f}{deviation}" + f" ({len(values)} of {planned_count})" * (
                len(values) < planned_count
            )
        case Estimate(mean, low, high, _):
            digits = 1 if abs(mean) >= 10 else 2 if abs(mean) >= 0.1 else 3
            interval = "one seed" if math.isnan(low) else f"{low:.{digits}f} to {high:.{digits}f}"
            return f"{mean:.{digits}f} ({interval})".replace("-", "−")
        case float():
            return f"{value:.3g}".replace("-", "−")
        case int():
            return f"{value:,}"
        case _:
            return "" if value is None else str(value)


def list_columns(rows: Sequence[Record]) -> list[str]:
    return list({name: None for row in rows for name in row})


def _flatten_row(row: Record) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        match value:
            case SeedValues(values, _):
                yield name, fmean(values) if values else None
                yield f"{name}_sd", stdev(values) if len(values) > 1 else None
                yield f"{name}_seeds", len(values)
            case Estimate():
                yield from zip((name, f"{name}_low", f"{name}_high", f"{name}_seeds"), value, strict=True)
            case _:
                yield name, value
