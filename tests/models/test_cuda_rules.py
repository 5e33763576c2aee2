"""Every model, method and strategy trains in bf16, a GPU's default, under CUDA's dtype and device rules."""

import sys
from typing import get_args

import pytest
import torch

from curriculum_debias.config.settings import ContinualMethod
from support.cuda_rules import VIOLATIONS, CudaRules
from support.device_runs import EXAMPLE_COUNT, STRATEGY_KINDS, run_classifier, run_task_stream
from support.tiny_models import ARCHITECTURES, LABELS, METHODS, create_encoder_decoder


@pytest.fixture(autouse=True)
def enforce_cuda_rules(monkeypatch):
    """The fused optimizer refuses the meta device, although it has a meta kernel."""
    monkeypatch.setattr(sys.modules["torch.optim.optimizer"], "_get_fused_kernels_supported_devices", lambda: ["meta"])
    with CudaRules():
        yield


@pytest.mark.parametrize("violation", VIOLATIONS)
def test_the_mode_rejects_what_cuda_rejects(violation):
    with pytest.raises((RuntimeError, TypeError)):
        VIOLATIONS[violation](torch.ones(8, 8, device="meta"))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("method", METHODS)
def test_each_method_and_architecture_follows_the_rules(backbones, architecture, method):
    _, logits = run_classifier("meta", backbones[architecture], method)
    assert logits.shape == (EXAMPLE_COUNT, len(LABELS))


@pytest.mark.parametrize("kind", STRATEGY_KINDS)
def test_each_strategy_follows_the_rules(backbones, kind):
    _, logits = run_classifier("meta", backbones["bert"], kind=kind)
    assert logits.shape == (EXAMPLE_COUNT, len(LABELS))


@pytest.mark.parametrize("architecture", ["bart", "t5"])
@pytest.mark.parametrize("method", get_args(ContinualMethod))
def test_each_continual_method_follows_the_rules(tmp_path, architecture, method):
    assert run_task_stream("meta", create_encoder_decoder(tmp_path, architecture), method).shape == (EXAMPLE_COUNT, 2)
