"""Bottleneck adapters whose weights are an argument. Several adapter sets are computed in one batch."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu

from curriculum_debias.config.settings import AdapterLayout


class Adapters(NamedTuple):
    """Each tensor is [set, weight]: an adapter's down matrix, up matrix, down bias and up bias, concatenated."""

    layers: list[Tensor]  # the encoder's, unless its states are cached, then the decoder's
    logits: Tensor | None = None
    layout: AdapterLayout = "layer_output"


def count_adapter_weights(input_size: int, width: int, output_size: int) -> int:
    return (input_size + 1) * width + (width + 1) * output_size


def apply_adapter(residual: Tensor, inputs: Tensor, weights: Tensor, rescale: bool = False) -> Tensor:
    """Add the adapter's output on `inputs` to `residual`. Their rows are split evenly between the sets.

    With `rescale`, the adapter sees inputs of unit root mean square; it is for states that no layer has normalized.
    """
    set_count, input_size, output_size = len(weights), inputs.shape[-1], residual.shape[-1]
    width = (weights.shape[1] - output_size) // (input_size + output_size + 1)
    down, up, down_bias, up_bias = weights.split([input_size * width, width * output_size, width, output_size], 1)
    rows = inputs.reshape(set_count, -1, input_size)
    scale = rows.detach().square().mean(2, keepdim=True).sqrt() + 1e-6 if rescale else 1
    bottleneck = gelu(torch.baddbmm(down_bias[:, None], rows / scale, down.view(set_count, input_size, width)))
    outputs = torch.baddbmm(up_bias[:, None], bottleneck, up.view(set_count, width, output_size))
    return residual + (scale * outputs).view_as(residual)
