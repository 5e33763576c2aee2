"""Which content words of a corpus can replace each other, from their embeddings and their neighbouring words."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, product

import numpy as np

from curriculum_debias.strategies.counterfactual import sentences
from curriculum_debias.strategies.counterfactual.sentences import SourcePair

FUNCTION_WORD_COUNT = 100
MAX_WORD_COUNT = 20_000
MAX_SUBSTITUTE_COUNT = 6000  # only the most frequent words have substitutes, and are substitutes
NEIGHBOUR_COUNT = 20
MIN_SIMILARITY = 0.15
BLOCK_SIZE = 512
STEM_LENGTH = 4
CLOSED_CLASS_WORDS = sentences.AUXILIARIES | sentences.PREPOSITIONS | sentences.COORDINATORS | sentences.NEGATIONS

WordEmbedder = Callable[[list[str]], np.ndarray]


def find_function_words(counts: Counter[str]) -> list[str]:
    """The most frequent words. In a small vocabulary, at most a tenth of it."""
    return [key for key, _ in counts.most_common(min(FUNCTION_WORD_COUNT, len(counts) // 10 + 1))]


def share_stem(first: str, second: str) -> bool:
    return first.startswith(second[:STEM_LENGTH]) or second.startswith(first[:STEM_LENGTH])


class Vocabulary:
    """The dot product of two rows of `vectors` is the mean of two cosines: of embeddings, and of contexts."""

    def __init__(self, pairs: Sequence[SourcePair], embed_words: WordEmbedder) -> None:
        self.pairs = pairs
        keys = list(chain.from_iterable(("", *pair.first.keys, "", *pair.second.keys) for pair in pairs))
        counts = Counter(keys)
        function_words = find_function_words(counts)
        excluded = CLOSED_CLASS_WORDS.union(function_words)
        ranked = (key for key, _ in counts.most_common() if key.isalnum() and key not in excluded)
        self.words = [key for key in ranked if len(key) > 2 or key.isdecimal()][:MAX_WORD_COUNT]
        self.indices = {word: index for index, word in enumerate(self.words)}
        self.vectors = np.zeros((0, 0), np.float32)
        if self.words:
            features = embed_words(self.words), np.sqrt(self._count_contexts(keys, function_words))
            self.vectors = np.hstack([_standardize_rows(each) for each in features], dtype=np.float32) * 0.5**0.5

    def _count_contexts(self, keys: list[str], function_words: list[str]) -> np.ndarray:
        """[word, context]: how often each function word precedes and follows it, which tells its part of speech."""
        columns, width = {key: index for index, key in enumerate(function_words)}, len(function_words) + 1
        rows = np.array([self.indices.get(key, -1) for key in keys])
        contexts = np.array([columns.get(key, width - 1) for key in [*keys, ""]])
        positions = np.flatnonzero(rows >= 0)
        cells = rows[positions] * 2 * width + np.stack([contexts[positions - 1], width + contexts[positions + 1]])
        counts = np.bincount(cells.ravel(), minlength=len(self.words) * 2 * width).reshape(len(self.words), -1)
        return counts / counts.sum(1, keepdims=True)

    @cached_property
    def neighbours(self) -> dict[str, list[str]]:
        """Each frequent word's most similar words of another stem, computed in blocks to bound the memory."""
        words = [word for word in self.words[:MAX_SUBSTITUTE_COUNT] if word.isalpha()]
        vectors, count = self.vectors[[self.indices[word] for word in words]], min(NEIGHBOUR_COUNT, len(words))
        neighbours = {}
        for start in range(0, len(words), BLOCK_SIZE):
            similarities = vectors[start : start + BLOCK_SIZE] @ vectors.T
            thresholds = np.partition(similarities, -count)[:, -count].clip(MIN_SIMILARITY)
            for word, is_near in zip(words[start:], similarities >= thresholds[:, None], strict=False):
                nearest = (words[index] for index in np.flatnonzero(is_near))
                neighbours[word] = [other for other in nearest if not share_stem(word, other)]
        return neighbours

    @cached_property
    def contrast_counts(self) -> Counter[tuple[str, str]]:
        """For two words, the negative training pairs in which one replaces the other, minus twice the positive."""
        counts: Counter[tuple[str, str]] = Counter()
        for pair in self.pairs:
            first, second = set(pair.first.keys), set(pair.second.keys)
            added = [key for key in second - first if key in self.neighbours]
            for new, old in product(added if len(added) <= 3 else [], first - second):
                if old in self.neighbours[new]:
                    counts[min(old, new), max(old, new)] += -2 if pair.is_positive else 1
        return counts

    @cached_property
    def substitutes(self) -> dict[str, list[str]]:
        """Neighbours, without those that the training pairs treat as synonyms."""
        return self._select_neighbours(0)

    @cached_property
    def antonyms(self) -> dict[str, list[str]]:
        """Neighbours that the training pairs repeatedly contrast."""
        return self._select_neighbours(2)

    def _select_neighbours(self, min_contrast_count: int) -> dict[str, list[str]]:
        counts, selected = self.contrast_counts, {}
        for word, others in self.neighbours.items():
            if kept := [each for each in others if counts[min(word, each), max(word, each)] >= min_contrast_count]:
                selected[word] = kept
        return selected


def _standardize_rows(matrix: np.ndarray) -> np.ndarray:
    centered = matrix - matrix.mean(0)
    return centered / np.linalg.norm(centered, axis=1, keepdims=True).clip(1e-9)
