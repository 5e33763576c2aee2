"""The audit's measurements, on texts and labels alone."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np
import regex
from scipy import sparse

from curriculum_debias.data.segmentation import split_tokens, split_words
from curriculum_debias.data.shortcuts import MIN_OCCURRENCES
from curriculum_debias.scores.shortcut import compute_overlaps
from curriculum_debias.storage.records import Record

MAX_LISTED = 10
# Not emoji, and not runs such as `:)`, which can be the only difference between two texts.
IGNORED_PUNCTUATION = regex.compile(r"""\p{P}|[.,!?'"-]+""")


def compute_balanced_accuracy(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """In percent, under a uniform prior: unweighted accuracy would hide a shortcut to a rare label."""
    counts = np.bincount(labels)
    return 100 * float((np.bincount(labels, (probabilities / counts).argmax(1) == labels) / counts).mean())


def find_top_ngrams(
    features: sparse.csr_array, ngrams: list[str], labels: np.ndarray, label_names: list[str]
) -> list[Record]:
    """For each label, by local mutual information over examples."""
    totals, rows = features.sum(0), []
    for index, name in enumerate(label_names):
        counts, prior = features[labels == index].sum(0), (labels == index).mean()
        mutual_information = counts * np.log(counts.clip(1) / totals / prior)
        for ngram_index in np.argsort(-mutual_information, kind="stable")[:MAX_LISTED]:
            if mutual_information[ngram_index] > 0 and totals[ngram_index] >= MIN_OCCURRENCES:
                rows.append(
                    _describe_feature(name, ngrams[ngram_index], counts[ngram_index], totals[ngram_index], prior)
                )
    return rows


def describe_full_overlap(texts: Sequence[list[str]], labels: np.ndarray, label_names: list[str]) -> list[Record]:
    """The most overrepresented label among the pairs whose second text has only words of the first."""
    overlap_labels = labels[compute_overlaps(*texts) == 1] if len(texts) == 2 else labels[:0]
    if len(overlap_labels) < MIN_OCCURRENCES:
        return []
    counts, priors = np.bincount(overlap_labels, minlength=len(label_names)), np.bincount(labels) / len(labels)
    label_index = int((counts / len(overlap_labels) - priors).argmax())
    return [
        _describe_feature(
            label_names[label_index],
            "(all its words are in the first text)",
            int(counts[label_index]),
            len(overlap_labels),
            priors[label_index],
        )
    ]


def _describe_feature(label: str, name: str, label_count: float, example_count: float, prior: float) -> Record:
    fractions = {
        "with the label, %": 100 * float(label_count / example_count),
        "its share of all, %": 100 * float(prior),
    }
    return {"label": label, "last text holds": name, "examples": int(example_count)} | fractions


def measure_unshared_text(texts: Sequence[str]) -> float:
    """The fraction of word characters in words that occur in only one distinct text, which n-gram models ignore."""
    text_counts = Counter(word for text in set(texts) for word in set(split_words(text)))
    unshared_length = sum(len(word) for word, count in text_counts.items() if count == 1)
    return unshared_length / max(sum(len(word) * count for word, count in text_counts.items()), 1)


def _normalize_text(text: str) -> str:
    return " ".join(filterfalse(IGNORED_PUNCTUATION.fullmatch, split_tokens(text))) or text


def hash_normalized_texts(texts: Sequence[list[str]]) -> np.ndarray:
    """Equal for examples that differ only in case, spaces and punctuation."""
    normalized_texts = ("\n".join(map(_normalize_text, example)) for example in zip(*texts, strict=True))
    return np.frombuffer(
        b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in normalized_texts), np.uint64
    )


def describe_duplicates(
    split: str, keys: np.ndarray, accepted_labels: np.ndarray, training_labels: dict[int, set[str]], rows: np.ndarray
) -> Record:
    """`training_labels` is indexed by key. In the split `train`, a duplicate is a repetition of an earlier row."""
    if split == "train":
        is_duplicate = ~np.isin(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
    else:
        is_duplicate = np.array([key in training_labels for key in keys.tolist()])
    pairs = zip(keys[is_duplicate].tolist(), accepted_labels[is_duplicate], strict=True)
    return {
        "split": split,
        "rows": len(keys),
        "also in training": int(is_duplicate.sum()),
        "with another label there": sum(not training_labels[key] <= accepted for key, accepted in pairs),
        "first rows": ", ".join(map(str, rows[is_duplicate][:MAX_LISTED])),
    }
