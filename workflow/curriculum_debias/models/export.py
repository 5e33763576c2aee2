"""Self-contained copies of a stored classifier, for use without this package."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import transformers

from curriculum_debias.config.serialization import serialize_config
from curriculum_debias.errors import StudyError
from curriculum_debias.models import uses_token_types
from curriculum_debias.models.card import create_model_card
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.serialization import DESCRIPTION
from curriculum_debias.storage.records import Record, read_record, write_record

MERGEABLE_KINDS = ("full", "lora", "adalora", "bitfit")
BACKBONE_DIRECTORY = "backbone"
LOGIT_TOLERANCE = 1e-3


def export_classifier(
    classifier: Classifier,
    model_directory: Path,
    backbone_directory: Path,
    output_directory: Path,
    probe: Sequence[str],
    expected_logits: np.ndarray,
) -> None:
    """`classifier` was loaded from `model_directory`, and is unusable afterwards.

    A merged model must give `expected_logits` for the example `probe` in a stock `pipeline`.
    """
    description, method = read_record(model_directory / DESCRIPTION), classifier.method
    backbone = {key: description["backbone"][key] for key in ("model", "revision", "weights")}
    if method.kind in MERGEABLE_KINDS:
        _save_merged_model(classifier, model_directory, output_directory, description)
        _check_pipeline(output_directory, probe, expected_logits)
        method = replace(method, kind="full", rank=0)
    else:
        shutil.copytree(model_directory, output_directory)
        shutil.copytree(backbone_directory, output_directory / BACKBONE_DIRECTORY)
        backbone |= {"copy": BACKBONE_DIRECTORY, "directory": BACKBONE_DIRECTORY}
    description |= {"method": serialize_config(method), "backbone": backbone}
    write_record(output_directory / DESCRIPTION, description)
    card = create_model_card(method, classifier.stock, description, is_merged=method.kind == "full")
    (output_directory / "README.md").write_text(card, "utf-8")


def _save_merged_model(
    classifier: Classifier, model_directory: Path, output_directory: Path, description: Record
) -> None:
    model: Any = classifier.stock
    if classifier.method.kind in ("lora", "adalora"):
        model = model.merge_and_unload()
    if classifier.method.kind == "bitfit":  # it adds the biases that Llama lacks by default
        model.config.update({key: True for key in ("attention_bias", "mlp_bias") if hasattr(model.config, key)})
    _save_pipeline_tokenizer(model, model_directory, output_directory, description["max_length"])
    model.save_pretrained(output_directory)


def _save_pipeline_tokenizer(model: Any, source_directory: Path, output_directory: Path, max_length: int) -> None:
    """Save a tokenizer whose defaults match training's, and set the `pad_token_id` that a padded batch needs."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        source_directory,
        local_files_only=True,
        model_max_length=max_length,
        split_special_tokens=True,
        padding_side="right",
        model_input_names=["input_ids", *["token_type_ids"] * uses_token_types(model.config), "attention_mask"],
    )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model.config.pad_token_id = tokenizer.pad_token_id
    tokenizer.save_pretrained(output_directory)


def _check_pipeline(directory: Path, probe: Sequence[str], expected_logits: np.ndarray) -> None:
    pipeline = transformers.pipeline("text-classification", str(directory), device="cpu")
    example = dict(zip(("text", "text_pair"), probe, strict=False))
    (results,) = pipeline([example], truncation=True, top_k=None, function_to_apply="none")
    logits = [result["score"] for result in sorted(results, key=lambda x: pipeline.model.config.label2id[x["label"]])]
    if (difference := np.abs(logits - expected_logits).max()) > LOGIT_TOLERANCE:
        raise StudyError(
            f"stock {type(pipeline.model).__name__} cannot represent this model: its logits differ by "
            f"{difference:.2g}, so nothing was exported; use `predict`, or train with the method lora or full"
        )
