"""Tiny classifiers, and their comparison with the stock model."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import DeviceConfig
from support.tiny_models import LABELS, METHODS, create_random_tokens

TOKENS = create_random_tokens([5, 29, 1, 12, 7, 16, 3, 3])
LABEL_INDICES = np.arange(len(TOKENS)) % 3
METADATA = {"labels": LABELS, "backbone": {"model": "tiny", "revision": None}, "text": ["a"], "max_length": 32}
METADATA |= {"precision": "fp32", "cell": {"task": "t", "method": "m", "strategy": "s", "seed": 1}}


def create_classifier(backbone, method, step_count=3, **execution):
    torch.manual_seed(1)
    return Classifier.create(backbone, LABELS, METHODS[method], step_count, DeviceConfig(**execution), 32)


def perturb_weights(model):
    """Updates start at zero, which would hide a wrong formula."""
    torch.manual_seed(2)
    with torch.no_grad():
        for weight in model.trained.values():
            weight += 0.05 * torch.randn(weight.shape).to(weight.device)
    return model.eval()


def compute_stock_logits(model):
    """One example at a time, so that no padding is involved."""
    inputs, logits = {"input_ids": TOKENS.ids, "attention_mask": np.ones_like(TOKENS.ids)}, []
    if model.stock.config.model_type in ("bert", "electra", "convbert"):
        inputs["token_type_ids"] = TOKENS.types
    inputs = {name: torch.tensor(values[None]).long().to(model.execution.device) for name, values in inputs.items()}
    for start, end in zip(TOKENS.starts, TOKENS.starts + TOKENS.lengths, strict=True):
        logits.append(model.stock(**{name: values[:, start:end] for name, values in inputs.items()}).logits)
    return torch.cat(logits)


def compute_gradients(model, logits):
    loss = cross_entropy(logits, torch.from_numpy(LABEL_INDICES).to(logits.device))
    gradients = torch.autograd.grad(loss, list(model.trained.values()), materialize_grads=True)
    return torch.cat([gradient.flatten() for gradient in gradients])


def assert_equals_stock(model):
    actual, expected = model(TOKENS), compute_stock_logits(model)
    assert_close(actual, expected, atol=1e-5, rtol=1e-4)
    assert_close(compute_gradients(model, actual), compute_gradients(model, expected), atol=1e-5, rtol=1e-3)


def assert_is_near_stock(model):
    actual, expected = model(TOKENS), compute_stock_logits(model)
    assert (actual - expected).norm() < 0.05 * expected.norm()
    assert torch.cosine_similarity(compute_gradients(model, actual), compute_gradients(model, expected), 0) > 0.995
