"""Finding out which methods a backbone supports, by trying each on its first layers."""

from pathlib import Path

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.errors import StudyError
from curriculum_debias.models.backbones import open_backbone
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.methods import apply_method
from curriculum_debias.models.parity import create_test_tokens, describe_error

LAYER_COUNT, MAX_LENGTH = 4, 16  # in a hybrid model, only every fourth layer may have attention
METHOD_SIZES = {"full": {}, "bitfit": {}, "adapter": {"width": 2}, "lora": {"rank": 2}, "adalora": {"rank": 2}}
METHOD_SIZES |= {"prefix": {"tokens": 2}, "prompt": {"tokens": 2}}


def check_architecture(model_type: str, name: str) -> None:
    if model_type not in MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES:
        raise StudyError(f"backbone {name}: transformers has no sequence classifier for its architecture, {model_type}")


def find_unsupported_methods(directory: Path, name: str) -> dict[str, str]:
    """The reason, by method kind."""
    reasons = {}
    for kind, sizes in METHOD_SIZES.items():
        try:
            _try_method(directory, MethodConfig(kind, 1e-3, **sizes))
        except Exception as error:  # transformers and peft have no common error for this
            if kind == "full":
                raise StudyError(f"backbone {name} does not run as a classifier ({describe_error(error)})") from error
            reasons[kind] = describe_error(error)
    return reasons


def _try_method(directory: Path, method: MethodConfig) -> None:
    stock, new_modules = open_backbone(directory, ["a", "b"], LAYER_COUNT)
    model = Classifier(apply_method(stock, method, new_modules, step_count=10), method, DeviceConfig(), MAX_LENGTH)
    weights = [weight for name, weight in model.trained.items() if not any(each in name for each in new_modules)]
    logits = model(create_test_tokens(stock.config, MAX_LENGTH))
    if all(gradient is None for gradient in torch.autograd.grad(logits.sum(), weights, allow_unused=True)):
        raise StudyError("no gradient reaches its weights")
