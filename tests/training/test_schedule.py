"""The learning rate schedule."""

import pytest

from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.training.schedule import Schedule


def test_step_decay_matches_cifar_schedule():
    schedule = Schedule(TrainConfig(stages=200, warmup=0, decay=0, drops=(0.3, 0.6, 0.8)), 32)
    assert [schedule.get_learning_rate_factor(step) for step in (0, 59, 60, 119, 120, 160, 199)] == pytest.approx(
        [1, 1, 0.2, 0.2, 0.04, 0.008, 0.008]
    )
