"""The gradients of the strategy `chance`."""

import numpy as np
import torch

from curriculum_debias.training.shuffled_gradients import shuffle_gradient


def test_shuffled_gradient_is_a_permutation():
    gradient = torch.arange(60.0).view(6, 10).clamp_min(30) - 30
    shuffled = shuffle_gradient(gradient, np.random.default_rng(0))
    assert shuffled.flatten().sort().values.tolist() == gradient.flatten().tolist()
    assert shuffled[:3].count_nonzero() > 5
