"""AdaLoRA's penalty and rank allocation, which peft leaves to the training loop."""

from typing import Any

import torch
from torch import Tensor

from curriculum_debias.storage.records import Record

SCORE_NAMES = ("ipt", "exp_avg_ipt", "exp_avg_unc")


class RankBudget:
    def __init__(self, model: Any) -> None:
        self.tuner, self.config = model.base_model, model.peft_config["default"]
        parameters = dict(model.named_parameters())
        self.down_weights = [weight for name, weight in parameters.items() if "lora_A" in name]
        self.up_weights = [weight for name, weight in parameters.items() if "lora_B" in name]

    def compute_penalty(self) -> Tensor:
        """peft adds its orthogonality penalty only to a loss that the model computes itself."""
        grams = torch.stack([down @ down.T for down in self.down_weights] + [up.T @ up for up in self.up_weights])
        identity = torch.eye(grams.shape[1], device=grams.device)
        return self.config.orth_reg_weight * torch.linalg.matrix_norm(grams - identity).mean()

    def allocate_ranks(self, step: int) -> None:
        """Call after the optimizer's step, before the gradients are cleared."""
        allocator = self.tuner.rankallocator
        if not allocator.ipt and step <= self.config.total_step - self.config.tfinal:
            allocator.update_ipt(self.tuner.model)  # or peft would prune a one-step run without any scores
        self.tuner.update_and_allocate(step)

    def count_pruned_parameters(self) -> int:
        patterns = (self.config.rank_pattern or {}).values()
        sizes = (down.shape[1] + up.shape[0] + 1 for down, up in zip(self.down_weights, self.up_weights, strict=True))
        return sum(ranks.count(False) * size for ranks, size in zip(patterns, sizes, strict=False))

    def state_dict(self) -> Record:
        allocator = self.tuner.rankallocator
        return {"ranks": self.config.rank_pattern, **{name: getattr(allocator, name) for name in SCORE_NAMES}}

    def load_state_dict(self, state: Record) -> None:
        self.config.rank_pattern = state["ranks"]
        for name in SCORE_NAMES:
            scores = {key: value.to(self.down_weights[0].device) for key, value in state[name].items()}
            setattr(self.tuner.rankallocator, name, scores)
