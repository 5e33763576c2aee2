"""fastText's format: one example per line, with its label as a `__label__NAME` token before or after the text."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from curriculum_debias.data.readers.columns import Row, find_column_indices, is_headless, list_positional_names
from curriculum_debias.data.readers.files import read_lines

LABEL_TOKEN = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*,)?")
DELIMITED_LINE = re.compile(r".*\t|__label__[^\s,;|]+\s*[,;|]")


def is_fasttext(first_line: str, columns: Sequence[str]) -> bool:
    """A file with a delimiter after its labels is an ordinary table if `columns` are given by position."""
    return bool(LABEL_TOKEN.search(first_line)) and not (is_headless([], columns) and DELIMITED_LINE.match(first_line))


def read_fasttext(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    """The columns are `label` and `text`. Several labels become a list literal, as in a multi-label CSV file."""
    indices = find_column_indices(
        str(path), list_positional_names(2) if is_headless([], columns) else ["label", "text"], columns
    )
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            labels = sorted(set(LABEL_TOKEN.findall(line)))
            cells = [str(labels) if len(labels) > 1 else "".join(labels), LABEL_TOKEN.sub("", line).strip()]
            yield line_number, [cells[index] for index in indices]
