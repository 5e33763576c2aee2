"""`add_counterfactuals` and `compute_complementary_loss` under another program's Trainer."""

import math
import re

import datasets
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from curriculum_debias import add_counterfactuals, compute_complementary_loss
from support.studies import ROOT
from support.synthetic_pairs import LABEL_NAMES, create_pairs

TEXT_COLUMNS = ["premise", "hypothesis"]


def create_dataset(row_count=300):
    texts, labels = create_pairs("entailment", row_count)
    return datasets.Dataset.from_dict(dict(zip(TEXT_COLUMNS, texts, strict=True)) | {"label": labels.tolist()})


@pytest.fixture(scope="module")
def model_arguments(backbones):
    model = AutoModelForSequenceClassification.from_pretrained(backbones["bert"], num_labels=3)
    return {"model": model, "tokenizer": AutoTokenizer.from_pretrained(backbones["bert"])}


def test_complementary_loss_sums_the_allowed_probabilities():
    logits = torch.tensor([[0.2, 0.5, 0.3]] * 3).log()
    expected_sum = -math.log(0.5) - math.log(0.5 + 0.3) - math.log(0.2 + 0.5)
    labels = torch.tensor([1, -1, -3])
    assert compute_complementary_loss({"logits": logits}, labels).item() == pytest.approx(expected_sum / 3)
    assert compute_complementary_loss({"logits": logits}, labels, 6).item() == pytest.approx(expected_sum / 6)


def test_generated_rows_follow_the_labelled_rows(model_arguments):
    dataset = create_dataset().add_item({"premise": "a", "hypothesis": "b", "label": -1})
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=LABEL_NAMES))
    settings = {"share": 0.25, "generators": ["subsequence"], "positive_label": "entailment"}
    table = add_counterfactuals(dataset, TEXT_COLUMNS, **model_arguments, **settings)[:]
    assert table["generator"] == [""] * 300 + ["subsequence"] * 100
    assert table["label"] == dataset[:300]["label"] + [-2, 1] * 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "premise"}, "text must name two columns"),
        ({"text": ["label", "premise"], "label": "hypothesis"}, "hypothesis must hold class indices"),
        ({"generators": ["oder"]}, r"generators\[0\]: input should be 'order', "),
        ({"share": 1}, "share: input should be less than 1"),
        ({"positive_label": 3}, "positive_label: expected one of 0, 1, 2, not '3'"),
    ],
)
def test_bad_arguments_are_named(model_arguments, arguments, message):
    with pytest.raises(ValueError, match=message):
        add_counterfactuals(create_dataset(9), **{"text": TEXT_COLUMNS} | arguments, **model_arguments)


def test_the_documented_example_trains(tmp_path, monkeypatch, backbones):
    monkeypatch.chdir(tmp_path)
    create_dataset(150).to_csv("pairs.csv")
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1]
    exec(code.replace("google/bert_uncased_L-2_H-128_A-2", str(backbones["bert"])), names := {})
    assert set(names["data"]["label"]) == {-2, 0, 1, 2}
    assert names["trainer"].state.global_step == math.ceil(len(names["data"]) / 8)
    assert 0 < names["trainer"].state.log_history[-1]["train_loss"] < 2
