"""The interface between a model and the trainer."""

import torch
from torch import Tensor, nn

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.models.cuda_graphs import GraphedForward
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.storage.records import Record


class TrainableModel(nn.Module):
    trained: dict[str, nn.Parameter]
    graphs: GraphedForward | None = None
    batch_layout: Record | None = None

    def __init__(self, method: MethodConfig, execution: DeviceConfig) -> None:
        super().__init__()
        self.method, self.execution = method, execution

    def compute_penalty(self) -> Tensor | None:
        """Added to every step's loss."""
        return None

    def after_step(self, step: int) -> None:
        """Called with the step's gradients still in place."""

    def count_parameters(self) -> dict[str, int]:
        trained, total = (sum(map(Tensor.numel, each)) for each in (self.trained.values(), self.parameters()))
        return {"trainable_parameters": trained, "total_parameters": total}

    def get_training_state(self) -> Record:
        return {"weights": {name: weight.detach() for name, weight in self.trained.items()}}

    @torch.no_grad()
    def load_training_state(self, state: Record) -> None:
        for name, weight in self.trained.items():
            weight.copy_(state["weights"][name])
