"""Word vectors from a backbone's input embeddings."""

from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from curriculum_debias.errors import StudyError

EMBEDDING_NAMES = ("word_embeddings.weight", "wte.weight", "embed_tokens.weight", "tok_embeddings.weight")


def read_token_embeddings(backbone_directory: Path) -> np.ndarray:
    for path in sorted(backbone_directory.glob("model*.safetensors")):
        with safe_open(path, "pt") as file:
            for name in file.keys():  # noqa: SIM118
                if name.endswith(EMBEDDING_NAMES):
                    return file.get_tensor(name).float().numpy()
    raise StudyError(f"{backbone_directory}: no weight's name ends in {' or '.join(EMBEDDING_NAMES)}")


def embed_words(tokenizer: Tokenizer, token_embeddings: np.ndarray, words: list[str]) -> np.ndarray:
    """The mean of each word's token embeddings. The space makes a byte-level tokenizer read it as a whole word."""
    tokenizer = Tokenizer.from_str(tokenizer.to_str())  # the caller's may be set to pad
    tokenizer.no_padding()
    encodings = tokenizer.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
    return np.stack([token_embeddings[each.ids].sum(0) / max(len(each.ids), 1) for each in encodings])
