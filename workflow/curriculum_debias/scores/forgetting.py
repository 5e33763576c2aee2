"""Example forgetting (Toneva et al. 2019), recorded from the logits of the training steps."""

import numpy as np
import torch
from torch import Tensor

from curriculum_debias.storage.records import Record

UNFORGETTABLE_SCORE = 0.95  # the score of an example with no event; one event lowers it below 0.5


class ForgettingTracker:
    """`record_predictions` only queues a batch, so that no step waits for the GPU. `synchronize` processes all."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels
        self.appearances, self.learned, self.forgotten, self.first_learned = np.zeros((4, len(labels)), np.int32)
        self.is_correct, self.margin_sum = np.zeros(len(labels), bool), np.zeros(len(labels))
        self._pending_batches: list[tuple[np.ndarray, Tensor]] = []

    def record_predictions(self, rows: np.ndarray, logits: Tensor) -> None:
        self._pending_batches.append((rows, logits.detach()))

    def synchronize(self) -> None:
        if not self._pending_batches:
            return
        batches, outputs = zip(*self._pending_batches, strict=True)
        self._pending_batches = []
        order = np.concatenate(batches).argsort(kind="stable")  # groups the appearances by example, chronologically
        rows, logits = np.concatenate(batches)[order], torch.cat(outputs).cpu().numpy()[order]
        indices, labels = np.arange(len(rows)), self.labels[rows]
        is_correct, margin = logits.argmax(1) == labels, logits[indices, labels]
        logits[indices, labels] = -np.inf
        np.add.at(self.margin_sum, rows, (margin - logits.max(1)).astype(np.float64))

        unique_rows, first_indices, counts = np.unique(rows, return_index=True, return_counts=True)
        was_correct = np.roll(is_correct, 1)
        was_correct[first_indices] = self.is_correct[unique_rows]
        appearance_numbers = self.appearances[rows] + indices - first_indices.repeat(counts) + 1
        newly_learned = np.flatnonzero(is_correct & (self.first_learned[rows] == 0))
        newly_learned = newly_learned[np.unique(rows[newly_learned], return_index=True)[1]]
        self.first_learned[rows[newly_learned]] = appearance_numbers[newly_learned]
        self.learned[unique_rows] += np.add.reduceat(is_correct & ~was_correct, first_indices, dtype=np.int32)
        self.forgotten[unique_rows] += np.add.reduceat(was_correct & ~is_correct, first_indices, dtype=np.int32)
        self.appearances[unique_rows] += counts
        self.is_correct[unique_rows] = is_correct[first_indices + counts - 1]

    def get_columns(self) -> dict[str, np.ndarray]:
        """An example that appeared and was never learned gets the maximum of `appearances` as its event count."""
        self.synchronize()
        is_never_learned = (self.appearances > 0) & (self.learned == 0)
        return {
            "appearances": self.appearances,
            "learning_events": self.learned,
            "forgetting_events": np.where(is_never_learned, self.appearances.max(), self.forgotten),
            "first_learned": self.first_learned,
            "margin": (self.margin_sum / self.appearances.clip(1)).astype(np.float32),
        }

    def _list_arrays(self) -> list[np.ndarray]:
        return [self.appearances, self.learned, self.forgotten, self.first_learned, self.is_correct, self.margin_sum]

    def state_dict(self) -> Record:
        self.synchronize()
        return {"arrays": [torch.from_numpy(array.copy()) for array in self._list_arrays()]}

    def load_state_dict(self, state: Record) -> None:
        for array, stored in zip(self._list_arrays(), state["arrays"], strict=True):
            array[:] = stored.numpy()


def convert_events_to_probabilities(events: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Convert event counts to [example, label] probabilities, the input that every strategy accepts."""
    score, class_count = UNFORGETTABLE_SCORE / (1 + events[:, None]), labels.max() + 1
    return np.where(labels[:, None] == np.arange(class_count), score, (1 - score) / (class_count - 1))
