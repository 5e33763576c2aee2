"""The fine-tuning methods: which weights each adds to a stock model, and which it trains."""

import inspect
from typing import Any

import peft
import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.errors import StudyError
from curriculum_debias.models.backbones import list_layers

PEFT_KINDS = ("lora", "adalora", "prefix", "prompt")
# What the architectures call their query and value projections, separate or fused with the key's.
LOW_RANK_TARGETS = {
    *("query", "query_proj", "q", "q_lin", "q_proj", "q_b_proj", "q_head", "Wq"),
    *("value", "value_proj", "v", "v_lin", "v_proj", "kv_b_proj", "v_head", "Wv"),
    *("c_attn", "in_proj", "query_key_value", "qkv_proj", "kv_proj", "Wqkv"),
}
# What they call the feed-forward block, or its last module. The first that a layer has applies.
FEED_FORWARD_NAMES = ("output.dropout", "output.dense", "ffn_output", "ffn", "mlp", "feed_forward", "fc2", "wo")


class Adapter(nn.Module):
    """A residual bottleneck on the feed-forward block's output. It starts as the identity."""

    def __init__(self, channel_count: int, width: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(channel_count, width), nn.Linear(width, channel_count)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.up(self.down(hidden).relu())

    def adapt_output(self, module: nn.Module, inputs: Any, output: Any) -> Any:
        """A forward hook. A mixture of experts may also return its router's scores."""
        return (self(output[0]), *output[1:]) if isinstance(output, tuple) else self(output)


def apply_method(model: Any, method: MethodConfig, new_modules: list[str], step_count: int) -> Any:
    """Prepare `model` for `step_count` steps of `method`. `new_modules` are trained and saved too."""
    if method.kind == "full":
        return model
    if method.kind in PEFT_KINDS:
        config = _create_peft_config(model, method, step_count)
        config.task_type, config.modules_to_save = "SEQ_CLS", list(new_modules)
        return peft.get_peft_model(model, config)

    model.requires_grad_(False)
    layers = list_layers(model.base_model)
    if method.kind == "adapter":
        for layer in layers:
            layer.adapter = Adapter(model.config.get_text_config().hidden_size, method.width)
            _find_feed_forward_output(layer).register_forward_hook(layer.adapter.adapt_output)
    else:
        for module in nn.ModuleList(layers).modules():
            if isinstance(module, nn.Linear) and module.bias is None:
                module.bias = nn.Parameter(torch.zeros(module.out_features))
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(name.endswith(".bias"))
    for name in new_modules:
        model.get_submodule(name).requires_grad_(True)
    return model


def accepts_cache(model: Any) -> bool:
    """peft passes a prefix as cached keys and values."""
    return bool({"cache", "past_key_values"} & inspect.signature(model.base_model.forward).parameters.keys())


def _find_feed_forward_output(layer: nn.Module) -> nn.Module:
    for name in FEED_FORWARD_NAMES:
        for path, module in layer.named_modules():
            if f".{path}".endswith(f".{name}") and "attention" not in path and not isinstance(module, nn.ModuleList):
                return module
    raise StudyError(f"{type(layer).__name__} has no known feed-forward block")


def _create_peft_config(model: Any, method: MethodConfig, step_count: int) -> Any:
    if method.kind in ("prefix", "prompt"):
        config = model.config.get_text_config()  # peft does not find DistilBERT's sizes
        options = {"num_virtual_tokens": method.tokens, "num_layers": config.num_hidden_layers}
        options["num_attention_heads"] = getattr(config, "num_attention_heads", 1)
        if method.kind == "prefix":
            return peft.PrefixTuningConfig(token_dim=config.hidden_size, **options)
        channel_count = model.get_input_embeddings().weight.shape[1]
        return peft.PromptTuningConfig(token_dim=channel_count, prompt_tuning_init="SAMPLE_VOCAB", **options)
    types = {path.rpartition(".")[2]: type(module) for path, module in model.base_model.named_modules()}
    targets = [name for name in types if name in LOW_RANK_TARGETS and issubclass(types[name], nn.Linear | Conv1D)]
    options = {"target_modules": targets, "fan_in_fan_out": Conv1D in types.values()}
    if method.kind == "lora":
        return peft.LoraConfig(r=method.rank, lora_alpha=2 * method.rank, **options)
    return peft.AdaLoraConfig(
        init_r=method.rank + max(method.rank // 2, 1),
        target_r=method.rank,
        lora_alpha=32,
        orth_reg_weight=0.1,
        total_step=step_count,
        tinit=step_count // 10,
        tfinal=step_count // 3,
        deltaT=min(max(step_count // 50, 1), 100),
        **options,
    )
