"""The sampler against its formula, and each loss against a value worked out by hand."""

from math import log, sqrt

import numpy as np
import pytest
import torch

from curriculum_debias.config.presets import resolve_strategy
from curriculum_debias.config.settings import StrategyConfig, TrainConfig
from curriculum_debias.errors import StudyError
from curriculum_debias.registry import list_strategies
from curriculum_debias.scores import confidence
from curriculum_debias.strategies.base import Strategy, create_strategy, resample_indices
from curriculum_debias.strategies.experts import OneVersusRest
from curriculum_debias.training.schedule import Schedule


def create_from_scores(kind, scores, stages=5, **changes):
    """Every example has the label 0."""
    scores = np.array(scores, float)
    settings = resolve_strategy(kind, changes)
    return create_strategy(settings, stages, np.zeros(len(scores), int), np.column_stack([scores, 1 - scores]))


@pytest.mark.parametrize(
    ("kind", "exponents"),
    [
        ("curriculum", [1, 0.5, 0, -0.5, -1]),
        ("reversed", [-1, -0.5, 0, 0.5, 1]),
        ("no_scheduler", [1, 1, 1, -1, -1]),
        ("no_sampling", [1] * 5),
        ("static", [-1] * 5),
    ],
)
def test_exponents(kind, exponents):
    assert [create_from_scores(kind, [0.5]).get_exponent(stage) for stage in range(5)] == exponents


@pytest.mark.parametrize(
    ("stage", "expected"),
    [(0, [0, 0.0005, 0.0125, 0.05]), (2, [0.05] * 4), (3, [1, 0.5, 0.1, 0.05]), (4, [1, 1, 0.2, 0.05])],
)
def test_draws_follow_the_formula_with_scores_of_0_and_1(stage, expected):
    curriculum, shares = create_from_scores("curriculum", [0, 0.01, 0.25, 1]), np.array(expected) / sum(expected)
    assert curriculum.get_sampling_weights(stage) == pytest.approx(expected)
    assert np.abs(np.bincount(curriculum.sample_indices(stage, 1000, seed=1), minlength=4) - 1000 * shares).max() < 1
    single = [curriculum.sample_indices(stage, 1, seed)[0] for seed in range(3000)]
    assert np.bincount(single, minlength=4) / 3000 == pytest.approx(shares, abs=0.03)


def test_every_count_is_within_one_of_its_expectation_in_a_million():
    random = np.random.default_rng(0)
    weights = random.random(10**6) ** 4 * (random.random(10**6) > 0.1)
    counts = np.bincount(resample_indices(weights, 10**6, random), minlength=10**6)
    assert np.abs(counts - 10**6 * weights / weights.sum()).max() < 1
    assert counts[weights == 0].sum() == 0


def test_all_scores_of_zero_draw_evenly():
    assert sorted(create_from_scores("curriculum", [0] * 6).sample_indices(0, 6, seed=1)) == list(range(6))


@pytest.mark.parametrize("kind", list_strategies())
def test_draw_count_is_equal_and_order_depends_on_seed(kind):
    settings, scores = resolve_strategy(kind), np.linspace(0, 1, 50)
    strategy = create_strategy(settings, 5, np.arange(50) % 2, np.column_stack([scores, 1 - scores]))
    strategy.on_stage_start(2, 40, lambda rows: rows / 50)
    assert [len(strategy.sample_indices(stage, 40, seed=1)) for stage in range(5)] == [40] * 5
    assert (
        list(strategy.sample_indices(2, 40, seed=1))
        == list(strategy.sample_indices(2, 40, seed=1))
        != list(strategy.sample_indices(2, 40, seed=2))
    )


IMBALANCED_LABELS = np.repeat([0, 1, 2], [900, 400, 25])


def count_draws_by_class(kind, class_scores, class_balance=0):
    """[stage, class], for 5 stages of as many draws as rows."""
    labels, settings = IMBALANCED_LABELS, resolve_strategy(kind)
    scores = np.array(class_scores)[labels] * np.random.default_rng(0).uniform(0.95, 1, len(labels))
    probabilities = np.tile(scores[:, None], 3) if settings.scores else None
    strategy, counts = create_strategy(settings, 5, labels, probabilities, 1, class_balance), []
    for stage in range(5):
        strategy.on_stage_start(stage, len(labels), lambda rows: -np.log(scores[rows]))
        counts.append(np.bincount(labels[strategy.sample_indices(stage, len(labels), seed=1)], minlength=3))
    return np.array(counts)


@pytest.mark.parametrize("kind", list_strategies())
@pytest.mark.parametrize(("class_balance", "ratios"), [(0.5, [30, 20, 5]), (1, [1, 1, 1])])
def test_class_balance_sets_class_fractions_of_every_stage(kind, class_balance, ratios):
    shares = count_draws_by_class(kind, [0.9, 0.6, 0.02], class_balance) / len(IMBALANCED_LABELS)
    np.testing.assert_allclose(shares, np.tile(np.divide(ratios, sum(ratios)), (5, 1)), atol=0.03)


def test_class_balance_keeps_the_weight_ratios_within_a_class():
    settings, scores = StrategyConfig("curriculum"), np.array([0.2, 0.4, 0.6, 0.01])
    strategy = create_strategy(settings, 5, np.array([0, 0, 0, 1]), np.tile(scores[:, None], 2), class_balance=1)
    assert np.bincount(strategy.sample_indices(0, 1200, seed=1)) == pytest.approx([100, 200, 300, 600], abs=1)


