"""Verdicts and tables, from synthetic runs whose expected results are known."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from curriculum_debias.report import paper
from curriculum_debias.report.builder import build_report
from curriculum_debias.report.claims import Claim, ClaimTest
from curriculum_debias.report.curves import compute_convergence_time
from curriculum_debias.report.runs import read_runs
from curriculum_debias.report.statistics import Estimate
from support.synthetic_runs import create_synthetic_run, plan_mnli_runs, plan_runs, read_study


def build_tables(directory, planned, get_outcome, is_skipped=lambda cell: False, **options):
    """`get_outcome` returns a cell's ID accuracy, OOD accuracy and convergence speed. Returns a table reader."""
    configs = [config for config in planned if not is_skipped(config["cell"])]
    finished = [create_synthetic_run(directory, config, *get_outcome(config["cell"]), **options) for config in configs]
    build_report("tables", directory, finished, planned, "paper", "")
    return lambda name: pd.read_csv(directory / "tables" / f"{name}.csv")


def plan_paper_runs(seeds=(1, 2, 3)):
    """The paper's MNLI grid on BERT-base."""
    study = read_study("paper") | {"seeds": list(seeds)}
    study["grid"] = [each | {"tasks": ["mnli"]} for each in study["grid"] if each["backbones"] == ["bert"]][:3]
    return plan_runs(study)


def get_papers_outcome(cell):
    if cell["strategy"] == "curriculum":
        return 0.86, 0.68, 3
    return (0.85, 0.62, 1) if cell["method"] == "full" else (0.82, 0.52, 1)


def get_opposite_outcome(cell):
    if cell["strategy"] == "curriculum":
        return 0.7, 0.4, 0.5
    return (0.85, 0.5, 1) if cell["method"] == "full" else (0.82, 0.6, 1)


def test_runs_like_the_papers_support_its_claims(tmp_path):
    read_table = build_tables(tmp_path, plan_paper_runs(), get_papers_outcome)
    claims = read_table("claims").set_index("claim")
    assert claims["verdict"].drop("The reversed order is worse").tolist() == ["supported"] * 9
    assert claims.loc["The reversed order is worse", "verdict"] == "not run"
    assert claims.loc["The curriculum gains OOD accuracy", "value"] == pytest.approx(16, abs=0.5)
    assert claims.loc["PEFT loses more OOD than ID accuracy as it shrinks", "value"] == pytest.approx(10 - 3, abs=1)
    effect = read_table("effects").set_index(["method", "strategy", "split"]).loc["lora", "curriculum", "hans"]
    assert effect["effect_low"] < 16 < effect["effect_high"] < 18
    published = read_table("published").set_index(["method", "strategy", "split"])
    assert published.loc[("adapter", "curriculum", "hans"), "paper"] == 64.1
    assert published.loc[("adapter", "static", "hans"), "note"] == "not in the paper"
    assert read_table("groups").filter(regex=r"^on .*t$").shape[1] == 3 * 2


def test_opposite_runs_contradict_its_claims(tmp_path):
    read_table = build_tables(tmp_path, plan_paper_runs(), get_opposite_outcome, row_count=3000)
    verdicts = read_table("claims").set_index("claim")["verdict"]
    exceptions = {"The reversed order is worse": "not run", "Biased examples converge first": "supported"}
    assert verdicts.to_dict() == dict.fromkeys(verdicts.index, "contradicted") | exceptions


def test_single_seed_is_inconclusive(tmp_path):
    read_table = build_tables(tmp_path, plan_paper_runs(seeds=[1]), get_papers_outcome, row_count=300)
    assert set(read_table("claims")["verdict"]) == {"inconclusive", "not run"}


def test_missing_seeds_and_cells_are_shown(tmp_path):
    planned = plan_mnli_runs(["vanilla", "curriculum"], ["lora", "prefix"])
    build_tables(tmp_path, planned, get_papers_outcome, lambda cell: cell["method"] == "prefix" or cell["seed"] == 3)
    main = (tmp_path / "tables/main.md").read_text()
    assert re.search(r"\| prefix \| vanilla \|  \| missing \| missing \|", main)
    assert re.search(r"\| lora \| curriculum \| [\d.]+ \| 8\d\.\d ± \d\.\d \(2 of 3\)", main)


