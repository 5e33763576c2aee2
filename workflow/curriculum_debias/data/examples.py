"""One split as tables of labelled examples: `row`, `text_a`, `text_b` for pairs, `label`, and any `group`."""

import ast
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data import synthetic
from curriculum_debias.data.labels import NUMBER, LabelResolver
from curriculum_debias.data.readers import Row, read_columns
from curriculum_debias.errors import StudyError

TEXT_COLUMNS = ("text_a", "text_b")
CHUNK_ROWS, CHUNK_CHARACTERS = 20_000, 10**7
MAX_ROWS = 50_000_000
MAX_DISTINCT = {"label": 1000, "group": 200}
BYTES_LITERAL = re.compile(r"""b'([^'\\]|\\.)*'|b"([^"\\]|\\.)*\"""")
TOTAL_TEXT = re.compile(r"(grand )?total:?|sum:?", re.I)
SURROGATE = re.compile("[\ud800-\udfff]")

log = logging.getLogger(__name__)


def clean_text(raw: str) -> str:
    """An unpaired surrogate, which JSON can encode, becomes the replacement character."""
    return raw.strip() if raw.isascii() else unicodedata.normalize("NFC", SURROGATE.sub("\ufffd", raw).strip())


def list_text_columns(examples: pd.DataFrame) -> list[str]:
    return [column for column in TEXT_COLUMNS if column in examples]


def iterate_chunks(rows: Iterable[Row], size: int = CHUNK_ROWS) -> Iterator[list[list[str]]]:
    """The cleaned cells, in chunks of at most `size` rows and about CHUNK_CHARACTERS characters."""
    cells = map(itemgetter(1), rows)
    while True:
        chunk, character_count = [], 0
        for row_cells in islice(cells, size):
            chunk.append(list(map(clean_text, row_cells)))
            if (character_count := character_count + len("".join(row_cells))) > CHUNK_CHARACTERS:
                break
        if not chunk:
            return
        yield chunk


class Examples:
    """Iterates over a file in chunks. `left_out` then counts the rows with no label, and those with no text."""

    def __init__(self, path: Path, split: SplitConfig) -> None:
        self.path, self.split = path, split
        self.text_columns = list(TEXT_COLUMNS[: len(split.text)])
        self.left_out: Counter[str] = Counter()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        row_count, resolver = 0, LabelResolver(self.path, self.split.labels, self.split.threshold)
        distinct_values: dict[str, set[str]] = {"label": set()} | ({"group": set()} if self.split.group else {})
        last_row = None
        for chunk in self._read_chunks():
            chunk.insert(0, "row", row_count + np.arange(len(chunk)))
            if (row_count := row_count + len(chunk)) > MAX_ROWS:
                raise StudyError(f"{self.path}: it is over the limit of {MAX_ROWS:,} rows")
            chunk["label"] = resolver.resolve_cells(chunk["label"])
            if self.split.bytes_literals:
                chunk[self.text_columns] = chunk[self.text_columns].map(_decode_bytes_literal)
            chunk = self._omit_rows(chunk, chunk["label"] == "", "label")
            chunk = self._omit_rows(chunk, (chunk[self.text_columns] == "").all(axis=1), "text")
            for column, values in distinct_values.items():
                values.update(chunk[column].unique())
                if len(values) > MAX_DISTINCT[column]:
                    resolver.check_single_label()
                    name = getattr(self.split, column)
                    raise StudyError(f"{self.path}: the column {name!r} has over {MAX_DISTINCT[column]:,} {column}s")
            if len(chunk):
                last_row = chunk.iloc[-1]
                yield chunk
        if last_row is not None:
            self._check_not_total(last_row, resolver)
        self._check_complete(row_count, resolver)

    def _read_chunks(self) -> Iterator[pd.DataFrame]:
        split = self.split
        if split.source.startswith(synthetic.SCHEME):
            yield synthetic.generate_reviews(split.source, split.rows or 1000)
            return
        columns = dict(zip(self.text_columns, split.text, strict=True)) | {"label": split.label}
        if split.group:
            columns["group"] = split.group
        for chunk in iterate_chunks(read_columns(self.path, list(columns.values()), split.encoding)):
            yield pd.DataFrame(chunk, columns=list(columns))

    def _omit_rows(self, chunk: pd.DataFrame, is_missing: pd.Series, field: str) -> pd.DataFrame:
        self.left_out += Counter({field: int(is_missing.sum())})
        return chunk[~is_missing]

    def _check_not_total(self, last_row: pd.Series, resolver: LabelResolver) -> None:
        """The sum under a spreadsheet's numeric labels would become a class."""
        text, label = last_row["text_a"], last_row["label"]
        if TOTAL_TEXT.fullmatch(text) and NUMBER.fullmatch(label) and resolver.counts[label] == 1:
            raise StudyError(f"{self.path}: its last row, {text!r} with the label {label}, is a total; delete it")

    def _check_complete(self, row_count: int, resolver: LabelResolver) -> None:
        if self.split.rows not in (None, row_count):
            raise StudyError(f"{self.path}: {row_count:,} rows where {self.split.rows:,} were expected")
        resolver.check_values()
        if self.left_out.total() == row_count:
            raise StudyError(f"{self.path}: no row has both a text and a label")
        for field, count in self.left_out.items():
            values = resolver.describe_missing_values() if field == "label" else ""
            log.warning(f"{self.path}: left out {count:,} of {row_count:,} rows, which have no {field}{values}")


def _decode_bytes_literal(text: str) -> str:
    """PAWS-QQP's build script writes each sentence as a Python bytes literal."""
    return clean_text(ast.literal_eval(text).decode()) if BYTES_LITERAL.fullmatch(text) else text
