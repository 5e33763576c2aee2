"""An interrupted run resumes to bitwise the same result as an uninterrupted one."""

import errno
import json
import logging
import os
import random
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
import torch
from filelock import FileLock

from curriculum_debias.config.presets import resolve_strategy
from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.errors import Interrupted
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.registry import list_strategies
from curriculum_debias.scores.forgetting import ForgettingTracker
from curriculum_debias.strategies.base import create_strategy
from curriculum_debias.training import checkpoints
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.shuffled_gradients import ShuffledGradientTrainer
from curriculum_debias.training.trainer import Trainer
from support.studies import (
    ENVIRONMENT,
    build_snakemake_command,
    create_small_study,
    run_cli,
    run_in_process,
    run_snakemake,
    save_study,
    wait_until,
)
from support.tiny_models import LABELS, METHODS, create_random_tokens

TOKENS = create_random_tokens(np.arange(22) % 7 + 2)
JOB = "train/reviews/small/lora/vanilla/seed1"


def run_training(
    directory, backbone, method="lora", strategy="curriculum", precision="fp32", signals=None, fingerprint="a"
):
    """Return the weights and events, the recorded logits, and the resumed step. `signals` maps steps to signals."""
    torch.manual_seed(0)
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], len(TOKENS))
    strategy_config = resolve_strategy(strategy, {"ceiling": 0.01} if strategy == "curriculum_plus" else {})
    schedule = Schedule(TrainConfig(stages=4, batch_size=8), len(TOKENS))
    create_model = partial(
        Classifier.create, backbone, LABELS, METHODS[method], schedule.steps, DeviceConfig(precision=precision)
    )
    model = create_model()
    labels = np.arange(len(TOKENS)) % 3
    (strategy_instance := create_strategy(strategy_config, 4, labels, probabilities)).prepare_inputs(TOKENS, backbone)
    arguments = model, TOKENS, strategy_instance, schedule, 1, ForgettingTracker(labels)
    trainer = ShuffledGradientTrainer(create_model(), *arguments) if strategy == "chance" else Trainer(*arguments)
    observations = {"seen": []}

    def record_logits(step):
        observations["seen"].append(predict_logits(model, TOKENS.select(np.arange(2))).tolist())
        if step in (signals or {}):
            signal.raise_signal(signals[step])

    resumed_from = checkpoints.train_resumably(trainer, directory, fingerprint, observations, record_logits)
    return (
        {name: values.tolist() for name, values in (model.trained | trainer.forgetting.get_columns()).items()},
        observations,
        resumed_from,
    )


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((architecture, {"method": method}) for architecture in ("bert", "llama") for method in METHODS),
        *(("bert", {"strategy": strategy}) for strategy in list_strategies()),
        ("bert", {"precision": "bf16"}),
        ("gpt2", {"precision": "int8"}),
    ],
    ids=str,
)
def test_resumed_run_equals_uninterrupted_run(backbones, tmp_path, architecture, settings):
    *uninterrupted, _ = run_training(tmp_path / "uninterrupted", backbones[architecture], **settings)
    for signals in ({2: signal.SIGTERM}, {6: signal.SIGINT}, {10: signal.SIGTERM}):
        with pytest.raises(Interrupted):
            run_training(tmp_path, backbones[architecture], signals=signals, **settings)
    assert run_training(tmp_path, backbones[architecture], **settings) == (*uninterrupted, 10)


def test_full_disk_keeps_last_checkpoint(backbones, tmp_path, monkeypatch):
    *uninterrupted, _ = run_training(tmp_path / "uninterrupted", backbones["bert"])
    original_save = torch.save

    def save_until_disk_is_full(state, file):
        if state["loop"]["step"] > 4:
            file.write(b"half a checkpoint")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        original_save(state, file)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(torch, "save", save_until_disk_is_full)
        run_training(tmp_path, backbones["bert"], signals={4: signal.SIGURG, 7: signal.SIGURG})
    assert run_training(tmp_path, backbones["bert"]) == (*uninterrupted, 4)


