"""Running a stock model on a packed batch.

The base model gets each token as a sequence of length 1, and only the registered attention function combines tokens.
Its last layer returns one sequence for each example, so that the stock pooler and head apply unchanged.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.errors import StudyError
from curriculum_debias.models import uses_token_types
from curriculum_debias.models.attention import ATTENTION_NAME, AttentionContext, KeysAndValues
from curriculum_debias.models.backbones import list_layers, unwrap_peft_model
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.packing import BatchShape, pack_tokens, unpack_batch
from curriculum_debias.models.replacement import accepts_any_dtype, create_optimized_copy

QUERY_NAMES = ("query", "q_lin", "q_proj")
KEY_VALUE_NAMES = ("key", "k_lin", "k_proj", "value", "v_lin", "v_proj")


class PackedModel(nn.Module):
    def __init__(self, stock: Any, method: MethodConfig, execution: DeviceConfig) -> None:
        super().__init__()
        if any(isinstance(module, nn.Conv1d) for module in stock.modules()):  # too slow to leave to the parity check
            raise StudyError("the architecture combines tokens outside attention, by convolution")
        self.model = unwrap_peft_model(create_optimized_copy(stock, execution))
        self.model.set_attn_implementation(ATTENTION_NAME)
        if self.model.config._attn_implementation != ATTENTION_NAME:
            raise StudyError("the architecture does not use transformers' AttentionInterface")
        base_model, self.device = self.model.base_model, execution.device
        self.layers = list_layers(base_model)
        self.dtype = execution.dtype if all(map(accepts_any_dtype, self.layers)) else torch.float32
        self.causal = any(getattr(module, "is_causal", False) for module in base_model.modules())
        self.pools_all_tokens = getattr(self.model.config, "classifier_pooling", None) == "mean"
        self.prompt_length = method.tokens if method.kind == "prompt" else 0
        self.prefix_length = method.tokens if method.kind == "prefix" else 0
        if method.tokens:
            self.virtual_embeddings = stock.prompt_encoder["default"].embedding
            self.key_head_count = stock.active_peft_config.num_attention_heads
        position_table = dict(base_model.named_modules()).get("embeddings.position_embeddings")
        padding_index = getattr(position_table, "padding_idx", None)  # RoBERTa's positions start after it
        self.position_offset = self.prefix_length + (0 if padding_index is None else padding_index + 1)
        for index, layer in enumerate(self.layers):
            is_pooled = layer is self.layers[-1] and not self.pools_all_tokens
            forward = layer.forward if is_pooled else execution.compile_function(layer.forward)
            layer.forward = partial(self._run_layer, index, forward, is_pooled)
        self.skipped_names: tuple[str, ...] = ()  # the projections that the current pass of the last layer ignores
        for path, module in self.layers[-1].named_modules():
            if (name := path.rpartition(".")[2]) in QUERY_NAMES + KEY_VALUE_NAMES and not self.pools_all_tokens:
                module.forward = partial(self._run_projection, name, module.forward, module.out_features)
        self.run_base_model = base_model.forward  # the head is called separately, on a batch of another size
        base_model.forward = lambda *args, base_outputs, **kwargs: base_outputs

    def forward(self, tokens: Tokens) -> Tensor:
        indices, shape = self.pack_tokens(tokens)
        return self.compute_logits(indices.to(self.device, non_blocking=True), shape)

    def pack_tokens(self, tokens: Tokens) -> tuple[Tensor, BatchShape]:
        return pack_tokens(tokens, self.device, causal=self.causal, prompt_length=self.prompt_length)

    def compute_logits(self, indices: Tensor, shape: BatchShape) -> Tensor:
        """It does no work on the host that depends on the batch, so that a CUDA graph can replay it."""
        batch = unpack_batch(indices, shape, self.dtype, causal=self.causal)
        positions, embeddings = batch.positions[:, None], self.model.get_input_embeddings()(batch.ids[:, None])
        prefixes: Any = [None] * len(self.layers)
        if self.prompt_length:
            prompts = self.virtual_embeddings(positions.clamp(max=self.prompt_length - 1))
            embeddings = torch.where(positions[..., None] < self.prompt_length, prompts, embeddings)
        if self.prefix_length:
            table = self.virtual_embeddings.weight.to(self.dtype)
            prefixes = table.unflatten(1, (len(prefixes), 2, self.key_head_count, -1)).permute(1, 2, 3, 0, 4).unbind()
        inputs = {"inputs_embeds": embeddings, "position_ids": positions + self.position_offset}
        if uses_token_types(self.model.config):
            inputs["token_type_ids"] = batch.types[:, None]
        selected, mask = batch.pooled[:-1, None], None  # [example, position]: the tokens that the head reads
        if self.pools_all_tokens:
            selected = (selected + torch.arange(shape.width, device=self.device)).clamp(max=shape.token_count - 1)
            mask = batch.example_numbers[selected] == batch.example_numbers[selected[:, :1]]
        base_outputs = self.run_base_model(**inputs, packed_inputs=(batch, prefixes, selected))
        return self.model(torch.zeros_like(selected), attention_mask=mask, base_outputs=base_outputs).logits

    def _run_layer(self, index: int, forward: Callable, is_pooled: bool, *args: Any, **kwargs: Any) -> Tensor:
        batch, prefixes, selected = kwargs.pop("packed_inputs")
        prefix, dtype = prefixes[index], self.dtype
        args, kwargs = _map_tensors(lambda each: each.to(dtype) if each.is_floating_point() else each, (args, kwargs))
        if not is_pooled:
            hidden = forward(*args, **kwargs, context=AttentionContext(batch.layout, prefix))
            return hidden[selected, 0].float() if index == len(self.layers) - 1 else hidden
        # Only the keys and values are computed for all tokens; the rest of the layer runs on the pooled ones.
        try:
            self.skipped_names = QUERY_NAMES
            forward(*args, **kwargs, context=None)
        except KeysAndValues as result:
            context = AttentionContext(batch.pooled_layout, prefix, result.args)
        self.skipped_names = KEY_VALUE_NAMES
        args, kwargs = _map_tensors(lambda tensor: tensor[batch.pooled], (args, kwargs))
        return forward(*args, **kwargs, context=context)[:-1].float()

    def _run_projection(self, name: str, forward: Callable, channel_count: int, hidden: Tensor) -> Tensor:
        is_skipped = name in self.skipped_names
        return hidden.new_zeros(()).expand(len(hidden), 1, channel_count) if is_skipped else forward(hidden)


def _map_tensors(function: Callable[[Tensor], Tensor], value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_map_tensors(function, each) for each in value)
    if isinstance(value, dict):
        return {key: _map_tensors(function, each) for key, each in value.items()}
    return function(value) if isinstance(value, Tensor) else value
