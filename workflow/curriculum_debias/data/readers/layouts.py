"""Detecting the delimiter and the header of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from curriculum_debias.data.readers.columns import TITLE_LINES, count_matching_names, is_headless, list_positional_names
from curriculum_debias.data.readers.files import MAX_LINE_LENGTH, get_format_suffix, read_lines
from curriculum_debias.errors import StudyError

DELIMITERS = "\t,;|"
SAMPLE_ROWS = 200
EXCEL_HINT = re.compile(rf"sep=([{DELIMITERS}])\n")


class Layout(NamedTuple):
    skipped_lines: int  # up to and including the header
    delimiter: str
    header: list[str]


def parse_lines(lines: Iterable[str], delimiter: str, **options: Any) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", **options)


def has_space_after_delimiter(cells: list[str]) -> bool:
    """This distinguishes punctuation from a delimiter. `cells` must have been parsed without `skipinitialspace`."""
    return any(cell.startswith(" ") and cell.strip() for cell in cells[1:])


def detect_layout(path: Path, columns: Sequence[str], encoding: str | None) -> Layout:
    """The header is the line, under any delimiter, that contains the most names in `columns`."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    lines = list(islice(read_lines(path, encoding), TITLE_LINES))
    default_delimiter = "," if get_format_suffix(path) == ".csv" else "\t"
    candidates = [
        Layout(line_number, delimiter, next(parse_lines([line], delimiter), []))
        for line_number, line in enumerate(lines, 1)
        if line.strip()
        for delimiter in DELIMITERS
    ]
    if not candidates:
        raise StudyError(f"{path}: it is empty")

    def rank_layout(layout: Layout) -> tuple[int, ...]:
        name_count = count_matching_names(layout.header, columns)
        return name_count, len(layout.header) > 1, -layout.skipped_lines, layout.delimiter == default_delimiter

    layout = max(candidates, key=rank_layout)
    if not is_headless(layout.header, columns):
        return layout
    if hint := EXCEL_HINT.fullmatch(lines[0]):
        skipped_lines, delimiter = 1, hint[1]
    else:
        first_rows = {candidate.delimiter: candidate.header for candidate in candidates[: len(DELIMITERS)]}
        skipped_lines, delimiter = 0, _detect_delimiter(path, columns, encoding, default_delimiter, first_rows)
    data_lines = islice(read_lines(path, encoding), skipped_lines, None)
    first_row = next(_omit_blank_rows(parse_lines(data_lines, delimiter)), [])
    if delimiter == "\t":  # a quote may be an ordinary character
        first_row = max(first_row, next(filter(str.strip, lines[skipped_lines:]), "").split("\t"), key=len)
    return Layout(skipped_lines, delimiter, list_positional_names(len(first_row)))


def _detect_delimiter(
    path: Path, columns: Sequence[str], encoding: str | None, default_delimiter: str, first_rows: dict[str, list[str]]
) -> str:
    """For a file with no header. `first_rows` has the cells of its first line under each delimiter."""
    present_delimiters = [delimiter for delimiter in DELIMITERS if len(first_rows[delimiter]) > 1]
    if default_delimiter == "\t" and default_delimiter in present_delimiters:
        return default_delimiter
    consistent_delimiters = [
        delimiter for delimiter in DELIMITERS if _is_consistent_delimiter(path, encoding, delimiter)
    ]
    if len(consistent_delimiters) > 1:
        raise StudyError(
            f"{path}: the delimiter is ambiguous, since both {consistent_delimiters[0]!r} and "
            f"{consistent_delimiters[1]!r} split every row; add a header line"
            + ", or rename it to .tsv"
            * ("\t" in consistent_delimiters)
        )
    if list(columns) != list_positional_names(1):
        return next(iter(consistent_delimiters or present_delimiters), default_delimiter)
    # Only the first column is read, so the file may be a list of texts, which a wrong delimiter would truncate.
    if default_delimiter == "," and consistent_delimiters:
        return consistent_delimiters[0]
    if ambiguous := consistent_delimiters or [
        delimiter for delimiter in present_delimiters if delimiter in (default_delimiter, "\t")
    ]:
        raise StudyError(
            f"{path}: {ambiguous[0]!r} may be a delimiter or a part of the text; add a header line, "
            "and name the file .txt if each line is one text"
        )
    return default_delimiter


def _is_consistent_delimiter(path: Path, encoding: str | None, delimiter: str) -> bool:
    """Whether it splits the first rows into equally many cells, and is not followed by a space in most of them."""
    try:
        rows = list(islice(_omit_blank_rows(csv.reader(read_lines(path, encoding), delimiter=delimiter)), SAMPLE_ROWS))
    except csv.Error:
        return False
    widths = set(map(len, rows))
    is_punctuation = delimiter != "\t" and sum(map(has_space_after_delimiter, rows)) >= len(rows) / 2
    return len(widths) == 1 and widths != {1} and not is_punctuation


def _omit_blank_rows(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    return (cells for cells in rows if any(map(str.strip, cells)))
