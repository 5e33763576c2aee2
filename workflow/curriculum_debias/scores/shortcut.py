"""A bias model that has only shortcut features: a few n-grams of the last text, and its overlap with the first."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.segmentation import extract_ngrams, format_ngram, split_words
from curriculum_debias.scores.storage import write_scores

FOLD_COUNT = 5
MAX_FITTED_ROWS = 20_000  # every run fits this model, so it must take about a second
OVERLAP_THRESHOLDS = (0.8, 0.9, 1.0)
MIN_L1_PENALTY = 0.002  # a feature is selected only if the gradient of the mean loss exceeds this
NOISE_SCALE = 0.3  # and also this divided by the square root of the example count


def score_by_shortcuts(task_directory: Path, seed: int, output: Path) -> None:
    task = PreparedTask.open(task_directory)
    write_scores(
        output, task, compute_shortcut_probabilities(task.read_texts("train"), task.read_training_labels(), seed)
    )


def compute_ngram_features(texts: Sequence[str], min_examples: int) -> tuple[sparse.csr_array, list[str]]:
    """[example, n-gram]: whether the text contains that n-gram, for those in at least `min_examples` texts."""
    vectorizer = CountVectorizer(analyzer=extract_ngrams, binary=True, dtype=np.float32)
    if not any(map(extract_ngrams, texts)):
        return sparse.csr_array((len(texts), 0), dtype=np.float32), []
    features = sparse.csr_array(vectorizer.fit_transform(texts))
    frequent_indices = np.flatnonzero(features.sum(0) >= min_examples)
    return features[:, frequent_indices], list(map(format_ngram, vectorizer.get_feature_names_out()[frequent_indices]))


def compute_overlaps(first: Sequence[str], second: Sequence[str]) -> np.ndarray:
    """The fraction of the second text's words that are in the first."""
    word_sets = (map(set, map(split_words, pair)) for pair in zip(first, second, strict=True))
    return np.array([len(words_a & words_b) / max(len(words_b), 1) for words_a, words_b in word_sets])


def assign_folds(texts: Sequence[Sequence[str]], seed: int) -> np.ndarray:
    """Examples with the same last text are in the same fold, which prevents label leakage."""
    group_ids = np.unique(np.array(texts[-1], object), return_inverse=True)[1]
    if group_ids.max() < 4 * FOLD_COUNT:
        group_ids = np.arange(len(group_ids))
    return np.random.default_rng(seed).permutation(group_ids.max() + 1)[group_ids] % FOLD_COUNT


def compute_shortcut_features(texts: Sequence[Sequence[str]]) -> sparse.csr_array:
    """`texts` has one or two columns."""
    example_count = len(texts[-1])
    features, _ = compute_ngram_features(texts[-1], round(_choose_l1_penalty(example_count) * example_count))
    if len(texts) == 1:
        return features
    is_high = compute_overlaps(*texts)[:, None] >= np.array(OVERLAP_THRESHOLDS)
    return sparse.hstack([features, sparse.csr_array(is_high, dtype=np.float32)], "csr")


def compute_shortcut_probabilities(texts: Sequence[Sequence[str]], labels: np.ndarray, seed: int) -> np.ndarray:
    """[example, label], each from a model that was fitted without it."""
    return predict_out_of_fold(compute_shortcut_features(texts), labels, assign_folds(texts, seed), select=True)


def find_shortcut_errors(task: PreparedTask, split: str) -> np.ndarray:
    """A mask of the rows of `split` that the model gets wrong, when fitted on a fixed sample of the training rows."""
    labels = task.read_training_labels()
    sample = np.random.default_rng(0).permutation(len(labels))[:MAX_FITTED_ROWS]
    columns = zip(task.read_texts("train"), task.read_texts(split), strict=True)
    features = compute_shortcut_features([[train[index] for index in sample] + held_out for train, held_out in columns])
    probabilities = _fit_and_predict(
        features[: len(sample)], labels[sample], features[len(sample) :], len(task.labels), True
    )
    return ~task.read_accepted_labels(split)[np.arange(len(probabilities)), probabilities.argmax(1)]


def _fit_and_predict(
    features: sparse.csr_array, labels: np.ndarray, held_out: sparse.csr_array, label_count: int, select: bool
) -> np.ndarray:
    probabilities, present_labels = np.zeros((held_out.shape[0], label_count)), np.unique(labels)
    columns = np.arange(0 if len(present_labels) < 2 else features.shape[1])
    if select and len(columns):
        columns = _select_lasso_features(features, labels)
    if not len(columns):
        return probabilities + np.bincount(labels, minlength=label_count) / max(len(labels), 1)
    model = LogisticRegression(max_iter=500).fit(features[:, columns], labels)
    probabilities[:, present_labels] = model.predict_proba(held_out[:, columns])
    return probabilities


def predict_out_of_fold(
    features: sparse.csr_array, labels: np.ndarray, folds: np.ndarray, select: bool = False
) -> np.ndarray:
    """Cross-validated probabilities of a logistic regression. With `select`, a lasso first selects its features."""
    label_count = labels.max() + 1
    probabilities = np.zeros((len(labels), label_count))
    for is_held_out in (folds == fold for fold in np.unique(folds)):
        fitted = features[~is_held_out], labels[~is_held_out]
        probabilities[is_held_out] = _fit_and_predict(*fitted, features[is_held_out], label_count, select)
    smoothing = 1 / len(labels)  # no probability is 0, even for a label that a training fold lacks
    return (probabilities + smoothing) / (probabilities + smoothing).sum(1, keepdims=True)


def _choose_l1_penalty(example_count: int) -> float:
    return max(MIN_L1_PENALTY, NOISE_SCALE / example_count**0.5)


def _select_lasso_features(features: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """The indices of the features that a one-versus-rest lasso keeps for any label."""
    alpha = _choose_l1_penalty(len(labels)) * len(labels)
    lasso = LogisticRegression(alpha=alpha, l1_ratio=1, solver="newton-cd")
    columns, totals = features.tocsc().astype(np.float64), features.sum(0)
    is_kept, seen_labels = np.zeros(features.shape[1], bool), np.unique(labels)
    for label in seen_labels[len(seen_labels) == 2 :]:
        targets = labels == label
        # The loss gradients at zero weights. If none exceeds alpha, zero is the solution; screening out the features
        # far below it keeps the fits small when there are many labels.
        gradients = np.abs(features[targets].sum(0) - totals * targets.mean())
        if gradients.max() > alpha:
            candidates = np.flatnonzero(gradients > alpha / 2)
            is_kept[candidates] |= lasso.fit(columns[:, candidates], targets).coef_[0] != 0
    return np.flatnonzero(is_kept)
