import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from support.studies import create_grid, create_small_study, read_files, run_in_process
from support.tiny_models import ARCHITECTURES, METHODS

pytestmark = pytest.mark.filterwarnings("ignore:The following rank_pattern keys")
MERGED_METHODS = ("full", "lora", "adalora", "bitfit")
LABELS = ["maybe", "no", "yes"]


def train_models(directory, backbone, methods, text_columns):
    """Return each method's run directory. `new.csv` has texts that are truncated, or spell a special token."""
    settings = {"prefix": {"tokens": 3}, "prompt": {"tokens": 3}, "adalora": {"rank": 2, "learning_rate": 0.05}}
    settings |= {name: {"learning_rate": 0.02} for name in ("lora", "bitfit", "adapter")}
    study = create_small_study(directory, backbone, methods=settings, grid=[create_grid(methods, ["vanilla"])])
    study["tasks"]["reviews"] |= {"text": text_columns, "shortcut": {"rule": "bigrams"}}
    study["train"] |= {"stages": 1, "curve_points": 1, "max_length": 12, "batch_size": 16}
    rows = pd.read_csv(directory / "train.csv")
    rows.loc[::5, "verdict"] = "maybe"
    rows.to_csv(directory / "train.csv", index=False)
    run_in_process(directory, study, ["fetch_model", "prepare", "tokenize", "train"])
    texts = {"review": ["a good b", "bad [PAD] c", "x y " * 20 + "fine"], "shop": ["north", "south a b", "dull"]}
    pd.DataFrame(texts)[text_columns].to_csv(directory / "new.csv", index=False)
    return {method: directory / f"results/small/runs/reviews/small/{method}/vanilla/seed1" for method in methods}


def predict_probabilities(call_cli, run_directory, file):
    return pd.read_csv(io.StringIO(call_cli("predict", run_directory, file)))[[f"p_{name}" for name in LABELS]]


def order_scores(predictions):
    return [[result["score"] for result in sorted(row, key=lambda result: result["label"])] for row in predictions]


def run_card_code(model_directory, texts):
    """The probabilities that the model card's code gives, or None if it has no code."""
    if not (code := re.search(r"```python\n(.*?)```", (model_directory / "README.md").read_text(), re.DOTALL)):
        return None
    examples = [dict(zip(("text", "text_pair"), row, strict=False)) for row in texts]
    if "pipeline(" in code[1]:
        names = {"model_directory": str(model_directory), "examples": examples if len(texts[0]) == 2 else texts[:, 0]}
        exec(code[1], names := names | {"examples": list(names["examples"])})
        return order_scores(names["predictions"])
    namespaces = [example | {"model_directory": str(model_directory)} for example in examples]
    with torch.no_grad():
        for names in namespaces:
            exec(code[1], names)
    return [names["probabilities"].tolist() for names in namespaces]


@pytest.mark.parametrize(
    ("architecture", "text_columns"), [("bert", ["review"]), *((name, ["review", "shop"]) for name in ARCHITECTURES)]
)
def test_model_cards_reproduce_predict(tmp_path, backbones, call_cli, architecture, text_columns):
    backbone = shutil.copytree(backbones[architecture], tmp_path / "study/backbone")
    runs = train_models(tmp_path / "study", backbone, list(METHODS), text_columns)
    file = shutil.copy(tmp_path / "study/new.csv", tmp_path)
    texts, expected = pd.read_csv(file).to_numpy(), {}
    for method, run_directory in runs.items():
        expected[method] = predict_probabilities(call_cli, run_directory, file)
        call_cli("export", run_directory, tmp_path / method)
        if (probabilities := run_card_code(run_directory / "model", texts)) is not None:
            np.testing.assert_allclose(probabilities, expected[method], atol=1e-5, err_msg=method)
    shutil.rmtree(tmp_path / "study")
    for method in METHODS:
        directory = tmp_path / method
        np.testing.assert_allclose(predict_probabilities(call_cli, directory, file), expected[method], atol=1e-5)
        if (architecture, method) != ("distilbert", "prefix"):
            np.testing.assert_allclose(run_card_code(directory, texts), expected[method], atol=1e-5, err_msg=method)
        if method in MERGED_METHODS:
            assert not (directory / "adapter_config.json").exists()
            assert "auto_map" not in json.loads((directory / "config.json").read_text())
            examples = [dict(zip(("text", "text_pair"), row, strict=False)) for row in texts]
            pipeline = transformers.pipeline("text-classification", str(directory), batch_size=3)
            predictions = pipeline(examples, truncation=True, top_k=None)
            assert sorted(result["label"] for result in predictions[0]) == LABELS
            np.testing.assert_allclose(order_scores(predictions), expected[method], atol=1e-5, err_msg=method)


def test_failed_export_changes_nothing(tmp_path, backbones, call_cli, monkeypatch):
    run_directory = train_models(tmp_path, backbones["bert"], ["lora"], ["review"])["lora"]
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    files = read_files(tmp_path)
    for source, output_directory, message in [
        (run_directory, tmp_path / "results", "must be new or empty"),
        (run_directory, tmp_path / "new.csv", "must be new or empty"),
        (run_directory, ".", "must not be the working directory"),
        (tmp_path / "results", "output", "not a finished run's directory"),
    ]:
        assert message in call_cli("export", source, output_directory, succeeds=False)
    monkeypatch.setattr("peft.LoraModel.merge_and_unload", lambda model: model.unload())
    assert "cannot represent this model" in call_cli("export", run_directory, "output", succeeds=False)
    assert (read_files(tmp_path), list(Path().iterdir())) == (files, [])
