"""The pair generators. Each turns one training pair into a group of rows that differ minimally and in their label."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from random import Random
from typing import Literal

from curriculum_debias.strategies.counterfactual.sentences import (
    CONDITIONAL_SUBORDINATORS,
    COORDINATORS,
    FACTUAL_SUBORDINATORS,
    PREPOSITIONS,
    Sentence,
    SourcePair,
    Span,
    find_auxiliary,
    find_final_phrase,
    format_like,
    has_capital,
    is_negated,
    move_phrase,
    replace_word,
    swap_spans,
    toggle_negation,
)
from curriculum_debias.strategies.counterfactual.vocabulary import MIN_SIMILARITY, Vocabulary, share_stem

MAX_SENTENCE_LENGTH = 30  # in words
MIN_SWAP_SCORE = 0.3
ROLE_BONUS = 0.15  # for the same preceding word, and again for two names

Row = tuple[list[str], list[str], bool]  # the words of both texts, and whether the pair is positive


@dataclass(frozen=True)
class GeneratorContext:
    vocabulary: Vocabulary
    random: Random
    is_directional: bool  # a positive second text may omit parts of the first, as in entailment


GeneratorFunction = Callable[[SourcePair, GeneratorContext], Iterator[Row]]


@dataclass(frozen=True)
class PairGenerator:
    generate_rows: GeneratorFunction
    shortcut: Literal["overlap", "single_text"]
    weight: float  # its fraction of the generated rows is proportional to this
    directional_only: bool


GENERATORS: dict[str, PairGenerator] = {}


def register_generator(
    name: str, shortcut: Literal["overlap", "single_text"], weight: float, *, directional_only: bool = False
) -> Callable[[GeneratorFunction], GeneratorFunction]:
    def register(function: GeneratorFunction) -> GeneratorFunction:
        GENERATORS[name] = PairGenerator(function, shortcut, weight, directional_only)
        return function

    return register


def _list_short_sentences(pair: SourcePair) -> list[Sentence]:
    return [sentence for sentence in (pair.first, pair.second) if 3 <= len(sentence.words) <= MAX_SENTENCE_LENGTH]


def _list_content_spans(sentence: Sentence, vocabulary: Vocabulary) -> list[Span]:
    """Each content word, or run of capitalized content words."""
    words = sentence.words
    spans: list[Span] = []
    for index, key in enumerate(sentence.keys):
        if key in vocabulary.indices:
            previous = words[index - 1]
            is_name = has_capital(words[index]) and has_capital(previous) and previous[-1].isalnum()
            start = spans.pop()[0] if is_name and spans and spans[-1][1] == index else index
            spans.append((start, index + 1))
    return spans


def _is_coordinated(sentence: Sentence, left: Span, right: Span) -> bool:
    """Whether the spans may be items of one list, whose order means nothing."""
    words, keys = sentence
    if right[0] - left[1] <= 4 and not COORDINATORS.isdisjoint(keys[left[1] : right[0]]):
        return True
    after_left, before_right = range(left[1] - 1, left[1] + 1), range(right[0] - 2, right[0])
    return all(
        any(words[index][-1] in ",/&" or keys[index] in COORDINATORS for index in indices)
        for indices in (after_left, before_right)
    )


def _choose_swap(sentence: Sentence, spans: list[Span], context: GeneratorContext) -> tuple[Span, Span] | None:
    """The two of `spans` that are most alike in meaning and role, if exchanging them changes the meaning."""
    if len(spans) < 2:
        return None
    words, keys = sentence
    heads = [keys[end - 1] for _, end in spans]
    vectors = context.vocabulary.vectors.take([context.vocabulary.indices[head] for head in heads], 0)
    similarities = (vectors @ vectors.T).tolist()
    preceding = [keys[start - 1] if start else None for start, _ in spans]
    is_name = [end > 1 and has_capital(words[end - 1]) for _, end in spans]
    candidates = []
    for i, j in combinations(range(len(spans)), 2):
        score = similarities[i][j] + ROLE_BONUS * ((preceding[i] == preceding[j]) + (is_name[i] and is_name[j]))
        if score >= MIN_SWAP_SCORE and spans[j][0] > spans[i][1] and not share_stem(heads[i], heads[j]):
            candidates.append((score + 0.2 * context.random.random(), spans[i], spans[j]))
    ranked = sorted(candidates, reverse=True)
    return next(((left, right) for _, left, right in ranked if not _is_coordinated(sentence, left, right)), None)


def _swap_conjuncts(sentence: Sentence, spans: list[Span], vocabulary: Vocabulary) -> list[str] | None:
    """Exchange two spans around a coordinator, unless one is part of a compound."""
    words, keys = sentence

    def is_inside_compound(index: int) -> bool:
        return any(left[1] == index == right[0] for left, right in pairwise(spans)) and words[index - 1][-1].isalnum()

    for left, right in pairwise(spans):
        if right[0] == left[1] + 1 and keys[left[1]] in COORDINATORS and words[left[1] - 1][-1].isalnum():
            first, second = (vocabulary.vectors[vocabulary.indices[keys[end - 1]]] for _, end in (left, right))
            if first @ second >= MIN_SIMILARITY and not (is_inside_compound(left[0]) or is_inside_compound(right[1])):
                return swap_spans(words, left, right)
    return None


def _shuffle_texts(original: list[str], edited: list[str], random: Random) -> tuple[list[str], list[str]]:
    """Either text may be the edited one, so that fluency predicts nothing."""
    return (original, edited) if random.random() < 0.5 else (edited, original)


@register_generator("order", "overlap", weight=18)
def generate_order_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    """A text is negative with a copy in which two words changed roles, and positive with a harmless reordering."""
    random = context.random
    for sentence in _list_short_sentences(pair):
        words, spans = sentence.words, _list_content_spans(sentence, context.vocabulary)
        conjuncts_swapped = _swap_conjuncts(sentence, spans, context.vocabulary)
        if conjuncts_swapped:
            yield *_shuffle_texts(words, conjuncts_swapped, random), True
        if not (swap := _choose_swap(sentence, spans, context)):
            continue
        first, second = _shuffle_texts(words, swap_spans(words, *swap), random)
        end = find_final_phrase(sentence) if context.is_directional else None
        if end and end >= swap[1][1]:
            yield first, format_like(second[:end], second), False
            yield first, format_like(first[:end], first), True
            continue
        yield first, second, False
        if not conjuncts_swapped:
            moved = move_phrase(sentence)
            yield (*_shuffle_texts(words, moved, random), True) if moved else (second, second, True)


@register_generator("role", "overlap", weight=6)
def generate_role_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    """A positive pair becomes negative when two words that both texts contain change roles in the second."""
    first, second, is_positive = pair
    if is_positive and len(second.words) <= MAX_SENTENCE_LENGTH:
        spans = [
            span for span in _list_content_spans(second, context.vocabulary) if second.keys[span[1] - 1] in first.keys
        ]
        if swap := _choose_swap(second, spans, context):
            yield first.words, swap_spans(second.words, *swap), False
            yield first.words, second.words, True


def _split_subject(sentence: Sentence, vocabulary: Vocabulary) -> tuple[list[str], list[str], list[str]] | None:
    """A short subject, a prepositional phrase that can modify it, and the predicate."""
    words, keys = sentence
    verb = find_auxiliary(sentence) or next((index for index, key in enumerate(keys) if key.endswith("ed")), 0)
    start = next((index for index, key in enumerate(keys[:verb]) if key in PREPOSITIONS), verb)
    if not 1 <= start <= 3 or keys[start] == "of" or not all(word[-1].isalnum() for word in words[:verb]):
        return None  # after `of`, the second noun is often what the subject refers to
    if start < verb:
        end, phrase = len(words), (start, verb)
    else:
        end = find_final_phrase(sentence) or 0
        phrase = end, len(words)
    if (
        end > verb
        and 2 <= phrase[1] - phrase[0] <= 4
        and {keys[start - 1], keys[phrase[1] - 1]} <= vocabulary.indices.keys()
    ):
        return words[:start], " ".join(words[slice(*phrase)]).rstrip(".?!").split(), words[verb:end]
    return None


@register_generator("subsequence", "overlap", weight=4, directional_only=True)
def generate_subsequence_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    """A predicate holds for its subject, and not for the noun of a phrase that modifies that subject."""
    for sentence in _list_short_sentences(pair):
        if (parts := _split_subject(sentence, context.vocabulary)) and not is_negated(sentence):
            subject, phrase, predicate = parts
            first = format_like([*subject, *phrase, *predicate], sentence.words)
            yield first, format_like([*phrase[1:], *predicate], first), False
            yield first, format_like([*subject, *predicate], first), True


@register_generator("constituent", "overlap", weight=2, directional_only=True)
def generate_constituent_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    """A subordinate clause follows from its sentence under a factual subordinator, and not under a conditional."""
    subordinators = CONDITIONAL_SUBORDINATORS + FACTUAL_SUBORDINATORS
    for sentence in _list_short_sentences(pair):
        words, keys = sentence
        start = next((index + 1 for index, key in enumerate(keys) if key in subordinators), len(keys))
        end = next((index + 1 for index in range(start, len(words)) if words[index][-1] in ",;:.?!"), len(words))
        if end - start >= 3 and keys[start] not in PREPOSITIONS and (start > 1 or end < len(words)):
            clause = format_like(words[start:end], words)
            for choices, is_positive in ((CONDITIONAL_SUBORDINATORS, False), (FACTUAL_SUBORDINATORS, True)):
                replacement = keys[start - 1] if keys[start - 1] in choices else context.random.choice(choices)
                yield replace_word(sentence, keys[start - 1], replacement), clause, is_positive


def _sample_padding(context: GeneratorContext) -> tuple[list[str], list[str]]:
    """Unrelated words to put before and after a first text, so that a positive pair is not two identical texts."""
    words = context.random.choice(context.vocabulary.pairs).second.words if context.is_directional else []
    words = words if len(words) <= MAX_SENTENCE_LENGTH else []
    return (words, []) if context.random.random() < 0.5 else ([], words)


def _cross_rows(first: list[str], second: list[str], new_first: list[str], new_second: list[str]) -> Iterator[Row]:
    """Each text occurs once with each label, so that neither predicts the label alone."""
    yield first, second, True
    yield first, new_second, False
    yield new_first, new_second, True
    yield new_first, second, False


def _substitute_word(
    pair: SourcePair, context: GeneratorContext, list_substitutes: Callable[[str], Sequence[str] | None]
) -> Iterator[Row]:
    """Replace a word of both texts. Of a negative pair, only the second text is used, as its own first text."""
    first, second = pair.first if pair.is_positive else pair.second, pair.second
    keys = [key for key in second.keys if list_substitutes(key) and key in first.keys]
    if not keys or len(second.words) > MAX_SENTENCE_LENGTH:
        return
    key = context.random.choice(keys)
    substitute = context.random.choice(list_substitutes(key) or ())
    if substitute not in first.keys and substitute not in second.keys:
        before, after = ([], []) if pair.is_positive else _sample_padding(context)
        new_first, new_second = replace_word(first, key, substitute), replace_word(second, key, substitute)
        yield from _cross_rows([*before, *first.words, *after], second.words, [*before, *new_first, *after], new_second)


@register_generator("symmetric", "single_text", weight=6)
def generate_symmetric_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    return _substitute_word(pair, context, context.vocabulary.substitutes.get)


@register_generator("antonym", "single_text", weight=1.5)
def generate_antonym_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    return _substitute_word(pair, context, context.vocabulary.antonyms.get)


def _list_nearby_numbers(key: str) -> list[str] | None:
    if not key.isdecimal() or len(key) > 6:
        return None
    return [str(number) for number in range(max(int(key) - 9, 2), int(key) + 10) if number != int(key)]


@register_generator("number", "single_text", weight=1)
def generate_number_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    return _substitute_word(pair, context, _list_nearby_numbers)


@register_generator("negation", "single_text", weight=1.5)
def generate_negation_rows(pair: SourcePair, context: GeneratorContext) -> Iterator[Row]:
    words = pair.second.words
    if len(words) <= MAX_SENTENCE_LENGTH and (negated := toggle_negation(pair.second)):
        before, after = _sample_padding(context)
        first = pair.first.words if pair.is_positive else [*before, *words, *after]
        yield from _cross_rows(first, words, [*before, *negated, *after], negated)
