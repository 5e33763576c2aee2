"""A small continual study: its jobs, stored runs and metrics."""

import csv
import json
import logging
import os
import shutil
import time

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

from curriculum_debias.config.study import load_study
from curriculum_debias.config.study_file import read_study_file
from curriculum_debias.errors import Interrupted, StudyError
from curriculum_debias.jobs import execute
from curriculum_debias.jobs.job import RUN_RULES, SUBMITTED_RULES
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.jobs.sequences import mark_pending_jobs
from curriculum_debias.report.builder import build_report
from curriculum_debias.storage.files import hash_file
from curriculum_debias.storage.records import read_record, write_record
from support.studies import ROOT, list_planned_jobs, run_in_process, run_snakemake, save_study
from support.tiny_models import create_encoder_decoder, write_reviews

ANSWERS = {"first": ("a", "b"), "second": ("c", "d"), "unseen": ("e", "f g")}


def create_stream_study(directory, **continual):
    tasks = {}
    for seed, (name, (no, yes)) in enumerate(ANSWERS.items()):
        write_reviews(directory / f"{name}.csv", 96 - 24 * seed, seed)
        tasks[name] = {"text": "review", "label": "verdict", "train": f"{name}.csv", "id": {"dev": "dev.csv"}}
        tasks[name] |= {"labels": {"no": no, "yes": yes}, "question": "north" if seed else "south"}
    write_reviews(directory / "dev.csv", 30, 9)
    model = {"width": 8, "logit_width": 2, "hidden": 8, "bihnet_rate": 0.003, "adapter_rate": 0.01, "full_rate": 0.003}
    model["regularisation"] = 1  # the penalty is a sum, and this model has few weights
    settings = {"backbone": "small", "stream": ["first", "second"], "few_shot": "unseen", "model": model}
    return {
        "study": "stream",
        "seeds": [1],
        "tasks": tasks,
        "backbones": {"small": str(create_encoder_decoder(directory / "bart", "bart"))},
        "train": {"stages": 10, "batch_size": 16, "device": "cpu", "precision": "fp32"},
        "continual": settings | {"shots": 4, "draws": 1, "few_shot_steps": 30, "traced": "bihnet_reg"} | continual,
    }


