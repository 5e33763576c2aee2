"""Times the parts that go beyond the paper: forgetting, self-pacing, shortcut scores, curriculum_plus and BiHNet.

It runs on one thread and counts processor time.
"""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import nn

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.presets import resolve_strategy
from curriculum_debias.config.settings import BackboneConfig, HypernetworkConfig, TrainConfig
from curriculum_debias.continual.adapters import apply_adapter, count_adapter_weights
from curriculum_debias.continual.encoding import compute_contexts, compute_encoder_states
from curriculum_debias.continual.model import ContinualModel
from curriculum_debias.continual.network import Network
from curriculum_debias.continual.questions import Questions, Tasks
from curriculum_debias.data.synthetic import generate_reviews
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models.download import fetch_backbone
from curriculum_debias.models.hardware import choose_execution, keep_freed_memory
from curriculum_debias.scores.forgetting import ForgettingTracker
from curriculum_debias.scores.shortcut import compute_shortcut_probabilities
from curriculum_debias.strategies.base import create_strategy
from curriculum_debias.strategies.pacing import SCHEMES, solve_weights
from curriculum_debias.training.trainer import STEPS_BETWEEN_CHECKS

BATCH = 32
random = np.random.default_rng(0)


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.thread_time()
        work()
        times.append(time.thread_time() - started)
    return min(times)


def time_forgetting(examples):
    recorder, logits = ForgettingTracker(random.integers(0, 3, examples)), torch.randn(BATCH, 3)

    def record():
        for rows in random.integers(0, examples, (STEPS_BETWEEN_CHECKS, BATCH)):
            recorder.record_predictions(rows, logits)
        recorder.synchronize()

    print(
        f"Forgetting, {examples:,} examples: {1e6 * seconds(record, 20) / STEPS_BETWEEN_CHECKS:.0f} microseconds a step"
    )


def time_solver():
    losses, costs = random.random((2, 10**6))
    for name, scheme in SCHEMES.items():
        print(f"A million weights, {name}: {seconds(partial(solve_weights, scheme, losses, 0.9, costs, 1e4), 2):.2f} s")


def time_shortcut_scores(rows):
    table = generate_reviews("generated:train", rows)
    score = partial(compute_shortcut_probabilities, [table["text_a"].tolist()], table["label"].factorize()[0], 0)
    print(f"Shortcut scores, {rows:,} rows: {seconds(score, 1):.1f} s")


def time_plus(examples, backbone):
    lengths, labels = random.integers(20, 60, examples), random.integers(0, 2, examples)
    ids, starts = random.integers(2, 30_000, lengths.sum(), np.int32), lengths.cumsum() - lengths
    ids[starts] = labels  # a marker
    tokens = Tokens(ids, np.zeros(len(ids), np.int8), starts, lengths)
    settings = resolve_strategy("curriculum_plus")
    strategy = create_strategy(settings, 1, labels, None)
    counting = seconds(partial(strategy.prepare_inputs, tokens, backbone), 1)
    step = seconds(partial(strategy.augment_batch, tokens.select(np.arange(BATCH)), 0), 100)
    print(f"curriculum_plus, {examples:,} examples: {counting:.1f} s to count, {1e6 * step:.0f} microseconds a step")


class PlainBiHNet(nn.Module):
    """The stock model with hooks, in the same precision: one MLP at a time, and a pass for each representation."""

    def __init__(self, directory, settings, dtype):
        super().__init__()
        self.stock = transformers.AutoModelForSeq2SeqLM.from_pretrained(directory, dtype=dtype).requires_grad_(False)
        self.blocks = [*(self.stock.encoder.block if settings.encoder else []), *self.stock.decoder.block]
        channels = self.stock.config.d_model
        sizes = (
            (channels, settings.hidden),
            (settings.hidden, count_adapter_weights(channels, settings.width, channels)),
        )
        self.mlps = nn.ModuleList(
            nn.Sequential(nn.Linear(*sizes[0]), nn.GELU(), nn.Linear(*sizes[1])) for _ in self.blocks
        )
        for index, block in enumerate(self.blocks):
            block.layer[-1].register_forward_hook(
                lambda _, __, hidden, i=index: apply_adapter(hidden, hidden, self.generated[i], True)
            )

    def prepare(self, task):
        self.generated = [mlp(task).to(self.stock.dtype) for mlp in self.mlps]

    def train_on(self, batch, tasks):
        for task in tasks:
            self.prepare(task)
            self.stock(batch.ids, batch.attention_mask, labels=batch.answers.contiguous()).loss.backward()

    @torch.no_grad()
    def answer(self, batch, task):
        self.prepare(task)
        return self.stock.generate(
            batch.ids, attention_mask=batch.attention_mask, max_new_tokens=batch.answers.shape[1]
        )


def time_bihnet(directory, encoder):
    settings, execution = (
        HypernetworkConfig(width=16, logit_width=0, hidden=16, encoder=encoder),
        choose_execution(TrainConfig(device="cpu")),
    )
    lengths = random.integers(25, 65, BATCH)
    ids = random.integers(3, 30_000, lengths.sum(), np.int32)
    questions = Questions(
        Tokens(ids, ids[:0], lengths.cumsum() - lengths, lengths), np.arange(BATCH) % 2, np.array([[150, 1], [4273, 1]])
    )
    ours, plain = (
        ContinualModel(directory, "bihnet_vanilla", settings, execution),
        PlainBiHNet(directory, settings, execution.dtype),
    )
    batch = questions.pad_batch("cpu")
    if not encoder:
        questions = replace(questions, states=compute_encoder_states(Network(directory, execution), questions.tokens))
    ours.start_tasks({"task": compute_contexts(ours.network, questions)}, is_upstream=True)
    tasks, vector = Tasks.from_questions({"task": questions}), ours.representations["task"][None]
    pairs = {
        "training": (lambda: ours.train()(tasks)[:, 0].mean().backward(), lambda: plain.train_on(batch, [vector] * 2)),
        "scoring": (torch.no_grad()(lambda: ours.eval()(tasks)), lambda: plain.answer(batch, vector)),
    }
    for name, works in pairs.items():
        fast, slow = (BATCH / seconds(work, 2) for work in works)
        kind = "adapted" if encoder else "frozen"
        print(f"BiHNet {name}, {kind} encoder: {fast:.0f} examples a second, plain {slow:.0f}: {fast / slow:.1f} times")


if __name__ == "__main__":
    torch.set_num_threads(1)
    keep_freed_memory()
    with tempfile.TemporaryDirectory() as scratch:
        fetch_backbone(BackboneConfig(**load_catalogue()["backbones"]["bert_tiny"]), tiny := Path(scratch, "tiny"))
        for size in (10_000, 100_000):
            time_forgetting(10 * size)
            time_shortcut_scores(size)
            time_plus(10 * size, tiny)
        time_solver()
        fetch_backbone(
            BackboneConfig(**load_catalogue()["backbones"]["t5_small"]), model := Path(scratch, "t5"), generates=True
        )
        for adapts_encoder in (False, True):
            time_bihnet(model, adapts_encoder)
