"""Checking a study file, and completing it from the catalogue."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from curriculum_debias.config.missing_tasks import omit_missing_tasks
from curriculum_debias.config.presets import list_presets, resolve_backbone, resolve_method, resolve_strategy
from curriculum_debias.config.schema import CROSSFIT_SEEDS, ContinualConfig, StudyConfig, StudyFile, TaskConfig
from curriculum_debias.config.settings import BUILT_IN_PREFIX, SplitConfig, StrategyConfig
from curriculum_debias.config.split_sources import fill_placeholder
from curriculum_debias.config.tasks import resolve_task
from curriculum_debias.config.validation import check_known_name, check_name, validate_value
from curriculum_debias.errors import StudyError
from curriculum_debias.registry import list_strategies, load_plugins
from curriculum_debias.storage.records import Record

DRAW_PLACEHOLDER = "{draw}"


def load_study(config: Mapping[str, Any]) -> StudyConfig:
    study: StudyFile = validate_value(StudyFile, config, "")
    check_name(study.study, "study")
    if study.study == "published":
        raise StudyError("study: `published` is the directory of published results; choose another name")
    if bool(study.grid) == bool(study.continual):
        raise StudyError("grid: a study needs either a grid, with one entry or more, or a `continual` section")
    study = omit_missing_tasks(study)
    load_plugins(study.plugins)
    training = {key: getattr(study.train, key) for key in config.get("train", {})}
    tasks = _resolve_section(study, "tasks", partial(resolve_task, data_dir=study.data_dir, training=training))
    backbones = _resolve_section(study, "backbones", resolve_backbone)
    variants = _resolve_section(study, "methods", resolve_method)  # one for each of a method's learning rates
    strategies = _resolve_section(study, "strategies", resolve_strategy)
    if any(strategy.scores == "own_forgetting" for strategy in strategies.values()):
        strategies.setdefault("vanilla", resolve_strategy("vanilla"))
    sections: Record = {
        "tasks": _fit_tasks_to_stream(tasks, study, study.continual) if study.continual else tasks,
        "backbones": backbones,
        "methods": {name: method for methods in variants.values() for name, method in methods.items()},
        "strategies": strategies,
        "grid": [
            grid.model_copy(update={"methods": [variant for name in grid.methods for variant in variants[name]]})
            for grid in study.grid
        ],
    }
    resolved = StudyConfig.model_construct(**dict(study) | sections)
    _check_grid(resolved)
    return resolved


def _resolve_section[Config](
    study: StudyFile, section: str, resolve: Callable[[str, Any], Config]
) -> dict[str, Config]:
    """The entries that the study uses. Unused ones are validated too."""
    entries = getattr(study, section)
    used = {name: f"grid[{i}].{section}" for i, grid in enumerate(study.grid) for name in getattr(grid, section)}
    used = _list_names_outside_grid(study, section) | used
    for name, config_key in used.items():
        check_known_name(name, [*entries, *list_presets(section)], config_key)
    resolved = {check_name(name, section): resolve(name, entries.get(name)) for name in [*entries, *used]}
    return {name: resolved[name] for name in used}


def _list_names_outside_grid(study: StudyFile, section: str) -> dict[str, str]:
    """Each name, with the key of the study file that uses it."""
    if section == "backbones":
        key = "continual" if study.continual else "auxiliary"
        return {getattr(study, key).backbone: f"{key}.backbone"}
    if section == "tasks" and study.continual:
        return {name: f"continual.{key}" for key in ("stream", "few_shot") for name in getattr(study.continual, key)}
    return {}


def _fit_tasks_to_stream(
    resolved_tasks: dict[str, TaskConfig], study: StudyFile, continual: ContinualConfig
) -> dict[str, TaskConfig]:
    """Each keeps one evaluation split. A few-shot task becomes one task for each draw, named `<task>.<draw>`."""
    names, tasks = [*continual.stream, *continual.few_shot], {}
    if continual.sampling == "crossfit" and continual.draws > len(CROSSFIT_SEEDS):
        raise StudyError(f"continual.draws: CrossFit has {len(CROSSFIT_SEEDS)} draws, not {continual.draws}")
    for name in continual.tuning.tasks if continual.tuning else []:
        if name not in continual.stream:
            raise StudyError(f"continual.tuning.tasks: {name} is not in continual.stream; only upstream tasks tune")
    for name, task in resolved_tasks.items():
        if names.count(name) > 1:
            raise StudyError(f"continual: the task {name} is named twice")
        if task.image or task.plant:
            raise StudyError(f"tasks.{name}: a continual study takes no images and plants no shortcuts")
        if len(task.id) > 1:
            raise StudyError(f"tasks.{name}: a continual study scores one id split, and it has {', '.join(task.id)}")
        if "bihnet_mtl" in continual.methods and name in continual.stream and task.training != study.train:
            raise StudyError(f"tasks.{name}.training: bihnet_mtl trains on all tasks at once, with the study's `train`")
        key, split = next(iter(task.id.items()))
        if split.merge:
            raise StudyError(f"tasks.{name}.id.{key}: answers are matched exactly, so labels cannot be merged")
        split = replace(split, max_rows=split.max_rows or continual.max_evaluation_rows)
        is_capped = name in continual.stream and continual.sampling != "crossfit"
        max_row_count = round(continual.max_rows / (1 - (task.holdout or 0))) if is_capped else None
        train = replace(task.train, max_rows=task.train.max_rows or max_row_count)
        draws = [(name, 0)] if name in continual.stream else [(f"{name}.{i}", i) for i in range(continual.draws)]
        for draw_name, draw in draws:
            if draw_name in tasks:
                raise StudyError(f"continual: {draw_name} is both a task and a draw of another; rename it")
            draw_split = _fill_draw(train, task.first_draw + draw)
            test = replace(draw_split, max_rows=continual.max_evaluation_rows) if task.holdout else split
            changes = {"train": draw_split, "id": {key: test}, "ood": {}, "shortcut": None}
            tasks[draw_name] = task.model_copy(update=changes)
    return tasks


def _fill_draw(split: SplitConfig, draw: int) -> SplitConfig:
    return SplitConfig(**fill_placeholder(vars(split), DRAW_PLACEHOLDER, str(draw)))


def _check_grid(study: StudyConfig) -> None:
    for index, grid in enumerate(study.grid):
        for name in grid.tasks:
            task, config_key = study.tasks[name], f"grid[{index}]: {name}"
            if DRAW_PLACEHOLDER in task.train.source:
                raise StudyError(f"{config_key} is a few-shot task, for a continual study")
            for backbone in grid.backbones:
                if study.backbones[backbone].model.startswith(BUILT_IN_PREFIX) != task.image:
                    input_kind = "images" if task.image else "texts"
                    raise StudyError(f"{config_key} has {input_kind}, which {backbone} cannot read")
            if task.image and any(study.methods[method].kind != "full" for method in grid.methods):
                raise StudyError(f"{config_key} has images, whose networks train from scratch: use the method full")
            for strategy in grid.strategies:
                _check_strategy(task, strategy, study.strategies[strategy], config_key)


def _check_strategy(task: TaskConfig, name: str, strategy: StrategyConfig, config_key: str) -> None:
    strategy_class = list_strategies()[strategy.kind].strategy_class
    uses_own_events = strategy.scores == "own_forgetting"
    if task.image and not strategy_class.supports_images:
        raise StudyError(f"{config_key} has images, and {name} needs texts: choose another strategy")
    if task.image and strategy.scores and not uses_own_events:
        raise StudyError(f"{config_key} has images, so {name} needs `scores: own_forgetting`")
    if not task.training.forgetting and (uses_own_events or strategy_class.shuffles_gradients):
        raise StudyError(f"{config_key} records no forgetting, which {name} needs: set train.forgetting")
    if uses_own_events and task.training.stage_size:
        raise StudyError(f"{config_key}: {name} needs every example drawn in each stage: remove stage_size")
