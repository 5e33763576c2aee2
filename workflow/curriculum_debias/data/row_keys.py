"""64-bit hashes of examples: to find duplicates, and to fingerprint the parsed rows of a file."""

import hashlib
import string
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from curriculum_debias.data.examples import list_text_columns

ROWS_PER_FIRST_TEXT = 20
PUNCTUATION = str.maketrans("", "", string.punctuation + "\u2018\u2019\u201c\u201d\u2013\u2014\u3001\u3002")


def normalize_text(text: str) -> str:
    """Drop case and spacing."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def index_texts(chunk: pd.DataFrame) -> pd.DataFrame:
    """The index of a chunk of `Examples`: see `selection`. `content_hash` covers all parsed columns."""
    keys = _hash_rows(chunk[list_text_columns(chunk)].map(normalize_text))
    return chunk[["row", "label"]].assign(key=keys, content_hash=_hash_rows(chunk))


def index_images(images: np.ndarray, labels: list[str]) -> pd.DataFrame:
    digests = b"".join(hashlib.blake2b(image.tobytes(), digest_size=8).digest() for image in images)
    index = pd.DataFrame({"row": range(len(labels)), "label": labels, "key": np.frombuffer(digests, "<u8")})
    return index.assign(content_hash=_hash_rows(index))


def hash_index(index: pd.DataFrame) -> str:
    """Equal for files that parse to the same rows."""
    return hashlib.sha256(index["content_hash"].to_numpy("<u8").tobytes()).hexdigest()


def compute_holdout_keys(chunks: Iterable[pd.DataFrame]) -> np.ndarray:
    """Hashes of `text_a`, or of all texts if it has few distinct values, ignoring case, spacing and punctuation."""
    first_keys, keys = [], []
    for chunk in chunks:
        texts = (
            chunk[list_text_columns(chunk)].map(normalize_text).map(lambda text: text.translate(PUNCTUATION) or text)
        )
        first_keys.append(_hash_rows(texts[["text_a"]]))
        keys.append(_hash_rows(texts))
    first_text_keys = np.concatenate(first_keys)
    return (
        np.concatenate(keys)
        if len(np.unique(first_text_keys)) * ROWS_PER_FIRST_TEXT < len(first_text_keys)
        else first_text_keys
    )


def _hash_rows(table: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(table, index=False, categorize=False).to_numpy()
