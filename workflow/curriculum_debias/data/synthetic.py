"""The demo's task: synthetic reviews of several aspects, labelled with the majority sentiment."""

import zlib

import numpy as np
import pandas as pd

SCHEME = "generated:"

ASPECTS = "acting plot music ending script pace cast dialogue lighting editing setting humour"
POSITIVE_WORDS = "good great lovely excellent charming wonderful superb pleasant brilliant delightful fine splendid"
NEGATIVE_WORDS = "bad awful dull terrible boring dreadful poor horrible tedious nasty weak miserable"
CLAUSES_PER_REVIEW = 7


def generate_reviews(source: str, row_count: int) -> pd.DataFrame:
    """The source's name is the seed, so splits of different names are independent draws."""
    generator = np.random.default_rng(zlib.crc32(source.encode()))
    aspects = generator.permuted(np.tile(ASPECTS.split(), (row_count, 1)), axis=1)[:, :CLAUSES_PER_REVIEW]
    is_positive = generator.random(aspects.shape) < 0.5
    words = np.where(
        is_positive,
        generator.choice(POSITIVE_WORDS.split(), aspects.shape),
        generator.choice(NEGATIVE_WORDS.split(), aspects.shape),
    )
    texts = [", ".join(clauses) + "." for clauses in (words + " " + aspects).tolist()]
    return pd.DataFrame({"text_a": texts, "label": np.where(is_positive.mean(1) > 0.5, "positive", "negative")})
