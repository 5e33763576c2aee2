"""The rules that annotate known shortcuts."""

from collections import Counter

import pandas as pd
import pytest

from curriculum_debias.data import shortcuts


def test_overlap_rule():
    pairs = [
        ("The dog saw a cat.", "A cat saw the DOG", "yes"),
        ("a b", "b", "no"),
        ("a b", "b c", "yes"),
        ("a", "", "yes"),
    ]
    table = pd.DataFrame(pairs, columns=["text_a", "text_b", "label"])
    assert list(shortcuts.OverlapRule("yes")(table)) == [1, -1, 0, 0]


def test_overlap_rule_on_mnli(real_data):
    table = pd.read_json(real_data / "mnli/train.jsonl.gz", lines=True)
    counts = Counter(shortcuts.OverlapRule("entailment")(table))
    assert (counts[1], counts[-1]) == (pytest.approx(1199, rel=0.05), pytest.approx(142, rel=0.1))


def test_top_bigrams_are_ranked_by_local_mutual_information(monkeypatch):
    # Label a has 40 of 74 occurrences. Its LMI, times 74: frequent 30 ln(0.75 / 0.54) = 9.8, pure 6 ln(1 / 0.54) = 3.7.
    counts = {"a": Counter(frequent=30, pure=6, rare=4), "b": Counter(frequent=10, exclusive=24)}
    assert shortcuts.find_top_bigrams(counts) == {"a": {"frequent", "pure"}, "b": {"exclusive"}}
    monkeypatch.setattr(shortcuts, "TOP_BIGRAM_COUNT", 1)
    assert shortcuts.find_top_bigrams(counts)["a"] == {"frequent"}


def test_bigram_rule(monkeypatch):
    monkeypatch.setattr(shortcuts, "STOP_WORD_COUNT", 1)
    claims = [("did the not the", "refutes")] * 6 + [("the won award", "supports")] * 6
    claims += [("Did not", "supports"), ("something else", "supports"), ("did not won award", "refutes")]
    table = pd.DataFrame(claims, columns=["text_a", "label"])
    assert list(shortcuts.BigramRule([table])(table)) == [1] * 12 + [-1, 0, 0]
