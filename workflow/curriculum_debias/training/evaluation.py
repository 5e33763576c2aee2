"""Logits for many examples."""

from collections.abc import Callable

import numpy as np
import torch

from curriculum_debias.data.inputs import Inputs
from curriculum_debias.models.trainable import TrainableModel

CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 2048, 16_384


def split_into_batches(lengths: np.ndarray, device: str) -> list[np.ndarray]:
    """Without gradients, batch-mates cannot affect each other, so examples of like length go together."""
    order = np.argsort(lengths, kind="stable")
    batch_tokens = CPU_BATCH_TOKENS if device == "cpu" else GPU_BATCH_TOKENS
    return np.split(order, np.flatnonzero(np.diff(lengths[order].cumsum() // batch_tokens)) + 1)


@torch.no_grad()
def predict_logits(
    model: TrainableModel, inputs: Inputs, on_batch: Callable[[int], None] = lambda done: None
) -> np.ndarray:
    was_training = model.training
    model.eval()
    groups = split_into_batches(inputs.lengths + model.method.tokens, model.execution.device)
    parts, done = [], 0
    for rows in groups:
        parts.append(model(inputs.select(rows)))
        done += len(rows)
        on_batch(done)
    model.train(was_training)
    return torch.cat(parts).cpu().numpy()[np.concatenate(groups).argsort()]
