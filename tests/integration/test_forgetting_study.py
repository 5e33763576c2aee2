"""A small study of the strategies, tables and figures that use forgetting events."""

import json

import pandas as pd

from support.studies import create_grid, create_small_study, run_in_process


def test_text_study_shows_examples_locally_and_publishes_only_row_numbers(tmp_path, backbones):
    study = create_small_study(
        tmp_path, backbones["bert"], seeds=[1, 2], strategies={"pruning": {"scores": "own_forgetting"}}
    )
    study["train"] |= {"forgetting": True, "stages": 12}
    study["tasks"]["noisy"] = study["tasks"]["reviews"] | {"flip": 0.2}
    strategies = ["pruning", "random_pruning", "random_alternating", "chance", "forgettables", "spcl"]
    study["grid"] = [
        create_grid(strategies=strategies, seeds=[1]),
        create_grid(strategies=["vanilla"], tasks=["reviews", "noisy"]),
    ]
    run_in_process(tmp_path, study)
    run_in_process(tmp_path, study, ["publish"])
    local, published = tmp_path / "results/small", tmp_path / "results/published/small"
    runs = local / "runs/reviews/small/lora"
    events = pd.read_parquet(runs / "vanilla/seed1/forgetting.parquet")
    assert (events["appearances"] == 12).all()
    assert pd.read_csv(local / "tables/main.csv", index_col="strategy")["reviews dev (ID)"]["chance"] > 90
    assert pd.read_parquet(runs / "chance/seed1/forgetting.parquet")["margin"].mean() < events["margin"].mean() / 2
    assert len({json.loads(file.read_text())["steps"] for file in runs.rglob("run.json")}) == 1
    assert pd.read_csv(local / "tables/relabelled.csv")["AUC"].item() > 60

    row = int(pd.read_csv(published / "tables/forgotten.csv")["rows"][1].partition(",")[0])
    text = pd.read_csv(tmp_path / "train.csv")["review"][row]
    assert text in (local / "report.html").read_text()
    assert not any(text.encode() in file.read_bytes() for file in published.rglob("*.*") if file.is_file())
