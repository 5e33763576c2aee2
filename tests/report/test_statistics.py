"""Intervals, against scipy and simulation."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from curriculum_debias.report.contrasts import pool_contrasts
from curriculum_debias.report.statistics import Term, balance_classes, estimate_contrast


def create_term(values, task="t", split="s", first_seed=0):
    return Term(task, split, 1, dict(enumerate(np.array(values, float), first_seed)))


def test_one_value_for_each_seed_gives_students_interval():
    estimate = estimate_contrast([create_term([[1], [2], [4]])])
    assert estimate[1:3] == pytest.approx(stats.ttest_1samp([1, 2, 4], 0).confidence_interval())


def test_seeds_that_agree_leave_the_error_from_examples():
    values = np.random.default_rng(0).integers(-1, 2, 400)
    estimate = estimate_contrast([create_term([values] * 3)])
    assert estimate.high - estimate.value == pytest.approx(1.96 * stats.sem(values), rel=1e-3)


def test_one_seed_gives_no_interval():
    estimate = estimate_contrast([create_term([[1, 0, 0, 1]])])
    assert estimate.value == 0.5
    assert math.isnan(estimate.low)


def test_each_task_weighs_the_same_and_no_seed_is_dropped():
    contrasts = [
        [create_term([[1], [1]], "a")],
        [create_term([[3], [3]], "a")],
        [create_term([[9], [9], [12]], "b", first_seed=5)],
    ]
    assert estimate_contrast(pool_contrasts(contrasts)).value == pytest.approx((2 + 10) / 2)


@pytest.mark.parametrize(
    ("seeds", "examples", "seed_sd", "example_sd"),
    [(3, 300, 0.4, 0), (3, 300, 0, 3), (3, 300, 0.15, 2), (8, 100, 0.2, 3)],
)
def test_coverage_by_simulation(seeds, examples, seed_sd, example_sd):
    random = np.random.default_rng(0)
    expected = expit(0.5 + math.hypot(seed_sd, example_sd) * random.normal(size=10**6)).mean() - 0.5

    def run_trial():
        logits = 0.5 + random.normal(0, seed_sd, (seeds, 1)) + random.normal(0, example_sd, examples)
        treatment, control = random.random((2, seeds, examples))
        baseline = expit(random.normal(0, example_sd, examples))
        estimate = estimate_contrast([create_term((treatment < expit(logits)) * 1.0 - (control < baseline))])
        return estimate.low < expected < estimate.high

    assert 0.93 < np.mean([run_trial() for _ in range(1000)]) < 0.995


def test_balanced_values_give_the_stratified_mean_and_error():
    random = np.random.default_rng(0)
    rare, frequent = 1.0 * (random.random(200) < 0.8), -1.0 * (random.random(1800) < 0.3)
    values = balance_classes(np.concatenate([rare, frequent]), np.repeat([2, 0], [200, 1800]))
    estimate = estimate_contrast([create_term([values] * 3)])
    assert estimate.value == pytest.approx((rare.mean() + frequent.mean()) / 2)
    expected = 1.96 * math.hypot(stats.sem(rare), stats.sem(frequent)) / 2
    assert estimate.high - estimate.value == pytest.approx(expected, rel=0.01)
