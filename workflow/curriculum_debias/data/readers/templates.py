"""Columns that are built from others: `format:{title} [SEP] {body}`."""

import re
from collections.abc import Callable, Iterator, Sequence

from curriculum_debias.data.readers.columns import Row

TEMPLATE_PREFIX = "format:"
FIELD_PATTERN = re.compile(r"\{([^{}]+)\}")


def read_with_templates(read_rows: Callable[[Sequence[str]], Iterator[Row]], columns: Sequence[str]) -> Iterator[Row]:
    """`read_rows` takes the names of stored columns."""
    if not any(map(_is_template, columns)):
        return read_rows(columns)
    names = [
        name for column in columns for name in (FIELD_PATTERN.findall(column) if _is_template(column) else [column])
    ]
    return (
        (number, _fill_columns(columns, dict(zip(names, cells, strict=True)))) for number, cells in read_rows(names)
    )


def _is_template(column: str) -> bool:
    return column.startswith(TEMPLATE_PREFIX) and bool(FIELD_PATTERN.search(column))


def _fill_columns(columns: Sequence[str], cells: dict[str, str]) -> list[str]:
    return [cells[column] if column in cells else _fill_template(column, cells) for column in columns]


def _fill_template(template: str, cells: dict[str, str]) -> str:
    """Cells are stripped, as a text column's are. If all are empty, the row has no text."""
    values = {name: cells[name].strip() for name in FIELD_PATTERN.findall(template)}
    text = FIELD_PATTERN.sub(lambda field: values[field[1]], template.removeprefix(TEMPLATE_PREFIX))
    return text if any(values.values()) else ""
