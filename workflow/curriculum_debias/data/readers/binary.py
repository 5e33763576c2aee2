"""Parquet, Arrow and spreadsheets."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook

from curriculum_debias.data.readers.columns import (
    TITLE_LINES,
    Row,
    convert_to_text,
    count_matching_names,
    create_row_filter,
    find_column_indices,
    is_headless,
    list_positional_names,
)
from curriculum_debias.data.readers.files import is_compressed, read_bytes
from curriculum_debias.errors import StudyError

BATCH_ROWS = 10_000


def _open_seekable(path: Path) -> IO[bytes]:
    return io.BytesIO(read_bytes(path)) if is_compressed(path) else path.open("rb")


def read_parquet(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    with _open_seekable(path) as file:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = [
            table.schema_arrow.names[index]
            for index in find_column_indices(str(path), table.schema_arrow.names, columns)
        ]
        yield from _read_batches(path, table.schema_arrow, table.iter_batches(BATCH_ROWS, columns=names), names)


def read_arrow(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    with _open_seekable(path) as file:
        is_stream = file.read(6) != b"ARROW1"
        file.seek(0)
        reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file)
        batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        parts = (batch.slice(start, BATCH_ROWS) for batch in batches for start in range(0, len(batch), BATCH_ROWS))
        names = [reader.schema.names[index] for index in find_column_indices(str(path), reader.schema.names, columns)]
        yield from _read_batches(path, reader.schema, parts, names)


def _read_batches(path: Path, schema: pa.Schema, batches: Iterable[Any], names: Sequence[str]) -> Iterator[Row]:
    decoders = [_create_label_decoder(schema, name) for name in names]
    rows = chain.from_iterable(zip(*(batch[name].to_pylist() for name in names), strict=True) for batch in batches)
    for row_number, cells in enumerate(rows, 1):
        yield (
            row_number,
            [convert_to_text(path, row_number, decode(cell)) for decode, cell in zip(decoders, cells, strict=True)],
        )


def _create_label_decoder(schema: pa.Schema, name: str) -> Callable[[Any], Any]:
    """Files from the Hub store a label as a number, and its name in their schema."""
    if b"huggingface" in (schema.metadata or {}) and pa.types.is_int64(schema.field(name).type):
        match json.loads(schema.metadata[b"huggingface"]):
            case {"info": {"features": dict(features)}} if isinstance(feature := features.get(name), dict):
                if feature.get("_type") == "ClassLabel":
                    return dict(enumerate(feature.get("names") or range(feature["num_classes"]))).get
    return lambda cell: cell


def read_workbook(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    """The one sheet that has `columns`."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names}

    def read_sheet(name: str) -> Iterator[Row]:
        for row_number, cells in enumerate(sheets[name].iter_rows(), 1):
            yield row_number, [convert_to_text(path, row_number, cell) for cell in cells]

    headers = [(name, *row) for name in sheets if sheets[name].height for row in islice(read_sheet(name), TITLE_LINES)]
    if not any(any(cells) for *_, cells in headers):
        raise StudyError(f"{path}: it is empty")
    name, skipped_rows, header = max(headers, key=lambda candidate: count_matching_names(candidate[2], columns))
    if is_headless(header, columns):
        skipped_rows, header = 0, list_positional_names(len(header))
    column_indices = find_column_indices(str(path), header, columns, may_lack_header=True)
    if other_sheets := {
        candidate[0]
        for candidate in headers
        if not skipped_rows or count_matching_names(candidate[2], columns) == len(columns)
    } - {name}:
        raise StudyError(
            f"{path}: the sheets {name!r} and {min(other_sheets)!r} both have these columns; save one separately"
        )
    is_data_row = create_row_filter(path, header, column_indices)
    data_rows = (row for row in islice(read_sheet(name), skipped_rows, None) if is_data_row(*row))
    return ((row_number, [cells[index] for index in column_indices]) for row_number, cells in data_rows)
