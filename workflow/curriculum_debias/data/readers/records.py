"""JSON and JSON Lines, regardless of the suffix."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from curriculum_debias.data.readers.columns import Row, convert_to_text, count_matching_names, find_column_indices
from curriculum_debias.data.readers.files import (
    BYTE_ORDER_MARK,
    MAX_IN_MEMORY_BYTES,
    MAX_LINE_LENGTH,
    get_format_suffix,
    open_text,
    read_lines,
    read_within_limit,
)
from curriculum_debias.errors import StudyError


def read_json(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    """A key that only some objects lack is an empty cell there."""
    records = _read_records(path, columns, encoding)
    first_records = list(islice(records, 1000))
    keys: list[str | None] = []
    for row_number, record in chain(first_records, records):
        if not isinstance(record, dict):
            raise StudyError(f"{path}, row {row_number}: expected an object with {', '.join(columns)}")
        if not keys:
            find_column_indices(str(path), _list_distinct_keys(first_records), columns)
        if not keys or not all(key in record for key in keys):
            keys = [_find_key(f"{path}, row {row_number}", list(record), column) for column in columns]
        yield row_number, [convert_to_text(path, row_number, record.get(key)) for key in keys]


def _list_distinct_keys(records: Iterable[tuple[int, Any]]) -> list[str]:
    keys = (key for _, record in records if isinstance(record, dict) for key in record)
    return list({key.strip().casefold(): key for key in keys}.values())


def _find_key(location: str, keys: list[str], column: str) -> str | None:
    return keys[find_column_indices(location, keys, [column])[0]] if count_matching_names(keys, [column]) else None


def _read_records(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[tuple[int, Any]]:
    limit = MAX_LINE_LENGTH if get_format_suffix(path) in (".jsonl", ".ndjson") else MAX_IN_MEMORY_BYTES
    lines = (
        (line_number, line) for line_number, line in enumerate(read_lines(path, encoding, limit), 1) if line.strip()
    )
    first_lines = list(islice(lines, 2))
    if not first_lines:
        raise StudyError(f"{path}: it is empty")
    if (
        len(first_lines) == 2
        and first_lines[0][1].rstrip().endswith("}")
        and all(line.lstrip()[0] == "{" for _, line in first_lines)
    ):
        return ((line_number, _parse_json(path, line_number, line)) for line_number, line in chain(first_lines, lines))
    with open_text(path, encoding) as file:
        document = _parse_json(path, 1, read_within_limit(path, file).removeprefix(BYTE_ORDER_MARK))
    return enumerate(_extract_rows(path, document, columns), 1)


def _extract_rows(path: Path, document: Any, columns: Sequence[str]) -> Iterable[Any]:
    """A list of objects, bare or under one key; or an object of columns, as pandas writes by default."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if not count_matching_names(list(document), columns):
        lists = [
            value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        return lists[0] if len(lists) == 1 else [document]
    if not all(isinstance(value, list | dict) for value in document.values()):
        return [document]
    if len(set(map(len, document.values()))) > 1:
        raise StudyError(f"{path}: its columns differ in length")
    table = {name: cells if isinstance(cells, dict) else dict(enumerate(cells)) for name, cells in document.items()}
    return ({name: cells.get(row) for name, cells in table.items()} for row in next(iter(table.values())))


def _parse_json(path: Path, line_number: int, text: str) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise StudyError(f"{path}, line {line_number + error.lineno - 1}: not valid JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise StudyError(
            f"{path}, line {line_number}: the JSON is nested too deeply, or a number is too long"
        ) from error
