"""The strategy `curriculum_plus` of docs/strategies.md. A feature is a token in the first or the second text."""

__lazy_modules__ = ["tokenizers", "curriculum_debias.data.tokens"]

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from curriculum_debias.config.settings import create_bounded_field
from curriculum_debias.data.inputs import Inputs
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.registry import register_strategy
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.strategies.classes import RARE_CLASS_RATIO, find_rare_classes

CHUNK = 20_000
MAX_LOGGED_FEATURES = 20
RARE_FEATURE_LIFT = 2
MAX_RARE_WEIGHT = 3

log = logging.getLogger(__name__)


@register_strategy("curriculum_plus", style=("#EE3377", (6, 1, 0), (0, (6, 1, 1, 1))))
class TokenSwap(Strategy):
    """Swaps label-predictive tokens between examples, until no token's label association exceeds `ceiling`."""

    ceiling: float = create_bounded_field(0.6, gt=0, le=1)
    doubt: float = create_bounded_field(3.0, ge=0)

    supports_images = False
    swap_probabilities = np.zeros(0)  # until `prepare_inputs` has counted the features

    def prepare_inputs(self, inputs: Inputs, backbone: Path) -> None:
        assert isinstance(inputs, Tokens)
        tokenizer = Tokenizer.from_file(str(backbone / "tokenizer.json"))
        tokenizer.no_padding()
        self.inputs = replace(inputs, types=_compute_text_indices(inputs, tokenizer))
        counts = count_token_features(self.inputs, self.labels)
        self.swap_probabilities = compute_swap_probabilities(counts, self.labels, self.ceiling, self.doubt)
        is_template = counts.sum(1) == len(inputs)  # such as [CLS] and [SEP]
        self.is_protected = is_template | find_rare_class_features(counts, self.labels)
        log.info(_describe_swaps(self.swap_probabilities, tokenizer))

    def measure_coverage(self) -> float:
        """The fraction of the examples, in an evenly spaced sample, that hold a token that is swapped."""
        sample = self.inputs.select(np.arange(0, len(self.inputs), len(self.inputs) // CHUNK + 1)).compact()
        return float(
            np.logical_or.reduceat(self.swap_probabilities[_get_feature_ids(sample)] > 0, sample.starts).mean()
        )

    def get_sampling_weights(self, stage: int) -> np.ndarray:
        """Swapping slows learning, and a rare class is learned last, so it is drawn more often to compensate."""
        if not self.swap_probabilities.any():
            return super().get_sampling_weights(stage)
        class_counts = np.bincount(self.labels)
        return (class_counts.max() / RARE_CLASS_RATIO / class_counts[self.labels]).clip(1, MAX_RARE_WEIGHT)

    def augment_batch(self, batch: Inputs, step: int) -> Inputs:
        """Each example and a random partner swap the tokens at the positions of their predictive ones."""
        assert isinstance(batch, Tokens)
        random = np.random.default_rng([self.seed, step, 3])
        examples = replace(batch, types=self.inputs.types).compact()
        partners = self.inputs.select(random.integers(len(self.inputs), size=len(batch))).compact()
        uniform_samples = random.random(len(batch))  # one per example, so that a word's pieces swap together
        swapped, replacements = self._find_swaps(examples, partners, uniform_samples)
        partner_swapped, overwritten = self._find_swaps(partners, examples, uniform_samples)
        examples.ids[swapped] = partners.ids[replacements]
        examples.ids[overwritten] = partners.ids[partner_swapped]
        return replace(batch.compact(), ids=examples.ids)

    def _find_swaps(self, source: Tokens, target: Tokens, uniform_samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the tokens to swap in `source`, and of the same positions in the same texts of `target`."""
        source_indices = np.flatnonzero(
            np.repeat(uniform_samples, source.lengths) < self.swap_probabilities[_get_feature_ids(source)]
        )
        if not len(source_indices):
            return source_indices, source_indices
        texts, target_texts = _get_text_ids(source), _get_text_ids(target)
        text = texts[source_indices]
        first, end = target_texts.searchsorted(text), target_texts.searchsorted(text, "right")
        last_word = np.maximum(end - 2, first)  # the last token is the separator
        target_indices = np.minimum(first + source_indices - texts.searchsorted(text), last_word)
        is_swappable = first < end
        is_swappable[is_swappable] = ~self.is_protected[_get_feature_ids(target)[target_indices[is_swappable]]]
        return source_indices[is_swappable], target_indices[is_swappable]


def count_token_features(tokens: Tokens, labels: np.ndarray) -> np.ndarray:
    """[feature, label]: how many examples of that label have the feature."""
    counts = np.zeros((2 * (int(tokens.ids.max()) + 1), labels.max() + 1), np.int64)
    for start in range(0, len(labels), CHUNK):
        rows = np.arange(start, min(start + CHUNK, len(labels)))
        examples = tokens.select(rows).compact()
        # np.unique would hash, and be slower.
        pairs = np.sort(np.repeat(rows, examples.lengths) * len(counts) + _get_feature_ids(examples))
        example_indices, features = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(counts))
        np.add.at(counts.ravel(), features * counts.shape[1] + labels[example_indices], 1)
    return counts


def compute_swap_probabilities(counts: np.ndarray, labels: np.ndarray, ceiling: float, doubt: float) -> np.ndarray:
    """For each feature, the fraction of its occurrences to swap so that its label association falls to `ceiling`."""
    prior, occurrences = np.bincount(labels) / len(labels), counts.sum(1, keepdims=True)
    excess = (counts - occurrences * prior) / (1 - prior)
    label_association = (excess / np.maximum(occurrences + doubt * len(labels) ** 0.5, 1)).max(1)
    return 1 - ceiling / np.maximum(label_association, ceiling)


def find_rare_class_features(counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A mask of the features that multiply a rare class's frequency by over `RARE_FEATURE_LIFT`.

    They are swapped only with their own probability. Otherwise they would spread to so many examples of other
    classes that the rare one would be the likeliest for no input.
    """
    class_counts = np.bincount(labels)
    is_enriched = counts * len(labels) > RARE_FEATURE_LIFT * counts.sum(1, keepdims=True) * class_counts
    return is_enriched[:, find_rare_classes(class_counts)].any(1)


def _compute_text_indices(tokens: Tokens, tokenizer: Tokenizer) -> np.ndarray:
    """For each token, 0 in the first text and 1 in the second. That is its type, except with RoBERTa's tokenizers."""
    frame = tokenizer.encode("", "")
    if not frame.ids or any(frame.type_ids):
        return tokens.types
    separators = np.flatnonzero(tokens.ids == frame.ids[-1])
    changes = np.zeros(len(tokens.ids) + 1, np.int8)
    changes[separators[separators.searchsorted(tokens.starts)] + 1] += 1
    changes[tokens.starts + tokens.lengths] -= 1
    return changes[:-1].cumsum(dtype=np.int8)


def _describe_swaps(swap_probabilities: np.ndarray, tokenizer: Tokenizer) -> str:
    if not (swapped_count := np.count_nonzero(swap_probabilities)):
        return "no token exceeds the ceiling, so none is swapped"
    get_token = tokenizer.id_to_token
    top_features = np.argsort(-swap_probabilities)[: min(swapped_count, MAX_LOGGED_FEATURES)]
    return f"swapped tokens: {swapped_count:,}; " + ", ".join(
        f"{get_token(feature // 2)!r} {swap_probabilities[feature]:.0%}" for feature in top_features
    )


def _get_feature_ids(tokens: Tokens) -> np.ndarray:
    """A token is one feature in the first text, and another in the second."""
    return 2 * tokens.ids + (tokens.types > 0)


def _get_text_ids(tokens: Tokens) -> np.ndarray:
    """For each token, a number for its text, which rises through the batch."""
    return 2 * np.repeat(np.arange(len(tokens)), tokens.lengths) + (tokens.types > 0)
