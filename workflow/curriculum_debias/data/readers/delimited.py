"""CSV and TSV, with any of the usual delimiters regardless of the suffix."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from curriculum_debias.data.readers.columns import MAX_CHARACTERS, Row, create_row_filter, find_column_indices
from curriculum_debias.data.readers.fasttext import is_fasttext, read_fasttext
from curriculum_debias.data.readers.files import get_format_suffix, read_lines
from curriculum_debias.data.readers.layouts import detect_layout, has_space_after_delimiter, parse_lines
from curriculum_debias.errors import StudyError


def read_delimited(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    if is_fasttext(next(filter(str.strip, read_lines(path, encoding)), ""), columns):
        return read_fasttext(path, columns, encoding)
    skipped_lines, delimiter, header = detect_layout(path, columns, encoding)
    indices = find_column_indices(str(path), header, columns, may_lack_header=True)
    is_data_row = create_row_filter(path, header, indices)
    csv.field_size_limit(MAX_CHARACTERS)

    def read_rows(quoting: Any) -> Iterator[Row]:
        last_line = ""
        lines = (last_line := line for line in islice(read_lines(path, encoding), skipped_lines, None))
        reader = parse_lines(lines, delimiter, quoting=quoting, strict=True)
        line_number = skipped_lines + 1
        try:
            for cells in reader:
                if is_data_row(line_number, cells):
                    if len(cells) != len(header):
                        _check_width(f"{path}, line {line_number}", cells, len(header), last_line, delimiter)
                    yield line_number, [cells[index] for index in indices]
                line_number = skipped_lines + 1 + reader.line_num
        except csv.Error as error:
            cause = f"a cell has over {MAX_CHARACTERS:,} characters" if "limit" in str(error) else "a stray quote"
            raise StudyError(f"{path}, line {line_number}: {cause} ({error})") from error

    def count_rows(quoting: Any) -> int | None:
        try:
            return sum(1 for _ in read_rows(quoting))
        except StudyError:
            return None

    if len(header) == 1 and skipped_lines and delimiter == "," and count_rows(csv.QUOTE_MINIMAL) is None:
        delimiter = "\t"  # a spreadsheet whose delimiter is the semicolon leaves the commas of a single column unquoted
    # GLUE's TSV files have no quoting. If every line is a complete row, quotes may not merge or break rows.
    line_count = count_rows(csv.QUOTE_NONE) if delimiter == "\t" else None
    if line_count is None:
        return read_rows(csv.QUOTE_MINIMAL)
    row_count = count_rows(csv.QUOTE_MINIMAL)
    is_text_list = not skipped_lines and get_format_suffix(path) == ".txt"
    may_span_lines = len(header) == 1 and not is_text_list and row_count is not None
    return read_rows(csv.QUOTE_MINIMAL if row_count == line_count or may_span_lines else csv.QUOTE_NONE)


def _check_width(location: str, cells: list[str], width: int, line: str, delimiter: str) -> None:
    """Trailing empty cells are accepted, unless an unquoted `, ` in a text has shifted the row's cells."""
    is_shifted = delimiter != "\t" and has_space_after_delimiter(next(csv.reader([line], delimiter=delimiter)))
    if len(cells) < width or any(map(str.strip, cells[width:])) or is_shifted:
        hint = ", or name the file .txt if each line is one text" if width == 1 and delimiter == "," else ""
        raise StudyError(
            f"{location}: {len(cells)} cells under {width} column names; look for a stray separator or quote{hint}"
        )
