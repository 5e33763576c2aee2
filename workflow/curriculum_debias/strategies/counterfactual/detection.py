"""What the training pairs show: which shortcuts they have, and whether an edit would change their label."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

import numpy as np

from curriculum_debias.strategies.counterfactual.sentences import Sentence
from curriculum_debias.strategies.counterfactual.vocabulary import find_function_words

MIN_AUC = 0.57
MIN_DIRECTION_GAP = 0.1
MIN_MATCH_WORD_COUNT = 2
MIN_SUBSTITUTION_EFFECT = 0.2
MIN_REORDERING_EFFECT = 0.03
Z_SCORE = 2


@dataclass(frozen=True)
class Proportion:
    count: int
    total: int

    def compute_bounds(self) -> tuple[float, float]:
        """The Wilson score interval."""
        center = self.count + Z_SCORE**2 / 2
        radius = Z_SCORE * (self.count * (1 - self.count / max(self.total, 1)) + Z_SCORE**2 / 4) ** 0.5
        return (center - radius) / (self.total + Z_SCORE**2), (center + radius) / (self.total + Z_SCORE**2)


@dataclass(frozen=True)
class Evidence:
    positive_index: int
    overlap_auc: float
    direction_gap: float  # in positive pairs, the overlap of the second text minus that of the first
    single_text_auc: float
    substituted_negatives: Proportion  # among the pairs whose second text has one content word that the first lacks
    reordered_negatives: Proportion  # among the pairs whose second text has only the first's, in another order
    min_auc: float

    def list_shortcuts(self) -> list[str]:
        aucs = {"overlap": self.overlap_auc, "single_text": self.single_text_auc}
        return [name for name, auc in aucs.items() if auc >= self.min_auc]

    @property
    def is_directional(self) -> bool:
        return self.direction_gap >= MIN_DIRECTION_GAP

    def list_unsafe_shortcuts(self) -> list[str]:
        """Those whose generators would teach false labels.

        Substitution must be shown to matter. Reordering is assumed to unless shown not to: data that has the overlap
        shortcut holds few negative reorderings.
        """
        is_reversed = self.direction_gap <= -MIN_DIRECTION_GAP
        if is_reversed or self.substituted_negatives.compute_bounds()[0] < MIN_SUBSTITUTION_EFFECT:
            return ["overlap", "single_text"]
        return ["overlap"] if self.reordered_negatives.compute_bounds()[1] < MIN_REORDERING_EFFECT else []


def collect_evidence(
    firsts: Sequence[Sentence], seconds: Sequence[Sentence], labels: np.ndarray, positive_index: int | None = None
) -> Evidence:
    """Without `positive_index`, the positive label is the one that overlap predicts best."""
    function_words = {"", *find_function_words(Counter(chain.from_iterable(each.keys for each in (*firsts, *seconds))))}
    overlaps, reverse_overlaps, is_substituted, is_reordered = np.array(
        [_compare_sentences(first, second, function_words) for first, second in zip(firsts, seconds, strict=True)]
    ).T
    if positive_index is None:
        positive_index = max(np.unique(labels).tolist(), key=lambda label: compute_auc(overlaps, labels == label))
    is_positive = labels == positive_index
    smaller_class_size = max(min(is_positive.sum(), (~is_positive).sum()), 1)
    return Evidence(
        positive_index,
        compute_auc(overlaps, is_positive),
        float((overlaps - reverse_overlaps) @ is_positive / max(is_positive.sum(), 1)),
        _score_single_text(seconds, is_positive),
        Proportion(int(is_substituted @ ~is_positive), int(is_substituted.sum())),
        Proportion(int(is_reordered @ ~is_positive), int(is_reordered.sum())),
        min_auc=float(max(MIN_AUC, 0.5 + smaller_class_size**-0.5)),  # over two standard errors above chance
    )


def _compare_sentences(first: Sentence, second: Sentence, function_words: set[str]) -> tuple[float, float, bool, bool]:
    first_keys, second_keys = set(first.keys) - {""}, set(second.keys) - {""}
    shared = first_keys & second_keys
    content = [key for key in second.keys if key not in function_words]
    missing_count = len(set(content) - shared)
    is_match = len(set(content)) - missing_count >= MIN_MATCH_WORD_COUNT
    remaining = iter(first.keys)
    is_reordered = is_match and missing_count == 0 and not all(key in remaining for key in content)
    overlap, reverse_overlap = (len(shared) / max(len(keys), 1) for keys in (second_keys, first_keys))
    return overlap, reverse_overlap, is_match and missing_count == 1, is_reordered


def compute_auc(scores: np.ndarray, is_positive: np.ndarray) -> float:
    """A tie counts half. It is 0.5 if a class is absent."""
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    ranks = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(ranks.mean() / 2 / len(negatives)) if len(negatives) and len(positives) else 0.5


def _score_single_text(sentences: Sequence[Sentence], is_positive: np.ndarray) -> float:
    """The held-out AUC of naive Bayes on the words. Equal texts are on the same side of the split."""
    indices: dict[str, int] = {}
    words = np.array([indices.setdefault(key, len(indices)) for each in sentences for key in each.keys], np.int64)
    rows = np.repeat(np.arange(len(sentences)), [len(each.keys) for each in sentences])
    is_held_out = np.array([crc32(" ".join(each.keys).encode()) % 3 == 0 for each in sentences])
    positive_counts, negative_counts = (
        np.bincount(words[(mask & ~is_held_out)[rows]], minlength=len(indices)) for mask in (is_positive, ~is_positive)
    )
    prior = (positive_counts.sum() + 1) / (positive_counts.sum() + negative_counts.sum() + 2)
    log_ratios = np.log((positive_counts / prior + 10) / (negative_counts / (1 - prior) + 10))
    scores = np.bincount(rows, log_ratios[words], len(sentences))
    return compute_auc(scores[is_held_out], is_positive[is_held_out])
