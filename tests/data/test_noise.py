"""Label noise."""

import pandas as pd

from curriculum_debias.data.noise import flip_labels


def test_flip_changes_exactly_the_given_fraction():
    labels = pd.Series(list("abc") * 100)
    result = flip_labels(labels, list("abc"), 0.2)
    assert (result["label"] != labels).tolist() == result["flipped"].tolist()
    assert result["flipped"].sum() == 60
