"""Finding the requested columns in a header, and converting their cells to text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from curriculum_debias.errors import StudyError

TITLE_LINES = 20
MAX_CHARACTERS = 1_000_000
POSITION = re.compile(r"column_([1-9]\d{0,5})")

Row = tuple[int, list[str]]  # the line or row number, from 1, and the requested cells


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def count_matching_names(header: Sequence[str], columns: Sequence[str]) -> int:
    return len(set(map(_normalize_name, columns)) & set(map(_normalize_name, header)))


def is_headless(header: Sequence[str], columns: Sequence[str]) -> bool:
    """`column_1`, `column_2` and so on name the columns of a file that has no header."""
    return all(map(POSITION.fullmatch, columns)) and not count_matching_names(header, columns)


def create_row_filter(source: object, header: list[str], indices: list[int]) -> Callable[[int, list[str]], bool]:
    """The predicate is false for a blank row and for the header, which concatenated files repeat.

    `indices` are the columns to be read. In a single column, an empty cell is a row.
    """
    if len(header) == 1:
        return lambda _, cells: bool(cells)
    names = list(map(_normalize_name, header))
    spellings, probe_index = {*names, *(name.strip().casefold() for name in header)}, indices[-1]
    compared_indices = indices if len(set(indices)) > 1 else range(len(names))
    compared_names = {names[index] for index in compared_indices}

    def is_data_row(row_number: int, cells: list[str]) -> bool:
        cell = cells[probe_index] if probe_index < len(cells) else ""
        if (key := cell.strip().casefold()) in spellings:
            normalized_cells = list(map(_normalize_name, cells))
            if len(normalized_cells) >= len(names) and all(
                normalized_cells[index] == names[index] for index in compared_indices
            ):
                return False
            if compared_names <= set(normalized_cells):
                raise StudyError(
                    f"{source}, row {row_number}: the header is repeated with its columns in another order"
                )
        return bool(key) or any(map(str.strip, cells))

    return is_data_row


def list_positional_names(width: int) -> list[str]:
    return [f"column_{index + 1}" for index in range(width)]


def find_column_indices(
    location: str, header: Sequence[str], columns: Sequence[str], may_lack_header: bool = False
) -> list[int]:
    column_indices = []
    for column in columns:
        exact_matches = [index for index, name in enumerate(header) if name == column]
        matches = exact_matches or [
            index for index, name in enumerate(header) if _normalize_name(name) == _normalize_name(column)
        ]
        if len(matches) != 1:
            names = ", ".join(repr(name[:40]) for name in header[:20]) or "none"
            if may_lack_header and not count_matching_names(header, columns) and not POSITION.fullmatch(column):
                names += ". If it has no header, name its columns column_1, column_2 and so on"
            raise StudyError(f"{location}: {'more than one' if matches else 'no'} column {column!r}; it has {names}")
        column_indices.append(matches[0])
    return column_indices


def convert_to_text(location: object, row_number: int, value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict | bytes):
        hint = "; multi-label and tokenized columns are not supported" if isinstance(value, list) else ""
        raise StudyError(
            f"{location}, row {row_number}: expected text or a number, found a {type(value).__name__}{hint}"
        )
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # a spreadsheet stores every number as a float
    return "" if value is None or value != value else str(value)  # pandas writes a missing value as NaN
