"""The graph logic on a CPU. As on a GPU, a replay repeats the captured operators on the same tensors, and no Python."""

import contextlib
from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from curriculum_debias.models import attention, cuda_graphs, replacement
from curriculum_debias.models.packing import pack_tokens
from support.device_runs import create_variable_length_loop, train_and_evaluate
from support.tiny_models import METHODS, create_random_tokens


class RecordedGraph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function is torch.ops.aten._local_scalar_dense.default:
            raise RuntimeError("operation not permitted when stream is capturing")
        self.calls.append((function, args, kwargs or {}, outputs := function(*args, **kwargs or {})))
        return outputs

    @torch.no_grad()
    def replay(self):
        for function, args, kwargs, outputs in self.calls:
            for output, value in zip(tree_leaves(outputs), tree_leaves(function(*args, **kwargs)), strict=True):
                if output is not None and output.data_ptr() != value.data_ptr():
                    output.data.copy_(value)


@contextlib.contextmanager
def capture_graph(graph, pool, stream):
    """A capture consumes no random numbers."""
    with torch.random.fork_rng([]), graph:
        yield


@pytest.fixture(autouse=True)
def simulate_cuda_graphs(monkeypatch):
    replacements = {"CUDAGraph": RecordedGraph, "graph": capture_graph, "stream": contextlib.nullcontext}
    for name in ("Stream", "current_stream", "graph_pool_handle", "get_rng_state", "set_rng_state"):
        replacements[name] = Mock()
    for name, value in replacements.items():
        monkeypatch.setattr(torch.cuda, name, value)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
    for module in (attention, replacement):  # as on a GPU
        monkeypatch.setattr(module, "apply_dropout", torch.nn.functional.dropout)


def create_graphed_trainer(backbone, method):
    trainer = create_variable_length_loop("cpu", backbone, method)
    trainer.model.graphs = cuda_graphs.GraphedForward(trainer.model.network.compute_logits, trainer.weights)
    return trainer


@pytest.mark.parametrize(
    ("architecture", "method"),
    [*product(["bert", "llama"], METHODS), *product(["roberta", "distilbert", "gpt2"], ["lora"])],
)
def test_graphs_train_the_same_model_as_eager_steps(backbones, architecture, method):
    expected = train_and_evaluate(create_variable_length_loop("cpu", backbones[architecture], method))
    trainer = create_graphed_trainer(backbones[architecture], method)
    assert_close(train_and_evaluate(trainer), expected)
    assert 1 < len(trainer.model.graphs.steps) < trainer.schedule.steps


@pytest.mark.parametrize("fault", ["differs from the eager one", "not permitted"])
def test_a_mismatch_or_an_error_falls_back_to_eager_steps(backbones, monkeypatch, fault):
    expected = train_and_evaluate(create_variable_length_loop("cpu", backbones["bert"], "lora"))
    trainer = create_graphed_trainer(backbones["bert"], "lora")
    if fault == "not permitted":
        embeddings = trainer.model.network.model.get_input_embeddings()
        embeddings.register_forward_pre_hook(lambda module, inputs: (inputs[0] + 0 * inputs[0].max().item(),))
    else:
        monkeypatch.setattr(cuda_graphs, "MAX_RELATIVE_ERROR", -1)
    assert_close(train_and_evaluate(trainer), expected)
    assert fault in trainer.model.graphs.describe_usage()["fallback_reason"]


@pytest.mark.parametrize(("median_length", "max_length"), [(36, 128), (220, 384)])
def test_gpu_batches_have_few_shapes_and_little_padding(median_length, max_length):
    lengths = np.random.default_rng(0).lognormal(np.log(median_length), 0.46, (300, 32)).astype(int).clip(4, max_length)
    shapes = [pack_tokens(create_random_tokens(batch), "cuda", causal=False)[1] for batch in lengths]
    assert len(set(shapes)) <= cuda_graphs.MAX_GRAPH_COUNT / 2
    assert sum(shape.token_count for shape in shapes) < 1.1 * lengths.sum()
