"""The attention function that transformers calls on a packed batch."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from curriculum_debias.models.dropout import apply_dropout
from curriculum_debias.models.packing import MASK_VALUE, Grid, Layout

ATTENTION_NAME = "curriculum_debias_packed"
GPU_BACKENDS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]  # cuDNN would build a plan for each shape


class AttentionContext(NamedTuple):
    layout: Layout
    prefix: Tensor | None  # [key or value, head, slot, channel]
    keys_and_values: tuple[Tensor, ...] = ()  # replace those of the queries' own tokens


class KeysAndValues(Exception):
    """Stops a layer that has no `AttentionContext`, and returns its keys and values as `args`."""


class _SelectRows(torch.autograd.Function):
    """Only padding tokens are selected twice and their gradient is zero, so the backward pass is a gather too."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, indices: Tensor, inverse_indices: Tensor) -> Tensor:
        ctx.save_for_backward(inverse_indices)
        return values.index_select(0, indices)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.contiguous().index_select(0, *ctx.saved_tensors), None, None


class _Scores(torch.autograd.Function):
    """`query @ key.mT`. Autograd's own gradient for the keys is transposed, which makes gathering from it slow."""

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor) -> Tensor:
        ctx.save_for_backward(query, key)
        return query @ key.mT

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (query, key), needs_gradient = ctx.saved_tensors, ctx.needs_input_grad
        return gradient @ key if needs_gradient[0] else None, gradient.mT @ query if needs_gradient[1] else None


def _gather_grid(values: Tensor, grid: Grid, dtype: torch.dtype) -> Tensor:
    """[token, head, 1, channel] to [row, head, slot, channel]."""
    selected = _SelectRows.apply(values.squeeze(2).to(dtype), grid.tokens.flatten(), grid.slots)
    return selected.unflatten(0, grid.tokens.shape).transpose(1, 2)


def compute_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    context: AttentionContext | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Each token is a sequence of length 1: inputs are [token, head, 1, channel], outputs [token, 1, head, channel]."""
    if context is None:
        raise KeysAndValues(key, value)
    layout, prefix, mask = context.layout, context.prefix, context.layout.mask
    query = _gather_grid(query, layout.queries, mask.dtype)
    key, value = (_gather_grid(each, layout.keys, mask.dtype) for each in context.keys_and_values or (key, value))
    (row_count, head_count, slot_count, channel_count), key_head_count = query.shape, key.shape[1]
    if sliding_window and sliding_window < key.shape[2]:
        is_distant = (layout.query_tokens[:, None, :, None] - layout.keys.tokens[:, None, None]).abs() >= sliding_window
        mask = mask.masked_fill(is_distant, MASK_VALUE)
    if prefix is not None:
        key = torch.cat([prefix[0].expand(row_count, -1, -1, -1), key], 2)
        value = torch.cat([prefix[1].expand(row_count, -1, -1, -1), value], 2)
        mask = pad(mask, (prefix.shape[2], 0))
    if query.is_cpu:
        grouped = query.reshape(row_count, key_head_count, -1, channel_count)  # by the key head that they share
        scores = _Scores.apply(grouped.contiguous(), key.contiguous()).view(row_count, head_count, slot_count, -1)
        weights = apply_dropout(torch.add(mask, scores, alpha=scaling or channel_count**-0.5).softmax(-1), dropout)
        outputs = (weights.view(*grouped.shape[:3], -1) @ value).view(row_count, head_count, slot_count, -1)
    else:
        if (group_size := head_count // key_head_count) > 1:  # the kernel that takes a mask does not share key heads
            key, value = (each[:, :, None].expand(-1, -1, group_size, -1, -1).flatten(1, 2) for each in (key, value))
        with sdpa_kernel(GPU_BACKENDS):
            outputs = scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling)
    outputs = outputs.transpose(1, 2).reshape(row_count * slot_count, 1, head_count, -1)
    return _SelectRows.apply(outputs, layout.queries.slots, layout.queries.tokens.flatten()), None


AttentionInterface.register(ATTENTION_NAME, compute_attention)
