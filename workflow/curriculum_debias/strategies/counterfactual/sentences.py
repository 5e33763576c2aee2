"""Texts as lists of words, and the edits that need no corpus statistics."""

import string
from typing import NamedTuple

PUNCTUATION = string.punctuation + "“”‘’«»…¿¡"  # noqa: RUF001

# Closed word classes of English. In another language, an edit that needs one of them finds nothing to edit.
AUXILIARIES = frozenset("is are was were will would can could should must has have had do does did".split())  # noqa: SIM905
PREPOSITIONS = frozenset("of in on at for from with by during after before under over".split())  # noqa: SIM905
COORDINATORS = frozenset({"and", "or", "nor", "vs", "versus"})
NEGATIONS = frozenset({"not", "never", "no"})
CONDITIONAL_SUBORDINATORS = ("if", "unless")
FACTUAL_SUBORDINATORS = ("because", "although")

Span = tuple[int, int]


class Sentence(NamedTuple):
    words: list[str]  # split at whitespace, so punctuation stays attached and an edit changes nothing else
    keys: list[str]  # each word in lowercase without its punctuation; empty for a word that is only punctuation


class SourcePair(NamedTuple):
    first: Sentence
    second: Sentence
    is_positive: bool


def parse_sentence(text: str) -> Sentence:
    return Sentence(text.split(), [word.strip(PUNCTUATION) for word in text.lower().split()])


def has_capital(word: str) -> bool:
    return word != word.lower()


def match_case(replacement: str, original: str) -> str:
    return replacement[:1].upper() + replacement[1:] if original[:1].isupper() else replacement


def replace_word(sentence: Sentence, key: str, replacement: str) -> list[str]:
    """Replace every occurrence of `key`, keeping its capitalization and punctuation."""
    words = sentence.words.copy()
    for index, other in enumerate(sentence.keys):
        if other == key:
            stem = words[index].strip(PUNCTUATION)
            words[index] = words[index].replace(stem, match_case(replacement, stem), 1)
    return words


def swap_spans(words: list[str], left: Span, right: Span) -> list[str]:
    """The punctuation around each span stays at its index. The result has as many words as `words`."""
    left_text, right_text = " ".join(words[slice(*left)]), " ".join(words[slice(*right)])
    left_stem, right_stem = left_text.strip(PUNCTUATION), right_text.strip(PUNCTUATION)
    new_left, new_right = right_stem, left_stem
    if left[0] == 0 and right_stem[0].islower():
        new_left, new_right = match_case(right_stem, left_stem), left_stem[0].lower() + left_stem[1:]
    return [
        *words[: left[0]],
        *left_text.replace(left_stem, new_left, 1).split(),
        *words[left[1] : right[0]],
        *right_text.replace(right_stem, new_right, 1).split(),
        *words[right[1] :],
    ]


def format_like(words: list[str], original: list[str]) -> list[str]:
    """Make `words` a sentence, with the initial capital and the final punctuation of `original`."""
    ending = original[-1][len(original[-1].rstrip(".?!")) :]
    stem = " ".join(words).rstrip(".?!,;: ")
    return (match_case(stem, original[0]) + ending).split()


def is_negated(sentence: Sentence) -> bool:
    return any(key in NEGATIONS or key.endswith(("n't", "n’t")) for key in sentence.keys)  # noqa: RUF001


def find_auxiliary(sentence: Sentence) -> int | None:
    return next((index for index, key in enumerate(sentence.keys) if key in AUXILIARIES), None)


def toggle_negation(sentence: Sentence) -> list[str] | None:
    """Remove `not` or `never` after the first auxiliary, or insert `not` there."""
    words, keys = sentence
    index = find_auxiliary(sentence)
    if not index or index + 2 >= len(words) or words[-1].endswith("?"):  # a negated question often asks the same
        return None
    if keys[index + 1] in ("not", "never"):
        return [*words[: index + 1], *words[index + 2 :]]
    return None if is_negated(sentence) else [*words[: index + 1], "not", *words[index + 1 :]]


def find_final_phrase(sentence: Sentence) -> int | None:
    """The index of a last prepositional phrase whose removal leaves a sentence that `sentence` entails."""
    keys = sentence.keys
    for index in range(len(keys) - 2, 3, -1):
        if keys[index] in PREPOSITIONS and keys[index] != "of" and AUXILIARIES.isdisjoint(keys[index - 1 :]):
            return None if is_negated(sentence) else index
    return None


def move_phrase(sentence: Sentence) -> list[str] | None:
    """Move an initial prepositional phrase to the end, or a final one to the front. The meaning stays."""
    words, keys = sentence
    comma_indices = [index + 1 for index, word in enumerate(words[:-1]) if word.endswith(",")]
    if comma_indices and keys[0] in PREPOSITIONS:
        return format_like([*words[comma_indices[0] :], keys[0], *words[1 : comma_indices[0]]], words)
    index = find_final_phrase(sentence)
    if index is None or keys[index] not in ("in", "at", "during", "after", "before") or len(words) - index > 4:
        return None
    phrase = " ".join(words[index:]).rstrip(".?! ")
    return format_like([f"{phrase},", words[0] if words[0] == "I" else words[0].lower(), *words[1:index]], words)
