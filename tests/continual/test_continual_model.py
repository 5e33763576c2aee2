"""The encoder-decoder, its adapters and the regularizers, against stock transformers and reference loops."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from torch.nn.functional import cross_entropy, gelu

from curriculum_debias.config.settings import HypernetworkConfig, TrainConfig
from curriculum_debias.continual.adapters import Adapters, count_adapter_weights
from curriculum_debias.continual.encoding import compute_contexts, compute_encoder_states
from curriculum_debias.continual.generators import BatchedMlps
from curriculum_debias.continual.model import ContinualModel
from curriculum_debias.continual.network import Network, load_frozen_network
from curriculum_debias.continual.questions import Questions, Tasks
from curriculum_debias.continual.sampling import sample_shots
from curriculum_debias.continual.training import create_trainer
from curriculum_debias.models.hardware import DeviceConfig
from support.tiny_models import WORDS, create_encoder_decoder, create_random_tokens

ANSWERS = np.array([[2, 7, 3, -1], [2, 9, 8, 3]])
QUESTIONS = Questions(create_random_tokens([3, 9, 5, 7, 4, 6]), np.arange(6) % 2, ANSWERS)
TASKS = Tasks.from_questions({"a": QUESTIONS})
CONFIG = HypernetworkConfig(
    width=4, logit_width=2, hidden=8, sample=3, bihnet_rate=3e-3, adapter_rate=3e-2, full_rate=3e-3
)


@pytest.fixture(scope="module", params=["bart", "t5", "t5_gated"])
def backbone(request, tmp_path_factory):
    return create_encoder_decoder(tmp_path_factory.mktemp(request.param), request.param)


def load_stock_model(backbone):
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone)


def iterate_examples(questions):
    for start, length, label in zip(questions.tokens.starts, questions.lengths, questions.labels, strict=True):
        ids, answer = questions.tokens.ids[None, start : start + length], questions.answers[label]
        yield torch.tensor(ids).long(), torch.tensor(answer[None, answer >= 0])


def compute_stock_logits(stock):
    return torch.cat([stock(ids, labels=answer).logits[0] for ids, answer in iterate_examples(QUESTIONS)])


def compute_reference_adapter(weights, inputs, output_size, rescale=False):
    input_size = inputs.shape[-1]
    down, up, down_bias, up_bias = weights.split([input_size * 4, output_size * 4, 4, output_size])
    scale = inputs.norm(dim=-1, keepdim=True) / input_size**0.5 if rescale else 1
    return scale * (gelu(inputs / scale @ down.view(-1, 4) + down_bias) @ up.view(4, -1) + up_bias)


def train_model(backbone, method, stages, previous=None, task="a", questions=QUESTIONS, config=CONFIG):
    torch.manual_seed(0)
    model = ContinualModel(backbone, method, config, DeviceConfig())
    if previous:
        model.load_stream_state(previous.get_stream_state())
    model.start_tasks({task: compute_contexts(model.network, questions)}, is_upstream=True)
    tasks = Tasks.from_questions({task: questions})
    list(create_trainer(model, tasks, TrainConfig(stages=stages, batch_size=6), None, 0).run())
    return model.eval()


def test_logits_and_gradients_equal_those_of_the_stock_model(backbone):
    stock, network = load_stock_model(backbone), Network(backbone, DeviceConfig(), full=True)
    expected, actual = compute_stock_logits(stock), network(QUESTIONS.pad_batch("cpu"), Adapters([]))[0]
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    for logits in (expected, actual):
        logits.logsumexp(1).sum().backward()
    for stock_weight, weight in zip(stock.parameters(), network.stock.parameters(), strict=True):
        gradient = torch.zeros_like(weight) if weight.grad is None else weight.grad  # the cross-attention key bias
        torch.testing.assert_close(gradient, stock_weight.grad, atol=1e-3, rtol=1e-3)


def list_adapted_modules(stack, layout, is_t5):
    if layout == "layer_output":
        return [block.layer[-1] for block in stack.block] if is_t5 else [x.final_layer_norm for x in stack.layers]
    return [x.layer[0].SelfAttention.o for x in stack.block] if is_t5 else [x.self_attn.out_proj for x in stack.layers]


@pytest.mark.parametrize("layout", ["layer_output", "attention_output"])
@pytest.mark.parametrize("is_cached", [False, True])
@torch.no_grad()
def test_batched_adapter_sets_equal_hooks_on_the_stock_model(backbone, is_cached, layout):
    network = Network(backbone, DeviceConfig(), cached_encoder=is_cached)
    states = compute_encoder_states(Network(backbone, DeviceConfig()), QUESTIONS.tokens) if is_cached else None
    torch.manual_seed(0)
    head_input_size = len(WORDS) if layout == "layer_output" else 32
    layer_weights = 0.2 * torch.randn(4 - 2 * is_cached, 2, count_adapter_weights(32, 4, 32))
    head_weights = 0.2 * torch.randn(2, count_adapter_weights(head_input_size, 4, len(WORDS)))
    batch = replace(QUESTIONS, states=states).pad_batch("cpu")
    for index, actual in enumerate(network(batch, Adapters(list(layer_weights), head_weights, layout))):
        stock = load_stock_model(backbone)
        is_t5, stacks = stock.config.model_type == "t5", [stock.get_encoder(), stock.get_decoder()][is_cached:]
        modules = [module for stack in stacks for module in list_adapted_modules(stack, layout, is_t5)]
        for module, weights in zip(modules, layer_weights[:, index], strict=True):
            module.register_forward_hook(
                lambda _, __, x, weights=weights, is_t5=is_t5: x + compute_reference_adapter(weights, x, 32, is_t5)
            )
        outputs = [stock(ids, labels=answer, output_hidden_states=True) for ids, answer in iterate_examples(QUESTIONS)]
        logits = torch.cat([output.logits[0] for output in outputs])
        final_states = torch.cat([output.decoder_hidden_states[-1][0] for output in outputs])
        head_inputs = logits if layout == "layer_output" else final_states
        expected = logits + compute_reference_adapter(head_weights[index], head_inputs, len(WORDS))
        torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-3)


def test_batched_mlps_equal_separate_mlps():
    torch.manual_seed(0)
    mlps, inputs = BatchedMlps(3, 5, 4, 7), torch.randn(2, 5)
    for weight in mlps.parameters():
        torch.nn.init.normal_(weight)
    for index, actual in enumerate(mlps(inputs)):
        hidden = gelu(inputs @ mlps.first[index] + mlps.first_bias[4 * index : 4 * index + 4])
        torch.testing.assert_close(actual, hidden @ mlps.second[index] + mlps.second_bias[7 * index : 7 * index + 7])


def test_teacher_forced_exact_match_equals_greedy_decoding(backbone):
    questions = Questions(create_random_tokens([5] * 12, seed=1), np.arange(12) % 2, ANSWERS)
    model = train_model(backbone, "full_sequential", 25)
    expected = []
    for ids, answer in iterate_examples(questions):
        options = {"attention_mask": torch.ones_like(ids), "do_sample": False, "max_new_tokens": 6}
        expected.append(model.network.stock.generate(ids, **options)[:, 1:].tolist() == answer.tolist())
    assert model(Tasks.from_questions({"a": questions}))[:, 1].tolist() == expected
    assert set(expected) == {False, True}


def test_restricted_vocabulary_normalizes_over_the_tokens_of_all_answers(backbone):
    config = replace(CONFIG, restrict_vocabulary=True, layout="attention_output")
    model = ContinualModel(backbone, "adapter_single", config, DeviceConfig())  # its adapters start as the identity
    model.start_tasks({"a": torch.zeros(1, 32)}, is_upstream=True)
    stock, vocabulary = load_stock_model(backbone), torch.tensor([2, 3, 7, 8, 9])
    for row, (ids, answer) in enumerate(iterate_examples(QUESTIONS)):
        logits = stock(ids, labels=answer).logits[0][:, vocabulary]
        expected = cross_entropy(logits, torch.searchsorted(vocabulary, answer[0]))
        torch.testing.assert_close(model(TASKS.select(np.array([row])))[0, 0], expected, atol=1e-4, rtol=1e-4)


def test_a_shared_backbone_gives_the_weights_of_a_freshly_loaded_one(backbone):
    load_frozen_network.cache_clear()
    first, second = (train_model(backbone, "bihnet_vanilla", 3) for _ in range(2))
    assert first.network is second.network
    torch.testing.assert_close(first.get_stream_state(), second.get_stream_state(), atol=0, rtol=0)


def test_only_the_hypernetwork_trains_and_its_penalty_is_a_sum_of_squares(backbone):
    first = train_model(backbone, "bihnet_reg", 5)
    questions = Questions(create_random_tokens([4] * 6, seed=2), np.arange(6) % 2, ANSWERS + 10 * (ANSWERS > 3))
    second = train_model(backbone, "bihnet_reg", 5, first, "b", questions)
    assert all(name.startswith("generator.") for name in second.trained)
    stock_weights = load_stock_model(backbone).state_dict()
    torch.testing.assert_close(second.network.stock.state_dict(), stock_weights, atol=0, rtol=0)
    vector = first.representations["a"][None]
    pairs = zip(second.generator(vector), first.generator(vector), strict=True)
    squared_drift = sum(((after - before) ** 2).sum() for after, before in pairs)
    second.train()(Tasks.from_questions({"b": questions}))
    assert squared_drift > 0
    torch.testing.assert_close(second.compute_penalty(), 0.01 * squared_drift, rtol=1e-3, atol=0)


def test_the_loss_is_the_mean_over_both_representations(backbone):
    model = train_model(backbone, "bihnet_vanilla", 20, config=replace(CONFIG, sample=1))
    z_h, losses = model.representations["a"], []
    for vector in (z_h, *compute_contexts(model.network, QUESTIONS)):
        model.representations["a"] = vector
        losses.append(model(TASKS)[:, 0])
    model.representations["a"] = z_h
    actual = model.train()(TASKS)[:, 0]
    assert any(torch.allclose(actual, (losses[0] + z_f_loss) / 2, rtol=1e-5, atol=1e-6) for z_f_loss in losses[1:])
    assert not torch.allclose(actual, losses[0], rtol=1e-5, atol=1e-6)


def test_the_ewc_penalty_is_weighted_by_the_fisher_information(backbone):
    first = train_model(backbone, "bihnet_ewc", 5)
    first.accumulate_fisher(TASKS, 6, 0)
    gradients = torch.autograd.grad(first(TASKS)[:, 0].mean(), list(first.trained.values()))
    second = train_model(backbone, "bihnet_ewc", 3, first, "b")
    deltas = [second.trained[name] - weight for name, weight in first.trained.items()]
    terms = [(6 * gradient**2 * delta**2).sum() for gradient, delta in zip(gradients, deltas, strict=True)]
    torch.testing.assert_close(second.compute_penalty(), 100 / 2 * sum(terms), rtol=1e-3, atol=0)


def test_multitask_training_has_single_task_batches_and_the_summed_step_count(backbone):
    tasks = Tasks.from_questions({"a": QUESTIONS, "b": QUESTIONS.select(np.arange(3))})
    model = ContinualModel(backbone, "bihnet_mtl", CONFIG, DeviceConfig())
    trainer = create_trainer(model, tasks, TrainConfig(stages=5, batch_size=4), None, 0)
    assert trainer.schedule.steps == 5 * (2 + 1)
    batches = trainer.strategy.sample_indices(0, trainer.schedule.stage_size, 0).reshape(3, 4)
    assert sorted((batches >= 6).sum(1)) == [0, 0, 4]
    assert set(batches.flatten()) == set(range(9))


def test_shots_are_counted_per_label():
    labels = np.array([0] * 30 + [1] * 10 + [2] * 2)
    assert np.bincount(labels[sample_shots(labels, 4, 0)]).tolist() == [4, 4, 2]
    assert set(sample_shots(labels, 4, 0)) != set(sample_shots(labels, 4, 1))
