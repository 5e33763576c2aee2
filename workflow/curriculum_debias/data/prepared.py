"""A prepared task on disk: `examples.parquet` with all its splits in order, `task.json`, and any pixels."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.parquet as pq
from tokenizers import Tokenizer

from curriculum_debias.data.pixels import Pixels
from curriculum_debias.data.tokens import Tokens, tokenize_with_truncation_mask
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record, read_record

EXAMPLES = "examples.parquet"
PIXELS = "pixels.safetensors"
DESCRIPTION = "task.json"


@dataclass(frozen=True)
class PreparedTask:
    directory: Path
    labels: list[str]
    splits: dict[str, Record]

    @classmethod
    def open(cls, directory: Path) -> Self:
        metadata = read_record(directory / DESCRIPTION)
        return cls(directory, metadata["labels"], metadata["splits"])

    def get_row_indices(self, split: str) -> np.ndarray:
        """The indices of `split` in the task's examples, and therefore in its tokens."""
        return self.splits[split]["start"] + np.arange(self.splits[split]["rows"])

    def read_column(self, split: str, name: str) -> np.ndarray:
        column = pq.read_table(self.directory / EXAMPLES, columns=[name])[name]
        return column.slice(self.splits[split]["start"], self.splits[split]["rows"]).to_numpy()

    def read_texts(self, split: str) -> list[list[str]]:
        """One list for each text column; none for images."""
        return [self.read_column(split, name).tolist() for name in self.list_text_columns()]

    def list_text_columns(self) -> list[str]:
        return [name for name in pq.read_schema(self.directory / EXAMPLES).names if name.startswith("text_")]

    def load_pixels(self) -> Pixels:
        return Pixels.load(self.directory / PIXELS)

    def read_training_labels(self) -> np.ndarray:
        return np.unique(self.read_column("train", "label"), return_inverse=True)[1]

    def read_accepted_labels(self, split: str) -> np.ndarray:
        """[example, label]: whether predicting that label is correct."""
        return compute_accepted_labels(self.read_column(split, "label"), self.labels, self.splits[split]["merge"])

    def tokenize(self, tokenizer: Tokenizer) -> tuple[Tokens, np.ndarray]:
        """Also returns whether each example was truncated."""
        file, columns = pq.ParquetFile(self.directory / EXAMPLES), self.list_text_columns()
        batches = (file.read_row_group(group, columns).to_pydict() for group in range(file.num_row_groups))
        examples = chain.from_iterable(zip(*batch.values(), strict=True) for batch in batches)
        tokens, is_truncated = tokenize_with_truncation_mask(tokenizer, examples)
        if not tokens.lengths.all():
            table = file.read(["split", "row"])
            split, row = (table[name][tokens.lengths.argmin()] for name in ("split", "row"))
            raise StudyError(f"{self.directory.name}, split {split}, row {row}: the text has no tokens")
        return tokens, is_truncated


def compute_accepted_labels(example_labels: np.ndarray, labels: list[str], merge: dict[str, list[str]]) -> np.ndarray:
    names, index = np.unique(example_labels, return_inverse=True)
    return np.array([[label in merge.get(name, [name]) for label in labels] for name in names])[index]
