"""A copy of a stock model that shares its weights, and has faster modules for the run's precision.

Only a module's `forward` is replaced, so that its attributes and hooks remain.
"""

from copy import deepcopy
from types import MethodType
from typing import Any

import torch
from peft.tuners.lora.layer import LoraLayer
from torch import Tensor, nn

from curriculum_debias.models.backbones import list_layers, unwrap_peft_model
from curriculum_debias.models.dropout import apply_dropout
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.projection import Projection

LINEAR_CLASS_NAMES = ("Linear", "Conv1D", "FalconLinear")  # not every subclass: some are expert routers


def create_optimized_copy(stock: Any, execution: DeviceConfig) -> Any:
    """The embeddings and the head stay in fp32."""
    copy = deepcopy(stock, {id(tensor): tensor for tensor in (*stock.parameters(), *stock.buffers())})
    base_model, config = unwrap_peft_model(copy).base_model, copy.config.get_text_config()
    for module in base_model.modules():
        if type(module) is nn.Dropout:
            module.forward = MethodType(_run_dropout, module)  # type: ignore[method-assign]
    for layer in list_layers(base_model):
        _replace_forward_methods(layer, execution)
    config.use_cache = False
    if getattr(config, "pad_token_id", None) is None:  # a decoder's head refuses a batch without one
        config.pad_token_id = config.vocab_size - 1
    return copy


def accepts_any_dtype(module: nn.Module) -> bool:
    """False if a module of the copy computes with fp32 parameters of its own, as a mixture of experts does."""
    if "forward" in vars(module) or type(module).__name__.endswith("RMSNorm"):
        return True
    return not [*module.parameters(recurse=False)] and all(map(accepts_any_dtype, module.children()))


def _replace_forward_methods(module: Any, execution: DeviceConfig) -> None:
    class_name = type(module).__name__
    if isinstance(module, LoraLayer) or class_name in LINEAR_CLASS_NAMES:
        module.forward = Projection(module, execution).forward
    elif type(module) is nn.LayerNorm:
        module.forward = MethodType(_run_layer_norm, module)  # type: ignore[method-assign]
    elif class_name.endswith("RMSNorm") and hasattr(module, "variance_epsilon"):
        module.forward = MethodType(_run_rms_norm, module)
    elif class_name == "NewGELUActivation":  # which is eight operators
        module.forward = nn.GELU("tanh").forward
    else:
        for child in module.children():
            _replace_forward_methods(child, execution)


def _run_dropout(module: nn.Dropout, values: Tensor) -> Tensor:
    return apply_dropout(values, module.p) if module.training else values


def _run_layer_norm(norm: Any, hidden: Tensor) -> Tensor:
    """CUDA needs the parameters in the activations' dtype. A CPU takes them in fp32, and rounds less."""
    dtype = hidden.dtype
    weight, bias = (each if hidden.is_cpu or each is None else each.to(dtype) for each in (norm.weight, norm.bias))
    return nn.functional.layer_norm(hidden, norm.normalized_shape, weight, bias, norm.eps)


def _run_rms_norm(norm: Any, hidden: Tensor) -> Tensor:
    length = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).float()
    scale = (length.square() / hidden.shape[-1] + norm.variance_epsilon).rsqrt()
    return hidden * scale.to(hidden.dtype) * norm.weight.to(hidden.dtype)
