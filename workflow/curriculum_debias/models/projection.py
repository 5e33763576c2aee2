"""Linear layers in the run's precision. All uses of torch's private operators are here."""

from typing import Any

import torch
from peft.tuners.adalora.layer import SVDLinear
from peft.tuners.lora.layer import LoraLayer
from torch import Tensor, nn
from torch.nn.functional import linear

from curriculum_debias.models.hardware import DeviceConfig

TYPICAL_TOKEN_COUNT = 1024


class DenseKernel(nn.Module):
    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = nn.Buffer(weight.to(dtype), persistent=False)

    def forward(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        return linear(inputs, self.weight, bias)


class OneDnnKernel(nn.Module):
    """In oneDNN's blocked layout. In fp32 this also avoids MKL, which uses no AVX-512 on AMD processors."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype).contiguous(), TYPICAL_TOKEN_COUNT)

    def forward(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, bias, "none", [], "")


class Int8Kernel(nn.Module):
    """With one scale for each output channel and one for each token."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        integers, scale = _quantize_rows(weight.contiguous())
        self.weight = nn.Buffer(integers, persistent=False)
        self.scale = nn.Buffer(scale.flatten(), persistent=False)

    def forward(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        integers, scale = _quantize_rows(inputs)
        outputs = torch._int_mm(integers, self.weight.T) * scale * self.scale
        return (outputs if bias is None else outputs + bias).to(inputs.dtype)


def _quantize_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    rows = rows.float()
    scale = rows.abs().amax(1, keepdim=True).clamp_min(1e-30) / 127
    return (rows * scale.reciprocal()).round().to(torch.int8), scale


def choose_kernel(execution: DeviceConfig) -> type[nn.Module]:
    if execution.precision == "int8":
        return Int8Kernel
    uses_avx512 = execution.device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return OneDnnKernel if uses_avx512 and not execution.compile else DenseKernel


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, bias: Tensor | None, kernel: nn.Module, transposed: nn.Module) -> Tensor:
        ctx.transposed = transposed
        return kernel.forward(inputs, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        input_gradient = ctx.transposed.forward(gradient.contiguous(), None) if ctx.needs_input_grad[0] else None
        return input_gradient, gradient.sum(0) if ctx.needs_input_grad[1] else None, None, None


class Projection(nn.Module):
    """Replaces a linear layer and peft's low-rank update of it. A frozen weight is converted once for each pass."""

    def __init__(self, layer: Any, execution: DeviceConfig) -> None:
        super().__init__()
        self.low_rank: Any = layer if isinstance(layer, LoraLayer) else None
        self.base = layer.get_base_layer() if isinstance(layer, LoraLayer) else layer
        self.dtype, self.is_frozen, bias = execution.dtype, not self.base.weight.requires_grad, self.base.bias
        if self.is_frozen:
            kernel, weight = choose_kernel(execution), self._get_weight().detach()
            self.kernel, self.transposed_kernel = kernel(weight, self.dtype), kernel(weight.T, self.dtype)
        self.bias = bias if bias is None or bias.requires_grad else bias.detach().to(self.dtype)

    def _get_weight(self) -> Tensor:
        return self.base.weight if isinstance(self.base, nn.Linear) else self.base.weight.T  # GPT-2's Conv1D

    def forward(self, inputs: Tensor) -> Tensor:
        """The outputs have the dtype of `inputs`."""
        rows, bias = inputs.flatten(0, -2).to(self.dtype), None if self.bias is None else self.bias.to(self.dtype)
        if self.is_frozen:
            outputs = _FrozenLinear.apply(rows, bias, self.kernel, self.transposed_kernel)
        else:
            outputs = linear(rows, self._get_weight().to(self.dtype), bias)
        if self.low_rank is not None:
            down, up = _compute_factors(self.low_rank)
            outputs.addmm_(linear(rows, down.to(self.dtype)), up.to(self.dtype).T)
        return outputs.view(*inputs.shape[:-1], -1).to(inputs.dtype)


def _compute_factors(layer: Any) -> tuple[Tensor, Tensor]:
    scale = layer.scaling["default"]
    if isinstance(layer, SVDLinear):
        singular_values = layer.lora_E["default"] * (scale / (layer.ranknum["default"] + 1e-5))
        return layer.lora_A["default"] * singular_values, layer.lora_B["default"]
    return layer.lora_A["default"].weight * scale, layer.lora_B["default"].weight
