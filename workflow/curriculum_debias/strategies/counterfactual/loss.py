"""Cross-entropy with complementary labels: the label `~k`, which is -1 - k, means any class but k."""

from functools import cache

import torch
from torch import Tensor


def compute_complementary_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """For each row, minus the log of the summed probability of the classes that its label allows."""
    is_excluded = _get_exclusion_table(logits.shape[1], logits.device)[labels]
    return -logits.float().log_softmax(1).masked_fill(is_excluded, -torch.inf).logsumexp(1)


@cache
def _get_exclusion_table(class_count: int, device: torch.device) -> Tensor:
    """[label, class]. A negative label indexes it from the end."""
    identity = torch.eye(class_count, dtype=torch.bool, device=device)
    return torch.cat([~identity, identity.flip(0)])
