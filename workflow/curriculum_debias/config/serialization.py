"""The stored form of settings. Fingerprints hash it, so it does not follow the dataclasses' order or defaults."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, get_args

from curriculum_debias.config.runs import RunKey, TrainJobConfig
from curriculum_debias.config.settings import (
    AuxiliaryConfig,
    HypernetworkConfig,
    MethodConfig,
    PlantConfig,
    ShortcutConfig,
    SplitConfig,
    StrategyConfig,
    TrainConfig,
)
from curriculum_debias.storage.records import Record


@dataclass(frozen=True)
class StoredFields:
    """Never edit an entry. Append a new setting to `implicit`, with the value that reproduces earlier results."""

    explicit: str  # always stored, in this order
    implicit: Record = field(default_factory=dict)  # omitted at these values, and restored to them


STORED_FIELDS: dict[type, StoredFields] = {
    TrainConfig: StoredFields(
        "stages stage_size batch_size max_length warmup decay weight_decay max_grad_norm device precision compile "
        "curve_points curve_examples",
        {"optimizer": "adamw", "momentum": 0.9, "drops": (), "forgetting": False, "class_balance": 0.0},
    ),
    AuxiliaryConfig: StoredFields("backbone epochs learning_rate"),
    MethodConfig: StoredFields("kind learning_rate rank width tokens"),
    SplitConfig: StoredFields(
        "source text label labels merge group rows max_rows bytes_literals marker",
        {"folder": None, "threshold": None, "encoding": None}
        | {"sources": [], "sha256": None, "identity": None, "optional": False},
    ),
    ShortcutConfig: StoredFields("rule label"),
    PlantConfig: StoredFields("agreement markers"),
    HypernetworkConfig: StoredFields(
        "width logit_width hidden sample regularisation ewc encoder bihnet_rate adapter_rate full_rate",
        {"layout": "layer_output", "restrict_vocabulary": False},
    ),
    RunKey: StoredFields("task backbone method strategy seed"),
    TrainJobConfig: StoredFields(
        "train method strategy auxiliary subsets plant data cell text roles has_groups keep_weights",
        {"flip": 0, "permute": False, "study_train": None, "network": None, "training_digest": None}
        | {"label_column": None, "label_mapping": None},
    ),
}
# Format 1 stored these options for every strategy, with these values where the strategy has no such option.
EXPLICIT_OPTIONS = {"alpha": 0.0, "beta": 0.0, "gamma": 0.0, "final_exponent": 1.0, "ce_weight": 0.0}
IMPLICIT_OPTIONS = {"ceiling": 1.0, "doubt": 0.0, "share": 0.0, "scheme": "binary"}


def serialize_config(config: Any) -> Record:
    """A field that STORED_FIELDS does not list is always stored, last."""
    if isinstance(config, StrategyConfig):
        values = {"kind": config.kind, "scores": config.scores} | EXPLICIT_OPTIONS | IMPLICIT_OPTIONS | config.options
        return _omit_values(values, IMPLICIT_OPTIONS)
    stored = STORED_FIELDS[type(config)]
    names = dict.fromkeys([*stored.explicit.split(), *stored.implicit, *(each.name for each in fields(config))])
    values = _omit_values({name: getattr(config, name) for name in names}, stored.implicit)
    return {name: serialize_config(value) if is_dataclass(value) else value for name, value in values.items()}


def deserialize_config[Config](config_class: type[Config], record: Record) -> Config:
    """Nested configs are restored too. Keys that `config_class` has no field for are ignored."""
    values = STORED_FIELDS.get(config_class, StoredFields("")).implicit | record
    if config_class is StrategyConfig:
        values = {"kind": values.pop("kind"), "scores": values.pop("scores"), "options": IMPLICIT_OPTIONS | values}
    arguments = {}
    for name, nested_class in _list_nested_classes(config_class).items():
        if name in values:
            value = values[name]
            arguments[name] = deserialize_config(nested_class, value) if nested_class and value else value
    return config_class(**arguments)


def list_strategy_options(config: StrategyConfig) -> Record:
    """Its options, without the placeholders of format 1. This needs no plugin to be loaded."""
    return _omit_values(config.options, EXPLICIT_OPTIONS | IMPLICIT_OPTIONS)


def _omit_values(values: Record, omitted: Record) -> Record:
    return {name: value for name, value in values.items() if (name, value) not in omitted.items()}


def _list_nested_classes(config_class: Any) -> dict[str, Any]:
    """For each field, the dataclass that it holds, as in `TrainConfig | None`, or None."""
    return {
        each.name: next(filter(is_dataclass, (each.type, *get_args(each.type))), None) for each in fields(config_class)
    }
