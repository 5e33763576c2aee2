"""Architectures beyond the fully tested ones: the batch layout that each gets, and the methods that it refuses."""

import contextlib
import json
from functools import cache

import pytest
import torch
from torch.testing import assert_close

from curriculum_debias.config.study import load_study
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.plan import create_plan
from curriculum_debias.models import replacement
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.serialization import load_classifier, save_classifier
from support.classifiers import METADATA, TOKENS, assert_equals_stock, create_classifier, perturb_weights
from support.cuda_rules import CudaRules
from support.studies import create_grid, create_small_study, run_in_process
from support.tiny_models import LABELS, METHODS, create_backbone, create_encoder_decoder

SPECIAL_IDS = {"bos_token_id": 2, "eos_token_id": 3}
# The expected layout, and the overrides of the config. The sliding windows are shorter than the longest example.
CASES = {
    "modernbert": ("packed", {"local_attention": 8, "classifier_pooling": "mean", **SPECIAL_IDS}),
    "gemma2": ("packed", {"sliding_window": 6, "head_dim": 8, "num_key_value_heads": 2}),
    "mixtral": ("packed", {"num_key_value_heads": 2, "num_local_experts": 2}),
    "electra": ("packed", {"embedding_size": 16}),
    "deberta-v2": ("padded", {"relative_attention": True, "pooler_hidden_size": 32}),
    "mpnet": ("padded", {}),
    "convbert": ("unpadded", {"embedding_size": 32}),  # its convolutions read the padding
}


@pytest.fixture(scope="module")
def get_backbone(tmp_path_factory):
    return cache(lambda name: create_backbone(tmp_path_factory.mktemp(name), name, **CASES[name][1]))


@pytest.mark.parametrize("architecture", CASES)
@pytest.mark.parametrize("method", ["full", "adapter", "lora", "prompt", "bitfit"])
def test_logits_and_gradients_equal_stock_and_survive_a_reload(get_backbone, tmp_path, architecture, method):
    backbone = get_backbone(architecture)
    model = perturb_weights(create_classifier(backbone, method))
    assert model.batch_layout["name"] == CASES[architecture][0]
    assert_equals_stock(model)
    save_classifier(model, tmp_path / "model", backbone, METADATA)
    assert_close(load_classifier(tmp_path / "model", backbone, DeviceConfig())(TOKENS), model(TOKENS))


@pytest.mark.parametrize("architecture", CASES)
def test_bf16_stays_near_fp32(get_backbone, architecture):
    actual, expected = (
        perturb_weights(create_classifier(get_backbone(architecture), "lora", precision=precision))(TOKENS)
        for precision in ("bf16", "fp32")
    )
    assert 0 < (actual - expected).norm() < 0.1 * expected.norm()


@pytest.mark.parametrize("architecture", ["modernbert", "gemma2", "deberta-v2", "mpnet", "convbert"])
def test_each_layout_follows_the_cuda_rules(get_backbone, architecture):
    model = create_classifier(get_backbone(architecture), "lora", device="meta", precision="bf16")
    with CudaRules():
        model(TOKENS).sum().backward()
    assert all(weight.grad is not None for weight in model.trained.values())


def test_an_error_in_packed_execution_selects_padding(backbones, monkeypatch):
    monkeypatch.setattr("curriculum_debias.models.packing.MASK_VALUE", 0)  # the examples attend to each other
    model = perturb_weights(create_classifier(backbones["bert"], "lora"))
    assert model.batch_layout["name"] == "padded"
    assert "relative error" in model.batch_layout["rejected"]["packed"]
    assert_equals_stock(model)


def test_a_model_with_convolutions_is_never_run_packed(get_backbone):
    assert "convolution" in create_classifier(get_backbone("convbert"), "lora").batch_layout["rejected"]["packed"]


def test_a_model_that_no_layout_reproduces_is_refused(backbones, monkeypatch):
    monkeypatch.setattr(replacement, "_run_rms_norm", lambda norm, hidden: hidden)
    with pytest.raises(StudyError, match="on unpadded batches, the logits have a relative error"):
        create_classifier(backbones["llama"], "lora")


@pytest.mark.parametrize(("max_length", "expected"), [(8, "packed"), (32, "padded")])
def test_the_check_covers_max_length(tmp_path, max_length, expected):
    """Stock Mistral's window slides past a prefix, and packed attention's does not."""
    backbone = create_backbone(tmp_path, "mistral", num_key_value_heads=2, sliding_window=16)
    model = Classifier.create(backbone, LABELS, METHODS["prefix"], 1, DeviceConfig(), max_length)
    assert model.batch_layout["name"] == expected


def test_a_prefix_applies_where_the_stock_model_takes_none(get_backbone):
    model = create_classifier(get_backbone("modernbert"), "prefix").eval()
    (gradient,) = torch.autograd.grad(model(TOKENS).sum(), model.stock.prompt_encoder["default"].embedding.weight)
    assert gradient.count_nonzero() == gradient.numel()


def test_an_encoder_decoder_trains_and_records_its_layout(tmp_path):
    study = create_small_study(tmp_path, create_encoder_decoder(tmp_path / "bart", "bart"))
    study["grid"] = [create_grid(["lora"], ["vanilla"])]
    study["train"] |= {"stages": 1, "curve_points": 1}
    run_in_process(tmp_path, study, ["fetch_model", "prepare", "tokenize", "score", "train"])
    record = json.loads((tmp_path / "results/small/runs/reviews/small/lora/vanilla/seed1/run.json").read_text())
    assert (record["batch_layout"]["name"], [*record["batch_layout"]["rejected"]]) == ("padded", ["packed"])


def test_an_unsupported_method_is_refused_by_tokenization_and_then_by_planning(get_backbone, tmp_path):
    study = create_small_study(tmp_path, get_backbone("mpnet"), grid=[create_grid(["lora", "prefix"], ["vanilla"])])
    message = "backbone small does not support the method prefix"
    with pytest.raises(AssertionError, match=message):
        run_in_process(tmp_path, study, ["fetch_model", "prepare", "tokenize"])
    with contextlib.chdir(tmp_path), pytest.raises(StudyError, match=message):
        create_plan(load_study(study))