@pytest.mark.parametrize("kind", ["reversed", "no_sampling", "neither", "pruning", "alternating"])
@pytest.mark.parametrize("rare_score", [0.02, 1])
def test_no_stage_undersamples_a_rare_class(kind, rare_score):
    assert count_draws_by_class(kind, [0.9, 0.6, rare_score])[:, 2].min() >= 25 / 2


def test_pruning_keeps_a_common_class_that_it_would_remove_entirely():
    labels = np.arange(100) % 4
    probabilities = np.tile(np.where(labels == 0, 0.9, 0.5)[:, None], 4)
    pruning = create_strategy(StrategyConfig("pruning", options={"share": 0.25}), 1, labels, probabilities)
    assert np.bincount(labels[pruning.sample_indices(0, 100, seed=1)]).tolist() == [25] * 4


def test_vanilla_is_a_shuffled_epoch():
    first, second = (
        list(create_from_scores("vanilla", [0.5] * 50).sample_indices(stage, 50, seed=1)) for stage in (0, 1)
    )
    assert sorted(first) == sorted(second) == list(range(50))
    assert first != second


def test_no_sampling_keeps_the_first_draw():
    scores = np.linspace(0, 1, 50)
    first = sorted(create_from_scores("curriculum", scores).sample_indices(0, 50, seed=1))
    assert [
        sorted(create_from_scores("no_sampling", scores).sample_indices(stage, 50, seed=1)) for stage in range(5)
    ] == [first] * 5


def test_neither_merges_buckets_from_easy_to_hard():
    steps = create_from_scores("neither", [0.1, 0.9, 0.5, 0.7, 0.3, 0.8], stages=3)
    assert [set(steps.sample_indices(stage, 12, seed=1)) for stage in range(3)] == [{1, 5}, {1, 5, 3, 2}, set(range(6))]


# The main model gives the label 0.8 and 0.5; the auxiliary model gives it 0.9 and 0.4.
A, B = -log(0.8), -log(0.5)
POE = (-log(0.72 / (0.72 + 0.02)) - log(0.2 / (0.2 + 0.3))) / 2


@pytest.mark.parametrize(
    ("kind", "progress", "expected"),
    [
        ("vanilla", 0, (A + B) / 2),
        ("curriculum", 0, (A + B) / 2),
        ("focal", 0, (0.04 * A + 0.25 * B) / 2),
        ("debiased_focal", 0, (0.01 * A + 0.36 * B) / 2),
        ("reweighting", 1, (0.1 * A + 0.6 * B) / 0.7),
        ("reweighting_annealed", 0, (0.1 * A + 0.6 * B) / 0.7),
        ("reweighting_annealed", 0.5, (0.1**0.9 * A + 0.6**0.9 * B) / (0.1**0.9 + 0.6**0.9)),
        ("reweighting_annealed", 1, (0.1**0.8 * A + 0.6**0.8 * B) / (0.1**0.8 + 0.6**0.8)),
        ("poe", 0, POE),
        ("poe_ce", 0, POE + 0.3 * (A + B) / 2),
        ("bias_experts", 0, POE + 0.3 * (A + B) / 2),
    ],
)
def test_losses(kind, progress, expected):
    logits = torch.tensor([[0.8, 0.2], [0.5, 0.5]]).log() + 3
    loss = create_from_scores(kind, [0.4, 0.5, 0.9]).compute_loss(
        logits, torch.tensor([0, 0]), np.array([2, 0]), progress
    )
    assert loss.item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("kind", list_strategies())
@pytest.mark.parametrize("scores", [[0, 0], [1, 1]])
def test_certain_scores_and_logits_leave_gradients_finite(kind, scores):
    logits = torch.tensor([[200.0, 0], [0, 200]], requires_grad=True)
    create_from_scores(kind, scores).compute_loss(logits, torch.tensor([0, 0]), np.arange(2), 0.5).backward()
    assert logits.grad.isfinite().all()


def test_the_loss_of_the_bias_experts():
    experts = OneVersusRest(1, np.array([0, 1, 1, 1]), np.tile([0.9, 0.1], (4, 1)))
    loss = experts.compute_loss(torch.tensor([[0.8, 0.4]]).logit(), torch.tensor([0]), np.array([0]), 0)
    assert loss.item() == pytest.approx((0.75 * 0.9**0.2 * -log(0.8) + 0.75 * 0.1**0.2 * -log(0.6)) / 2)


def test_auxiliary_schedule_matches_the_paper_on_mnli_and_scales_down():
    assert confidence.choose_learning_rate(392_702) == 3e-5
    assert confidence.choose_learning_rate(39_270) == pytest.approx(3e-5 * sqrt(10), rel=1e-4)
    assert list(confidence.list_checkpoint_steps(61_360)[:2]) == [61_360, 59_360]
    assert len(confidence.list_checkpoint_steps(100)) == 10


def test_the_rate_warms_up_holds_and_decays_over_the_last_tenth():
    schedule = Schedule(TrainConfig(stages=10, warmup=0.04), examples=320)
    assert [schedule.get_learning_rate_factor(step) for step in (0, 3, 50, 90, 95, 99)] == [0.25, 1, 1, 1, 0.5, 0.1]


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], None])
def test_invalid_sampling_weights_are_refused(monkeypatch, weights):
    monkeypatch.setattr(Strategy, "get_sampling_weights", lambda self, stage: weights)
    with pytest.raises(StudyError, match=r"get_sampling_weights\(0\) must return 3 finite weights of 0 or more"):
        Strategy(1, np.array([0, 1, 0])).sample_indices(0, 3, seed=1)


def test_undeclared_scores_are_named():
    with pytest.raises(StudyError, match="Strategy uses bias scores"):
        Strategy(1, np.array([0, 1])).scores.mean()
