"""A run's `model/`: peft's format where peft has the method, transformers' for `full`, else the trained weights."""

import json
import shutil
import warnings
from pathlib import Path

import peft
import transformers
from safetensors.torch import load_file, save_file

from curriculum_debias.config.serialization import deserialize_config, serialize_config
from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.tokenizer_files import TOKENIZER_FILE, insert_pair_separator, read_tokenizer
from curriculum_debias.models import LOAD_OPTIONS
from curriculum_debias.models.backbones import open_backbone
from curriculum_debias.models.card import create_model_card
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.methods import PEFT_KINDS
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import Record, read_record, write_record

DESCRIPTION = "classifier.json"
WEIGHTS = "trained.safetensors"


def save_classifier(model: Classifier, directory: Path, backbone_directory: Path, metadata: Record) -> None:
    """`metadata` has `cell`, `labels`, `text` columns, `max_length`, `precision`, `backbone` and `pair_separator`."""
    with write_atomically(directory) as temporary_path:
        temporary_path.mkdir()
        if model.method.kind in PEFT_KINDS:
            config = model.stock.active_peft_config
            config.base_model_name_or_path, config.revision = (
                metadata["backbone"]["model"],
                metadata["backbone"]["revision"],
            )
            # With its default for `save_embedding_layers`, peft would query the Hub.
            model.stock.save_pretrained(temporary_path, save_embedding_layers=False)
        elif model.method.kind == "full":
            model.stock.save_pretrained(temporary_path)
        else:
            save_file(model.get_training_state()["weights"], temporary_path / WEIGHTS)
        for file in backbone_directory.glob("tokenizer*.json"):
            shutil.copyfile(file, temporary_path / file.name)
        if separator := metadata.get("pair_separator"):
            _save_pair_separator(temporary_path, separator)
        (temporary_path / "README.md").write_text(create_model_card(model.method, model.stock, metadata), "utf-8")
        write_record(temporary_path / DESCRIPTION, {"method": serialize_config(model.method), **metadata})


def _save_pair_separator(directory: Path, separator: str) -> None:
    """transformers' generic class takes `tokenizer.json` as it is, where an architecture's own may rebuild it."""
    tokenizer = read_tokenizer(directory)
    insert_pair_separator(tokenizer, separator)
    tokenizer.save(str(directory / TOKENIZER_FILE))
    config_path = directory / "tokenizer_config.json"
    config = json.loads(config_path.read_bytes()) | {"tokenizer_class": "PreTrainedTokenizerFast"}
    config_path.write_text(json.dumps(config, indent=2))


def load_classifier(directory: Path, backbone_directory: Path, execution: DeviceConfig) -> Classifier:
    metadata = read_record(directory / DESCRIPTION)
    method = deserialize_config(MethodConfig, metadata["method"])
    if method.kind in PEFT_KINDS:
        with warnings.catch_warnings():  # peft reports AdaLoRA's pruned ranks as unmatched, and then applies them
            warnings.filterwarnings("ignore", "The following rank_pattern keys")
            stock = peft.PeftModel.from_pretrained(open_backbone(backbone_directory, metadata["labels"])[0], directory)
    elif method.kind == "full":
        stock = transformers.AutoModelForSequenceClassification.from_pretrained(directory, **LOAD_OPTIONS)
    else:
        model = Classifier.create(backbone_directory, metadata["labels"], method, 1, execution, metadata["max_length"])
        model.load_training_state({"weights": load_file(directory / WEIGHTS)})
        return model.eval()
    return Classifier(stock, method, execution, metadata["max_length"]).eval()
