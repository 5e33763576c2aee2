"""One timed trial, of our trainer or of `transformers.Trainer`. Each runs in a process of its own."""

import contextlib
import io
import resource
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers import TrainerCallback, TrainingArguments

from curriculum_debias.config.settings import MethodConfig, TrainConfig
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models.backbones import open_backbone
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import choose_execution, keep_freed_memory
from curriculum_debias.models.methods import apply_method
from curriculum_debias.strategies.base import Strategy
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.trainer import Trainer
from workloads import BATCH_SIZE, LABELS

WARMUP_STEPS = 3
GRAPH_LENGTH_MULTIPLE = 128  # CUDA graphs need static shapes
ON_GPU = torch.cuda.is_available()


@dataclass(frozen=True)
class Trial:
    backbone: Path
    method: MethodConfig
    tokens: Tokens
    steps: int
    options: dict = field(default_factory=dict)
    evaluate: bool = True
    warms_up: bool = False  # run the same batches once before timing, so that new shapes cost nothing


def read_clock():
    if ON_GPU:
        torch.cuda.synchronize()
    return time.perf_counter()


def measure_seconds(function):
    start_time = read_clock()
    function()
    return read_clock() - start_time


def collect_measurements(trial, startup, training, evaluate):
    """Evaluation is timed on its second pass over a few batches."""
    peak = torch.cuda.max_memory_allocated() >> 20 if ON_GPU else resource.getrusage(0).ru_maxrss >> 10
    result = {"train": trial.steps * BATCH_SIZE / training, "startup": startup, "peak_mb": peak}
    if trial.evaluate:
        rows = np.arange((20 if trial.steps > 20 and trial.warms_up else 4) * BATCH_SIZE)
        evaluate(rows)
        result["evaluate"] = len(rows) / measure_seconds(lambda: evaluate(rows))
    return result


def run_our_trainer(trial):
    keep_freed_memory()
    train = TrainConfig(stages=1, batch_size=BATCH_SIZE, **trial.options)
    stock, new_modules = open_backbone(trial.backbone, LABELS)
    stock = apply_method(stock, trial.method, new_modules, trial.steps)
    start_time = read_clock()
    model = Classifier(stock, trial.method, choose_execution(train), int(trial.tokens.lengths.max()))

    def train_steps(steps):
        examples = steps * BATCH_SIZE
        strategy = Strategy(1, np.arange(examples) % len(LABELS))
        for _ in Trainer(model, trial.tokens, strategy, Schedule(train, examples), seed=0).run():
            pass

    if train.compile:
        train_steps(WARMUP_STEPS)
    startup = read_clock() - start_time
    warmup_seconds = measure_seconds(lambda: train_steps(trial.steps)) if trial.warms_up else 0
    training = measure_seconds(lambda: train_steps(trial.steps))
    startup += max(warmup_seconds - training, 0) if ON_GPU else 0  # capturing the graphs
    return collect_measurements(trial, startup, training, lambda rows: predict_logits(model, trial.tokens.select(rows)))


class SubsampledTrainer(transformers.Trainer):
    """Takes evenly spaced batches of a whole epoch, so that a short trial pads no more than a long one."""

    steps = 0

    def _get_train_sampler(self, *args, **kwargs):
        torch.manual_seed(0)
        batches = np.reshape(list(super()._get_train_sampler(*args, **kwargs)), (-1, BATCH_SIZE))
        selected = batches[((np.arange(self.steps) + 0.5) * len(batches) / self.steps).astype(int)]
        return selected.flatten().tolist()


class EpochTimer(TrainerCallback):
    def on_epoch_begin(self, *args, **kwargs):
        self.start_time = read_clock()

    def on_epoch_end(self, *args, **kwargs):
        self.seconds = read_clock() - self.start_time


class RankAllocationCallback(TrainerCallback):
    def on_optimizer_step(self, args, state, control, model, **kwargs):
        model.base_model.update_and_allocate(state.global_step)


def pad_batch(examples, multiple):
    padded_length = -(-max(len(example["input_ids"]) for example in examples) // multiple) * multiple
    ids = np.zeros((len(examples), padded_length), np.int64)
    mask = np.zeros_like(ids)
    for row, example in enumerate(examples):
        ids[row, : len(example["input_ids"])] = example["input_ids"]
        mask[row, : len(example["input_ids"])] = 1
    labels = torch.tensor([example["labels"] for example in examples])
    return {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask), "labels": labels}


def run_hf_trainer(trial):
    options, tokens = trial.options, trial.tokens
    model, new_modules = open_backbone(trial.backbone, LABELS)
    model.config.pad_token_id, model.config.use_cache = 0, False
    model.set_attn_implementation(options.get("attention", "sdpa"))
    model = apply_method(model, trial.method, new_modules, trial.steps)
    if options.get("bf16") == "weights":
        for weight in model.parameters():
            if not weight.requires_grad:
                weight.data = weight.data.bfloat16()
    data = [
        {"input_ids": tokens.ids[start : start + length], "labels": row % len(LABELS)}
        for row, (start, length) in enumerate(zip(tokens.starts, tokens.lengths, strict=True))
    ]
    with tempfile.TemporaryDirectory() as output_directory, contextlib.redirect_stdout(io.StringIO()):
        args = TrainingArguments(
            output_directory,
            per_device_train_batch_size=BATCH_SIZE,
            per_device_eval_batch_size=BATCH_SIZE,
            num_train_epochs=1,
            learning_rate=trial.method.learning_rate,
            train_sampling_strategy="group_by_length" if options.get("grouping") else "random",
            bf16="bf16" in options,
            torch_compile=options.get("compile", False),
            torch_compile_mode="reduce-overhead" if options.get("graphs") else None,
            optim="adamw_torch_fused",
            use_cpu=not ON_GPU,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
            remove_unused_columns=False,
            label_names=["labels"],
        )
        timer = EpochTimer()
        callbacks = [timer, RankAllocationCallback()] if trial.method.kind == "adalora" else [timer]
        collate = partial(pad_batch, multiple=GRAPH_LENGTH_MULTIPLE if options.get("graphs") else 1)
        trainer = SubsampledTrainer(model, args, collate, data, callbacks=callbacks)
        trainer.steps = trial.steps if trial.warms_up else WARMUP_STEPS if options else 1
        startup = measure_seconds(trainer.train)
        trainer.steps = trial.steps
        trainer.train()
        return collect_measurements(
            trial, startup, timer.seconds, lambda rows: trainer.predict([data[row] for row in rows])
        )
