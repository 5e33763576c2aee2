"""Choosing the generators for a training set, and generating its rows."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from random import Random
from typing import Any, NamedTuple

import numpy as np

from curriculum_debias.errors import StudyError
from curriculum_debias.strategies.counterfactual.config import GenerationConfig
from curriculum_debias.strategies.counterfactual.detection import collect_evidence
from curriculum_debias.strategies.counterfactual.generators import GENERATORS, GeneratorContext
from curriculum_debias.strategies.counterfactual.sentences import SourcePair, parse_sentence
from curriculum_debias.strategies.counterfactual.vocabulary import Vocabulary, WordEmbedder

MAX_STATISTICS_ROW_COUNT = 50_000
MAX_PASS_COUNT = 8  # over the source pairs, so that a generator with few of them does not repeat them without end

log = logging.getLogger(__name__)


class GeneratedRow(NamedTuple):
    generator: str
    text_a: str
    text_b: str
    is_positive: bool


class PairSource:
    """The training pairs, and the generators that suit them. `labels` index `label_names`."""

    def __init__(
        self, texts: Sequence[Sequence[str]], labels: np.ndarray, label_names: list[str], config: GenerationConfig
    ) -> None:
        if config.positive_label not in (None, *label_names):
            raise StudyError(f"positive_label: expected one of {', '.join(label_names)}, not {config.positive_label!r}")
        self.texts, self.labels, self.label_names = texts, labels, label_names
        # The sample does not depend on the seed, so all seeds use the same generators.
        rows = np.random.default_rng(0).permutation(len(labels))[:MAX_STATISTICS_ROW_COUNT]
        firsts, seconds = ([parse_sentence(column[row]) for row in rows.tolist()] for column in texts)
        stated_index = None if config.positive_label is None else label_names.index(config.positive_label)
        self.evidence = collect_evidence(firsts, seconds, labels[rows], stated_index)
        self.positive_index = self.evidence.positive_index
        pairs = map(SourcePair, firsts, seconds, (labels[rows] == self.positive_index).tolist())
        self.sampled_pairs = dict(zip(rows.tolist(), pairs, strict=True))
        self.generator_names = self._select_generators(config)

    def _select_generators(self, config: GenerationConfig) -> list[str]:
        detected = self.evidence.list_shortcuts()
        has_positive_label = "overlap" in detected or config.positive_label is not None
        shortcuts = set(config.shortcuts if config.shortcuts is not None else detected * has_positive_label)
        if unsafe := config.back_off and shortcuts.intersection(self.evidence.list_unsafe_shortcuts()):
            log.warning(
                f"no pairs are generated against {' and '.join(sorted(unsafe))}: the training pairs do not show that "
                "editing the second text changes the label; set back_off to false if it does"
            )
            shortcuts -= unsafe
        return [
            name
            for name, generator in GENERATORS.items()
            if generator.shortcut in shortcuts
            and (config.generators is None or name in config.generators)
            and (self.evidence.is_directional or not generator.directional_only)
        ]

    def describe_detection(self) -> dict[str, Any]:
        return {
            "positive_label": self.label_names[self.positive_index],
            "detected_shortcuts": self.evidence.list_shortcuts(),
            "unsafe_shortcuts": self.evidence.list_unsafe_shortcuts(),
            "is_directional": self.evidence.is_directional,
            "evidence": asdict(self.evidence),
        }

    def encode_labels(self, rows: list[GeneratedRow]) -> np.ndarray:
        """With more than two classes, a negative row gets the complementary label `~positive_index`."""
        negative_label = 1 - self.positive_index if len(self.label_names) == 2 else ~self.positive_index
        return np.where([row.is_positive for row in rows], self.positive_index, negative_label)

    def format_label(self, is_positive: bool) -> str:
        """A complementary label is written as the labels that it allows."""
        names = self.label_names
        return " or ".join(name for index, name in enumerate(names) if (index == self.positive_index) == is_positive)

    def generate_rows(self, row_count: int, embed_words: WordEmbedder, seed: int) -> list[GeneratedRow]:
        """Up to about `row_count` rows, in shuffled groups. A group's rows are adjacent, so they share a batch."""
        if not self.generator_names:
            return []
        random = Random(seed)
        vocabulary = Vocabulary(list(self.sampled_pairs.values()), embed_words)
        context = GeneratorContext(vocabulary, random, self.evidence.is_directional)
        total_weight = sum(GENERATORS[name].weight for name in self.generator_names)
        groups = []
        for name in self.generator_names:
            remaining_count = row_count * GENERATORS[name].weight / total_weight
            for group in self._iterate_groups(name, context):
                groups.append(group)
                if (remaining_count := remaining_count - len(group)) <= 0:
                    break
        random.shuffle(groups)
        return list(chain.from_iterable(groups))

    def _iterate_groups(self, name: str, context: GeneratorContext) -> Iterator[list[GeneratedRow]]:
        """A later pass visits only the pairs that gave rows in the first."""
        rows = np.random.default_rng(context.random.getrandbits(64)).permutation(len(self.labels)).tolist()
        productive_rows: list[int] = []
        for pass_index in range(MAX_PASS_COUNT):
            for row in productive_rows if pass_index else rows:
                generated = GENERATORS[name].generate_rows(self._get_pair(row), context)
                if group := [GeneratedRow(name, " ".join(a), " ".join(b), label) for a, b, label in generated]:
                    if not pass_index:
                        productive_rows.append(row)
                    yield group

    def _get_pair(self, row: int) -> SourcePair:
        if pair := self.sampled_pairs.get(row):
            return pair
        first, second = (parse_sentence(column[row]) for column in self.texts)
        return SourcePair(first, second, bool(self.labels[row] == self.positive_index))
