"""An encoder-decoder that takes its adapters as an argument. It has no dropout, so frozen outputs can be cached."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from curriculum_debias.continual.adapters import Adapters, apply_adapter
from curriculum_debias.continual.architectures import T5, Architecture, Bart
from curriculum_debias.continual.layers import Block, Linear
from curriculum_debias.continual.questions import PaddedBatch
from curriculum_debias.errors import StudyError
from curriculum_debias.models import LOAD_OPTIONS
from curriculum_debias.models.hardware import DeviceConfig

ARCHITECTURES = {"bart": Bart, "t5": T5}
MASK_VALUE = -1e9


class Network(nn.Module):
    """With `cached_encoder`, batches contain the encoder's final states. With `full`, all other weights train; the
    word embeddings too, unless a cached encoder shares them."""

    def __init__(
        self, directory: Path, execution: DeviceConfig, *, cached_encoder: bool = False, full: bool = False
    ) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        stock, loading_info = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            directory, dtype=torch.float32, output_loading_info=True, **LOAD_OPTIONS
        )
        if missing_keys := set(loading_info["missing_keys"]) - {"final_logits_bias"}:
            raise StudyError(f"{directory}: the checkpoint has no weights for {min(missing_keys)}")
        self.stock, self.execution = stock.to(execution.device).requires_grad_(full), execution
        self.architecture: Architecture = ARCHITECTURES[stock.config.model_type](stock)
        if cached_encoder:
            stock.get_encoder().requires_grad_(False)
        self.encoder = nn.ModuleList() if cached_encoder else self._create_blocks(stock.get_encoder())
        self.decoder, self.head = self._create_blocks(stock.get_decoder()), Linear(stock.lm_head, execution)
        self.vocabulary_size, self.hidden_size = stock.lm_head.weight.shape

    def _create_blocks(self, stack: Any) -> nn.ModuleList:
        heads, is_pre_norm = self.architecture.get_head_config(stack), self.architecture.is_pre_norm
        return nn.ModuleList(
            Block(modules, heads, is_pre_norm, self.execution) for modules in self.architecture.list_blocks(stack)
        )

    def _run_stack(
        self, stack: Any, blocks: nn.ModuleList, ids: Tensor, mask: Tensor, adapters: Adapters, *cross_args: Tensor
    ) -> Tensor:
        hidden, bias = self.architecture.embed_tokens(stack, ids)
        for index, block in enumerate(blocks):
            adapter = adapters.layers[index] if adapters.layers else None
            hidden = block(hidden, bias + mask, adapter, adapters.layout, *cross_args)
        return self.architecture.apply_final_norm(stack, hidden)

    def run_encoder(self, ids: Tensor, attention_mask: Tensor, adapters: Adapters) -> Tensor:
        mask = MASK_VALUE * ~attention_mask[:, None, None]
        adapters = adapters._replace(layers=adapters.layers[: len(self.encoder)])
        return self._run_stack(self.stock.get_encoder(), self.encoder, ids, mask, adapters).to(self.execution.dtype)

    def run_decoder(self, batch: PaddedBatch, adapters: Adapters) -> Tensor:
        """Return the states from which each answer token is predicted: [set * example, token, hidden_size]."""
        set_count = len(adapters.layers[0]) if adapters.layers else 1
        encoder_states, attention_mask = batch.encoder_states, batch.attention_mask
        if encoder_states is None:
            attention_mask = attention_mask.repeat(set_count, 1)
            encoder_states = self.run_encoder(batch.ids.repeat(set_count, 1), attention_mask, adapters)
        ids = batch.answers.roll(1, 1).clamp_min(0).repeat(set_count, 1)
        ids[:, 0] = self.stock.config.decoder_start_token_id
        causal_mask = torch.full((ids.shape[1],) * 2, MASK_VALUE, device=ids.device).triu(1)
        cross_args = encoder_states.to(self.execution.dtype), MASK_VALUE * ~attention_mask[:, None]
        adapters = adapters._replace(layers=adapters.layers[len(self.encoder) :])
        return self._run_stack(self.stock.get_decoder(), self.decoder, ids, causal_mask, adapters, *cross_args)

    def forward(self, batch: PaddedBatch, adapters: Adapters) -> Tensor:
        """Return the logits of the answer tokens, without padding: [set, token, vocabulary_size]."""
        states = self.run_decoder(batch, adapters).unflatten(0, (-1, len(batch.answers)))
        states = states.flatten(1, 2)[:, batch.answer_indices]
        logits = self.architecture.compute_logits(self.head, states)
        if adapters.logits is None:
            return logits
        return apply_adapter(logits, logits if adapters.layout == "layer_output" else states, adapters.logits)


@lru_cache(maxsize=1)
def load_frozen_network(directory: Path, execution: DeviceConfig, cached_encoder: bool) -> Network:
    """Consecutive runs in one process share it."""
    return Network(directory, execution, cached_encoder=cached_encoder)
