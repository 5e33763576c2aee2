"""The leaderboard, the choice of learning rates, and the `best` link."""

import shutil

import pandas as pd
import pytest

from curriculum_debias.report.builder import build_report
from curriculum_debias.report.results import Results
from curriculum_debias.report.summary import summarize_results
from support.synthetic_runs import create_synthetic_run, plan_mnli_runs

ROLES = {"dev": "id", "Test_set": "id", "hans": "ood"}
# Accuracy on dev, and on the test and OOD splits, whose order is the reverse.
ACCURACIES = {"vanilla": (0.7, 0.9), "curriculum": (0.9, 0.3), "focal": (0.8, 0.6)}


def write_runs(directory, roles=ROLES, accuracies=ACCURACIES, **grid):
    """Returns the directories of runs that have weights, and their configs."""
    planned = [config | {"roles": roles} for config in plan_mnli_runs(accuracies, **grid)]
    finished = [
        create_synthetic_run(directory, config, *accuracies[config["cell"]["strategy"]], row_count=900)
        for config in planned
    ]
    for run_directory in finished:
        (run_directory / "model").mkdir()
    return finished, planned


def build_leaderboard(directory, finished, planned):
    build_report("tables", directory, finished, planned, "example", "")
    return pd.read_csv(directory / "tables/leaderboard.csv")


def test_ranking_reads_no_test_or_ood_split(tmp_path):
    leaderboard = build_leaderboard(tmp_path, *write_runs(tmp_path))
    assert leaderboard[["rank", "strategy"]].to_numpy().tolist() == [[1, "curriculum"], [2, "focal"], [3, "vanilla"]]
    scores = pd.read_csv(tmp_path / "tables/runs.csv").query("split == 'dev' and metric == 'macro_f1'")
    best_run = f"runs/mnli/bert/lora/curriculum/seed{scores.loc[scores['value'].idxmax(), 'seed']}"
    assert str((tmp_path / "best").readlink()) == best_run
    assert (
        (tmp_path / "tables/best.txt")
        .read_text()
        .startswith("For mnli, use bert/lora/curriculum with seed 2: it ranks 1 of 3 ")
    )


def test_the_slice_is_half_of_the_score(tmp_path):
    accuracies = {"vanilla": (1, 0.5, 1, 0.4), "curriculum": (0.8, 0.5, 1, 0.8)}
    leaderboard = build_leaderboard(tmp_path, *write_runs(tmp_path, accuracies=accuracies))
    assert leaderboard["strategy"].tolist() == ["curriculum", "vanilla"]
    assert leaderboard["dev macro-F1"].is_monotonic_increasing
    expected = (leaderboard["dev macro-F1"] + leaderboard["dev/shortcut_wrong macro-F1"]) / 2
    assert leaderboard["score"].tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_a_run_without_the_slice_column_uses_its_tasks_slice(tmp_path):
    finished, _ = write_runs(tmp_path, accuracies={"vanilla": (0.9, 0.5), "curriculum": (1, 0.5, 1, 0)})
    results = Results(finished, [])
    means = [results.get_seed_values(cell, "dev/shortcut_wrong").values for cell in results.cells]
    assert means == [pytest.approx([90] * 3, abs=7), [0] * 3]


def test_without_a_dev_split_nothing_is_recommended(tmp_path):
    (tmp_path / "best").symlink_to("runs/outdated")
    leaderboard = build_leaderboard(tmp_path, *write_runs(tmp_path, roles={"test": "id", "hans": "ood"}))
    assert set(leaderboard["score"]) == {"no dev split"}
    assert not (tmp_path / "best").is_symlink()
    assert (tmp_path / "tables/best.txt").read_text().startswith("No model is recommended for mnli")


def test_the_link_skips_cells_without_weights(tmp_path):
    finished, planned = write_runs(tmp_path)
    for strategies, expected in (("curriculum", "cells above it have no weights"), ("*", "weights are not stored")):
        for weights in list(tmp_path.glob(f"runs/*/*/*/{strategies}/*/model")):
            weights.rmdir()
        build_leaderboard(tmp_path, finished, planned)
        assert expected in (tmp_path / "tables/best.txt").read_text()
        assert [link.readlink().parent.name for link in tmp_path.glob("best*")] == ["focal"] * (strategies != "*")


def test_each_task_gets_a_link_and_a_directory_is_never_replaced(tmp_path):
    finished, planned = write_runs(tmp_path, tasks=["qqp", "mnli"], seeds=[1])
    shutil.copytree(finished[0], tmp_path / "best-mnli")
    build_leaderboard(tmp_path, finished, planned)
    assert [(tmp_path / name).readlink().parts[1] for name in ("best", "best-qqp")] == ["qqp", "qqp"]
    assert (tmp_path / "best-mnli/run.json").read_text() == (finished[0] / "run.json").read_text()
    assert len((tmp_path / "tables/best.txt").read_text().splitlines()) == 2


def test_each_strategy_keeps_its_best_learning_rate(tmp_path):
    accuracies = {
        ("vanilla", "lora@0.001"): (0.9, 0.4),
        ("vanilla", "lora@0.01"): (0.6, 0.9),
        ("curriculum", "lora@0.001"): (0.7, 0.9),
        ("curriculum", "lora@0.01"): (0.8, 0.6),
    }
    planned = [
        config | {"cell": config["cell"] | {"method": method}}
        for method in ("lora@0.001", "lora@0.01")
        for config in plan_mnli_runs(["vanilla", "curriculum"])
    ]
    finished = [
        create_synthetic_run(
            tmp_path, each, *accuracies[each["cell"]["strategy"], each["cell"]["method"]], row_count=3000
        )
        for each in planned
    ]
    leaderboard = build_leaderboard(tmp_path, finished, planned)
    assert (
        list(zip(leaderboard["strategy"], leaderboard["method"], strict=True))
        == sorted(accuracies, key=accuracies.get)[::-1]
    )
    effect = pd.read_csv(tmp_path / "tables/effects.csv").set_index(["method", "split"]).loc["lora", "hans"]
    assert effect["effect"] == pytest.approx(60 - 40, abs=2)
    assert set(pd.read_csv(tmp_path / "tables/runs.csv")["method"]) == {"lora@0.001", "lora@0.01"}


@pytest.mark.parametrize(
    ("vanilla", "curriculum", "expected"),
    [
        ((0.7, 0.5), (0.9, 0.9), ["probably a shortcut", "use bert/lora/curriculum", "holds over", "gains "]),
        ((0.8, 0.9), (0.9, 0.6), ["no strong sign of a shortcut", "on dev", "loses ", "on hans"]),
        ((0.34, 0.5), (0.2, 0.5), ["has not learned the task", "close to chance on dev", "use bert/lora/vanilla"]),
        ((1, 1), (1, 1), ["lora/vanilla with seed 1", "It ties with bert/lora/curriculum in every seed"]),
        (
            (1, 0),
            (0.9, 1),
            [
                "lora/vanilla with seed 1",
                "curriculum gains 100.0 on hans, and loses",
                "curriculum beats vanilla by 100.0 points",
                "with −",
            ],
        ),
        ((0.8, 1), (0.805, 1), ["Its lead of", "is inconclusive"]),
    ],
)
def test_summary_states_the_findings_in_order(tmp_path, vanilla, curriculum, expected):
    finished, _ = write_runs(tmp_path, {"dev": "id", "hans": "ood"}, {"vanilla": vanilla, "curriculum": curriculum})
    remainder = " ".join(summarize_results(Results(finished, []))["mnli"])
    for phrase in expected:
        assert phrase in remainder
        remainder = remainder.partition(phrase)[2]
