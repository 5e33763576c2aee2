"""A stored run with new evaluation splits: its model predicts them, and is not trained again."""

import shutil
from pathlib import Path

import pandas as pd

from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.config.serialization import serialize_config
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.tokens import Tokens, read_token_description
from curriculum_debias.models.hardware import choose_execution
from curriculum_debias.models.serialization import load_classifier
from curriculum_debias.storage.records import read_record, write_record
from curriculum_debias.training.predictions import write_predictions


def reevaluate_run(config: TrainJobConfig, paths: dict[str, Path], digests: dict[str, str]) -> None:
    """Curves are measured during training, so a split that is new or has changed has none."""
    directory, task = paths["output"], PreparedTask.open(paths["task"])
    shutil.copytree(paths["stored_run"], directory)
    model = load_classifier(directory / "model", paths["backbone"], choose_execution(config.train))
    write_predictions(directory, model, task, Tokens.load(paths["tokens"]))
    record = read_record(directory / "run.json")
    offset = {"start": None}
    changed = [name for name, split in record["splits"].items() if split | offset != task.splits.get(name, {}) | offset]
    curve = pd.read_csv(directory / "curve.csv", dtype=str, keep_default_na=False)
    curve[~curve["split"].isin(changed)].to_csv(directory / "curve.csv", index=False)
    record |= {"settings": serialize_config(config), "digests": digests, "splits": task.splits}
    write_record(directory / "run.json", record | read_token_description(paths["tokens"]))
