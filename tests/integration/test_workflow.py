"""The complete workflow on a small study: its outputs, and its errors on invalid input."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from peft import PeftModel

from curriculum_debias.report.builder import build_report
from support.studies import ROOT, create_grid, create_small_study, run_cli, run_in_process, run_snakemake, save_study
from support.tiny_models import write_reviews

RUN = "results/small/runs/reviews/small/lora/curriculum/seed1"


def test_tables_match_stock_peft_on_stored_model(completed_study, backbones):
    directory, _ = completed_study
    base = transformers.AutoModelForSequenceClassification.from_pretrained(backbones["bert"], num_labels=2)
    model = PeftModel.from_pretrained(base, directory / RUN / "model").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory / RUN / "model")
    stored = pd.read_parquet(directory / RUN / "predictions.parquet")
    runs = pd.read_csv(directory / "results/small/tables/runs.csv")
    assert list(runs) == ["task", "backbone", "method", "strategy", "seed", "split", "metric", "value"]
    accuracy = runs[runs["metric"] == "accuracy"].set_index(["strategy", "split", "seed"])["value"].sort_index()
    main = pd.read_csv(directory / "results/small/tables/main.csv", index_col="strategy")
    for split, column in {"dev": "dev (ID)", "hard": "hard (OOD)"}.items():
        rows = pd.read_csv(directory / f"{split}.csv")
        with torch.no_grad():
            logits = model(**tokenizer(rows["review"].tolist(), padding=True, return_tensors="pt")).logits.numpy()
        np.testing.assert_allclose(stored[stored["split"] == split][["logit_no", "logit_yes"]], logits, atol=1e-4)
        is_correct = np.array(["no", "yes"])[logits.argmax(1)] == rows["verdict"]
        assert accuracy["curriculum", split, 1] == pytest.approx(100 * is_correct.mean())
        assert main.loc["curriculum", column] == pytest.approx(accuracy["curriculum", split].mean())
        assert main.loc["curriculum", f"{column}_sd"] == pytest.approx(accuracy["curriculum", split].std(), abs=1e-5)
        assert main.loc["majority", column] == pytest.approx(200 / 3)


def test_score_based_subsets_are_not_evidence(completed_study):
    claims = pd.read_csv(completed_study[0] / "results/small/tables/claims.csv", index_col="claim")
    assert claims.loc["Biased examples converge first", "verdict"] == "not run"


def test_run_record_and_curves(completed_study):
    directory, _ = completed_study
    record = json.loads((directory / RUN / "run.json").read_text())
    assert (record["format_version"], record["steps"], record["train_examples"]) == (1, 4 * 96 // 8, 4 * 96)
    assert (record["precision"], record["resumed_from_step"], record["labels"]) == ("fp32", 0, ["no", "yes"])
    assert record["trainable_parameters"] == 2 * 2 * 2 * 32 * 4 + 33 * 32 + 33 * 2  # LoRA, the new pooler, the head
    assert str(directory.parent) not in json.dumps(record)
    curve = pd.read_csv(directory / RUN / "curve.csv").pivot(index="step", columns="split", values="loss")
    assert (list(curve.index), set(curve)) == ([0, 12, 24, 36, 48], {"biased", "unbiased", "dev", "hard"})
    assert pd.read_csv(directory / RUN / "stages.csv")["exponent"].tolist() == pytest.approx(
        [1, 1 / 3, -1 / 3, -1], 1e-4
    )


def test_scores_are_per_seed_and_per_example(completed_study):
    directory, _ = completed_study
    first, second = (
        pd.read_parquet(directory / f"results/small/scores/reviews/confidence/seed{k}.parquet") for k in (1, 2)
    )
    is_yes = pd.read_csv(directory / "train.csv")["verdict"] == "yes"
    assert first["bias_score"].tolist() == np.where(is_yes, first["p_yes"], first["p_no"]).tolist()
    assert first["bias_score"][is_yes].mean() > first["bias_score"][~is_yes].mean()  # the more frequent label is easier
    assert not np.allclose(first["bias_score"], second["bias_score"])


def test_minimal_llama_study_produces_report(tmp_path, backbones):
    study = create_small_study(
        tmp_path, backbones["llama"], grid=[create_grid("prompt", ["focal"])], methods={"prompt": {"tokens": 2}}
    )
    study["train"] |= {"stages": 3, "stage_size": 8}
    del study["tasks"]["reviews"]["ood"]
    plan = run_in_process(tmp_path, study)
    results = tmp_path / "results/small"
    assert sorted(file.stem for file in results.glob("figures/*.png")) == ["convergence"]
    assert [item.name for item in plan.figures] == ["convergence"]
    assert pd.read_csv(results / "tables/main.csv")["strategy"].tolist() == ["focal", "majority"]
    assert set(pd.read_csv(results / "tables/claims.csv")["verdict"]) == {"not run"}
    assert "on 1 run." in (results / "report.html").read_text()


def test_rules_after_data_run_offline(tmp_path, backbones, server):
    served_directory, url = server
    model = shutil.copytree(backbones["bert"], tmp_path / "model")
    study = create_small_study(tmp_path, model, grid=[create_grid(strategies=["curriculum"])])
    write_reviews(served_directory / "train.csv", 40, seed=0)
    study["tasks"]["reviews"]["train"] = {"source": f"{url}/train.csv", "rows": 40}
    save_study(tmp_path, study)
    run_snakemake(tmp_path, "data")
    (served_directory / "train.csv").unlink()
    run_in_process(tmp_path, study)
    assert json.loads((tmp_path / RUN / "run.json").read_text())["splits"]["train"]["rows"] == 40

    write_reviews(served_directory / "train.csv", 40, seed=1)
    shutil.rmtree(tmp_path / "downloads/data")
    study["tasks"]["reviews"]["ood"] = None
    with pytest.raises(AssertionError, match="the download of train has changed"):
        run_in_process(tmp_path, study, ["download", "prepare"])
    study["tasks"]["reviews"]["train"]["source"] += "#2"
    run_in_process(tmp_path, study, ["download", "prepare"])


def test_missing_column_fails_before_training(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"])
    study["tasks"]["reviews"]["ood"]["hard"]["label"] = "gold"
    save_study(tmp_path, study)
    output = run_snakemake(tmp_path, succeeds=False)
    assert "error: hard.csv: no column 'gold'; it has 'review', 'verdict', 'shop'\n" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results/small/jobs/score").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "vit"}, "no sequence classifier for its architecture, vit"),
        ({"auto_map": {"AutoModel": "remote.Model"}}, "sets auto_map"),
        ({"max_position_embeddings": 100}, "128 tokens exceed the 100 positions"),
        (None, "no safetensors weights, and pickles are not loaded"),
    ],
)
def test_unsupported_backbone_is_rejected_before_training(tmp_path, backbones, config, message):
    model = shutil.copytree(backbones["bert"], tmp_path / "model")
    (model / "config.json").write_text(json.dumps(json.loads((model / "config.json").read_text()) | (config or {})))
    if config is None:
        (model / "model.safetensors").rename(model / "pytorch_model.bin")
    with pytest.raises(AssertionError, match=message):
        run_in_process(tmp_path, create_small_study(tmp_path, model), ["fetch_model", "prepare", "tokenize"])


def test_failed_run_is_isolated_and_reported_missing(study_copy):
    directory, study = study_copy
    study["methods"]["diverging"] = {"base": "full", "learning_rate": 1e30}
    study["grid"] += [create_grid("diverging", ["vanilla"], seeds=[1]), create_grid("bitfit", ["vanilla"], seeds=[1])]
    save_study(directory, study)
    output = run_snakemake(
        directory,
        "--keep-going",
        "--prioritize",
        RUN.replace("lora/curriculum", "diverging/vanilla") + "/run.json",
        succeeds=False,
    )
    assert "error: the loss turned NaN or infinite by step" in output
    status = run_cli("status", cwd=directory).stdout
    assert "failed   reviews/small/diverging/vanilla/seed1  the loss turned NaN" in status
    assert "see results/small/logs/train/reviews/small/diverging/vanilla/seed1.log" in status
    assert "6 runs: 5 done, 0 running, 1 failed, 0 waiting" in status
    saved_plan = (directory / "results/small/jobs/plan.json").read_text()
    run_snakemake(directory, "partial", "--config", "note=another")
    assert (directory / "results/small/jobs/plan.json").read_text() == saved_plan
    assert (
        "| diverging | vanilla |  | missing | missing |"
        in (directory / "results/small/partial/tables/main.md").read_text()
    )


def test_status_estimates_cost_before_launch(tmp_path):
    output = run_cli("status", "config/cpu.yaml", "--config", "seeds=[1]", cwd=tmp_path).stdout
    assert "14 runs: 0 done, 0 running, 0 failed, 14 waiting" in output
    assert "17 of them training" in output
    assert "GPU hours" not in output
    assert "GPU hours" in run_cli("status", "config/paper.yaml", cwd=tmp_path).stdout
    assert not (tmp_path / "results").exists()


def test_publish_adds_cells_and_rejects_mixed_configs(study_copy):
    directory, study = study_copy
    published = directory / "results/published/small"
    for seed in (1, 2):
        run_in_process(directory, study | {"seeds": [seed]}, ["publish"])
    assert set(pd.read_csv(published / "tables/runs.csv")["seed"]) == {1, 2}
    assert not list(published.rglob("*.safetensors"))
    published_table = (published / "tables/main.csv").read_text()
    changed_study = study | {"seeds": [1], "methods": {"lora": {"rank": 1}}}
    with pytest.raises(AssertionError, match=r"differ in methods\.lora"):
        run_in_process(directory, changed_study, ["train", "publish"])
    assert (published / "tables/main.csv").read_text() == published_table


def test_results_dir_downloads_dir_and_keep_weights(tmp_path, backbones):
    overrides = {
        "results_dir": str(tmp_path / "other disk"),
        "downloads_dir": str(tmp_path / "cache"),
        "keep_weights": False,
    }
    study = create_small_study(tmp_path, backbones["bert"], grid=[create_grid(strategies=["vanilla"])], **overrides)
    study["tasks"]["reviews"]["plant"] = {}
    save_study(tmp_path, study)
    run_snakemake(tmp_path, "runs")
    run = tmp_path / "other disk/small/runs/reviews/small/lora/vanilla/seed1"
    assert {file.name for file in run.iterdir()} == {"run.json", "curve.csv", "stages.csv", "predictions.parquet"}
    assert not (tmp_path / "results").exists()
    assert not (tmp_path / "downloads").exists()


def test_lint_is_clean(completed_study):
    assert "Congratulations" in run_snakemake(completed_study[0], "--lint")


def test_snakemake_report_has_tables_and_figures_with_captions(study_copy):
    directory, _ = study_copy
    run_snakemake(directory, "--report", "snakemake.html")
    page = (directory / "snakemake.html").read_text()
    expected = ["leaderboard.csv", "Ranked by the rule dev_slice_f1", "tradeoff.png", "Up and right is better"]
    assert [text for text in expected if text not in page] == []


def test_published_runs_still_open(tmp_path):
    """The runs are in format 1. Their rebuilt tables must equal the published ones."""
    for published in (ROOT / "results/published").iterdir():
        build_report("tables", tmp_path, sorted(file.parent for file in published.rglob("run.json")), [], "", "")
        actual, expected = (
            sorted((directory / "tables/runs.csv").read_text().splitlines()) for directory in (tmp_path, published)
        )
        assert actual == expected


def test_newer_format_version_is_rejected(study_copy):
    directory, study = study_copy
    record = json.loads((directory / RUN / "run.json").read_text())
    (directory / RUN / "run.json").write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(AssertionError, match="format 99 needs a newer release"):
        run_in_process(directory, study, ["partial"])


@pytest.mark.parametrize("option", ["--default-resources gpu_model=a100", "--set-resources score:gres=gpu:a100:1"])
def test_gpu_option_applies_only_to_gpu_jobs(tmp_path, backbones, option):
    study = create_small_study(tmp_path, backbones["bert"])
    study["train"]["device"] = "auto"
    save_study(tmp_path, study)
    output = run_snakemake(tmp_path, "scores", *option.split(), "--dry-run")
    requests = dict(re.findall(r"rule score:.*?kind=(\w+).*?resources: (.*?)\n", output, re.DOTALL))
    assert {kind: "a100" in request for kind, request in requests.items()} == {"confidence": True, "curves": False}
