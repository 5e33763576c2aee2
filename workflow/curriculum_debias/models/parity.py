"""Choosing the fastest batch layout that reproduces the stock model's logits."""

from typing import Any

import numpy as np
import torch

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.errors import StudyError
from curriculum_debias.models.backbones import unwrap_peft_model
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.methods import accepts_cache
from curriculum_debias.models.packed import PackedModel
from curriculum_debias.models.padded import PaddedModel, UnpaddedModel, compute_unpadded_logits

LAYOUTS: dict[str, Any] = {"packed": PackedModel, "padded": PaddedModel, "unpadded": UnpaddedModel}
MAX_RELATIVE_ERROR = 2e-4
SHORT_LENGTHS = (5, 8)


@torch.no_grad()
@torch.random.fork_rng([])
def choose_batch_layout(stock: Any, method: MethodConfig, max_length: int) -> tuple[str, dict[str, str]]:
    """Return a key of LAYOUTS, and why each earlier one is rejected. `stock` is on the CPU, in fp32."""
    layouts, model, rejections = LAYOUTS, unwrap_peft_model(stock.eval()), {}
    if method.kind == "prefix" and not accepts_cache(model):  # only packed attention can apply its prefix
        layouts, stock, method = {"packed": PackedModel}, model, MethodConfig("full", method.learning_rate)
    tokens = create_test_tokens(model.config, max_length)
    expected = compute_unpadded_logits(stock, tokens)
    for name, create_model in layouts.items():
        try:
            error = (create_model(stock, method, DeviceConfig())(tokens) - expected).norm()
        except Exception as exception:  # an architecture can reject a layout in any way
            rejections[name] = describe_error(exception)
            continue
        if error <= MAX_RELATIVE_ERROR * expected.norm():
            return name, rejections
        rejections[name] = f"the logits have a relative error of {error / expected.norm():.1e}"
    raise StudyError("; ".join(f"on {name} batches, {reason}" for name, reason in rejections.items()))


def describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, StudyError) else f"{type(error).__name__}: {error}".splitlines()[0]


def create_test_tokens(config: Any, max_length: int) -> Tokens:
    """The longest example shows what depends on length, such as a sliding window."""
    text_config, random = config.get_text_config(), np.random.default_rng(0)
    lengths = np.unique(np.minimum([*SHORT_LENGTHS, max_length], max_length))
    special_ids = [getattr(text_config, f"{name}_token_id", None) or 0 for name in ("pad", "eos")]
    ids = random.choice(np.setdiff1d(np.arange(text_config.vocab_size - 1), np.hstack(special_ids)), lengths.sum())
    if config.is_encoder_decoder:  # it is classified from its end-of-text token
        ids[lengths.cumsum() - 1] = np.min(special_ids[1])
    return Tokens(ids, random.integers(0, 2, len(ids)), lengths.cumsum() - lengths, lengths)
