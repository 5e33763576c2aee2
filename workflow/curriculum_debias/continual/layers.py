"""Transformer layers over the stock model's weights, with no dropout."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from curriculum_debias.config.settings import AdapterLayout
from curriculum_debias.continual.adapters import apply_adapter
from curriculum_debias.continual.architectures import AttentionModules, BlockModules, HeadConfig
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.projection import Projection


class Linear(Projection):
    """Activations stay in fp32 between matrix products."""

    def forward(self, inputs: Tensor) -> Tensor:
        return super().forward(inputs).float()


class SelfAttention(nn.Module):
    def __init__(self, modules: AttentionModules, heads: HeadConfig, execution: DeviceConfig) -> None:
        super().__init__()
        self.head_count, self.scale = heads
        self.query, self.key, self.value, self.output = (Linear(layer, execution) for layer in modules.linears)

    def forward(self, hidden: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (
            projection(hidden).unflatten(2, (self.head_count, -1)).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        weights = (self.scale * query @ key.transpose(2, 3) + bias).softmax(-1)
        return self.output((weights @ value).transpose(1, 2).flatten(2))


class CrossAttention(nn.Module):
    """An answer is far shorter than its question, so the key and value matrices are applied on the query side, and
    the encoder states are never projected. The key bias is constant along the softmax axis, and is omitted."""

    def __init__(self, modules: AttentionModules, heads: HeadConfig, execution: DeviceConfig) -> None:
        super().__init__()
        self.head_count, self.scale = heads
        query, self.key, self.value, output = modules.linears
        self.query, self.output, self.dtype = Linear(query, execution), Linear(output, execution), execution.dtype

    def forward(self, hidden: Tensor, encoder_states: Tensor, bias: Tensor) -> Tensor:
        """`hidden` may repeat the examples of `encoder_states`, once for each adapter set."""
        key, value = (
            layer.weight.to(self.dtype).unflatten(0, (self.head_count, -1)) for layer in (self.key, self.value)
        )
        query = (self.scale * self.query(hidden)).to(self.dtype)
        query = query.view(-1, len(encoder_states), hidden.shape[1], self.head_count, key.shape[1])
        projected_query = torch.einsum("sbthc,hcd->bsthd", query, key)
        weights = (projected_query.flatten(1, 3) @ encoder_states.transpose(1, 2) + bias).softmax(-1).to(self.dtype)
        attended = torch.einsum("bsthd,hcd->sbthc", (weights @ encoder_states).view(projected_query.shape), value)
        attended = attended.reshape(*hidden.shape[:2], -1)
        return self.output(attended if self.value.bias is None else attended + self.value.bias)


class Block(nn.Module):
    def __init__(self, stock: BlockModules, heads: HeadConfig, is_pre_norm: bool, execution: DeviceConfig) -> None:
        super().__init__()
        self.stock, self.is_pre_norm = stock, is_pre_norm
        self.self_attention = SelfAttention(stock.self_attention, heads, execution)
        self.cross_attention = stock.cross_attention and CrossAttention(stock.cross_attention, heads, execution)
        self.linears = nn.ModuleList(Linear(layer, execution) for layer in stock.linears)

    def _feed_forward(self, hidden: Tensor) -> Tensor:
        up, *gated_up, down = self.linears
        activations = self.stock.activation(up(hidden))
        return down(activations * gated_up[0](hidden) if gated_up else activations)

    def _apply_sublayer(
        self, sublayer: Callable[..., Tensor], norm: nn.Module, hidden: Tensor, *args: Tensor
    ) -> Tensor:
        return hidden + sublayer(norm(hidden), *args) if self.is_pre_norm else norm(hidden + sublayer(hidden, *args))

    def forward(
        self, hidden: Tensor, bias: Tensor, adapter: Tensor | None, layout: AdapterLayout, *cross_args: Tensor
    ) -> Tensor:
        def adapt_at(position: AdapterLayout, states: Tensor) -> Tensor:
            if adapter is None or position != layout:
                return states
            return apply_adapter(states, states, adapter, self.is_pre_norm)

        def attend(states: Tensor) -> Tensor:
            return adapt_at("attention_output", self.self_attention(states, bias))

        hidden = self._apply_sublayer(attend, self.stock.self_attention.norm, hidden)
        if self.cross_attention and self.stock.cross_attention:
            hidden = self._apply_sublayer(self.cross_attention, self.stock.cross_attention.norm, hidden, *cross_args)
        return adapt_at("layer_output", self._apply_sublayer(self._feed_forward, self.stock.norm, hidden))
