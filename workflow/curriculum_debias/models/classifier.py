"""A backbone with a method and a head."""

import os
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from curriculum_debias.config.settings import MethodConfig, TrainConfig
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models.adalora import RankBudget
from curriculum_debias.models.backbones import open_backbone
from curriculum_debias.models.cuda_graphs import GraphedForward
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.methods import apply_method
from curriculum_debias.models.parity import LAYOUTS, choose_batch_layout
from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.storage.records import Record


class Classifier(TrainableModel):
    """Maps tokens to logits. `stock` is the unmodified transformers or peft model, whose weights `network` shares."""

    def __init__(self, stock: Any, method: MethodConfig, execution: DeviceConfig, max_length: int) -> None:
        super().__init__(method, execution)
        name, rejections = choose_batch_layout(stock, method, max_length)
        self.batch_layout = {"name": name, "rejected": rejections}
        self.stock = stock.to(execution.device)
        self.network = LAYOUTS[name](stock, method, execution)
        self.budget = RankBudget(stock) if method.kind == "adalora" else None
        self.trained = {name: weight for name, weight in stock.named_parameters() if weight.requires_grad}
        if name == "packed" and execution.device == "cuda" and os.environ.get("CURRICULUM_DEBIAS_CUDA_GRAPHS") != "0":
            self.graphs = GraphedForward(self.network.compute_logits, list(self.trained.values()))
        self.train()

    @classmethod
    def create(
        cls,
        backbone: Path,
        labels: list[str],
        method: MethodConfig,
        step_count: int,
        execution: DeviceConfig,
        max_length: int = TrainConfig.max_length,
    ) -> Self:
        model, new_modules = open_backbone(backbone, labels)
        return cls(apply_method(model, method, new_modules, step_count), method, execution, max_length)

    def forward(self, tokens: Tokens) -> Tensor:
        if self.graphs and self.training and torch.is_grad_enabled():
            indices, shape = self.network.pack_tokens(tokens)
            return self.graphs(indices.pin_memory(), shape)
        return self.network(tokens)

    def compute_penalty(self) -> Tensor | None:
        return self.budget.compute_penalty() if self.budget else None

    def after_step(self, step: int) -> None:
        if self.budget:
            self.budget.allocate_ranks(step)

    def count_parameters(self) -> dict[str, int]:
        """AdaLoRA's pruned ranks count neither as trained nor in the total; nor does peft's frozen copy of the head."""
        pruned = self.budget.count_pruned_parameters() if self.budget else 0
        parameters = self.stock.named_parameters()
        total = sum(weight.numel() for name, weight in parameters if "original_module" not in name)
        trained = sum(weight.numel() for weight in self.trained.values())
        return {"trainable_parameters": trained - pruned, "total_parameters": total - pruned}

    def get_training_state(self) -> Record:
        return super().get_training_state() | {"budget": self.budget.state_dict() if self.budget else None}

    @torch.no_grad()
    def load_training_state(self, state: Record) -> None:
        super().load_training_state(state)
        if self.budget:
            self.budget.load_state_dict(state["budget"])