def test_predicting_the_majority_class_gains_accuracy_but_no_verdict(tmp_path):
    planned = plan_mnli_runs(["vanilla", "curriculum"])
    finished = [create_synthetic_run(tmp_path, config, row_count=1200) for config in planned]
    for directory in finished:  # 80% of HANS becomes entailment; the curriculum always predicts it, and vanilla never
        predictions = pd.read_parquet(directory / "predictions.parquet")
        is_hans = predictions["split"] == "hans"
        predictions.loc[is_hans, "label"] = np.where(np.arange(1200) % 5, "entailment", "non-entailment")
        predictions.loc[is_hans, "logit_entailment"] = 9 if directory.parent.name == "curriculum" else -9
        predictions.to_parquet(directory / "predictions.parquet")
    build_report("tables", tmp_path, finished, planned, "example", "")
    effect = pd.read_csv(tmp_path / "tables/effects.csv").set_index("split").loc["hans"]
    assert effect[["effect", "balanced effect", "verdict"]].tolist() == [60, 0, "inconclusive"]
    main = pd.read_csv(tmp_path / "tables/main.csv").set_index("strategy")
    assert main.loc["curriculum", ["hans (OOD)", "hans balanced"]].tolist() == [80, 50]
    assert main.loc["majority", "hans AUC"] == 50
    assert "| The curriculum gains OOD accuracy | inconclusive |" in (tmp_path / "tables/claims.md").read_text()


def test_claims_pool_every_method_preset_and_name_what_they_omit(tmp_path):
    presets = {"methods": {"lora_hi": {"base": "lora", "learning_rate": 0.01}}}
    presets["strategies"] = {"steep": {"base": "curriculum", "beta": 2}}
    planned = plan_mnli_runs(["vanilla", "curriculum", "steep"], ["lora", "lora_hi"], presets=presets)
    accuracies = {("lora", "curriculum"): 0.6, ("lora_hi", "curriculum"): 0.8}
    read_table = build_tables(
        tmp_path, planned, lambda cell: (0.8, accuracies.get((cell["method"], cell["strategy"]), 0.5)), row_count=3000
    )
    gain = read_table("claims").set_index("claim").loc["The curriculum gains OOD accuracy", "value"]
    assert gain == pytest.approx((10 + 30) / 2, abs=1.5)
    expected = "Methods in the tests: lora, lora_hi. In no test, but in the leaderboard: steep."
    assert expected in (tmp_path / "tables/claims.md").read_text()


@pytest.mark.parametrize(("roles", "expected_gain"), [({"dev": "id"}, 40), ({"dev": "id", "hans": "ood"}, 0)])
def test_claims_use_the_slice_only_without_an_ood_split(tmp_path, roles, expected_gain):
    planned = [config | {"roles": roles} for config in plan_mnli_runs(["vanilla", "curriculum"])]
    slice_accuracies = {"vanilla": 0.2, "curriculum": 0.6}
    read_table = build_tables(
        tmp_path, planned, lambda cell: (0.9, 0.5, 1, slice_accuracies[cell["strategy"]]), row_count=6000
    )
    gain = read_table("claims").set_index("claim").loc["The curriculum gains OOD accuracy", "value"]
    assert gain == pytest.approx(expected_gain, abs=3)
    assert read_table("main")["dev/shortcut_wrong (slice)"][:2].tolist() == pytest.approx([20, 60], abs=3)


def test_published_accuracy_needs_the_papers_setting(tmp_path):
    record = read_runs([create_synthetic_run(tmp_path, plan_paper_runs()[0])])[0].record
    assert paper.find_published_accuracy(record, "hans") == (62.5, "")
    record = replace(record, model={"model": "another"}, train_examples=392_702)
    assert paper.find_published_accuracy(record, "hans") == (None, "not comparable: another backbone; 1 of 20 epochs")


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        ([(1, 2), (0.1, 9)], "supported"),
        ([(1, 2), (-1, 9)], "inconclusive"),
        ([(1, 2), None], "inconclusive"),
        ([(math.nan, math.nan)], "inconclusive"),
        ([(1, 2), (-2, -1), None], "contradicted"),
        ([None, None], "not run"),
    ],
)
def test_verdict_follows_from_intervals(intervals, expected):
    tests = [ClaimTest("", interval and Estimate(np.mean(interval), *interval, 3)) for interval in intervals]
    assert Claim("", tests).verdict == expected


@pytest.mark.parametrize(("level", "expected"), [(2, 0), (0.7, 0.625), (0.2, 1), (0.1, 1), (0.9, 0.05)])
def test_convergence_time_is_the_last_crossing(level, expected):
    losses = pd.Series([1.0, 0.5, 0.8, 0.6, 0.2], [0, 10, 20, 30, 40])
    assert compute_convergence_time(losses, level) == pytest.approx(expected)
