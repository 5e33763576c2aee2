"""The interface that all model inputs share."""

from typing import Protocol

import numpy as np


class Inputs(Protocol):
    """Examples in the input format of their model: tokens, pixels, or questions with their answers."""

    @property
    def lengths(self) -> np.ndarray: ...

    def select(self, rows: np.ndarray) -> "Inputs": ...
