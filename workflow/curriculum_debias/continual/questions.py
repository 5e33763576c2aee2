"""Tokenized questions with their answers, and the encoded task file that stores them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor

from curriculum_debias.data.tokens import Tokens

PADDING_ID = -1
CONTEXTS_KEY = "contexts"


class PaddedBatch(NamedTuple):
    ids: Tensor  # [example, token]
    attention_mask: Tensor
    encoder_states: Tensor | None  # those of a frozen encoder
    answers: Tensor  # [example, token], padded with PADDING_ID
    answer_indices: Tensor  # of the tokens that are not padding, in the flattened `answers`


def index_padded_tokens(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices into `tokens.ids`, and the attention mask; both are [example, token]."""
    positions = np.arange(tokens.lengths.max())
    mask = positions < tokens.lengths[:, None]
    return tokens.starts[:, None] + positions * mask, mask


@dataclass(frozen=True)
class Questions:
    tokens: Tokens
    labels: np.ndarray
    answers: np.ndarray  # [label, token]
    states: Tensor | None = None  # [token, hidden_size]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def lengths(self) -> np.ndarray:
        return self.tokens.lengths

    def select(self, rows: np.ndarray) -> "Questions":
        return replace(self, tokens=self.tokens.select(rows), labels=self.labels[rows])

    def pad_batch(self, device: str) -> PaddedBatch:
        token_indices, mask = index_padded_tokens(self.tokens)
        answers = self.answers[self.labels]
        answers = answers[:, (answers != PADDING_ID).any(0)]
        arrays = self.tokens.ids[token_indices], mask, answers, np.flatnonzero(answers != PADDING_ID)
        ids, attention_mask, answer_ids, answer_indices = (torch.from_numpy(array).to(device) for array in arrays)
        encoder_states = None if self.states is None else self.states[token_indices].to(device)
        return PaddedBatch(ids, attention_mask, encoder_states, answer_ids, answer_indices)

    def to_tensors(self, split: str) -> dict[str, Tensor]:
        arrays = {"ids": self.tokens.ids, "lengths": self.lengths, "labels": self.labels, "answers": self.answers}
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        tensors |= {} if self.states is None else {"states": self.states}
        return {f"{split}.{name}": tensor for name, tensor in tensors.items()}

    @classmethod
    def load(cls, path: Path, split: str) -> Self:
        """Reads only the tensors of `split`."""
        with safe_open(path, "pt") as file:
            keys = file.keys()
            tensors = {key.partition(".")[2]: file.get_tensor(key) for key in keys if key.startswith(f"{split}.")}
        ids, lengths, labels, answers = (tensors[name].numpy() for name in ("ids", "lengths", "labels", "answers"))
        return cls(Tokens(ids, ids[:0], lengths.cumsum() - lengths, lengths), labels, answers, tensors.get("states"))


def load_contexts(path: Path) -> Tensor:
    """R(x, y) of each training example."""
    with safe_open(path, "pt") as file:
        return file.get_tensor(CONTEXTS_KEY)


@dataclass(frozen=True)
class Tasks:
    """The concatenated examples of one task or more. The rows of a batch must belong to one task."""

    questions: dict[str, Questions]
    rows: np.ndarray

    @classmethod
    def from_questions(cls, questions: dict[str, Questions]) -> "Tasks":
        return cls(questions, np.arange(sum(map(len, questions.values()))))

    @property
    def lengths(self) -> np.ndarray:
        return np.concatenate([questions.lengths for questions in self.questions.values()])[self.rows]

    def select(self, rows: np.ndarray) -> "Tasks":
        return replace(self, rows=self.rows[rows])

    def get_batch(self) -> tuple[str, Questions]:
        rows = self.rows
        for name, questions in self.questions.items():
            if rows[0] < len(questions):
                return name, questions.select(rows)
            rows = rows - len(questions)
        raise IndexError(self.rows[0])
