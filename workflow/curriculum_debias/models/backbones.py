"""Loading a pretrained model, and locating its parts whatever its architecture."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from torch import nn

from curriculum_debias.errors import StudyError
from curriculum_debias.models import LOAD_OPTIONS


def open_backbone(directory: Path, labels: list[str], max_layer_count: int | None = None) -> tuple[Any, list[str]]:
    """Return a stock classifier with a new head, and the names of the modules that are not pretrained."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(
        directory,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        problem_type="single_label_classification",  # the checkpoint's would make `pipeline` apply a sigmoid
    )
    if max_layer_count and getattr(config.get_text_config(), "num_hidden_layers", 0) > max_layer_count:
        with suppress(NotImplementedError):  # Funnel's is derived
            config.get_text_config().num_hidden_layers = max_layer_count
    model, loading_info = transformers.AutoModelForSequenceClassification.from_pretrained(
        directory,
        config=config,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
        **LOAD_OPTIONS,
    )
    head_names = list_head_names(model)
    # A checkpoint's own head may have the same shape, but it is trained on other labels.
    for module in (module for name in head_names for module in model.get_submodule(name).modules()):
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=0.02)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
    missing = {key.rpartition(".")[0] for key in loading_info["missing_keys"] if key.split(".")[0] not in head_names}
    if required := [name for name in missing if ".pooler" not in name]:
        raise StudyError(f"{directory}: the checkpoint has no weights for {min(required)}")
    return model, [*head_names, *missing]


def unwrap_peft_model(model: Any) -> Any:
    return model.get_base_model() if isinstance(model, peft.PeftModel) else model


def list_head_names(model: Any) -> list[str]:
    return [name for name, child in model.named_children() if child is not model.base_model and [*child.parameters()]]


def list_layers(module: nn.Module) -> list[Any]:
    """The transformer layers of a base model: the elements of its outermost module lists."""
    if isinstance(module, nn.ModuleList) and not any(isinstance(child, nn.ModuleList) for child in module):
        return [layer for layer in module if [*layer.children()]]
    return [layer for child in module.children() for layer in list_layers(child)]