@pytest.fixture(scope="module")
def completed_stream(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stream")
    study = create_stream_study(directory)
    run_in_process(directory, study, ["fetch_model", "prepare", "encode", "upstream"])
    states = {file: hash_file(file) for file in directory.rglob("state.safetensors")}
    run_in_process(directory, study)
    save_study(directory, study)
    return directory, study, states


def test_the_tables_match_the_stored_predictions(completed_stream):
    results = completed_stream[0] / "results/stream"

    def read_accuracy(run, task):
        answers = pd.read_parquet(results / "runs" / run / "predictions.parquet")
        return 100 * answers["correct"][answers["task"] == task].mean()

    table = pd.read_csv(results / "tables/continual.csv", index_col="method")
    last = [read_accuracy("upstream/bihnet_reg/seed1/second", task) for task in ("first", "second")]
    instant = (read_accuracy("upstream/bihnet_reg/seed1/first", "first") + last[1]) / 2
    few_shot = read_accuracy("few_shot/bihnet_reg/seed1/after2/unseen.0", "unseen.0")
    assert table.loc["bihnet_reg"].iloc[:3].tolist() == pytest.approx([np.mean(last), instant, few_shot])
    assert table.loc["majority"].iloc[:3].tolist() == pytest.approx([200 / 3] * 3)
    assert table["instant"]["full_sequential"] > 90
    assert few_shot > 0
    assert table["forgetting"]["bihnet_reg"] < table["forgetting"]["bihnet_vanilla"] / 2
    steps = {
        file.parent.name: json.loads(file.read_text())["steps"] for file in results.glob("runs/upstream/*/*/*/run.json")
    }
    assert steps == {"first": 60, "second": 50, "all": 110}


def test_few_shot_training_does_not_modify_the_upstream_state(completed_stream):
    assert len(completed_stream[2]) == 15
    assert {file: hash_file(file) for file in completed_stream[2]} == completed_stream[2]


def test_the_state_holds_one_vector_of_an_earlier_task(completed_stream, tmp_path):
    directory = shutil.copytree(completed_stream[0], tmp_path / "copy")
    runs = directory / "results/stream/runs/upstream/bihnet_reg/seed1"
    state = load_file(runs / "second/state.safetensors")
    non_weights = {name: tensor.shape for name, tensor in state.items() if not name.startswith("weight/generator.")}
    assert non_weights == {"task/first": (32,), "task/second": (32,)}

    encoded = directory / "results/stream/encoded/first.safetensors"
    save_file({name: tensor for name, tensor in load_file(encoded).items() if name.startswith("test.")}, encoded)
    shutil.rmtree(runs / "second")
    shutil.rmtree(directory / "results/stream/jobs/upstream/bihnet_reg/seed1/second")
    run_in_process(directory, completed_stream[1], ["upstream"])
    retrained = load_file(runs / "second/state.safetensors")
    assert all((retrained[name] == tensor).all() for name, tensor in state.items())


def test_publishing_omits_the_weights(completed_stream):
    run_in_process(*completed_stream[:2], ["publish"])
    results, published = completed_stream[0] / "results/stream", completed_stream[0] / "results/published/stream"
    assert (published / "tables/continual.csv").read_text() == (results / "tables/continual.csv").read_text()
    assert {file.name for file in published.glob("runs/**/*.*") if file.is_file()} == {
        "run.json",
        "predictions.parquet",
    }


def test_the_metrics_equal_precomputed_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = create_stream_study(tmp_path, methods=["bihnet_single", "bihnet_reg"], draws=2) | {"seeds": [1, 2]}
    accuracies = {  # with seed 1; seed 2 has two points more
        ("bihnet_reg", 1): {"first": 90, "unseen.0": 10, "unseen.1": 20},
        ("bihnet_reg", 2): {"first": 60, "second": 70, "unseen.0": 50, "unseen.1": 70},
        ("bihnet_single", 0): {"unseen.0": 40, "unseen.1": 60},
        ("bihnet_single", 1): {"first": 70},
        ("bihnet_single", 2): {"second": 58},
    }
    jobs = Plan(load_study(study)).list_jobs(*RUN_RULES)
    for job in jobs:
        cell = job.settings["cell"]
        run_accuracies = accuracies[cell["method"], cell["seen"]]
        scores = {
            name: {"accuracy": run_accuracies[name] + 2 * (cell["seed"] - 1), "majority": 9 * len(name)}
            for name in job.settings["scored"]
        }
        write_record(tmp_path / job.last_file, cell | {"settings": job.settings, "scores": scores})
        is_correct = np.arange(100) < scores[job.settings["scored"][0]]["accuracy"]
        pd.DataFrame({"label": 0, "correct": is_correct}).to_parquet(job.get_path("output") / "predictions.parquet")

    def build_table(name, finished_jobs=jobs):
        build_report(
            "tables",
            tmp_path,
            [tmp_path / job.paths["output"] for job in finished_jobs],
            [job.settings for job in jobs],
            "",
            "",
        )
        return list(csv.reader((tmp_path / f"tables/{name}.csv").open()))

    assert [row[:5] for row in build_table("continual")] == [
        ["method", "final", "instant", "few_shot", "forgetting"],
        ["bihnet_single", "", "65.0", "51.0", ""],
        ["bihnet_reg", "66.0", "81.0", "61.0", "15.0"],
        ["majority", "49.5", "49.5", "72.0", ""],
    ]
    assert dict(zip(*build_table("continual")[::2], strict=True))["final_sd"] == "1.414214"
    assert float(build_table("gains")[1][1]) == pytest.approx(100 * (16 / 64 + 16 / 66) / 2)
    assert [row[1:3] for row in build_table("few_shot")[1:4]] == [["0", "51.0"], ["1", "16.0"], ["2", "61.0"]]
    # Both seeds gain 10 points: on 10 examples in each draw, 20 distinct ones. The seeds' ranges are 2 examples apart.
    gaps = np.array([np.isin(np.arange(100) - shift, np.r_[40:50, 60:70]) / 2 for shift in (0, 2)])
    half_width = 1.959964 * 100 * (np.cov(gaps)[0, 1] / 100) ** 0.5
    effect = build_table("few_shot_effects")[1]
    assert effect[:2] == ["bihnet_reg", "bihnet_single"]
    assert list(map(float, effect[2:6])) == pytest.approx([10, 10 - half_width, 10 + half_width, 2])
    assert build_table("few_shot_effects", jobs[:-1])[1][5] == "1"
    assert build_table("continual", jobs[:-1])[2][3] == "60.0"  # seed 2 lacks a draw, so it does not count


def read_run_times(directory):
    """The modification time of each run's `done.json`, which Snakemake does not touch."""
    jobs = directory / "results/stream/jobs"
    files = (file for rule in RUN_RULES for file in jobs.glob(f"{rule}/**/done.json"))
    return {str(file.parent.relative_to(jobs)): file.stat().st_mtime_ns for file in files}


def list_trained_runs(directory, *arguments, **options):
    before = read_run_times(directory)
    run_snakemake(directory, "runs", *arguments, **options)
    return {name for name, _ in read_run_times(directory).items() - before.items()}


@pytest.fixture
def stream_copy(completed_stream, tmp_path):
    """The directory, and a function that saves its study with only `bihnet_reg` and the given changes."""
    directory, study = shutil.copytree(completed_stream[0], tmp_path / "copy"), completed_stream[1]

    def save_changes(**changes):
        save_study(directory, study | {"continual": study["continual"] | {"methods": "bihnet_reg"} | changes})

    return directory, save_changes


def test_a_longer_stream_trains_only_the_new_task(stream_copy):
    directory, save_changes = stream_copy
    assert list_planned_jobs(directory) == set()
    (directory / "results/stream/runs/upstream/bihnet_reg/seed1/first/state.safetensors").unlink()
    save_changes(stream=[*ANSWERS], few_shot=[])
    assert list_trained_runs(directory) == {"upstream/bihnet_reg/seed1/unseen"}


def test_a_deleted_state_is_recomputed_only_for_a_run_that_reads_it(stream_copy):
    directory, save_changes = stream_copy
    (directory / "results/stream/runs/upstream/bihnet_reg/seed1/second/state.safetensors").unlink()
    (directory / "results/stream/encoded/second.safetensors").unlink()
    assert list_planned_jobs(directory) == set()
    save_changes(draws=2, traced=[])
    assert list_trained_runs(directory) == {
        "upstream/bihnet_reg/seed1/second",
        "few_shot/bihnet_reg/seed1/after2/unseen.1",
    }


def test_a_failed_episode_does_not_stop_the_others_of_its_job(stream_copy):
    directory, save_changes = stream_copy
    (directory / "results/stream/encoded/unseen.0.safetensors").write_text("damaged")
    save_changes(draws=2, traced=[], few_shot_steps=2)
    assert list_trained_runs(directory, succeeds=False) == {"few_shot/bihnet_reg/seed1/after2/unseen.1"}
    assert "error" in (directory / "results/stream/logs/few_shot/bihnet_reg/seed1/after2/unseen.0.log").read_text()


def test_forcing_the_upstream_rule_retrains_every_task_and_the_multitask_run(stream_copy):
    directory, save_changes = stream_copy
    save_changes(methods=["adapter_single", "bihnet_mtl"], few_shot=[])
    assert list_trained_runs(directory, "--forcerun", "upstream") == {
        "upstream/adapter_single/seed1/first",
        "upstream/adapter_single/seed1/second",
        "upstream/bihnet_mtl/seed1/all",
    }


@pytest.mark.parametrize(("name", "task_count"), [("clif_paper", 9 + 17), ("clif_55", 55 - 7), ("clif_fair", 8 + 6)])
def test_a_shipped_study_submits_fewer_than_200_jobs(tmp_path, name, task_count):
    study = read_study_file(ROOT / f"config/{name}.yaml")
    continual = load_study(study).continual
    assert len(continual.stream) + len(continual.few_shot) == task_count
    save_study(tmp_path, study)
    assert 0 < sum(job.partition("/")[0] in SUBMITTED_RULES for job in list_planned_jobs(tmp_path)) < 200


def test_tuning_selects_the_best_rate_and_reads_no_evaluation_split(tmp_path):
    tuning = {"tasks": "first", "multipliers": [1e-6, 1]}
    study = create_stream_study(tmp_path, methods=["adapter_single", "full_sequential"], tuning=tuning)
    study["continual"]["model"] |= {"restrict_vocabulary": True, "full_rate": 3000}
    run_in_process(tmp_path, study, ["fetch_model", "prepare", "encode"])
    encoded = tmp_path / "results/stream/encoded/first.safetensors"
    tensors = load_file(encoded)
    save_file({name: tensor for name, tensor in tensors.items() if not name.startswith("test.")}, encoded)
    run_in_process(tmp_path, study, ["tune"])
    save_file(tensors, encoded)
    run_in_process(tmp_path, study)
    run = read_record(tmp_path / "results/stream/runs/upstream/full_sequential/seed1/first/run.json")
    assert [trial["learning_rate"] for trial in run["tuning"]["trials"]] == [0.003, 3000]
    assert run["tuning"]["selected"] == 0.003
    assert run["scores"]["first"]["accuracy"] > 90
    assert read_record(tmp_path / "results/stream/tuning/adapter.json")["selected"] == 0.01
    table = pd.read_csv(tmp_path / "results/stream/tables/learning_rates.csv").query("selected == 'yes'")
    assert table[["family", "learning_rate"]].to_numpy().tolist() == [["adapter", 0.01], ["full", 0.003]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tuning": {"tasks": "airline"}}, "continual.tuning.tasks: airline is not in continual.stream"),
        ({"tuning": {"tasks": "sst2", "multipliers": [0, 1]}}, r"continual.tuning.multipliers\[0\]"),
        ({"sampling": "crossfit", "draws": 6}, "continual.draws: CrossFit has 5 draws"),
    ],
)
def test_invalid_settings_are_rejected(changes, message):
    with pytest.raises(StudyError, match=message):
        load_study({"study": "s", "continual": {"stream": "sst2", "few_shot": "airline"} | changes})


