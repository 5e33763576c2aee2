"""The generators' rows, and the choice of generators for a training set."""

from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from curriculum_debias.errors import StudyError
from curriculum_debias.strategies.counterfactual.config import GenerationConfig
from curriculum_debias.strategies.counterfactual.detection import compute_auc
from curriculum_debias.strategies.counterfactual.generators import GENERATORS, GeneratorContext
from curriculum_debias.strategies.counterfactual.pool import PairSource
from curriculum_debias.strategies.counterfactual.sentences import SourcePair, parse_sentence
from curriculum_debias.strategies.counterfactual.vocabulary import Vocabulary
from support.synthetic_pairs import LABEL_NAMES, create_pairs, embed_by_category, is_entailed

BOTH_SHORTCUTS = ["overlap", "single_text"]


def create_source(task="entailment", **settings):
    return PairSource(*create_pairs(task), LABEL_NAMES, GenerationConfig(**settings))


def create_vocabulary(*extra_pairs):
    pairs = [SourcePair(parse_sentence(a), parse_sentence(b), label) for a, b, label in extra_pairs]
    return Vocabulary([*create_source().sampled_pairs.values(), *pairs], embed_by_category)


def generate_from(name, first, second, is_positive=True, vocabulary=None):
    context = GeneratorContext(vocabulary or create_vocabulary(), Random(0), is_directional=False)
    rows = GENERATORS[name].generate_rows(
        SourcePair(parse_sentence(first), parse_sentence(second), is_positive), context
    )
    return [(" ".join(a), " ".join(b), label) for a, b, label in rows]


@pytest.mark.parametrize("name", ["order", "role", "subsequence", "symmetric"])
def test_generated_labels_agree_with_the_meaning_of_the_texts(name):
    rows = create_source(generators=[name], shortcuts=BOTH_SHORTCUTS).generate_rows(400, embed_by_category, seed=1)
    assert 400 <= len(rows) <= 403
    assert np.mean([row.is_positive for row in rows]) == pytest.approx(0.5, abs=0.05)
    # The padding of a first text can state the second by chance.
    assert sum(row.is_positive != is_entailed(row.text_a, row.text_b) for row in rows) <= (name == "symmetric")


def test_negative_overlap_rows_have_full_overlap():
    rows = create_source(shortcuts=["overlap"]).generate_rows(400, embed_by_category, seed=1)
    assert {row.generator for row in rows} == {"order", "role", "subsequence"}
    assert all(set(parse_sentence(row.text_b).keys) <= set(parse_sentence(row.text_a).keys) for row in rows)


def test_no_text_of_the_symmetric_rows_predicts_its_label():
    balances = defaultdict(int)
    for row in create_source(shortcuts=["single_text"]).generate_rows(400, embed_by_category, seed=1):
        for key in (("a", row.text_a), ("b", row.text_b)):
            balances[key] += 1 if row.is_positive else -1
    assert len(balances) > 100
    assert set(balances.values()) == {0}


def test_order_keeps_case_and_punctuation_and_moves_a_name_whole():
    ((*texts, label), _) = generate_from("order", 'The "Baker Judge" called the Pilot!', "")
    assert (set(texts), label) == (
        {'The "Baker Judge" called the Pilot!', 'The "Pilot" called the Baker Judge!'},
        False,
    )


def test_exchanged_conjuncts_are_positive_and_list_items_are_never_negative():
    ((*texts, label),) = generate_from("order", "I saw a baker and pilot.", "")
    assert (set(texts), label) == ({"I saw a baker and pilot.", "I saw a pilot and baker."}, True)
    assert generate_from("order", "I saw the baker, the nurse, the judge, and the pilot.", "") == []


def test_a_clause_follows_only_under_a_factual_subordinator():
    negative, positive = generate_from("constituent", "If the pilot was late, we left.", "")
    assert negative == ("If the pilot was late, we left.", "The pilot was late.", False)
    assert positive[0] in ("Because the pilot was late, we left.", "Although the pilot was late, we left.")
    assert positive[1:] == ("The pilot was late.", True)
    assert generate_from("constituent", "We left because of the late pilot.", "") == []


