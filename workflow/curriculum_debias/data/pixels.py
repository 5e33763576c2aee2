"""Images of one size: the model inputs of an image task."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from curriculum_debias.storage.files import write_atomically

TOKENS_PER_IMAGE = 8  # sets the size of an evaluation batch
MOMENT_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class Pixels:
    values: np.ndarray  # [image, row, column, channel], uint8
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lengths(self) -> np.ndarray:
        return np.full(len(self), TOKENS_PER_IMAGE)

    def select(self, rows: np.ndarray) -> "Pixels":
        return Pixels(self.values, self.rows[rows])

    def get_images(self) -> np.ndarray:
        return self.values[self.rows]

    def compute_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's mean and standard deviation, over evenly spaced images."""
        sample = self.values[self.rows[:: max(len(self) // MOMENT_SAMPLE_SIZE, 1)]]
        return sample.mean((0, 1, 2)).astype(np.float32), sample.std((0, 1, 2)).clip(1).astype(np.float32)

    def save(self, path: Path) -> None:
        with write_atomically(path) as temporary_path:
            save_file(vars(self), temporary_path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))