def test_crossfit_sampling_gives_an_upstream_task_all_five_draws(tmp_path):
    study = create_stream_study(tmp_path, sampling="crossfit", draws=2, max_rows=2)
    run_in_process(tmp_path, study, ["fetch_model", "prepare", "encode"])
    upstream, *draws = (
        load_file(tmp_path / f"results/stream/encoded/{task}.safetensors") for task in ("first", "unseen.0", "unseen.1")
    )
    assert [np.bincount(task["train.labels"]).tolist() for task in (upstream, *draws)] == [[20, 20], [4, 4], [4, 4]]
    assert draws[0]["train.ids"].tolist() != draws[1]["train.ids"].tolist()


def test_a_signal_stops_a_sequence_and_its_retry_skips_the_finished_members(stream_copy, completed_stream, monkeypatch):
    monkeypatch.chdir(stream_copy[0])
    plan, started = Plan(load_study(completed_stream[1])), []
    mark_pending_jobs(plan.jobs, rerun_on_code_change=True, is_forced=lambda job: job.rule == "encode")
    plan.save()
    os.utime(plan.file, (time.time() - 0.1,) * 2)  # file times are coarser than these jobs

    def dispatch_job(job):
        started.append(job.key)
        if len(started) == 2:
            raise Interrupted("stopped by a signal")
        job.get_path("output").touch()

    monkeypatch.setattr(execute, "dispatch_job", dispatch_job)
    monkeypatch.setattr(execute, "log", logging.Logger("sequence"))
    statuses = [execute.run_sequence("encode/_all", list(plan.jobs.values()), plan.file, True) for _ in range(2)]
    assert (statuses, started) == ([1, 0], ["first", "second", "second", "unseen.0"])
