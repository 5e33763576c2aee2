"""The trainable model of a task stream, and the state that passes from one task to the next."""

from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from curriculum_debias.config.settings import HypernetworkConfig, MethodConfig, get_method_family
from curriculum_debias.continual.adapters import Adapters
from curriculum_debias.continual.generators import Generator
from curriculum_debias.continual.network import MASK_VALUE, Network, load_frozen_network
from curriculum_debias.continual.questions import PADDING_ID, Questions, Tasks
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.trainable import TrainableModel

FISHER_BATCH_COUNT = 8


class ContinualModel(TrainableModel):
    """Returns each example's loss and exact match: [example, 2].

    Greedy decoding returns the gold answer if and only if each gold token is the argmax given the preceding ones. So
    one teacher-forced pass computes the exact match.
    """

    def __init__(self, backbone: Path, method: str, config: HypernetworkConfig, execution: DeviceConfig) -> None:
        family = get_method_family(method)
        super().__init__(MethodConfig(method, getattr(config, f"{family}_rate")), execution)
        self.config, self.is_hypernetwork = config, family == "bihnet"
        if family == "full":
            self.network = Network(backbone, execution, cached_encoder=not config.encoder, full=True)
        else:
            self.network = load_frozen_network(backbone, execution, not config.encoder)
        self.generator = None if family == "full" else Generator(self.network, config, self.is_hypernetwork)
        self.to(execution.device)
        self.trained = {name: weight for name, weight in self.named_parameters() if weight.requires_grad}
        self.representations: dict[str, Tensor] = {}  # z_h of every task so far
        self.fisher: dict[str, Tensor] = {}
        self._contexts: dict[str, Tensor] = {}
        self._regularization_targets: list[tuple[Tensor, list[Tensor]]] = []  # an earlier z_h, and its adapters
        self._initial_weights: dict[str, Tensor] = {}
        self._squared_drift: Tensor | None = None

    def get_stream_state(self) -> dict[str, Tensor]:
        """All that the next task receives. It contains no example."""
        groups = {"weight": self.get_training_state()["weights"], "task": self.representations, "fisher": self.fisher}
        return {f"{group}/{name}": tensor for group, tensors in groups.items() for name, tensor in tensors.items()}

    def load_stream_state(self, state: dict[str, Tensor]) -> None:
        groups = {
            group: {key.partition("/")[2]: state[key].to(self.execution.device) for key in keys}
            for group, keys in groupby(sorted(state), lambda key: key.partition("/")[0])
        }
        self.load_training_state({"weights": groups["weight"]})
        self.representations, self.fisher = groups.get("task", {}), groups.get("fisher", {})

    @torch.no_grad()
    def start_tasks(self, contexts: dict[str, Tensor], is_upstream: bool) -> None:
        """`contexts` holds R(x, y) of the training examples. A few-shot task uses only z_h, and has no penalty."""
        method = self.method.kind
        if is_upstream and self.generator and method.startswith("bihnet_reg"):
            self._regularization_targets = [
                (vector[None], self.generator(vector[None])) for vector in self.representations.values()
            ]
        if is_upstream and self.fisher:
            self._initial_weights = {name: weight.clone() for name, weight in self.trained.items()}
        contexts = {name: vectors.to(self.execution.device) for name, vectors in contexts.items()}
        self.representations |= {name: vectors.mean(0) for name, vectors in contexts.items()}
        self._contexts = contexts if is_upstream and self.is_hypernetwork and method != "bihnet_reg_no_zf" else {}

    def forward(self, tasks: Tasks) -> Tensor:
        task, questions = tasks.get_batch()
        batch, weights = questions.pad_batch(self.execution.device), self._generate_weights(task)
        layer_weights, logit_weights = list(weights[0]) if weights else [], weights[1][0] if weights[1:] else None
        logits = self.network(batch, Adapters(layer_weights, logit_weights, self.config.layout))
        if self.config.restrict_vocabulary:
            logits = logits + self._create_vocabulary_mask(questions)
        targets = batch.answers.flatten()[batch.answer_indices]
        losses = cross_entropy(logits.flatten(0, 1), targets.repeat(len(logits)), reduction="none")
        by_token = torch.stack([losses.view(len(logits), -1).mean(0), logits[0].argmax(1) != targets], 1)
        example_indices = batch.answer_indices // batch.answers.shape[1]
        loss, error_count = by_token.new_zeros(len(questions), 2).index_add(0, example_indices, by_token).unbind(1)
        return torch.stack([loss / (batch.answers != PADDING_ID).sum(1), error_count == 0], 1)

    def _create_vocabulary_mask(self, questions: Questions) -> Tensor:
        """0 for the tokens of any of the task's answers, and MASK_VALUE for all others."""
        mask = np.full(self.network.vocabulary_size, MASK_VALUE, np.float32)
        mask[questions.answers[questions.answers != PADDING_ID]] = 0
        return torch.from_numpy(mask).to(self.execution.device)

    def _generate_weights(self, task: str) -> list[Tensor]:
        """For z_h, and in training for z_f. The regularizer's z_h of one earlier task is batched with them."""
        if self.generator is None:
            return []
        representations = [self.representations[task][None]]
        if self.training and task in self._contexts:
            rows = torch.randperm(len(self._contexts[task]))[: self.config.sample]
            representations.append(self._contexts[task][rows].mean(0, keepdim=True))
        if not (self.training and self._regularization_targets):
            return self.generator(torch.cat(representations))
        earlier, targets = self._regularization_targets[int(torch.randint(len(self._regularization_targets), ()))]
        weights = self.generator(torch.cat([*representations, earlier]))
        drifts = [(part[:, -1:] - target).square().sum() for part, target in zip(weights, targets, strict=True)]
        self._squared_drift = torch.stack(drifts).sum()
        return [part[:, :-1] for part in weights]

    def compute_penalty(self) -> Tensor | None:
        if self._initial_weights:
            terms = [
                (self.fisher[name] * (self.trained[name] - initial).square()).sum()
                for name, initial in self._initial_weights.items()
            ]
            return self.config.ewc / 2 * torch.stack(terms).sum()
        return None if self._squared_drift is None else self.config.regularisation * self._squared_drift

    def accumulate_fisher(self, tasks: Tasks, batch_size: int, seed: int) -> None:
        """Online EWC: add the diagonal of the task's Fisher information, estimated from batch gradients."""
        rng = np.random.default_rng(seed)
        self.eval()
        for _ in range(FISHER_BATCH_COUNT):
            rows = rng.permutation(len(tasks.rows))[:batch_size]
            gradients = torch.autograd.grad(self(tasks.select(rows))[:, 0].mean(), list(self.trained.values()))
            for name, gradient in zip(self.trained, gradients, strict=True):
                self.fisher[name] = self.fisher.get(name, 0) + gradient.square() * len(rows) / FISHER_BATCH_COUNT
