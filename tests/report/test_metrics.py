"""Metrics, against values computed by hand and by scipy."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from curriculum_debias.report.metrics import SplitLabels

NLI, MERGE = ["contradiction", "entailment", "neutral"], {"non-entailment": ["neutral", "contradiction"]}


def test_metrics_match_values_computed_by_hand():
    gold = SplitLabels(["a", "b"], {}, np.array(["a", "a", "a", "b", "b"]))
    margins = np.array([-2, -1, 1, 1, 3.0])  # one a is predicted as b, and ties with a b
    expected = {"accuracy": 80, "macro_f1": 80, "auc": 100 * 5.5 / 6, "class/a": 200 / 3, "class/b": 100}
    expected |= {"balanced_accuracy": 250 / 3, "worst_class": 200 / 3}
    assert gold.compute_metrics(np.column_stack([0 * margins, margins])) == pytest.approx(expected)


def test_auc_is_the_mean_of_mann_whitneys_u():
    random = np.random.default_rng(0)
    answers = random.integers(3, size=200)
    logits = random.normal(size=(200, 3)) + np.eye(3)[answers]
    pairs = [(softmax(logits, 1)[answers == k, k], softmax(logits, 1)[answers != k, k]) for k in range(3)]
    expected = np.mean([stats.mannwhitneyu(*pair).statistic / len(pair[0]) / len(pair[1]) for pair in pairs])
    assert SplitLabels(NLI, {}, np.array(NLI)[answers]).compute_metrics(logits)["auc"] == pytest.approx(100 * expected)


def test_hans_merges_after_the_argmax_and_reports_by_heuristic():
    gold = SplitLabels(
        NLI, MERGE, np.array(["entailment", "non-entailment"] * 2), np.array(["overlap"] * 2 + ["subsequence"] * 2)
    )
    logits = np.log([[0.3, 0.4, 0.3], [0.3, 0.4, 0.3], [0.1, 0.1, 0.8], [0.8, 0.1, 0.1]])
    assert gold.mark_correct(logits).tolist() == [True, False, False, True]
    assert gold.compute_metrics(logits)["group/subsequence: non-entailment"] == 100
    assert gold.compute_metrics(logits)["worst_group"] == 0
    constant = gold.compute_constant_metrics("entailment")
    assert (constant["class/entailment"], constant["class/non-entailment"], constant["auc"]) == (100, 0, 50)


def test_permuting_label_ids_changes_no_score():
    random = np.random.default_rng(0)
    answers, logits = random.choice(["entailment", "non-entailment"], 50), random.normal(size=(50, 3))
    permuted = SplitLabels([NLI[1], NLI[2], NLI[0]], MERGE, answers).compute_metrics(logits[:, [1, 2, 0]])
    assert permuted == pytest.approx(SplitLabels(NLI, MERGE, answers).compute_metrics(logits))
