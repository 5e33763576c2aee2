"""Label noise at known rows, to evaluate error detection and robustness."""

import numpy as np
import pandas as pd


def flip_labels(example_labels: pd.Series, labels: list[str], fraction: float) -> pd.DataFrame:
    """The columns `label`, with a random `fraction` changed, and `flipped`. No label's first example is changed."""
    generator = np.random.default_rng(1)
    candidates = np.flatnonzero(example_labels.duplicated())
    is_flipped = np.zeros(len(example_labels), bool)
    is_flipped[generator.permutation(candidates)[: round(fraction * len(example_labels))]] = True
    label_indices = pd.Index(labels).get_indexer(example_labels) + is_flipped * generator.integers(
        1, len(labels), len(example_labels)
    )
    return pd.DataFrame(
        {"label": np.array(labels, object)[label_indices % len(labels)], "flipped": is_flipped}, example_labels.index
    )
