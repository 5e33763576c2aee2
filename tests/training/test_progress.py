import io
import json
import logging
import re

import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from curriculum_debias.training.progress import Progress
from support.studies import create_grid, create_small_study, run_in_process


@pytest.mark.parametrize("is_terminal", [True, False])
def test_loss_and_time_left_go_to_bar_or_log(tmp_path, monkeypatch, caplog, is_terminal):
    stream, now = io.StringIO(), 1000.0
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    for clock in ("time.monotonic", "tqdm.std.time"):
        monkeypatch.setattr(clock, lambda: now)
    monkeypatch.setattr("curriculum_debias.training.progress.log", logging.getLogger("test"))
    caplog.set_level(logging.INFO)
    progress = Progress(100, "step", 10, tmp_path / "progress.json")
    now += 20
    progress.update(20, torch.tensor(0.5))
    expected_line = "step 20 of 100, loss 0.500, 0:02:40 left"
    assert json.loads((tmp_path / "progress.json").read_text())["progress"] == expected_line
    assert caplog.messages == [expected_line] * (not is_terminal)
    assert bool(re.search(r"20%\|.*\| step 20 of 100, loss 0.500, 02:40 left", stream.getvalue())) == is_terminal
    progress.bar.close()


def test_event_file_matches_loss_curve_and_is_not_fingerprinted(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"], grid=[create_grid("lora", ["vanilla"])])
    rules, key = ["fetch_model", "prepare", "tokenize", "score", "train"], "reviews/small/lora/vanilla/seed1"
    plan = run_in_process(tmp_path, study | {"tensorboard": True}, rules)
    events = EventAccumulator(str(tmp_path / "results/small/tensorboard" / key)).Reload()
    curve = pd.read_csv(tmp_path / "results/small/runs" / key / "curve.csv").query("split == 'dev'")
    losses = {event.step: event.value for event in events.Scalars("loss/dev")}
    assert losses == pytest.approx(dict(zip(curve["step"], curve["loss"], strict=True)), abs=1e-4)
    assert max(event.value for event in events.Scalars("train/learning_rate")) == pytest.approx(0.01)
    assert {10, 20, 48} < {event.step for event in events.Scalars("train/loss")}
    assert run_in_process(tmp_path, study, rules).jobs[f"train/{key}"].digests == plan.jobs[f"train/{key}"].digests
