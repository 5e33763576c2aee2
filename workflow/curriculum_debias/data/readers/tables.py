"""Choosing the reader for each file of a source, and translating its errors."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError

from curriculum_debias.data.readers.binary import read_arrow, read_parquet, read_workbook
from curriculum_debias.data.readers.columns import MAX_CHARACTERS, Row
from curriculum_debias.data.readers.delimited import read_delimited
from curriculum_debias.data.readers.files import check_not_placeholder, get_format_suffix, infer_format_suffix
from curriculum_debias.data.readers.records import read_json
from curriculum_debias.data.readers.templates import read_with_templates
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.source_files import list_source_files

MAX_BYTES = 20 * 10**9
READERS: dict[str, Callable[[Path, Sequence[str], str | None], Iterator[Row]]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_delimited),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".arrow", ".feather"], read_arrow),
    ".parquet": read_parquet,
}
UNREADABLE = (
    OSError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    tarfile.TarError,
    pa.ArrowException,
    CalamineError,
)


def read_columns(path: Path, columns: Sequence[str], encoding: str | None = None) -> Iterator[Row]:
    """Every row that is not blank. Column names are matched ignoring case and extra spaces."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError as error:
        raise StudyError(f"{path}: unknown encoding {encoding!r}; expected a name such as cp1252 or utf-16") from error
    files = list_source_files(path)
    return read_with_templates(
        lambda names: chain.from_iterable(_read_file(file, names, encoding) for file in files), columns
    )


def _read_file(path: Path, columns: Sequence[str], encoding: str | None) -> Iterator[Row]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StudyError(f"{path}: it is over the limit of {MAX_BYTES // 10**9} GB")
        check_not_placeholder(path)
        if not (reader := READERS.get(get_format_suffix(path)) or READERS.get(infer_format_suffix(path) or "")):
            raise StudyError(f"{path}: unknown kind of file; the name must end in one of {' '.join(READERS)}")
        for row_number, cells in reader(path, columns, encoding):
            if len("".join(cells)) > MAX_CHARACTERS and max(map(len, cells)) > MAX_CHARACTERS:  # the first is faster
                raise StudyError(f"{path}, row {row_number}: a cell has over {MAX_CHARACTERS:,} characters")
            yield row_number, cells
    except UnicodeError as error:
        raise StudyError(
            f"{path}: it is not {encoding or 'UTF-8'} text; save it as UTF-8, or give its encoding, such as cp1252 or "
            "utf-16, with --encoding (in a study, `encoding`)"
        ) from error
    except UNREADABLE as error:
        raise StudyError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
