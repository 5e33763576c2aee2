"""Methods, strategies and backbones: a predefined entry with the study's overrides."""

import json
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import make_dataclass
from typing import Any

from pydantic import PydanticUserError

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.settings import (
    RATE_SEPARATOR,
    BackboneConfig,
    MethodConfig,
    ScoreKind,
    StrategyConfig,
    StrictConfig,
)
from curriculum_debias.config.validation import check_known_name, validate_value
from curriculum_debias.errors import StudyError
from curriculum_debias.registry import list_strategies
from curriculum_debias.storage.records import Record


def list_presets(section: str) -> Mapping[str, Any]:
    """The names that `section` of a study file can use without defining them."""
    return list_strategies() if section == "strategies" else load_catalogue()[section]


def resolve_base(section: str, name: str, raw_value: Any) -> tuple[str, Any, Record]:
    """An entry's base (itself, unless it names another), that base's definition or {}, and the entry's overrides."""
    overrides = dict(validate_value(dict[str, Any], raw_value or {}, f"{section}.{name}"))
    if "base" in overrides:
        check_known_name(overrides["base"], list_presets(section), f"{section}.{name}.base")
    base = overrides.pop("base", name)
    if section in ("methods", "strategies") and base not in list_presets(section):
        raise StudyError(f"{section}.{name}: a new name needs a base, one of {', '.join(list_presets(section))}")
    return base, list_presets(section).get(base, {}), overrides


def resolve_method(name: str, raw_value: Any) -> dict[str, MethodConfig]:
    """By name. A list of learning rates gives one method for each."""
    config_key, (kind, defaults, overrides) = f"methods.{name}", resolve_base("methods", name, raw_value)
    _check_keys(overrides, defaults, kind, config_key)
    values = {"kind": kind, **defaults, **overrides}
    if not isinstance(rates := values["learning_rate"], list):
        return {name: validate_value(MethodConfig, values, config_key)}
    if not rates:
        raise StudyError(f"{config_key}.learning_rate: the list is empty")
    methods = [validate_value(MethodConfig, values | {"learning_rate": rate}, config_key) for rate in rates]
    return {f"{name}{RATE_SEPARATOR}{method.learning_rate}": method for method in methods}


def resolve_strategy(name: str, raw_value: Any = None) -> StrategyConfig:
    config_key, (kind, entry, overrides) = f"strategies.{name}", resolve_base("strategies", name, raw_value)
    fields = [(field.name, field.type, copy(field)) for field in entry.list_options()]
    _check_keys(overrides, [*["scores"] * bool(entry.scores), *(field[0] for field in fields)], kind, config_key)
    scores = overrides.pop("scores", entry.scores)
    if entry.scores and scores is None:
        raise StudyError(f"{config_key}.scores: {kind} needs scores")
    try:
        schema = make_dataclass("Options", fields, bases=(StrictConfig,), module=entry.strategy_class.__module__)
        options = validate_value(schema, entry.defaults | overrides, config_key)
        json.dumps(vars(options))
    except (TypeError, PydanticUserError) as error:
        raise StudyError(
            f"{config_key}: the annotated attributes of {entry.strategy_class.__name__} are its options, so each must "
            "be a number, a string, a Boolean, None, or a list or dict of those"
        ) from error
    return StrategyConfig(kind, validate_value(ScoreKind | None, scores, f"{config_key}.scores"), vars(options))


def resolve_backbone(name: str, raw_value: Any) -> BackboneConfig:
    entry = {"model": raw_value} if isinstance(raw_value, str) else raw_value
    _, defaults, overrides = resolve_base("backbones", name, entry)
    if overrides.get("model", defaults.get("model")) != defaults.get("model"):
        defaults = {}  # another model's revision and size do not carry over
    return validate_value(BackboneConfig, defaults | overrides, f"backbones.{name}")


def _check_keys(overrides: Record, known_keys: Collection[str], kind: str, config_key: str) -> None:
    for key in overrides.keys() - known_keys:
        raise StudyError(f"{config_key}.{key}: unknown key; {kind} takes {', '.join(known_keys) or 'none'}")
