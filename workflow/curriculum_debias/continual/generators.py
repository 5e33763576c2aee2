"""The source of adapter weights: a hypernetwork of the task representation, or plain parameters.

The parameter names are the keys of stored states.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from curriculum_debias.config.settings import HypernetworkConfig
from curriculum_debias.continual.adapters import count_adapter_weights
from curriculum_debias.continual.network import Network

XAVIER_GAIN = 0.001
DOWN_PROJECTION_STD = 0.02


class BatchedMlps(nn.Module):
    """`count` MLPs of one shape: from [set, input_size] to [count, set, output_size]."""

    def __init__(self, count: int, input_size: int, hidden_size: int, output_size: int) -> None:
        super().__init__()
        self.first = _create_xavier_weights(count, input_size, hidden_size)
        self.second = _create_xavier_weights(count, hidden_size, output_size)
        self.first_bias = nn.Parameter(torch.zeros(count * hidden_size))
        self.second_bias = nn.Parameter(torch.zeros(count * output_size))

    def forward(self, representations: Tensor) -> Tensor:
        count = len(self.first)
        hidden = gelu(representations @ self.first + self.first_bias.view(count, 1, -1))
        return torch.baddbmm(self.second_bias.view(count, 1, -1), hidden, self.second)


def _create_xavier_weights(count: int, input_size: int, output_size: int) -> nn.Parameter:
    bound = XAVIER_GAIN * math.sqrt(6 / (input_size + output_size))
    return nn.Parameter(torch.empty(count, input_size, output_size).uniform_(-bound, bound))


class PlainAdapterWeights(nn.Module):
    """Has the interface of BatchedMlps, and ignores the representations. Each adapter starts as the identity."""

    def __init__(self, count: int, input_size: int, width: int, output_size: int) -> None:
        super().__init__()
        weights = torch.zeros(count, 1, count_adapter_weights(input_size, width, output_size))
        weights[..., : input_size * width].normal_(std=DOWN_PROJECTION_STD)
        self.weights = nn.Parameter(weights)

    def forward(self, representations: Tensor) -> Tensor:
        return self.weights.expand(-1, len(representations), -1)


class Generator(nn.Module):
    """Returns [adapter, set, weight] for the layers, and another such tensor for the logits if they are adapted."""

    def __init__(self, network: Network, config: HypernetworkConfig, is_hypernetwork: bool) -> None:
        super().__init__()
        hidden_size, vocabulary_size = network.hidden_size, network.vocabulary_size
        shapes = [(len(network.encoder) + len(network.decoder), hidden_size, config.width, hidden_size)]
        if config.logit_width:
            input_size = vocabulary_size if config.layout == "layer_output" else hidden_size
            shapes.append((1, input_size, config.logit_width, vocabulary_size))
        self.parts = nn.ModuleList(
            BatchedMlps(count, hidden_size, config.hidden, count_adapter_weights(*sizes))
            if is_hypernetwork
            else PlainAdapterWeights(count, *sizes)
            for count, *sizes in shapes
        )

    def forward(self, representations: Tensor) -> list[Tensor]:
        return [part(representations) for part in self.parts]
