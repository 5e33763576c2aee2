"""Dropout. On a CPU, a mask is a slice of one cached Bernoulli sequence, which avoids generating random numbers."""

import numpy as np
import torch
from torch import Tensor, nn

OFFSET_COUNT = 1 << 20

_sequences: dict[tuple[float, torch.dtype], Tensor] = {}


def _slice_mask(offset: Tensor, size: int, rate: float, dtype: torch.dtype) -> Tensor:
    if len(_sequences.get((rate, dtype), ())) < OFFSET_COUNT + size:
        # A longer sequence extends the shorter one, so a resumed run gets the same masks.
        is_kept = np.random.default_rng(0).random(OFFSET_COUNT + 2 * size, np.float32) >= rate
        _sequences[rate, dtype] = torch.from_numpy(is_kept).to(dtype).div_(1 - rate)
    return _sequences[rate, dtype].narrow(0, int(offset), size)


@torch.library.custom_op("curriculum_debias::copy_mask", mutates_args=())
def _copy_mask(offset: Tensor, size: int, rate: float, dtype: torch.dtype) -> Tensor:
    """Opaque to `torch.compile`, which cannot trace the cache and may overwrite an operator's output."""
    return _slice_mask(offset, size, rate, dtype).clone()


_copy_mask.register_fake(lambda offset, size, rate, dtype: offset.new_empty(size, dtype=dtype))


def apply_dropout(values: Tensor, rate: float) -> Tensor:
    if not rate:
        return values
    if not values.is_cpu:
        return nn.functional.dropout(values, rate)
    get_mask = _copy_mask if torch.compiler.is_compiling() else _slice_mask
    return values * get_mask(torch.randint(OFFSET_COUNT, ()), values.numel(), rate, values.dtype).view(values.shape)
