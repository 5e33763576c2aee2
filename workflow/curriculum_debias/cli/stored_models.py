"""Opening the stored model that `predict`, `evaluate` and `export` take."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy import transformers

from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.data.tokens import open_tokenizer, tokenize_examples
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.startup import pause_garbage_collection
from curriculum_debias.storage.records import read_record
lazy from curriculum_debias.models.download import find_backbone
lazy from curriculum_debias.models.hardware import choose_execution, keep_freed_memory
lazy from curriculum_debias.models.serialization import load_classifier
lazy from curriculum_debias.training import evaluation


class StoredModel:
    """A run directory, its `model/`, or an exported directory. Creating one imports no torch, so errors come early."""

    def __init__(self, path: Path) -> None:
        self.directory = (path if (path / "classifier.json").exists() else path / "model").resolve()
        if not (self.directory / "classifier.json").exists():
            raise StudyError(f"{path}: {_explain_missing_model(path)}")
        self.description = read_record(self.directory / "classifier.json")
        self.labels: list[str] = self.description["labels"]

    def get_text_columns(self, text_columns: list[str] | None) -> list[str]:
        training_columns: list[str] = self.description["text"]
        if text_columns and len(text_columns) != len(training_columns):
            raise StudyError(f"give --text once for each of the run's text columns: {', '.join(training_columns)}")
        return text_columns or training_columns

    def find_backbone_directory(self) -> Path:
        if self.description["method"]["kind"] == "full":
            return self.directory
        return find_backbone(self.description["backbone"], self.directory)

    def load_weights(self) -> None:
        """In fp32, so that the probabilities depend neither on the machine nor on whether the model was exported."""
        with pause_garbage_collection():
            keep_freed_memory()
            transformers.logging.disable_progress_bar()
            execution = choose_execution(TrainConfig(precision="fp32"))
            self.classifier = load_classifier(self.directory, self.find_backbone_directory(), execution)
        self.tokenizer = open_tokenizer(self.directory, self.description["max_length"])

    def compute_logits(self, examples: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the examples that have a text, and their logits. Call `load_weights` first."""
        tokens = tokenize_examples(self.tokenizer, examples)
        indices = np.flatnonzero(np.fromiter(map(any, examples), bool) & (tokens.lengths > 0))
        if not len(indices):
            return indices, np.zeros((0, len(self.labels)))
        return indices, evaluation.predict_logits(self.classifier, tokens.select(indices)).astype(np.float64)


def _explain_missing_model(path: Path) -> str:
    if not (path / "run.json").exists():
        return (
            "not a finished run's directory; expected results/STUDY/best or "
            "results/STUDY/runs/TASK/BACKBONE/METHOD/STRATEGY/seedN"
        )
    if {"network", "scored"} & read_record(path / "run.json")["settings"].keys():
        return "expected a text classifier, not a run on images or of a continual study"
    return "it kept no weights in model/; set keep_weights: true and run the study again"
