"""Running a stock model on ordinary batches, for the architectures that cannot be packed."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models import uses_token_types
from curriculum_debias.models.backbones import list_layers, unwrap_peft_model
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.replacement import create_optimized_copy


def compute_padded_logits(model: Any, tokens: Tokens) -> Tensor:
    positions, config = np.arange(tokens.lengths.max()), model.config.get_text_config()
    mask = positions < tokens.lengths[:, None]
    sources = tokens.starts[:, None] + positions * mask
    inputs = {"input_ids": np.where(mask, tokens.ids[sources], config.pad_token_id or 0), "attention_mask": mask}
    if uses_token_types(config):
        inputs["token_type_ids"] = tokens.types[sources] * mask
    tensors = {name: torch.from_numpy(values).long().to(model.device) for name, values in inputs.items()}
    options = {} if model.config.is_encoder_decoder else {"use_cache": False}  # T5Gemma sets it itself
    return model(**tensors, **options).logits


def compute_unpadded_logits(model: Any, tokens: Tokens) -> Tensor:
    """One pass for each distinct length."""
    groups = [np.flatnonzero(tokens.lengths == length) for length in np.unique(tokens.lengths)]
    logits = torch.cat([compute_padded_logits(model, tokens.select(indices)) for indices in groups])
    return logits[np.concatenate(groups).argsort().tolist()]


class PaddedModel(nn.Module):
    """Only its linear layers compute in the run's precision."""

    def __init__(self, stock: Any, method: MethodConfig, execution: DeviceConfig) -> None:
        super().__init__()
        self.model = create_optimized_copy(stock, execution)
        for layer in list_layers(unwrap_peft_model(self.model).base_model):
            layer.forward = execution.compile_function(layer.forward)

    def forward(self, tokens: Tokens) -> Tensor:
        return compute_padded_logits(self.model, tokens)


class UnpaddedModel(PaddedModel):
    """For a model whose logits change with padding."""

    def forward(self, tokens: Tokens) -> Tensor:
        return compute_unpadded_logits(self.model, tokens)
