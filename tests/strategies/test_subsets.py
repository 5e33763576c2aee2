"""The strategies that train on subsets chosen by forgetting events."""

import numpy as np

from curriculum_debias.config.settings import StrategyConfig
from curriculum_debias.scores.forgetting import convert_events_to_probabilities
from curriculum_debias.strategies.base import create_strategy


def create_strategy_from_events(kind, fraction=0.0, stages=10, events=(0, 0, 3, 1, 0, 2, 0, 0), seed=0):
    labels = np.array([0, 0, 0, 0, 1, 1, 2, 2])
    scores = None if kind.startswith("random") else convert_events_to_probabilities(np.array(events), labels)
    return create_strategy(StrategyConfig(kind, options={"share": fraction}), stages, labels, scores, seed)


def test_forgettables_second_phase_is_balanced_at_lower_learning_rate():
    strategy = create_strategy_from_events("forgettables", 0.2)
    assert [strategy.get_learning_rate_factor(stage) for stage in range(10)] == [1] * 8 + [0.1] * 2
    assert strategy.get_sampling_weights(7).tolist() == [1] * 8
    assert strategy.get_sampling_weights(8).tolist() == [0, 0, 0.5, 0.5, 0, 1, 0.5, 0.5]


def test_pruning_removes_least_forgotten_or_fixed_random_subset():
    weights = create_strategy_from_events("pruning", 0.75).get_sampling_weights(3)
    assert np.flatnonzero(weights).tolist() == [2, 5, 6, 7]  # rows 6 and 7 are an entire class
    settings, labels = StrategyConfig("random_pruning", options={"share": 0.5}), np.arange(40) % 2
    sampled_rows = [
        [set(create_strategy(settings, 10, labels, None, seed).sample_indices(stage, 40, seed)) for stage in (0, 1)]
        for seed in (0, 1)
    ]
    assert sampled_rows[0][0] == sampled_rows[0][1] != sampled_rows[1][0]
    assert len(sampled_rows[0][0]) == 20


def test_alternating_switches_subsets():
    strategy = create_strategy_from_events("alternating", stages=8, events=(0, 0, 3, 1, 0, 2, 0, 1))
    assert [np.flatnonzero(strategy.get_sampling_weights(stage)).tolist() for stage in range(8)] == (
        [[0, 1, 4, 6]] * 2 + [[2, 3, 5, 7]] * 2
    ) * 2
