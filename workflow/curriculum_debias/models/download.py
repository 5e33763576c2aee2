"""Copying a backbone to a directory from which every later job can read it offline."""

__lazy_modules__ = ["huggingface_hub", "huggingface_hub.errors", "transformers", "curriculum_debias.models.support"]

import json
import math
import os
import shutil
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import GatedRepoError
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from curriculum_debias.config.settings import BUILT_IN_PREFIX, BackboneConfig
from curriculum_debias.data.tokenizer_files import find_highest_token_id
from curriculum_debias.errors import StudyError
from curriculum_debias.models import ENCODER_DECODERS, IMAGE_NETWORKS, SUPPORT_FILE, TESTED_ARCHITECTURES
from curriculum_debias.models.support import check_architecture, find_unsupported_methods
from curriculum_debias.storage.files import hash_file, write_atomically
from curriculum_debias.storage.records import Record, read_record, write_record

WEIGHTS = ["model*.safetensors", "model.safetensors.index.json"]
METADATA_FILES = ["config.json", "tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]
ORIGIN = "origin.json"
# With any of these, a model is not the stock classifier of its architecture. `auto_map` is remote code.
UNSUPPORTED_KEYS = ("auto_map", "quantization_config", "position_embedding_type", "is_decoder", "add_cross_attention")
ROBERTA_FAMILY = ("roberta", "camembert", "data2vec", "ibert", "longformer", "luke", "mpnet", "xmod")


def fetch_backbone(backbone: BackboneConfig, directory: Path, generates: bool = False) -> None:
    """A backbone that `generates` is an encoder-decoder, for a continual study."""
    if backbone.model.startswith(BUILT_IN_PREFIX):
        if backbone.model.removeprefix(BUILT_IN_PREFIX) not in IMAGE_NETWORKS:
            raise StudyError(f"backbone {backbone.model}: the built-in networks are {', '.join(IMAGE_NETWORKS)}")
        write_record(directory / ORIGIN, {"model": backbone.model, "revision": None, "weights": []})
        return
    local = Path(backbone.model).expanduser()
    is_local = local.is_dir()
    source = local if is_local else _download_snapshot(backbone, ["config.json"])
    if not (source / "config.json").exists():
        raise StudyError(f"backbone {backbone.model}: it has no config.json")
    config = json.loads((source / "config.json").read_bytes())
    architecture = config.get("model_type")
    if generates and architecture not in ENCODER_DECODERS:
        raise StudyError(f"backbone {backbone.model}: its architecture is {architecture}; use one of bart, t5")
    if needs_trial := not generates and architecture not in TESTED_ARCHITECTURES:
        check_architecture(architecture, backbone.model)
    if keys := [key for key in UNSUPPORTED_KEYS if config.get(key) not in (None, False, "absolute", "rotary")]:
        raise StudyError(f"backbone {backbone.model}: its config.json sets {keys[0]}, which is not supported")
    if not is_local:
        source = _download_snapshot(backbone, WEIGHTS + METADATA_FILES)
    if not any(source.glob(WEIGHTS[0])):
        raise StudyError(f"backbone {backbone.model}: it has no safetensors weights, and pickles are not loaded")
    with write_atomically(directory) as temporary_path:
        temporary_path.mkdir()
        for pattern in [*WEIGHTS, "config.json"]:
            for file in source.glob(pattern):
                shutil.copyfile(file, temporary_path / file.name)
        _save_tokenizer(source, temporary_path, backbone.model)
        if needs_trial:
            write_record(temporary_path / SUPPORT_FILE, find_unsupported_methods(temporary_path, backbone.model))
        name, revision = (os.path.relpath(local), None) if is_local else (backbone.model, source.name)
        origin = {"model": name, "revision": revision, "weights": _hash_weights(temporary_path)}
        write_record(temporary_path / ORIGIN, origin)


def _hash_weights(directory: Path) -> list[str]:
    return [hash_file(file) for file in sorted(directory.glob(WEIGHTS[0]))]


def describe_backbone(backbone_directory: Path, model_directory: Path) -> Record:
    """For a stored model. `copy`, and `directory` for a local backbone, are relative to `model_directory`."""
    origin = read_record(backbone_directory / ORIGIN)
    paths = {"copy": backbone_directory}
    if not origin["revision"]:
        paths["directory"], origin["model"] = Path(origin["model"]), os.path.relpath(origin["model"])
    return origin | {key: os.path.relpath(path.resolve(), model_directory.resolve()) for key, path in paths.items()}


def find_backbone(origin: Record, model_directory: Path) -> Path:
    """The weights that a stored model was trained on: the study's copy, or else from where that was fetched."""
    for directory in _list_relocations(origin["copy"], model_directory):
        if (directory / ORIGIN).exists() and read_record(directory / ORIGIN)["weights"] == origin["weights"]:
            return directory
    backbone = BackboneConfig(origin["model"], origin["revision"])
    if backbone.revision:
        sources = [_download_snapshot(backbone, [*WEIGHTS, "config.json"])]
    else:
        sources = _list_relocations(origin.get("directory", backbone.model), model_directory)
    for directory in sources:
        if _hash_weights(directory) == origin["weights"]:
            return directory
    raise StudyError(f"backbone {backbone.model}: it no longer holds the weights that this run was trained on")


def _list_relocations(path: str, model_directory: Path) -> list[Path]:
    """`path` from the model's directory, then each suffix of it under each ancestor, in case they moved together."""
    parts, start = Path(path).parts, model_directory.resolve()
    moved = (parent.joinpath(*parts[index:]) for parent in start.parents for index in range(1, len(parts)))
    return [directory for directory in (start / path, *moved) if directory.is_dir()]


def _download_snapshot(backbone: BackboneConfig, patterns: list[str]) -> Path:
    try:
        return Path(snapshot_download(backbone.model, revision=backbone.revision, allow_patterns=patterns))
    except GatedRepoError as error:
        raise StudyError(
            f"backbone {backbone.model} is gated: accept its licence on huggingface.co, then set HF_TOKEN"
        ) from error
    except (OSError, ValueError) as error:
        raise StudyError(
            f"backbone {backbone.model}: not a directory, and its download failed ({type(error).__name__}); "
            "check the name and the network, and set HF_TOKEN if it is gated or private"
        ) from error


def _save_tokenizer(source: Path, target: Path, name: str) -> None:
    """Write a `tokenizer.json`, which old checkpoints lack, so that tokenizing needs no transformers."""
    tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=True, trust_remote_code=False)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise StudyError(f"backbone {name}: it has no tokenizer files that convert to a tokenizer.json")
    tokenizer.save_pretrained(target)


def check_length(directory: Path, name: str, max_length: int, virtual_tokens: int) -> None:
    config = json.loads((directory / "config.json").read_bytes())
    limit = config.get("n_positions") or config.get("max_position_embeddings", math.inf)  # T5 has no limit
    if any(part in config["model_type"] for part in ROBERTA_FAMILY):
        limit -= config.get("pad_token_id", 1) + 1  # its positions start after the padding index
    if max_length + virtual_tokens > limit:
        extra = f" and {virtual_tokens} virtual tokens" if virtual_tokens else ""
        raise StudyError(f"train.max_length: {max_length} tokens{extra} exceed the {limit} positions of {name}")


def check_vocabulary(directory: Path, name: str, tokenizer: Tokenizer) -> None:
    embedding_count = json.loads((directory / "config.json").read_bytes()).get("vocab_size", math.inf)
    if (highest_id := find_highest_token_id(tokenizer)) >= embedding_count:
        raise StudyError(
            f"backbone {name}: its tokenizer has ids up to {highest_id:,}, but the model has {embedding_count:,} "
            "embeddings; use the model's own tokenizer, or call resize_token_embeddings and save the model again"
        )
