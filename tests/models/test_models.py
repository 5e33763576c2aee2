"""Architecture x method: packed execution against stock transformers and peft, and which weights training updates."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from curriculum_debias.config.settings import MethodConfig, TrainConfig
from curriculum_debias.models import projection
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.dropout import apply_dropout
from curriculum_debias.models.hardware import DeviceConfig, choose_execution
from curriculum_debias.models.methods import apply_method
from curriculum_debias.models.packing import pack_tokens
from curriculum_debias.models.serialization import load_classifier, save_classifier
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.trainer import Trainer
from support.classifiers import (
    LABEL_INDICES,
    METADATA,
    TOKENS,
    assert_equals_stock,
    assert_is_near_stock,
    create_classifier,
    perturb_weights,
)
from support.tiny_models import ARCHITECTURES, METHODS, create_random_tokens

every_architecture = pytest.mark.parametrize("architecture", ARCHITECTURES)
every_method = pytest.mark.parametrize("method", METHODS)


def train_model(model, step_count):
    strategy = Strategy(step_count, LABEL_INDICES)
    schedule = Schedule(TrainConfig(stages=step_count), len(TOKENS))
    assert list(Trainer(model, TOKENS, strategy, schedule, 0).run())[-1] == step_count
    return model


@every_architecture
@every_method
def test_packed_logits_and_gradients_equal_stock(backbones, architecture, method):
    model = perturb_weights(create_classifier(backbones[architecture], method))
    assert model.batch_layout == {"name": "packed", "rejected": {}}
    if (architecture, method) != ("distilbert", "prefix"):  # stock DistilBERT takes no prefix
        assert_equals_stock(model)


@pytest.mark.parametrize("architecture", ["bert", "gpt2", "llama"])
@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_lower_precisions_stay_near_stock(backbones, architecture, precision):
    assert_is_near_stock(perturb_weights(create_classifier(backbones[architecture], "lora", precision=precision)))


def test_the_onednn_kernel_equals_stock(backbones, monkeypatch):
    monkeypatch.setattr(projection, "choose_kernel", lambda execution: projection.OneDnnKernel)
    assert_equals_stock(perturb_weights(create_classifier(backbones["bert"], "bitfit")))


def test_compiled_int8_stays_near_stock(backbones):
    assert_is_near_stock(perturb_weights(create_classifier(backbones["bert"], "lora", precision="int8", compile=True)))


def test_compiled_dropout_is_one_graph_and_equals_eager_dropout():
    masks = []
    for function in (apply_dropout, torch.compile(apply_dropout, backend="aot_eager", fullgraph=True)):
        torch.manual_seed(0)
        masks.append(function(torch.ones(8, 8), 0.5))
    assert_close(*masks)


@every_architecture
@every_method
def test_an_example_scores_the_same_alone_and_in_any_batch(backbones, architecture, method):
    model = perturb_weights(create_classifier(backbones[architecture], method))
    alone = torch.cat([model(TOKENS.select(np.array([row]))) for row in range(len(TOKENS))]).detach()
    random = np.random.default_rng(0)
    for size in (2, 7, 40):
        rows = random.integers(len(TOKENS), size=size)
        assert_close(model(TOKENS.select(rows)), alone[rows], atol=1e-5, rtol=1e-4)
    assert_close(torch.from_numpy(predict_logits(model, TOKENS)), alone, atol=1e-5, rtol=1e-4)


@every_architecture
@every_method
def test_only_the_methods_weights_are_updated(backbones, architecture, method):
    model = create_classifier(backbones[architecture], method)
    before = {name: weight.clone() for name, weight in model.stock.named_parameters()}
    train_model(model, 3)
    updated = {name for name, weight in model.stock.named_parameters() if not weight.equal(before[name])}
    name_parts = {
        "full": "",
        "adapter": ".adapter.",
        "bitfit": ".bias",
        "prefix": "prompt_encoder",
        "prompt": "prompt_encoder",
    }
    parts = (name_parts.get(method, ".lora_"), "classifier.", "score.", "pooler.")
    expected = {name for name in before if any(part in name for part in parts) and "original_module" not in name}
    assert updated <= expected
    # Softmax ignores a shift of all keys, and AdaLoRA may prune a layer back to the zeros that it began with.
    assert {name for name in expected - updated if "key.bias" not in name and "lora_E" not in name} == set()


RELOAD_SCRIPT = """
import json, sys, numpy, pathlib, torch
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.serialization import load_classifier
from curriculum_debias.training.evaluation import predict_logits
torch.manual_seed(99)
for directory, backbone in json.loads(sys.argv[2]).items():
    model = load_classifier(pathlib.Path(directory), pathlib.Path(backbone), DeviceConfig())
    numpy.save(directory + ".npy", predict_logits(model, Tokens.load(sys.argv[1])))
