"""The submodules of BART and T5, and the differences between their forward passes."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn


class AttentionModules(NamedTuple):
    linears: tuple[nn.Linear, ...]  # query, key, value, output
    norm: nn.Module


class BlockModules(NamedTuple):
    self_attention: AttentionModules
    cross_attention: AttentionModules | None
    linears: tuple[nn.Linear, ...]  # of the feed-forward layer: up, the gated up projection if any, and down
    activation: Callable[[Tensor], Tensor]
    norm: nn.Module


class HeadConfig(NamedTuple):
    head_count: int
    score_scale: float


class Architecture:
    """`stack` is the stock model's encoder or decoder."""

    is_pre_norm: ClassVar[bool]

    def __init__(self, model: Any) -> None:
        self.model, self.config = model, model.config

    def list_blocks(self, stack: Any) -> list[BlockModules]:
        raise NotImplementedError

    def get_head_config(self, stack: Any) -> HeadConfig:
        raise NotImplementedError

    def embed_tokens(self, stack: Any, ids: Tensor) -> tuple[Tensor, Tensor | float]:
        """Return the input embeddings, and the position bias of the stack's self-attention scores."""
        raise NotImplementedError

    def apply_final_norm(self, stack: Any, hidden: Tensor) -> Tensor:
        return hidden

    def compute_logits(self, head: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
        raise NotImplementedError


class Bart(Architecture):
    is_pre_norm = False

    def list_blocks(self, stack: Any) -> list[BlockModules]:
        def get_attention(layer: Any, name: str) -> AttentionModules:
            attention = getattr(layer, name)
            linears = attention.q_proj, attention.k_proj, attention.v_proj, attention.out_proj
            return AttentionModules(linears, getattr(layer, f"{name}_layer_norm"))

        return [
            BlockModules(
                get_attention(layer, "self_attn"),
                get_attention(layer, "encoder_attn") if hasattr(layer, "encoder_attn") else None,
                (layer.fc1, layer.fc2),
                layer.activation_fn,
                layer.final_layer_norm,
            )
            for layer in stack.layers
        ]

    def get_head_config(self, stack: Any) -> HeadConfig:
        attention = stack.layers[0].self_attn
        return HeadConfig(attention.num_heads, attention.scaling)

    def embed_tokens(self, stack: Any, ids: Tensor) -> tuple[Tensor, float]:
        return stack.layernorm_embedding(stack.embed_tokens(ids) + stack.embed_positions(ids)), 0

    def compute_logits(self, head: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
        return head(hidden) + self.model.final_logits_bias


class T5(Architecture):
    is_pre_norm = True

    def list_blocks(self, stack: Any) -> list[BlockModules]:
        def get_attention(attention: Any, layer: Any) -> AttentionModules:
            return AttentionModules((attention.q, attention.k, attention.v, attention.o), layer.layer_norm)

        blocks = []
        for first, *cross, last in (block.layer for block in stack.block):
            dense = last.DenseReluDense
            blocks.append(
                BlockModules(
                    get_attention(first.SelfAttention, first),
                    get_attention(cross[0].EncDecAttention, cross[0]) if cross else None,
                    (dense.wi, dense.wo) if hasattr(dense, "wi") else (dense.wi_0, dense.wi_1, dense.wo),
                    dense.act,
                    last.layer_norm,
                )
            )
        return blocks

    def get_head_config(self, stack: Any) -> HeadConfig:
        return HeadConfig(self.config.num_heads, 1)

    def embed_tokens(self, stack: Any, ids: Tensor) -> tuple[Tensor, Tensor]:
        return stack.embed_tokens(ids), stack.block[0].layer[0].SelfAttention.compute_bias(ids.shape[1], ids.shape[1])

    def apply_final_norm(self, stack: Any, hidden: Tensor) -> Tensor:
        return stack.final_layer_norm(hidden)

    def compute_logits(self, head: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
        return head(hidden * self.config.d_model**-0.5 if self.config.scale_decoder_outputs else hidden)
