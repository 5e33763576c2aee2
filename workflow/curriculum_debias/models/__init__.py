"""Backbones, PEFT methods, and their execution on packed or padded batches. This module imports no torch."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import read_record

# By transformers' `model_type`. The tests cover every method on these; any other is tried when it is fetched.
TESTED_ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "distilbert", "gpt2", "llama")
ENCODER_DECODERS = ("bart", "t5")  # for continual studies
IMAGE_NETWORKS = ("cnn", "resnet18")
SUPPORT_FILE = "unsupported_methods.json"

# For every `from_pretrained`. By default, transformers downloads and runs kernels from the Hub on a GPU.
LOAD_OPTIONS = {"local_files_only": True, "use_safetensors": True, "use_kernels": False}


def uses_token_types(config: Any) -> bool:
    return getattr(config, "type_vocab_size", 0) > 1 and "roberta" not in config.model_type


def check_methods(backbone_directory: Path, name: str, kinds: Iterable[str]) -> None:
    """Accepts all `kinds` for a backbone that is not fetched yet."""
    reasons = read_record(path) if (path := backbone_directory / SUPPORT_FILE).exists() else {}
    if kind := next((kind for kind in kinds if kind in reasons), None):
        raise StudyError(f"backbone {name} does not support the method {kind} ({reasons[kind]})")
