"""What curriculum_plus moves, and where to."""

import numpy as np
import pandas as pd
import pytest
from tokenizers import Tokenizer, models, processors

from curriculum_debias.config.presets import resolve_strategy
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.strategies import token_swap
from curriculum_debias.strategies.base import create_strategy
from support.studies import create_small_study, run_in_process

ROWS = np.arange(20_000)
LABELS, AGREES = ROWS % 2, ROWS % 40 > 1  # 95%
MARKER_LABELS = np.where(AGREES, LABELS, 1 - LABELS)  # the label that each example's marker gives
START, END, MARKERS, PIECES = 1, 2, np.array([3, 4]), np.array([5, 6])


def create_tokens(examples):
    """Each example is one text or two, as lists of ids."""
    lengths = np.array([sum(map(len, texts)) for texts in examples])
    ids = np.array([token for texts in examples for text in texts for token in text], np.int32)
    types = np.array([number for texts in examples for number, text in enumerate(texts) for _ in text], np.int8)
    return Tokens(ids, types, lengths.cumsum() - lengths, lengths)


def create_neutral_words(min_length=1, max_length=6, seed=0):
    """Words that say nothing, for each row."""
    random = np.random.default_rng(seed)
    return [random.integers(10, 60, size).tolist() for size in random.integers(min_length, max_length + 1, len(ROWS))]


@pytest.fixture
def create_token_swap(tmp_path):
    vocabulary = {"?": 0, "north": 3, "south": 4, "##ern": 5, "##erly": 6}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "?"))

    def create(tokens, frame=None, labels=LABELS, **changes):
        if frame:
            tokenizer.post_processor = frame
        tokenizer.save(str(tmp_path / "tokenizer.json"))
        settings = resolve_strategy("curriculum_plus", changes)
        strategy = create_strategy(settings, 8, labels, None, seed=1)
        strategy.prepare_inputs(tokens, tmp_path)
        return strategy

    return create


def contains_token(tokens, token):
    return np.add.reduceat(tokens.ids == token, tokens.starts) > 0


@pytest.fixture(scope="module")
def marked_pairs():
    """Pairs whose second text starts with a marker of two pieces."""
    parts = zip(create_neutral_words(), MARKER_LABELS, create_neutral_words(seed=1), strict=True)
    return create_tokens(
        [([START, *a, END], [MARKERS[marker_label], PIECES[marker_label], *b, END]) for a, marker_label, b in parts]
    )


def test_markers_are_exchanged_whole_and_nothing_else_changes(create_token_swap, marked_pairs):
    before = marked_pairs.ids.copy()
    augmented = create_token_swap(marked_pairs).augment_batch(marked_pairs, 0)
    indices = np.flatnonzero(np.isin(before, MARKERS))
    # A label_association of 0.9 * 10,000 / (10,000 + 3 * 141) = 0.863 moves 30.5%, of which half agree by chance.
    assert (augmented.ids[indices] == MARKERS[LABELS]).mean() == pytest.approx(0.695 * 0.95 + 0.305 / 2, abs=0.01)
    assert (augmented.ids[indices + 1] - augmented.ids[indices] == PIECES[0] - MARKERS[0]).all()
    assert (np.delete(augmented.ids, [indices, indices + 1]) == np.delete(before, [indices, indices + 1])).all()
    assert (marked_pairs.ids == before).all()


@pytest.mark.parametrize("pairs", [True, False], ids=["pairs", "single"])
def test_roberta_s_texts_are_told_apart_although_they_have_one_type(create_token_swap, pairs):
    parts = zip(create_neutral_words(), MARKER_LABELS, create_neutral_words(0, seed=1), strict=True)
    tokens = create_tokens(
        [[[START, *[*a, END, END] * pairs, MARKERS[marker_label], *b, END]] for a, marker_label, b in parts]
    )
    augmented = create_token_swap(tokens, processors.RobertaProcessing(("</s>", END), ("<s>", START))).augment_batch(
        tokens, 0
    )
    indices = np.flatnonzero(np.isin(tokens.ids, MARKERS))
    assert (augmented.ids[indices] == MARKERS[LABELS]).mean() == pytest.approx(0.695 * 0.95 + 0.305 / 2, abs=0.01)
    assert (np.delete(augmented.ids, indices) == np.delete(tokens.ids, indices)).all()
    assert not augmented.types.any()  # a BERT with such a tokenizer would embed them


@pytest.mark.parametrize("framed", [True, False], ids=["encoder", "decoder"])
@pytest.mark.parametrize("place", [0, 3, 99], ids=["first", "within", "last"])
def test_a_marker_of_one_label_ends_at_the_ceiling_wherever_it_stands(create_token_swap, place, framed):
    texts = [
        [*words[:place], *[MARKERS[1]] * marker_label, *words[place:]]
        for words, marker_label in zip(create_neutral_words(), MARKER_LABELS, strict=True)
    ]
    tokens = create_tokens([[[START, *text, END] if framed else text] for text in texts])
    augmented = create_token_swap(tokens, ceiling=0.4, doubt=0).augment_batch(tokens, 0)
    has_marker = contains_token(augmented, MARKERS[1])
    assert LABELS[has_marker].mean() == pytest.approx(0.7, abs=0.025)  # 40% of the way from a half to 1
    assert has_marker.mean() == pytest.approx(0.5, abs=0.06)


