"""Splitting text of any script into the units that shortcut features are made of."""

from itertools import pairwise

import regex

# Scripts that are written without spaces. Line_Break=SA covers Thai, Lao, Khmer, Myanmar and their relatives.
UNSPACED = r"[\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Javanese}\p{Balinese}\p{Line_Break=SA}]"
UNSPACED_GRAPHEME = rf"(?={UNSPACED})\X"
# The first alternative is a fast path. In regex, unlike re, \w includes combining marks, such as Hindi's vowel signs.
WORD = rf"[a-z0-9_]++(?!\w)|(?![\p{{M}}\p{{Cf}}])[\w--{UNSPACED}]+|{UNSPACED_GRAPHEME}"

WORD_PATTERN = regex.compile(WORD, regex.V1)
TOKEN_PATTERN = regex.compile(rf"{WORD}|[[:punct:]&&[:ascii:]]+|(?=\S)\X", regex.V1)
UNSPACED_TRIGRAM_PATTERN = regex.compile(rf"(?!\p{{M}})(?:{UNSPACED_GRAPHEME}){{3}}")
INSERTED_SPACE_PATTERN = regex.compile(rf"(?<={UNSPACED}) (?={UNSPACED})")


def split_words(text: str) -> list[str]:
    """Lowercase words. In a script without spaces, each grapheme cluster counts as one."""
    return WORD_PATTERN.findall(text.lower())


def split_tokens(text: str) -> list[str]:
    """Words, runs of ASCII punctuation such as `:-)`, and other symbols such as emoji. Only whitespace is dropped."""
    return TOKEN_PATTERN.findall(text.lower())


def extract_ngrams(text: str) -> list[str]:
    """Tokens and token bigrams; in a script without spaces, where a token is shorter than a word, trigrams too."""
    tokens = split_tokens(text)
    trigrams = [] if text.isascii() else UNSPACED_TRIGRAM_PATTERN.findall(text, overlapped=True)
    return [*tokens, *map(" ".join, pairwise(tokens)), *trigrams]


def format_ngram(ngram: str) -> str:
    """Remove the spaces that `extract_ngrams` inserted in a script without spaces."""
    return INSERTED_SPACE_PATTERN.sub("", ngram)
