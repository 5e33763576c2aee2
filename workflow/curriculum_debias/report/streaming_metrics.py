"""The metrics of one model on a file of any length, in constant memory, with 95% intervals over its rows."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat

import numpy as np
import pandas as pd
from scipy.special import ndtri

from curriculum_debias.report.metrics import SplitLabels
from curriculum_debias.report.statistics import QUANTILE
from curriculum_debias.storage.records import Record

AUC_SAMPLE_ROWS, AUC_SAMPLE_LOGITS = 100_000, 2_000_000
BOOTSTRAP_RESAMPLES = 400
SUMMARY_METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "auc", "worst_class", "worst_group")

type Interval = Sequence[float] | np.ndarray


class StreamingMetrics:
    """Counts each combination of group, class and predicted label, and keeps a uniform sample of logits for `auc`."""

    def __init__(self, labels: list[str], merge: dict[str, list[str]]) -> None:
        self.labels, self.merge, self.has_groups = labels, merge, False
        self.counts: Counter[tuple[str, str, int]] = Counter()
        sample_size = min(AUC_SAMPLE_ROWS, AUC_SAMPLE_LOGITS // len(labels))
        self.sample_logits, self.sample_answers = np.zeros((sample_size, len(labels))), np.empty(sample_size, object)
        self.generator = np.random.default_rng(0)

    def update(self, logits: np.ndarray, answers: list[str], groups: list[str] | None) -> None:
        indices, sample_size = self.counts.total() + np.arange(len(logits)), len(self.sample_logits)
        slots = np.where(indices < sample_size, indices, self.generator.integers(indices + 1))  # reservoir sampling
        is_sampled = slots < sample_size
        self.sample_logits[slots[is_sampled]] = logits[is_sampled]
        self.sample_answers[slots[is_sampled]] = np.array(answers, object)[is_sampled]
        self.has_groups = groups is not None
        self.counts.update(zip(groups or repeat(""), answers, logits.argmax(1).tolist(), strict=False))

    def summarize(self) -> Record:
        table = pd.DataFrame([(*key, count) for key, count in sorted(self.counts.items())])
        table.columns = pd.Index(["group", "answer", "predicted_label", "rows"])
        split = self._create_split_labels(table, self.has_groups)
        values = split.compute_label_metrics(table["predicted_label"].to_numpy(), table["rows"].to_numpy())
        table["prediction"] = np.array(split.classes)[split.get_class_indices(table["predicted_label"].to_numpy())]
        table["correct"] = table["rows"] * (table["prediction"] == table["answer"])
        intervals = self._compute_bootstrap_intervals(table) | {
            "accuracy": compute_wilson_interval(table["correct"].sum(), table["rows"].sum()),
            "worst_class": _compute_minimum_interval(table, ["answer"]),
            "worst_group": _compute_minimum_interval(table, ["group", "answer"]),
        }
        if auc := self._estimate_auc():
            values["auc"], intervals["auc"] = auc
        estimates = {name: (values[name], intervals[name]) for name in SUMMARY_METRICS if name in values}
        summary = _format_estimates(table, estimates) | {
            "classes": {
                name: _describe_proportions(rows, recall=rows, precision=table[table["prediction"] == name])
                for name, rows in table.groupby("answer")
            }
        }
        if self.has_groups:
            totals = table.groupby(["group", "answer"])[["correct", "rows"]].sum()
            summary["worst_group_key"] = dict(
                zip(("group", "class"), (totals["correct"] / totals["rows"]).idxmin(), strict=True)
            )
            summary["groups"] = {
                group: _describe_proportions(rows, accuracy=rows)
                | {"classes": {name: _describe_proportions(each, recall=each) for name, each in rows.groupby("answer")}}
                for group, rows in table.groupby("group")
            }
        return summary

    def _create_split_labels(self, table: pd.DataFrame, has_groups: bool) -> SplitLabels:
        groups = table["group"].to_numpy() if has_groups else None
        return SplitLabels(self.labels, self.merge, table["answer"].to_numpy(), groups)

    def _compute_bootstrap_intervals(self, table: pd.DataFrame) -> dict[str, Interval]:
        """Resampling the rows is a multinomial draw from the confusion matrix."""
        confusion = table.groupby(["answer", "predicted_label"])["rows"].sum().reset_index()
        split, row_count = self._create_split_labels(confusion, False), self.counts.total()
        resamples = pd.DataFrame(
            split.compute_label_metrics(confusion["predicted_label"].to_numpy(), counts)
            for counts in self.generator.multinomial(row_count, confusion["rows"] / row_count, BOOTSTRAP_RESAMPLES)
        )
        return {name: resamples[name].quantile([1 - QUANTILE, QUANTILE]) for name in ("balanced_accuracy", "macro_f1")}

    def _estimate_auc(self) -> tuple[float, Interval] | None:
        """The interval is DeLong's: the variance is the sum of the rows' squared influences on the mean AUC."""
        logits = self.sample_logits[: self.counts.total()]
        split = SplitLabels(self.labels, self.merge, self.sample_answers[: len(logits)])
        if (value := split.compute_metrics(logits).get("auc")) is None:
            return None
        probabilities, influences = split.compute_class_probabilities(logits), np.zeros(len(logits))
        for index, scores in probabilities.items():
            is_positive = split.class_indices == index
            for sign, side in ((1, is_positive), (-1, ~is_positive)):
                others = np.sort(scores[~side])
                placements = sum(others.searchsorted(scores[side], tie) for tie in ("left", "right")) / 2 / len(others)
                influences[side] += sign * (placements - np.mean(placements)) / side.sum() / len(probabilities)
        half_width = 100 * ndtri(QUANTILE) * np.linalg.norm(influences)
        return value, np.clip([value - half_width, value + half_width], 0, 100)


def compute_wilson_interval(successes: float, trials: float, quantile: float = QUANTILE) -> Interval:
    z = ndtri(quantile)
    center, half_width = successes + z**2 / 2, z * np.sqrt(successes * (trials - successes) / trials + z**2 / 4)
    return np.clip(100 * np.array([center - half_width, center + half_width]) / (trials + z**2), 0, 100)


def _compute_minimum_interval(table: pd.DataFrame, columns: list[str]) -> Interval:
    """The lowest of many accuracies is low partly by chance, so the upper bound has Bonferroni's correction."""
    totals = table.groupby(columns)[["correct", "rows"]].sum().to_numpy()
    upper_quantile = 1 - (1 - QUANTILE) / len(totals)
    return [
        min(compute_wilson_interval(hits, size)[0] for hits, size in totals),
        min(compute_wilson_interval(hits, size, upper_quantile)[1] for hits, size in totals),
    ]


def _describe_proportions(table: pd.DataFrame, **subsets: pd.DataFrame) -> Record:
    """The correct fraction of each subset. An empty one, such as a class that is never predicted, is omitted."""
    totals = {name: (rows["correct"].sum(), rows["rows"].sum()) for name, rows in subsets.items() if len(rows)}
    return _format_estimates(
        table, {name: (100 * hits / size, compute_wilson_interval(hits, size)) for name, (hits, size) in totals.items()}
    )


def _format_estimates(table: pd.DataFrame, estimates: dict[str, tuple[float, Interval]]) -> Record:
    return {
        "rows": int(table["rows"].sum()),
        **{name: round(float(value), 2) for name, (value, _) in estimates.items()},
        "intervals": {name: [round(float(bound), 2) for bound in bounds] for name, (_, bounds) in estimates.items()},
    }