"""


def test_a_reload_in_a_new_process_gives_the_same_logits(backbones, tmp_path):
    expected, directories = {}, {}
    for architecture, backbone in backbones.items():
        for method in METHODS:
            model, directory = (
                train_model(create_classifier(backbone, method, 6), 6),
                tmp_path / f"{architecture}-{method}",
            )
            save_classifier(model, directory, backbone, METADATA)
            expected[directory], directories[str(directory)] = predict_logits(model, TOKENS), str(backbone)
    TOKENS.save(tmp_path / "tokens")
    subprocess.run([sys.executable, "-c", RELOAD_SCRIPT, tmp_path / "tokens", json.dumps(directories)], check=True)
    for directory, logits in expected.items():
        np.testing.assert_allclose(np.load(f"{directory}.npy"), logits, atol=1e-5, err_msg=directory.name)


@pytest.mark.parametrize("steps", [1, 2, 3, 20])
def test_adalora_ends_at_its_budget(backbones, steps):
    model = train_model(create_classifier(backbones["bert"], "adalora", steps), steps)
    active = sum(int(weight.count_nonzero()) for name, weight in model.trained.items() if "lora_E" in name)
    budget = 2 * 2 * METHODS["adalora"].rank  # layers x (query, value) x rank
    assert active == budget if steps > 1 else active <= budget


def test_adalora_penalty_is_the_one_peft_adds(backbones):
    model = perturb_weights(create_classifier(backbones["bert"], "adalora"))
    labels = torch.tensor([1])
    output = model.stock(input_ids=torch.tensor([[2, 5, 3]]), labels=labels)
    assert_close(output.loss, cross_entropy(output.logits, labels) + model.budget.compute_penalty())


@pytest.mark.filterwarnings("ignore:The following rank_pattern keys")
def test_adalora_reloads_with_a_layer_pruned_to_rank_zero(backbones, tmp_path):
    model = train_model(create_classifier(backbones["bert"], "adalora", 6), 6)
    pattern = model.budget.config.rank_pattern
    first = next(iter(pattern))
    pattern[first] = [False] * len(pattern[first])
    model.budget.allocate_ranks(7)
    save_classifier(model, tmp_path / "model", backbones["bert"], METADATA)
    reloaded = load_classifier(tmp_path / "model", backbones["bert"], DeviceConfig())
    assert min(len(weight) for name, weight in reloaded.stock.named_parameters() if "lora_A" in name) == 0
    np.testing.assert_allclose(predict_logits(reloaded, TOKENS), predict_logits(model, TOKENS), atol=1e-5)


@pytest.mark.parametrize(
    ("method", "percent"),
    [
        (MethodConfig("adapter", 1, width=48), 0.81),
        (MethodConfig("prompt", 1, tokens=128), 0.09),
        (MethodConfig("prefix", 1, tokens=64), 1.06),
        (MethodConfig("bitfit", 1), 0.09),
        (MethodConfig("lora", 1, rank=16), 0.53),
        (MethodConfig("adalora", 1, rank=12), 0.40),
        (MethodConfig("full", 1), 100),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_trainable_fractions_on_bert_base_equal_the_papers(monkeypatch, method, percent):
    monkeypatch.setattr("curriculum_debias.models.classifier.choose_batch_layout", lambda *_: ("packed", {}))
    with torch.device("meta"):
        stock = transformers.BertForSequenceClassification(transformers.BertConfig(num_labels=3))
        model = Classifier(apply_method(stock, method, ["classifier"], 10), method, DeviceConfig("meta"), 128)
    if model.budget:
        model.budget.config.rank_pattern = dict.fromkeys(range(24), [True] * 12 + [False] * 6)
    counts = model.count_parameters()
    assert 100 * counts["trainable_parameters"] / counts["total_parameters"] == pytest.approx(percent, abs=0.012)


def test_a_packed_batch_has_little_padding():
    _, shape = pack_tokens(create_random_tokens([120] + [8] * 31), "cpu", causal=False)
    assert shape.token_count == 384  # 368 real ones, where padding would make 3,840
    assert (shape.row_count, shape.width) == (3, 128)


@pytest.mark.parametrize("lengths", [[16] * 4, [64], [1], [16] * 8, [63]])
def test_batches_that_fill_their_grid_have_stock_gradients(backbones, lengths):
    model, tokens = perturb_weights(create_classifier(backbones["llama"], "prefix")), create_random_tokens(lengths)
    ids = torch.from_numpy(tokens.ids).long().view(len(lengths), -1)
    actual, expected = model(tokens), model.stock(input_ids=ids, attention_mask=torch.ones_like(ids)).logits
    weights = list(model.trained.values())
    assert_close(torch.autograd.grad(actual.sum(), weights), torch.autograd.grad(expected.sum(), weights))


def test_dropout_drops_each_unit_at_its_rate_and_independently():
    torch.manual_seed(0)
    masks = torch.stack([apply_dropout(torch.ones(8, 8), 0.1).flatten() for _ in range(4000)])
    assert_close(masks.unique(), torch.tensor([0, 1 / 0.9]))
    assert ((masks == 0).float().mean(0) - 0.1).abs().max() < 0.02
    assert (torch.corrcoef(masks.T) - torch.eye(64)).abs().max() < 0.08


@pytest.mark.parametrize(
    ("gpu", "cpu_bf16", "device", "expected"),
    [
        (True, False, "auto", ("cuda", "bf16")),
        (True, False, "cpu", ("cpu", "fp32")),
        (False, True, "auto", ("cpu", "bf16")),
        (False, False, "auto", ("cpu", "fp32")),
    ],
)
def test_auto_follows_the_hardware(monkeypatch, gpu, cpu_bf16, device, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": cpu_bf16})
    assert choose_execution(TrainConfig(device=device)) == DeviceConfig(*expected)
