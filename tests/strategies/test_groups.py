import math

import numpy as np
import pytest
import torch

from curriculum_debias.config.presets import resolve_strategy
from curriculum_debias.strategies.base import create_strategy

LABELS = np.array([0] * 8 + [1] * 4)
GROUPS = np.array(["a"] * 7 + ["b"] + ["a"] * 3 + ["b"], object)


@pytest.mark.parametrize(
    ("kind", "groups", "expected"),
    [
        ("class_balanced", GROUPS, [42, 6, 36, 12]),
        ("group_balanced", GROUPS, [24, 24, 24, 24]),
        ("group_balanced", None, [42, 6, 36, 12]),
    ],
)
def test_classes_or_groups_are_drawn_equally_often(kind, groups, expected):
    rows = create_strategy(resolve_strategy(kind), 1, LABELS, groups=groups).sample_indices(0, 96, seed=1)
    assert np.bincount(2 * LABELS[rows] + (GROUPS[rows] == "b")).tolist() == expected


def test_group_dro_follows_algorithm_1_of_sagawa_et_al():
    strategy = create_strategy(resolve_strategy("group_dro", {"step_size": 1}), 1, LABELS)
    rows, logits = np.array([0, 1, 8]), torch.tensor([[0.5, 0.5], [0.5, 0.5], [0.875, 0.125]]).log()
    losses = [strategy.compute_loss(logits, torch.tensor([0, 0, 1]), rows, 0).item() for _ in range(2)]
    # The groups' losses are ln 2 and ln 8, so their weights become 2 : 8, and then 4 : 64.
    assert losses == pytest.approx([(2 + 8 * 3) / 10 * math.log(2), (4 + 64 * 3) / 68 * math.log(2)])
