"""The indices and masks of a packed batch.

Everything but attention gets the batch's tokens concatenated, as one matrix. For attention, the examples are packed
into the rows of a grid, and a mask separates them. A few padding tokens round the shapes, so that kernels can be
reused. The last token is always padding, and fills the grid's empty slots.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from curriculum_debias.data.tokens import Tokens

MASK_VALUE = -1e9
BUCKET_BITS = 4

# What `token_count`, `width` and `pooled_width` are rounded up to. On a GPU, each shape costs a CUDA graph.
CPU_MULTIPLES, GPU_MULTIPLES = (32, 16, 8), (128, 128, 32)


class Grid(NamedTuple):
    tokens: Tensor  # [row, slot]: the token in each slot
    slots: Tensor  # [token]: each token's slot in the flattened grid


class Layout(NamedTuple):
    queries: Grid
    keys: Grid
    query_tokens: Tensor  # [row, slot]: each query's index among all tokens
    mask: Tensor  # [row, 1, query slot, key slot], added to the attention scores


class Batch(NamedTuple):
    ids: Tensor
    types: Tensor
    positions: Tensor
    example_numbers: Tensor  # from 1; 0 for padding
    pooled: Tensor  # the token that each example is classified from, then one padding token
    layout: Layout
    pooled_layout: Layout


class BatchShape(NamedTuple):
    example_count: int
    token_count: int
    row_count: int
    width: int
    pooled_width: int  # more than the examples in any row


def pack_tokens(tokens: Tokens, device: str, *, causal: bool, prompt_length: int = 0) -> tuple[Tensor, BatchShape]:
    """On the host: all of a batch's indices in one tensor. Each example follows `prompt_length` virtual tokens."""
    lengths = tokens.lengths + prompt_length
    example_count, real_count, starts = len(lengths), int(lengths.sum()), lengths.cumsum() - lengths
    examples = np.repeat(np.arange(example_count), lengths)
    positions = np.arange(real_count) - starts[examples]
    sources = tokens.starts[examples] + np.maximum(positions - prompt_length, 0)

    count_multiple, width_multiple, pooled_multiple = CPU_MULTIPLES if device == "cpu" else GPU_MULTIPLES
    token_count, width = _round_up(real_count + 1, count_multiple), _round_up(int(lengths.max()), width_multiple)
    rows, offsets, ranks = _assign_rows(lengths.tolist(), width)
    row_count = max(int(rows.max()) + 1, real_count // width + 1)  # the padding tokens need an empty slot
    pooled_width = _round_up(int(ranks.max()) + 2, pooled_multiple)
    if device != "cpu":
        token_count = _round_up_to_bucket(token_count)
        row_count = _round_up_to_bucket(max(row_count, token_count // width + 1))

    per_token = np.zeros((4, token_count), np.int64)
    per_token[:, :real_count] = tokens.ids[sources], tokens.types[sources], positions, examples + 1
    per_token[1, :real_count] *= positions >= prompt_length
    arrays = [
        per_token,
        np.append(starts + lengths - 1 if causal else starts, token_count - 1),
        *_create_grid((rows * width + offsets)[examples] + positions, row_count * width, token_count),
        *_create_grid(rows * pooled_width + ranks, row_count * pooled_width, example_count + 1),
    ]
    shape = BatchShape(example_count, token_count, row_count, width, pooled_width)
    return torch.from_numpy(np.concatenate(arrays, axis=None)), shape


def unpack_batch(indices: Tensor, shape: BatchShape, dtype: torch.dtype, *, causal: bool) -> Batch:
    """On the device."""
    token_count, pooled_count, row_count = shape.token_count, shape.example_count + 1, shape.row_count
    grid_sizes = row_count * shape.width, token_count, row_count * shape.pooled_width, pooled_count
    ids, types, positions, numbers, pooled, *grids = indices.split([*[token_count] * 4, pooled_count, *grid_sizes])
    grid, pooled_grid = Grid(grids[0].view(row_count, -1), grids[1]), Grid(grids[2].view(row_count, -1), grids[3])

    def create_layout(queries: Grid, query_tokens: Tensor, is_triangular: bool) -> Layout:
        is_allowed = numbers[query_tokens][:, None, :, None] == numbers[grid.tokens][:, None, None, :]
        mask = torch.full(is_allowed.shape, MASK_VALUE, dtype=dtype, device=indices.device)
        mask.masked_fill_(is_allowed.tril() if is_triangular else is_allowed, 0)
        return Layout(queries, grid, query_tokens, mask)

    layouts = create_layout(grid, grid.tokens, causal), create_layout(pooled_grid, pooled[pooled_grid.tokens], False)
    return Batch(ids, types, positions, numbers, pooled, *layouts)


def _assign_rows(lengths: list[int], width: int) -> np.ndarray:
    """Each example's row, its offset and its rank in that row. A row takes the longest example that still fits."""
    remaining = sorted(range(len(lengths)), key=lengths.__getitem__)
    assignments = [(0, 0, 0)] * len(lengths)
    row = offset = rank = 0
    while remaining:
        if fitting_count := bisect_right(remaining, width - offset, key=lengths.__getitem__):
            example = remaining.pop(fitting_count - 1)
            assignments[example] = row, offset, rank
            offset, rank = offset + lengths[example], rank + 1
        else:
            row, offset, rank = row + 1, 0, 0
    return np.array(assignments).T


def _create_grid(real_slots: np.ndarray, slot_count: int, token_count: int) -> tuple[np.ndarray, np.ndarray]:
    tokens = np.full(slot_count, token_count - 1)
    tokens[real_slots] = np.arange(len(real_slots))
    slots = np.full(token_count, tokens.argmax())
    slots[: len(real_slots)] = real_slots
    return tokens, slots


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _round_up_to_bucket(count: int) -> int:
    """Keeps BUCKET_BITS significant bits, which adds at most an eighth."""
    return _round_up(count, 1 << max(count.bit_length() - BUCKET_BITS, 0))
