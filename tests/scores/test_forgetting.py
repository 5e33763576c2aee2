"""Forgetting events, against a sequence of batches with known counts."""

import numpy as np
import pytest
import torch

from curriculum_debias.scores.forgetting import ForgettingTracker, convert_events_to_probabilities

# Each batch has rows, and the margin of each. Row 1 is drawn twice in a batch; row 4 never.
BATCHES = [
    ([0, 1, 1, 2], [-1, 2, -2, -1]),
    ([3, 0, 1], [1, 3, 1]),
    ([2, 0], [-3, -1]),
    ([0, 3, 1], [1, 3, -5]),
    ([0], [-7]),
]
EXPECTED_COLUMNS = {
    "appearances": [5, 4, 2, 2, 0],
    "learning_events": [2, 2, 0, 1, 0],
    "forgetting_events": [2, 2, 5, 0, 0],  # row 2 is never learned, and gets the maximum of `appearances`
    "first_learned": [2, 1, 0, 1, 0],
    "margin": [-1, -1, -2, 2, 0],
}


@pytest.mark.parametrize("resumed_after", [(), (0,), (2,), (0, 1, 2, 3)])
def test_event_counts_match_reference_across_resumes(resumed_after):
    labels = np.array([0, 1, 2, 0, 1])
    tracker = ForgettingTracker(labels)
    for step, (rows, margins) in enumerate(BATCHES):
        logits = torch.zeros(len(rows), 3)
        logits[range(len(rows)), labels[rows]] = torch.tensor(margins).float()
        tracker.record_predictions(np.array(rows), logits)
        if step in resumed_after:
            state, tracker = tracker.state_dict(), ForgettingTracker(labels)
            tracker.load_state_dict(state)
    assert {name: column.tolist() for name, column in tracker.get_columns().items()} == EXPECTED_COLUMNS


def test_scores_are_probabilities_that_decrease_with_events():
    probabilities = convert_events_to_probabilities(np.array([0, 1, 4]), np.array([0, 1, 2]))
    assert probabilities.sum(1) == pytest.approx(1)
    assert probabilities.diagonal() == pytest.approx([0.95, 0.475, 0.19])
