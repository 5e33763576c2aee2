"""Self-paced weights, against a general solver and the conditions of Jiang et al. (2015)."""

import numpy as np
import pytest
from scipy.optimize import minimize

from curriculum_debias.config.settings import StrategyConfig
from curriculum_debias.strategies.base import create_strategy
from curriculum_debias.strategies.pacing import SCHEMES, find_logarithmic_cap, solve_weights
from curriculum_debias.strategies.self_paced import compute_curriculum_costs

# The paper's f(v; lambda), by example. The mixture's lambda2 is half of lambda1, so its zeta is lambda1.
REGULARISERS = {
    "binary": lambda v, pace: -pace * v,
    "linear": lambda v, pace: pace / 2 * (v**2 - 2 * v),
    "logarithmic": lambda v, pace: (1 - pace) * v - (1 - pace) ** v / np.log(1 - pace),
    "mixture": lambda v, pace: -pace * np.log(v + 1),
}
every_scheme = pytest.mark.parametrize("name", SCHEMES)


@every_scheme
@pytest.mark.parametrize("seed", range(12))
def test_solutions_match_a_general_solver(name, seed):
    random = np.random.default_rng(seed)
    losses, pace, costs = random.random(12), random.uniform(0.3, 0.95), random.uniform(0.01, 1, 12)
    budget = costs.sum() * (random.uniform(0.02, 0.3) if seed % 4 else 2)

    def objective(v):
        return v @ losses + REGULARISERS[name](v, pace).sum()

    region = {"type": "ineq", "fun": lambda v: budget - costs @ v}
    general = minimize(objective, np.zeros(12), bounds=[(0, 1)] * 12, constraints=region, method="SLSQP", tol=1e-13)
    ours = solve_weights(SCHEMES[name], losses, pace, costs, budget)
    assert costs @ ours <= budget + 1e-12
    assert objective(ours) <= general.fun + 1e-9
    np.testing.assert_allclose(ours, general.x, atol=1e-3)


@every_scheme
@pytest.mark.parametrize("seed", range(5))
def test_schemes_meet_the_papers_three_conditions(name, seed):
    random, scheme = np.random.default_rng(seed), SCHEMES[name]
    pace, losses = random.uniform(0.05, 0.95), np.sort(random.random(200))
    assert (np.diff(REGULARISERS[name](np.linspace(0, 1, 50), pace), 2) >= -1e-12).all()
    weights = scheme(np.array([0, *losses, 1e9]), pace)
    assert (weights[0], weights[-1]) == pytest.approx((1, 0))
    assert (np.diff(weights) <= 0).all()
    highest = find_logarithmic_cap(losses) if name == "logarithmic" else 1e6
    sums = np.array([scheme(losses, each).sum() for each in np.geomspace(1e-9, highest, 300)])
    assert sums[0] == 0
    assert (np.diff(sums) >= -1e-9).all()
    if name == "logarithmic":  # it never admits all, and past the cap it admits fewer
        assert scheme(losses, 0.999).sum() < sums[-1] < 200
    else:
        assert sums[-1] == pytest.approx(200, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_region_is_a_curriculum(seed):
    random = np.random.default_rng(seed)
    scores = random.permutation([0.9, 0.6, 0.6, 0.3, 0.1])
    costs, points = compute_curriculum_costs(scores), random.random((200_000, 5))
    means = points[points @ costs <= random.uniform(0.25, 0.4) * costs.sum()].mean(0)[np.argsort(-scores)]
    assert means[0] > means[1] > means[3] > means[4]
    assert means[1] == pytest.approx(means[2], abs=0.01)


@every_scheme
def test_ties_share_the_budget_evenly(name):
    weights = solve_weights(SCHEMES[name], np.zeros(4), 0.5, np.array([0.2, 0.5, 0.5, 1]), 0.45)
    assert weights[1] == weights[2] > 0
    assert weights @ [0.2, 0.5, 0.5, 1] == pytest.approx(0.45)


def start_stage(kind, stage, scheme="binary"):
    """Eight examples of one label and two of another. Losses rise with the row, and so do the scores."""
    labels, scores = np.array([0] * 8 + [1] * 2), np.linspace(0.1, 0.9, 10)
    probabilities = None if kind == "self_paced" else np.column_stack([scores, scores])
    strategy = create_strategy(StrategyConfig(kind, options={"share": 0.5, "scheme": scheme}), 3, labels, probabilities)
    strategy.on_stage_start(stage, 10, lambda rows: rows + 1.0)
    return strategy.get_sampling_weights(stage)


@pytest.mark.parametrize(
    ("kind", "stage", "admitted"),
    [
        ("self_paced", 0, range(10)),
        ("self_paced", 1, [0, 1, 2, 3, 4, 5, 8]),
        ("self_paced", 2, range(10)),
        ("prior_only", 0, [4, 5, 6, 7, 9]),
        ("prior_only", 1, [2, 3, 4, 5, 6, 7, 8, 9]),
        ("spcl", 0, [4, 5, 6, 7, 9]),
        ("spcl", 1, [0, 1, 2, 8]),  # the best by gain per cost, 5.25/8, 4.25/7 and 3.25/6, spend the budget of 21
        ("spcl", 2, range(10)),
    ],
)
def test_admitted_rows_by_stage(kind, stage, admitted):
    assert np.flatnonzero(start_stage(kind, stage) > 1e-6).tolist() == list(admitted)


@every_scheme
@pytest.mark.parametrize("kind", ["self_paced", "spcl", "prior_only"])
def test_class_fractions_are_preserved(kind, name):
    for stage in range(3):
        assert np.add.reduceat(start_stage(kind, stage, name), [0, 8]) == pytest.approx([8, 2])
