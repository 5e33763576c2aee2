"""A task of a study file, completed from the catalogue and validated."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum_debias.config.downloads import CONVERSION_KEYS, is_downloaded, list_sources
from curriculum_debias.config.presets import resolve_base
from curriculum_debias.config.schema import Names, TaskConfig
from curriculum_debias.config.settings import HOLDOUT_SPLIT, Source, SplitConfig, TrainConfig
from curriculum_debias.config.split_sources import (
    GENERATED_PREFIX,
    fill_placeholder,
    locate_in_data_dir,
    select_sources,
)
from curriculum_debias.config.validation import check_name, validate_value
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record

RESERVED_SPLITS = ("train", "biased", "unbiased")
SHARED_BY_SPLITS = ("text", "label", "labels", "encoding")
# Any other predefined name yields to a user's own task of that name.
ALWAYS_PREDEFINED = ("mnli", "fever", "qqp", "sst2")


def resolve_task(name: str, raw_value: Any, data_dir: Path | None, training: Record) -> TaskConfig:
    """`training` is what the study sets under `train`."""
    config_key = f"tasks.{name}"
    base, defaults, overrides = resolve_base("tasks", name, raw_value)
    is_complete = {"train", "label"} <= overrides.keys() and overrides.keys() & {"text", "image"}
    if is_complete and "base" not in raw_value and name not in ALWAYS_PREDEFINED:
        defaults = {}
    has_custom_rows = isinstance(train := overrides.get("train"), str) or (
        isinstance(train, dict) and "source" in train
    )
    merged: Record = defaults | ({"first_draw": 0} if has_custom_rows else {}) | overrides
    is_benchmark = defaults and not is_complete and not (has_custom_rows and base != name)
    merged.setdefault("remove_overlap", not is_benchmark)
    if "image" in merged:
        if "text" in merged or merged.get("plant") or merged.get("shortcut"):
            raise StudyError(f"{config_key}: a task with images has no text, plant or shortcut")
        merged |= {"text": validate_value(str, merged["image"], f"{config_key}.image"), "image": True}
    changes = validate_value(dict[str, Any], overrides.get("training") or {}, f"{config_key}.training")
    merged["training"] = validate_value(
        TrainConfig, defaults.get("training", {}) | training | changes, f"{config_key}.training"
    )
    if "text" in merged:
        merged["text"] = validate_value(Names, merged["text"], f"{config_key}.text")
    shared = {key: merged[key] for key in SHARED_BY_SPLITS if key in merged} | {"task": base}
    if "train" in merged:
        merged["train"] = _resolve_split(
            defaults.get("train", {}), overrides.get("train", {}), shared, data_dir, f"{config_key}.train"
        )
    for role in ("id", "ood"):
        predefined_splits = defaults.get(role, {}) if overrides.get(role, {}) is not None else {}
        custom_splits = validate_value(dict[str, Any], overrides.get(role) or {}, f"{config_key}.{role}")
        splits = {
            key: _resolve_split(
                predefined_splits.get(key, {}),
                custom_splits.get(key, {}),
                shared,
                data_dir,
                f"{config_key}.{role}.{key}",
            )
            for key in predefined_splits | custom_splits
        }
        merged[role] = {key: split for key, split in splits.items() if split is not None}
    if merged.get("holdout") is not None and "train" in merged:
        if HOLDOUT_SPLIT in merged["id"]:
            raise StudyError(f"{config_key}.holdout: it makes the split {HOLDOUT_SPLIT}, and the task has one already")
        merged["id"] = {HOLDOUT_SPLIT: merged["train"], **merged["id"]}
    if not merged["id"]:
        del merged["id"]
    task: TaskConfig = validate_value(TaskConfig, merged, config_key)
    if task.train.source.startswith(GENERATED_PREFIX):
        task = task.model_copy(update={"remove_overlap": False})
    if task.plant and not any(split.marker for split in task.ood.values()):
        first = next(iter(task.id.values()))
        marked = {"random": replace(first, marker="random"), "reversed": replace(first, marker="reversed")}
        task = task.model_copy(update={"ood": task.ood | marked})
    _check_task(task, config_key)
    return task


def _resolve_split(
    predefined: Record, raw_value: Any, shared: Record, data_dir: Path | None, config_key: str
) -> Record | None:
    if raw_value is None:
        return None
    overrides = dict(
        validate_value(dict[str, Any], {"source": raw_value} if isinstance(raw_value, str) else raw_value, config_key)
    )
    if "text" in overrides:
        overrides["text"] = validate_value(Names, overrides["text"], f"{config_key}.text")
    split = shared | fill_placeholder(predefined, "{task}", shared["task"])
    del split["task"]
    local, local_folder = split.pop("local", None), split.pop("local_folder", None)
    if "source" in overrides:
        split = {key: value for key, value in split.items() if key not in ("rows", "identity", "optional")}
    elif local and data_dir:
        split |= locate_in_data_dir(split, data_dir, local, local_folder)
    split |= overrides
    if predefined and split.get("optional"):
        split.setdefault("source", "")
    if isinstance(split.get("source"), list | dict):
        split |= select_sources(_validate_sources(split["source"], f"{config_key}.source"))
    return split


def _validate_sources(raw_value: list[Any] | Record, config_key: str) -> list[Source]:
    entries = raw_value if isinstance(raw_value, list) else [raw_value]
    if not entries:
        raise StudyError(f"{config_key}: the list of sources is empty")
    sources = [{"source": entry} if isinstance(entry, str) else entry for entry in entries]
    for index, source in enumerate(sources):
        if isinstance(source, dict) and "text" in source:
            sources[index] = source | {"text": validate_value(Names, source["text"], f"{config_key}[{index}].text")}
    return validate_value(list[Source], sources, config_key)


def _check_split(split: SplitConfig, role: str, config_key: str) -> None:
    if split.optional and role != "ood":
        raise StudyError(f"{config_key}.optional: only an ood split can be optional")
    if split.sha256 and split.sources:
        raise StudyError(f"{config_key}.sha256: with several sources, give each source its own sha256")
    for source in list_sources(split):
        if not re.fullmatch("[0-9a-fA-F]{64}", source.get("sha256", "0" * 64)):
            raise StudyError(f"{config_key}.sha256: expected 64 hexadecimal digits, not {source['sha256'][:70]!r}")
        if len(source.get("text", split.text)) != len(split.text):
            raise StudyError(f"{config_key}: `text` of {source['source']} must name {len(split.text)} columns")
        if source.keys() & {"separator", "columns"} and not ("label_source" in source and source.get("separator", 1)):
            raise StudyError(f"{config_key}: parallel files need a label_source and a separator that is not empty")
    try:
        "".encode(split.encoding or "utf-8")
    except (LookupError, ValueError):
        raise StudyError(f"{config_key}.encoding: unknown encoding {split.encoding!r}; try cp1252 or utf-16") from None


def _check_task(task: TaskConfig, config_key: str) -> None:
    names = [*task.id, *task.ood]
    for name in names:
        if check_name(name, config_key) in RESERVED_SPLITS or names.count(name) > 1:
            raise StudyError(f"{config_key}: the split name {name!r} is taken; choose another")
    for name, (role, split) in task.list_splits().items():
        _check_split(split, role, f"{config_key}.train" if name == "train" else f"{config_key}.{role}.{name}")
        if len(split.text) != len(task.train.text):
            raise StudyError(
                f"{config_key}: {name} has {len(split.text)} text columns, and train {len(task.train.text)}"
            )
        if split.label in split.text:
            raise StudyError(f"{config_key}: {split.label!r} is both the label and a text column of {name}")
        if split.marker and not task.plant:
            raise StudyError(f"{config_key}: {name} sets a marker, but the task has no plant")
    if task.permute and not task.image:
        raise StudyError(f"{config_key}.permute: only a task with `image` can permute its pixels")
    if task.image and any(split.merge or split.group for _, split in task.list_splits().values()):
        raise StudyError(f"{config_key}: a split of images has no merge or group")
    for name, (_, split) in task.list_splits().items():
        is_parquet = all(
            ".parquet" in each["source"].lower() and not each.keys() & CONVERSION_KEYS for each in list_sources(split)
        )
        if task.image and is_downloaded(split) and not is_parquet:
            raise StudyError(
                f"{config_key}: images are downloaded only as Parquet; fetch {name} by hand and give its path"
            )
    if not all(0 < fraction < 1 for fraction in task.training.drops):
        raise StudyError(f"{config_key}: `drops` must be fractions of the steps, between 0 and 1")
    if task.shortcut and task.shortcut.rule == "overlap" and len(task.train.text) != 2:
        raise StudyError(f"{config_key}.shortcut: the overlap rule needs two text columns")
