import numpy as np
import pytest
from scipy.stats import binomtest, bootstrap, norm
from sklearn.metrics import f1_score, roc_auc_score

from curriculum_debias.report import streaming_metrics
from curriculum_debias.report.streaming_metrics import StreamingMetrics, compute_wilson_interval


def summarize(is_positive, scores, chunk_count=1):
    metrics = StreamingMetrics(["a", "b"], {})
    for indices in np.array_split(np.arange(len(scores)), chunk_count):
        logits = np.stack([np.zeros(len(indices)), scores[indices]], 1)
        metrics.update(logits, np.where(is_positive[indices], "b", "a").tolist(), None)
    return metrics.summarize()


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (13, 40), (5, 5)])
def test_wilson_interval_matches_scipy(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    np.testing.assert_allclose(compute_wilson_interval(successes, trials), 100 * np.array(expected), atol=1e-9)


def test_intervals_match_bootstrap_over_rows():
    generator = np.random.default_rng(0)
    is_positive = generator.random(600) < 0.25
    scores = generator.normal(is_positive - 0.5)
    intervals = summarize(is_positive, scores)["intervals"]
    for name, statistic in {"auc": roc_auc_score, "macro_f1": lambda y, x: f1_score(y, x > 0, average="macro")}.items():
        expected = bootstrap((is_positive, scores), statistic, paired=True, n_resamples=400, method="basic", rng=1)
        np.testing.assert_allclose(intervals[name], 100 * np.array(expected.confidence_interval), atol=1)


def test_auc_sample_is_uniform_over_a_sorted_file(monkeypatch):
    monkeypatch.setattr(streaming_metrics, "AUC_SAMPLE_ROWS", 1000)
    is_positive = np.arange(20_000) >= 10_000
    summary = summarize(is_positive, np.random.default_rng(0).normal(is_positive), chunk_count=7)
    low, high = summary["intervals"]["auc"]
    assert low < 100 * norm.cdf(2**-0.5) < high < low + 7
    assert (summary["rows"], summary["classes"]["a"]["rows"]) == (20_000, 10_000)


def test_undefined_metrics_are_omitted():
    summary = summarize(np.ones(5, bool), -np.ones(5))
    assert summary.keys().isdisjoint({"auc", "worst_group", "groups"})
    assert summary["classes"] == {"b": {"rows": 5, "recall": 0, "intervals": {"recall": [0, 43.45]}}}
