"""The tests that need a GPU. They need no network, and also run on Python 3.12 with torch 2.11."""

import gc
import json
import signal
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from continual import test_continual
from curriculum_debias.config.settings import ContinualMethod
from curriculum_debias.errors import Interrupted
from curriculum_debias.models import cuda_graphs
from curriculum_debias.models.images import NETWORKS
from curriculum_debias.training.checkpoints import train_resumably
from support.classifiers import assert_equals_stock, assert_is_near_stock, create_classifier, perturb_weights
from support.cuda_rules import VIOLATIONS
from support.device_runs import (
    STRATEGY_KINDS,
    create_variable_length_loop,
    run_classifier,
    run_image_network,
    run_task_stream,
    train_and_evaluate,
)
from support.studies import create_grid, create_small_study, run_in_process
from support.tiny_models import ARCHITECTURES, METHODS, create_encoder_decoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

each_architecture = pytest.mark.parametrize("architecture", ARCHITECTURES)
each_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(autouse=True)
def collect_garbage():
    """Freeing an earlier test's graphs during a capture would invalidate it."""
    gc.collect()


create_loop = partial(create_variable_length_loop, "cuda")


@pytest.mark.parametrize("violation", VIOLATIONS)
def test_cuda_rejects_what_the_simulated_rules_reject(violation):
    with pytest.raises((RuntimeError, TypeError)):
        VIOLATIONS[violation](torch.ones(8, 8, device="cuda"))


@each_architecture
@each_method
def test_logits_and_gradients_equal_the_stock_models(backbones, architecture, method):
    if (architecture, method) == ("distilbert", "prefix"):
        pytest.skip("stock DistilBERT takes no prefix")
    assert_equals_stock(perturb_weights(create_classifier(backbones[architecture], method, device="cuda")))


@each_architecture
def test_bf16_stays_near_the_stock_model(backbones, architecture):
    model = create_classifier(backbones[architecture], "lora", device="cuda", precision="bf16")
    assert_is_near_stock(perturb_weights(model))


@each_architecture
@each_method
def test_each_method_trains_in_bf16_with_graphs(backbones, architecture, method):
    model, logits = run_classifier("cuda", backbones[architecture], method)
    assert model.graphs.describe_usage() == {"shape_count": 1, "fallback_reason": None}
    assert np.isfinite(logits).all()


@each_method
def test_graphs_train_the_same_model_as_eager_steps(backbones, method):
    graphed_loop = create_loop(backbones["bert"], method)
    logits = train_and_evaluate(graphed_loop)
    assert len(graphed_loop.model.graphs.steps) > 1
    eager_loop = create_loop(backbones["bert"], method)
    eager_loop.model.graphs = None
    assert_close(logits, train_and_evaluate(eager_loop), atol=2e-3, rtol=0)


def test_compiled_layers_are_captured(backbones):
    trainer = create_loop(backbones["bert"], "lora", precision="bf16", compile=True)
    assert len(list(trainer.run())) == trainer.schedule.steps
    assert trainer.model.graphs.steps


def test_a_mismatch_falls_back_to_eager_steps(backbones, monkeypatch):
    expected = train_and_evaluate(create_loop(backbones["bert"], "lora"))
    monkeypatch.setattr(cuda_graphs, "MAX_RELATIVE_ERROR", -1)
    trainer = create_loop(backbones["bert"], "lora")
    assert_close(train_and_evaluate(trainer), expected, atol=2e-3, rtol=0)
    assert "differs from the eager one" in trainer.model.graphs.fallback_reason


def test_a_failed_capture_falls_back_to_eager_steps(backbones):
    expected = train_and_evaluate(create_loop(backbones["bert"], "lora"))
    trainer = create_loop(backbones["bert"], "lora")
    embeddings = trainer.model.network.model.get_input_embeddings()
    embeddings.register_forward_hook(lambda *_: torch.cuda.current_stream().synchronize())
    assert_close(train_and_evaluate(trainer), expected, atol=2e-3, rtol=0)
    assert "captur" in trainer.model.graphs.fallback_reason


def test_a_resumed_run_equals_an_uninterrupted_one(backbones, tmp_path):
    def interrupt_training(step):
        if step == 5:
            signal.raise_signal(signal.SIGTERM)

    expected = train_and_evaluate(create_loop(backbones["bert"], "lora"))
    with pytest.raises(Interrupted):
        train_resumably(create_loop(backbones["bert"], "lora"), tmp_path, "a", {}, interrupt_training)
    trainer = create_loop(backbones["bert"], "lora")
    assert train_resumably(trainer, tmp_path, "a", {}, interrupt_training) == 5
    assert_close(train_and_evaluate(trainer), expected, atol=2e-3, rtol=0)


@pytest.mark.parametrize("kind", STRATEGY_KINDS)
def test_each_strategy_trains(backbones, kind):
    model, logits = run_classifier("cuda", backbones["bert"], kind=kind)
    assert model.graphs.fallback_reason is None
    assert np.isfinite(logits).all()


@pytest.mark.parametrize("network", NETWORKS)
def test_each_image_network_trains(network):
    assert np.isfinite(run_image_network("cuda", network)).all()


@pytest.mark.parametrize("architecture", ["bart", "t5"])
@pytest.mark.parametrize("method", get_args(ContinualMethod))
def test_each_continual_method_trains(tmp_path, architecture, method):
    assert np.isfinite(run_task_stream("cuda", create_encoder_decoder(tmp_path, architecture), method)).all()


def test_a_whole_study_learns_its_task(tmp_path, backbones):
    study = create_small_study(
        tmp_path, backbones["bert"], grid=[create_grid(strategies=["vanilla", "curriculum", "bias_experts"])]
    )
    study["train"] |= {"stages": 12, "device": "auto", "precision": "auto"}
    run_in_process(tmp_path, study)
    record = json.loads((tmp_path / "results/small/runs/reviews/small/lora/vanilla/seed1/run.json").read_text())
    assert (record["hardware"]["device"], record["precision"]) == ("cuda", "bf16")
    accuracies = pd.read_csv(tmp_path / "results/small/tables/main.csv", index_col="strategy")["dev (ID)"]
    assert accuracies["vanilla"] > 90


@pytest.mark.parametrize("adapts_encoder", [True, False])
def test_a_whole_continual_study_runs(tmp_path, adapts_encoder):
    study = test_continual.miniature(tmp_path, methods=["bihnet_reg", "bihnet_ewc", "full_sequential"])
    study["train"] |= {"device": "auto", "precision": "auto"}
    study["continual"]["model"]["encoder"] = adapts_encoder
    plan = run_in_process(tmp_path, study)
    records = [json.loads((tmp_path / job.last_file).read_text()) for job in plan.list_jobs("upstream", "few_shot")]
    assert {record["hardware"]["device"] for record in records} == {"cuda"}
