"""The metrics of one split, from logits. All are in percent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score


@dataclass
class SplitLabels:
    """A split's gold labels. A class is a label of the split; through `merge` it covers several of the model's."""

    labels: list[str]  # the model's, in the order of its logits
    merge: dict[str, list[str]]
    answers: np.ndarray  # each row's class
    groups: np.ndarray | None = None

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self._class_of_label))

    @cached_property
    def class_indices(self) -> np.ndarray:
        """Each row's index in `classes`."""
        return pd.Index(self.classes).get_indexer(self.answers)

    @cached_property
    def _class_of_label(self) -> list[str]:
        merged = {label: name for name, labels in self.merge.items() for label in labels}
        return [merged.get(label, label) for label in self.labels]

    @cached_property
    def _class_index_of_label(self) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self._class_of_label)

    @cached_property
    def _subgroups(self) -> tuple[np.ndarray, pd.MultiIndex]:
        return pd.MultiIndex.from_arrays([self.groups, self.answers]).factorize(sort=True)

    def get_class_indices(self, label_indices: np.ndarray) -> np.ndarray:
        return self._class_index_of_label[label_indices]

    def predict_classes(self, logits: np.ndarray) -> np.ndarray:
        """The argmax comes before the merge, as HANS prescribes."""
        return self.get_class_indices(logits.argmax(1))

    def mark_correct(self, logits: np.ndarray) -> np.ndarray:
        return self.predict_classes(logits) == self.class_indices

    def compute_class_probabilities(self, logits: np.ndarray) -> dict[int, np.ndarray]:
        """By index in `classes`, for those that occur in the split."""
        probabilities = softmax(logits.T.astype(np.float64, order="C"), 0)
        return {i: probabilities[self._class_index_of_label == i].sum(0) for i in np.unique(self.class_indices)}

    def compute_metrics(self, logits: np.ndarray) -> dict[str, float]:
        """Means and minima over classes take those that occur in the split. `auc` needs two of them."""
        metrics = self.compute_label_metrics(logits.argmax(1))
        if len(probabilities := self.compute_class_probabilities(logits)) > 1:
            areas = [roc_auc_score(self.class_indices == index, values) for index, values in probabilities.items()]
            metrics["auc"] = 100 * float(np.mean(areas))
        return metrics

    def compute_label_metrics(self, predicted_labels: np.ndarray, counts: np.ndarray | None = None) -> dict[str, float]:
        """The metrics that need only indices in `labels`. With `counts`, each row stands for so many examples."""
        predicted = self.get_class_indices(predicted_labels)
        is_correct = predicted == self.class_indices
        counts = np.ones(len(predicted)) if counts is None else counts
        present = np.flatnonzero(np.bincount(self.class_indices, counts))
        _, recalls, f1_scores, _ = precision_recall_fscore_support(
            self.class_indices, predicted, labels=present, average=None, sample_weight=counts, zero_division=0
        )
        metrics = {
            "accuracy": np.average(is_correct, weights=counts),
            "balanced_accuracy": recalls.mean(),
            "macro_f1": f1_scores.mean(),
            "worst_class": recalls.min(),
        }
        metrics |= {f"class/{self.classes[index]}": recall for index, recall in zip(present, recalls, strict=True)}
        if self.groups is not None:
            subgroup_indices, subgroups = self._subgroups
            accuracies = np.bincount(subgroup_indices, is_correct * counts) / np.bincount(subgroup_indices, counts)
            metrics["worst_group"] = accuracies.min()
            metrics |= {f"group/{group}: {label}": accuracies[i] for i, (group, label) in enumerate(subgroups)}
        return {name: 100 * float(value) for name, value in metrics.items()}

    def compute_constant_metrics(self, label: str) -> dict[str, float]:
        """The metrics of always predicting `label`."""
        return self.compute_metrics(np.tile(np.array(self.labels) == label, (len(self.answers), 1)).astype(float))