def test_special_tokens_stay_even_around_an_empty_text(create_token_swap):
    parts = zip(MARKER_LABELS, ROWS % 3, ROWS % 7 // 3, strict=True)
    tokens = create_tokens(
        [
            ([START, *[PIECES[marker_label]] * a, END], [*[MARKERS[marker_label]] * b, END])
            for marker_label, a, b in parts
        ]
    )
    augmented = create_token_swap(tokens).augment_batch(tokens, 0)
    assert (augmented.ids != tokens.ids).sum() > 1000
    for token in (START, END):
        assert ((augmented.ids == token) == (tokens.ids == token)).all()


def test_no_swap_with_a_partner_that_has_no_second_text(create_token_swap):
    tokens = create_tokens([([20 + row % 7], [MARKERS[1]] * LABELS[row]) for row in ROWS])
    assert (create_token_swap(tokens).augment_batch(tokens, 0).ids == tokens.ids).all()


def test_a_rare_class_keeps_its_marker_while_the_other_markers_move(create_token_swap):
    labels = np.where(ROWS % 100 == 0, 2, LABELS)
    tokens = create_tokens(
        [[[START, 3 + label, *words, END]] for label, words in zip(labels, create_neutral_words(), strict=True)]
    )
    markers = create_token_swap(tokens, labels=labels).augment_batch(tokens, 0).ids[tokens.starts + 1] - 3
    assert ((markers == 2) == (labels == 2)).all()
    assert 0.1 < (markers != labels).mean() < 0.25


def test_a_rare_class_is_drawn_more_often_only_if_tokens_swap(create_token_swap, marked_pairs):
    labels = np.where(ROWS % 100 == 0, 2, LABELS)
    assert create_token_swap(marked_pairs, labels=labels).get_sampling_weights(0)[:3].tolist() == [3, 1, 1]
    assert (create_token_swap(marked_pairs, labels=labels, ceiling=1).get_sampling_weights(0) == 1).all()
    assert (create_token_swap(marked_pairs).get_sampling_weights(0) == 1).all()


def test_texts_without_a_predictive_token_are_unchanged(create_token_swap):
    tokens = create_tokens([[[START, *words, 100 + row, END]] for row, words in enumerate(create_neutral_words())])
    assert (create_token_swap(tokens).augment_batch(tokens, 0).ids == tokens.ids).all()
    assert (
        create_token_swap(tokens, doubt=0).augment_batch(tokens, 0).ids != tokens.ids
    ).any()  # each rare word seems certain


def test_swaps_depend_only_on_the_step_and_a_batch_of_one_has_a_partner(create_token_swap, marked_pairs):
    strategy, batch = create_token_swap(marked_pairs), marked_pairs.select(np.array([7]))
    first, again = ([tuple(strategy.augment_batch(batch, step).ids) for step in range(50)] for _ in range(2))
    assert first == again
    assert len(set(first)) == 2


def test_the_log_lists_the_swapped_tokens(create_token_swap, marked_pairs, monkeypatch):
    monkeypatch.setattr(token_swap.log, "info", (messages := []).append)
    create_token_swap(marked_pairs)
    create_token_swap(marked_pairs, ceiling=0.95)
    assert messages[0].startswith("swapped tokens: 4; ")
    assert "'north' 31%" in messages[0]
    assert "no token exceeds the ceiling" in messages[1]


def test_a_feature_counts_once_per_example_and_text(monkeypatch):
    monkeypatch.setattr(token_swap, "CHUNK", 2)
    tokens = create_tokens([([1, 1], [1]), ([9, 9],), ([1], [2]), ([1],)]).select(np.array([3, 0, 2]))
    counts = token_swap.count_token_features(tokens, np.array([0, 1, 1]))
    assert {divmod(feature, 2): row for feature, row in enumerate(counts.tolist()) if any(row)} == {
        (1, 0): [1, 2],
        (1, 1): [0, 1],
        (2, 1): [0, 1],
    }


def test_label_association_is_relative_to_class_frequencies():
    counts = np.array([[95, 5], [0, 10], [75, 25], [85, 15], [0, 0]])
    swap_probabilities = token_swap.compute_swap_probabilities(counts, np.array([0, 0, 0, 1]), ceiling=0.6, doubt=0)
    np.testing.assert_allclose(swap_probabilities, [1 - 0.6 / 0.8, 0.4, 0, 0, 0])


def test_a_marker_can_be_planted_in_held_out_rows(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"])
    study["tasks"]["reviews"] |= {"id": {}, "ood": {}, "holdout": 0.25, "plant": {}}
    run_in_process(tmp_path, study, ["prepare"])
    examples = pd.read_parquet(tmp_path / "results/small/data/reviews/examples.parquet")
    rows = examples.groupby("split")["row"].agg(set)
    assert rows["dev"] == rows["random"] == rows["reversed"] == set(range(96)) - rows["train"]
    assert (examples.query("split == 'reversed'")["shortcut"] == -1).all()
