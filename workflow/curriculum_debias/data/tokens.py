"""Token ids of many examples, concatenated in flat arrays."""

import json
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from curriculum_debias.data.tokenizer_files import read_tokenizer
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import Record

CHUNK_SIZE = 1000


@dataclass(frozen=True)
class Tokens:
    ids: np.ndarray
    types: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def select(self, rows: np.ndarray) -> "Tokens":
        return Tokens(self.ids, self.types, self.starts[rows], self.lengths[rows])

    def compact(self) -> "Tokens":
        """A copy with only the selected examples' tokens, in order."""
        starts = self.lengths.cumsum() - self.lengths
        indices = np.arange(self.lengths.sum()) + np.repeat(self.starts - starts, self.lengths)
        return Tokens(self.ids[indices], self.types[indices], starts, self.lengths)

    def concatenate(self, other: "Tokens") -> "Tokens":
        """A copy with the examples of both."""
        first, second = self.compact(), other.compact()
        lengths = np.append(first.lengths, second.lengths)
        ids, types = np.append(first.ids, second.ids), np.append(first.types, second.types)
        return Tokens(ids, types, lengths.cumsum() - lengths, lengths)

    def save(self, path: Path, description: Record | None = None) -> None:
        with write_atomically(path) as temporary_path:
            save_file(vars(self), temporary_path, {"description": json.dumps(description or {})})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))


def read_token_description(path: Path) -> Record:
    """`pair_separator` and `token_counts`. It is empty for tokens of release 0.3.0, which have no separator."""
    with safe_open(path, "np") as file:
        return json.loads((file.metadata() or {}).get("description", "{}"))


def open_tokenizer(directory: Path, max_length: int) -> Tokenizer:
    """The `tokenizer.json` of a fetched backbone, or of a run's `model/`."""
    tokenizer = read_tokenizer(directory)
    tokenizer.enable_truncation(max_length)
    tokenizer.encode_special_tokens = True  # a "[SEP]" in a user's text is text
    return tokenizer


def tokenize_examples(tokenizer: Tokenizer, examples: Iterable[Sequence[str]]) -> Tokens:
    """Each example is one text, or two."""
    return tokenize_with_truncation_mask(tokenizer, examples)[0]


def tokenize_with_truncation_mask(tokenizer: Tokenizer, examples: Iterable[Sequence[str]]) -> tuple[Tokens, np.ndarray]:
    inputs = (texts[0] if len(texts) == 1 else tuple(texts) for texts in examples)
    ids, types, lengths, is_truncated = array("i"), array("b"), array("q"), array("b")
    while chunk := list(islice(inputs, CHUNK_SIZE)):
        for encoding in tokenizer.encode_batch_fast(chunk):
            ids.fromlist(encoding.ids)
            types.fromlist(encoding.type_ids)
            lengths.append(len(encoding))
            is_truncated.append(bool(encoding.overflowing))
    length = np.asarray(lengths)
    return Tokens(np.asarray(ids), np.asarray(types), length.cumsum() - length, length), np.asarray(is_truncated, bool)