def test_checkpoints_are_saved_periodically(backbones, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "MIN_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "MAX_TIME_FRACTION", 1e9)
    previous_handler = signal.signal(signal.SIGUSR2, lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        run_training(tmp_path, backbones["bert"], signals={8: signal.SIGUSR2})
    signal.signal(signal.SIGUSR2, previous_handler)
    assert run_training(tmp_path, backbones["bert"])[2] == 7


def test_checkpoint_with_other_fingerprint_is_ignored(backbones, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(Interrupted):
        run_training(tmp_path, backbones["bert"], signals={5: signal.SIGTERM}, fingerprint="other")
    assert run_training(tmp_path, backbones["bert"]) == run_training(tmp_path / "uninterrupted", backbones["bert"])
    assert "restarting at step 0" in caplog.text


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[:20_000],
        lambda content: content[:-10],
        lambda content: content[:20_000] + bytes(4096) + content[24_096:],
    ],
    ids=["empty", "truncated", "last bytes missing", "zeroed block"],
)
def test_corrupt_checkpoint_is_logged_and_renamed(backbones, tmp_path, caplog, corrupt):
    with pytest.raises(Interrupted):
        run_training(tmp_path, backbones["bert"], signals={5: signal.SIGTERM})
    content = corrupt((tmp_path / "checkpoint.pt").read_bytes())
    (tmp_path / "checkpoint.pt").write_bytes(content)
    assert run_training(tmp_path, backbones["bert"]) == run_training(tmp_path / "uninterrupted", backbones["bert"])
    assert f"{tmp_path}/checkpoint.pt is damaged" in caplog.text
    assert (tmp_path / "checkpoint.damaged").read_bytes() == content


def start_job(directory, *arguments):
    command = [sys.executable, "-m", "curriculum_debias.jobs.execute", "results/small/jobs/plan.json", JOB, *arguments]
    return subprocess.Popen(
        command, cwd=directory, env=ENVIRONMENT | {"CUDA_VISIBLE_DEVICES": ""}, stderr=subprocess.PIPE, text=True
    )


def test_duplicate_process_waits_and_does_not_rewrite_run(study_copy):
    directory, _ = study_copy
    record = directory / "results/small/runs" / JOB.removeprefix("train/") / "run.json"
    modified_time = record.stat().st_mtime_ns
    with FileLock(directory / "results/small/jobs" / JOB / "lock"):
        duplicate_process = start_job(directory)
        assert "another process holds this job's lock" in duplicate_process.stderr.readline()
        assert "running  reviews/small/lora/vanilla/seed1" in run_cli("status", cwd=directory).stdout
    assert (duplicate_process.communicate()[1], duplicate_process.returncode) == ("", 0)
    assert record.stat().st_mtime_ns == modified_time


def test_gpu_job_fails_without_gpu(study_copy):
    job = start_job(study_copy[0], "--gpus", "1")
    assert "error: this job asked for a GPU and torch finds none" in job.communicate()[1]
    assert job.returncode == 1


def test_study_killed_ten_times_produces_same_outputs(tmp_path, backbones):
    """Each kill follows a path's appearance after a random delay, so that all stages are hit at any machine speed."""
    for name in ("uninterrupted", "killed"):
        (tmp_path / name).mkdir()
        study = create_small_study(tmp_path / name, backbones["bert"])
        study["train"]["stages"] = 20
        save_study(tmp_path / name, study)
    directory, generator = tmp_path / "killed", random.Random(0)

    def list_checkpoint_times():
        return {file.stat().st_mtime_ns for file in directory.glob("results/small/jobs/train/**/checkpoint.pt")}

    def launch_and_kill(trigger):
        previous_times = list_checkpoint_times()
        command = build_snakemake_command("--cores", "2", "--nolock", forked=True)
        process = subprocess.Popen(command, cwd=directory, env=ENVIRONMENT, stderr=subprocess.DEVNULL, process_group=0)

        def is_triggered():
            assert process.poll() is None, f"Snakemake exited before the trigger {trigger!r}"
            if trigger == "new checkpoint":
                os.killpg(process.pid, checkpoints.TIME_LIMIT_SIGNAL)
                return list_checkpoint_times() - previous_times
            return (directory / trigger).exists()

        wait_until(is_triggered)
        time.sleep(generator.uniform(0, 0.2))
        os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL

    early_logs = [f"results/small/logs/{rule}" for rule in ("prepare", "tokenize", "score", "train")]
    late_outputs = ["results/small/runs/reviews/small/lora/vanilla/seed1/run.json", "results/small/tables"]
    for trigger in [".snakemake", *early_logs, *["new checkpoint"] * 3, *late_outputs]:
        launch_and_kill(trigger)
    run_snakemake(directory)
    run_in_process(tmp_path / "uninterrupted", study)
    outputs = ["tables/*", "runs/**/predictions.parquet", "runs/**/curve.csv", "scores/**/*.parquet"]
    killed, uninterrupted = (
        {file.relative_to(root): file.read_bytes() for name in outputs for file in root.glob(f"results/small/{name}")}
        for root in (directory, tmp_path / "uninterrupted")
    )
    assert killed == uninterrupted
    records = [json.loads(file.read_text()) for file in directory.glob("results/small/runs/**/run.json")]
    assert any(0 < record["resumed_from_step"] < record["steps"] for record in records)
