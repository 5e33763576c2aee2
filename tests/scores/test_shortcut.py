"""The bias model that has only shortcut features."""

import numpy as np
import pytest

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.scores.shortcut import (
    compute_ngram_features,
    compute_overlaps,
    compute_shortcut_probabilities,
    find_shortcut_errors,
)
from support.studies import create_small_study, run_in_process

LABELS = np.arange(2000) % 2
AGREES = np.arange(2000) % 40 > 1  # 95%


def generate_random_texts(seed):
    return [
        " ".join(f"w{word}" for word in words) for words in np.random.default_rng(seed).integers(0, 3000, (2000, 6))
    ]


def compute_bias_scores(texts, labels=LABELS):
    return compute_shortcut_probabilities(texts, labels, 0)[np.arange(len(labels)), labels]


def test_marker_score_equals_its_agreement():
    markers = np.where(LABELS == AGREES, "north", "south")
    scores = compute_bias_scores(
        [[f"{marker} {text}" for marker, text in zip(markers, generate_random_texts(0), strict=True)]]
    )
    np.testing.assert_allclose(scores, np.where(AGREES, 0.95, 0.05), atol=0.02)


def test_word_overlap_is_detected():
    pairs = zip(first := generate_random_texts(0), generate_random_texts(1), LABELS == AGREES, strict=True)
    scores = compute_bias_scores(
        [
            first,
            [
                " ".join(first_text.split()[:3]) if has_overlap else second_text
                for first_text, second_text, has_overlap in pairs
            ],
        ]
    )
    np.testing.assert_allclose(scores, np.where(AGREES, 0.95, 0.05), atol=0.03)
    assert compute_overlaps(["The cat sat.", "a"], ["the dog, the CAT", "..."]).tolist() == [2 / 3, 0]


def test_repeated_texts_are_not_memorized():
    assert compute_bias_scores([generate_random_texts(0)[:100] * 20]).mean() < 0.52


@pytest.mark.parametrize("texts", [["a", "b"], ["!", "?", "."], ["a"] * 9 + ["b"]], ids=len)
def test_tiny_sets_get_probabilities(texts):
    probabilities = compute_shortcut_probabilities([texts], (np.arange(len(texts)) == 1).astype(int), 0)
    assert (probabilities > 0).all()
    assert probabilities.sum(1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("vocabulary", "markers", "separator"),
    [
        ("北京 上海 大学 中国 明天 春天 公司 学生", ("上学", "大海"), ""),
        ("これは ねこ です ラーメン が とても あした", ("すき", "きらい"), ""),
        ("บ้าน น้ำ เมือง หนังสือ วัน คืน ตลาด", ("ดีมาก", "แย่มาก"), ""),
        ("घर पानी शहर किताब दिन रात", ("मिला", "माली"), " "),
        ("room phone order table price staff", (":-)", ":-("), " "),
        ("room, phone, order, table, price, staff,", ("👍🏽", "👍🏿"), ""),
    ],
    ids=["chinese", "japanese", "thai", "hindi", "emoticons", "emoji"],
)
def test_marker_is_detected_in_any_script(vocabulary, markers, separator):
    word_rows = np.random.default_rng(0).choice(vocabulary.split(), (300, 6)).tolist()
    texts = [separator.join([*words[:3], markers[row % 2], *words[3:]]) for row, words in enumerate(word_rows)]
    assert compute_bias_scores([texts], LABELS[:300]).min() > 0.8


def test_ngram_names_have_no_inserted_spaces():
    assert set(compute_ngram_features(["好吃吗 OK :-)"], 1)[1]) == {
        *("好", "吃", "吗", "ok", ":-)"),
        *("好吃", "吃吗", "吗 ok", "ok :-)", "好吃吗"),
    }


def test_word_overlap_is_measured_in_scripts_without_spaces_and_with_vowel_signs():
    assert compute_overlaps(["我喜欢猫。", "मिला घर"], ["喜欢猫狗", "माली घर"]).tolist() == [3 / 4, 1 / 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("class_count", [2, 12, 200])
@pytest.mark.parametrize("template", ["", " ", "same", "class{}"])
def test_degenerate_texts_and_many_classes_get_probabilities_without_warnings(template, class_count):
    labels = np.arange(200) % class_count
    probabilities = compute_shortcut_probabilities([[template.format(label) for label in labels]] * 2, labels, 0)
    assert probabilities.shape == (200, class_count)
    assert probabilities.sum(1) == pytest.approx(1)


def test_shortcut_errors_are_rows_with_disagreeing_marker(tmp_path, backbones):
    random = np.random.default_rng(0)
    for name, row_count in {"fitted": 600, "held_out": 200}.items():  # the marker is the only informative word
        rows = [f"{name}{row},{random.choice(['no', 'yes'])}" for row in range(row_count)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["review,label", *rows]))
    task = {"text": "review", "label": "label", "plant": {"agreement": 0.9}}
    task |= {"train": "fitted.csv", "id": {"dev": "held_out.csv"}}
    study = create_small_study(tmp_path, backbones["bert"], tasks={"reviews": task})
    run_in_process(tmp_path, study, ["prepare"])
    prepared = PreparedTask.open(tmp_path / "results/small/data/reviews")
    disagrees = prepared.read_column("dev", "shortcut") == -1
    assert 10 < disagrees.sum() < 30
    assert find_shortcut_errors(prepared, "dev").tolist() == disagrees.tolist()
