"""Known shortcuts, and whether each predicts an example correctly (1), incorrectly (-1) or not at all (0)."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, filterfalse, pairwise

import numpy as np
import pandas as pd

from curriculum_debias.config.settings import PlantConfig
from curriculum_debias.data.examples import list_text_columns
from curriculum_debias.data.segmentation import split_words

STOP_WORD_COUNT = 10
MIN_OCCURRENCES = 5
TOP_BIGRAM_COUNT = 50

Bigram = tuple[str, str]


@dataclass
class OverlapRule:
    """Predicts `label` if every word of the second text is in the first."""

    label: str

    def __call__(self, examples: pd.DataFrame) -> Iterable[int]:
        pairs = zip(examples["text_a"].tolist(), examples["text_b"].tolist(), strict=True)
        has_full_overlap = np.array(
            [set(split_words(first)).issuperset(split_words(second) or [""]) for first, second in pairs]
        )
        return has_full_overlap * np.where(examples["label"] == self.label, 1, -1)


class BigramRule:
    """Predicts a label if the last text contains top bigrams of that label and of no other."""

    def __init__(self, chunks: Iterable[pd.DataFrame]) -> None:
        frequencies: Counter[str] = Counter()
        for chunk in chunks:
            frequencies.update(split_words(" ".join(chunk[list_text_columns(chunk)[-1]].tolist())))
        self.stop_words = {word for word, _ in frequencies.most_common(STOP_WORD_COUNT)}
        counts_by_label: dict[str, Counter[Bigram]] = defaultdict(Counter)
        for chunk in chunks:
            for label, texts in chunk.groupby("label")[list_text_columns(chunk)[-1]]:
                counts_by_label[label].update(chain.from_iterable(map(self._list_bigrams, texts.tolist())))
        self.top_bigrams = find_top_bigrams(counts_by_label)
        self.all_top_bigrams = set(chain.from_iterable(self.top_bigrams.values()))

    def _list_bigrams(self, text: str) -> Iterator[Bigram]:
        return pairwise(filterfalse(self.stop_words.__contains__, split_words(text)))

    def __call__(self, examples: pd.DataFrame) -> Iterable[int]:
        matches = (
            self.all_top_bigrams.intersection(self._list_bigrams(text))
            for text in examples[list_text_columns(examples)[-1]].tolist()
        )
        predictions = (
            [label for label, top_bigrams in self.top_bigrams.items() if not top_bigrams.isdisjoint(bigrams)]
            for bigrams in matches
        )
        pairs = zip(predictions, examples["label"].tolist(), strict=True)
        return [
            0 if len(predicted_labels) != 1 else 1 if label in predicted_labels else -1
            for predicted_labels, label in pairs
        ]


def find_top_bigrams(counts_by_label: dict[str, Counter[Bigram]]) -> dict[str, set[Bigram]]:
    """By local mutual information, p(w, l) ln(p(l | w) / p(l)), over occurrences (Schuster et al. 2019)."""
    total_counts: Counter[Bigram] = Counter()
    for counts in counts_by_label.values():
        total_counts.update(counts)
    top_bigrams, total = {}, max(total_counts.total(), 1)
    for label, counts in counts_by_label.items():
        prior = counts.total() / total
        mutual_information = {
            bigram: count * math.log(count / total_counts[bigram] / prior)
            for bigram, count in counts.items()
            if total_counts[bigram] >= MIN_OCCURRENCES
        }
        top_bigrams[label] = {
            bigram for bigram, value in Counter(mutual_information).most_common(TOP_BIGRAM_COUNT) if value > 0
        }
    return top_bigrams


def choose_markers(
    example_labels: pd.Series, labels: list[str], config: PlantConfig, marker_mode: str, split: str
) -> pd.DataFrame:
    """Label i has marker i; a marker that disagrees is another label's."""
    generator = np.random.default_rng(zlib.crc32(split.encode()))
    agreement = {"as_training": config.agreement, "random": 1 / len(labels), "reversed": 0}[marker_mode]
    agrees = generator.permutation(len(example_labels)) < round(agreement * len(example_labels))
    label_indices = pd.Index(labels).get_indexer(example_labels)
    marker_indices = np.where(
        agrees, label_indices, (label_indices + generator.integers(1, len(labels), len(label_indices))) % len(labels)
    )
    word = np.array(config.markers, object)[marker_indices]
    return pd.DataFrame({"word": word, "shortcut": np.where(agrees, 1, -1)}, example_labels.index)


def insert_markers(examples: pd.DataFrame, markers: pd.DataFrame) -> pd.DataFrame:
    """Prepend each example's marker to its last text."""
    column, example_markers = list_text_columns(examples)[-1], markers.loc[examples.index]
    return examples.assign(
        **{column: example_markers["word"] + " " + examples[column]}, shortcut=example_markers["shortcut"]
    )