def test_negation_gives_the_negated_text_both_labels():
    plain, negated = "The pilot is late today.", "The pilot is not late today."
    assert generate_from("negation", "Unrelated.", negated, is_positive=False) == [
        (negated, negated, True),
        (negated, plain, False),
        (plain, plain, True),
        (plain, negated, False),
    ]
    assert generate_from("negation", "", "Why is the pilot late?") == []


def test_a_number_changes_in_one_text_or_both():
    rows = generate_from("number", "Born in 1950, he flew.", "He was born in 1950.")
    years = [(first[8:12], second[-5:-1], label) for first, second, label in rows]
    assert [label for *_, label in years] == [first == second for first, second, _ in years] == [True, False] * 2


def test_substitutes_exclude_synonyms_and_antonyms_are_learned_from_negative_pairs():
    synonyms, antonyms = [("a garden", "a kitchen", True)], [("my office", "my harbor", False)] * 2
    vocabulary = create_vocabulary(*synonyms, *antonyms)
    assert {"kitchen", "office"} & set(vocabulary.substitutes["garden"]) == {"office"}
    assert generate_from("antonym", "My office.", "My office.", vocabulary=vocabulary)[1][1] == "My harbor."


@pytest.mark.parametrize("name", GENERATORS)
def test_generators_accept_degenerate_texts(name):
    texts = [
        "",
        " ",
        "...",
        "if",
        "If , , ,",
        "İİ is not in ß",
        "in , .",
        "² ① 007 is in the",
        "a b c d in ?",
        "猫が犬を追う",
    ]
    vocabulary = create_vocabulary(*((text, text, True) for text in texts))
    for text in texts:
        assert all(first and second for first, second, _ in generate_from(name, text, text, vocabulary=vocabulary))


def test_rows_depend_only_on_the_seed():
    first, again, other = (create_source().generate_rows(100, embed_by_category, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_generators_share_the_rows_by_weight():
    rows = create_source(generators=["order", "role"]).generate_rows(480, embed_by_category, seed=1)
    assert Counter(row.generator for row in rows) == pytest.approx({"order": 360, "role": 120}, abs=3)


def test_entailment_is_detected_with_its_positive_label_and_direction():
    detection = create_source().describe_detection()
    assert (detection["positive_label"], detection["detected_shortcuts"]) == ("entailment", ["overlap"])
    assert detection["unsafe_shortcuts"] == []


def test_a_word_that_gives_the_label_away_is_a_single_text_shortcut():
    (firsts, seconds), labels = create_pairs("entailment")
    seconds = [f"Sadly {text}" if label == 0 else text for text, label in zip(seconds, labels, strict=True)]
    assert "symmetric" in PairSource([firsts, seconds], labels, LABEL_NAMES, GenerationConfig()).generator_names


def test_nothing_is_generated_without_a_shortcut():
    assert create_source("random").generate_rows(100, embed_by_category, seed=1) == []


def test_topic_matching_backs_off_unless_the_study_insists(caplog):
    assert create_source("topic", shortcuts=BOTH_SHORTCUTS).generator_names == []
    assert "set back_off to false" in caplog.text
    assert "order" in create_source("topic", back_off=False).generator_names


def test_keyword_matching_keeps_substitution_and_drops_reordering():
    names = create_source("keywords", shortcuts=BOTH_SHORTCUTS).generator_names
    assert {GENERATORS[name].shortcut for name in names} == {"single_text"}


def test_a_stated_positive_label_is_used_and_checked():
    source = create_source(positive_label="neutral")
    assert (source.format_label(True), source.format_label(False)) == ("neutral", "contradiction or entailment")
    with pytest.raises(StudyError, match="positive_label: expected one of contradiction, entailment, neutral"):
        create_source(positive_label="yes")


def test_auc_matches_scikit_learn_with_ties():
    random = np.random.default_rng(0)
    scores, is_positive = random.integers(5, size=200), random.random(200) < 0.3
    assert compute_auc(scores, is_positive) == pytest.approx(roc_auc_score(is_positive, scores))
