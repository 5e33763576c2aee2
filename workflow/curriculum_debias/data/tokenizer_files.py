"""Opening a backbone's tokenizer, and adding a separator for pairs."""

import json
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing

from curriculum_debias.errors import StudyError

TOKENIZER_FILE = "tokenizer.json"


def read_tokenizer(directory: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
    tokenizer.no_padding()
    return tokenizer


def choose_pair_separator(directory: Path) -> str | None:
    """The end-of-text token, if the tokenizer would join two texts with nothing between them, as GPT-2's does."""
    sequence_ids = read_tokenizer(directory).encode("a", "b").sequence_ids
    if sequence_ids[sequence_ids.index(1) - 1] is None:
        return None
    config = json.loads((directory / "tokenizer_config.json").read_bytes())
    if not (separator := config.get("sep_token") or config.get("eos_token")):
        raise StudyError(f"{directory}: to separate a pair of texts, the tokenizer needs a sep_token or an eos_token")
    return str(separator)


def insert_pair_separator(tokenizer: Tokenizer, separator: str) -> None:
    """The special tokens before and after the texts stay as they are."""
    encoding = tokenizer.encode("a")
    positions = [index for index, sequence_id in enumerate(encoding.sequence_ids) if sequence_id == 0]
    prefix_tokens, suffix_tokens = encoding.tokens[: positions[0]], encoding.tokens[positions[-1] + 1 :]
    tokenizer.post_processor = TemplateProcessing(
        single=[*prefix_tokens, "$A", *suffix_tokens],
        pair=[*prefix_tokens, "$A", separator, "$B:1", *(f"{token}:1" for token in suffix_tokens)],
        special_tokens=[(token, tokenizer.token_to_id(token)) for token in {*prefix_tokens, separator, *suffix_tokens}],
    )


def find_unknown_token_id(tokenizer: Tokenizer) -> int | None:
    """A Unigram model names it by id, and the others by token. Byte-level models have none."""
    model = json.loads(tokenizer.to_str())["model"]
    return tokenizer.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")


def find_highest_token_id(tokenizer: Tokenizer) -> int:
    """Of the tokens that an example can contain. A special token in a text is split like any other word."""
    special_ids = {index for index, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    return max({*tokenizer.get_vocab().values()} - special_ids | {*tokenizer.encode("", "").ids})
