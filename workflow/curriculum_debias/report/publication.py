"""Adding finished runs to those already published."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from curriculum_debias.errors import StudyError
from curriculum_debias.storage.files import BACKUP_PREFIX, restore_backup, write_atomically
from curriculum_debias.storage.records import Record, read_record

UNPUBLISHED_FILES = ("model", "state.safetensors", "generated.csv", ".*")  # a data set's rows may not be redistributed


def list_published_runs(runs_directory: Path) -> list[Path]:
    """Restores any run whose replacement was interrupted."""
    for backup in list(runs_directory.rglob(f"{BACKUP_PREFIX}*")):
        restore_backup(backup.with_name(backup.name.removeprefix(BACKUP_PREFIX)))
    run_directories = (file.parent for file in sorted(runs_directory.rglob("run.json")))
    return [directory for directory in run_directories if not directory.name.startswith(".")]


def publish_runs(finished: Sequence[Path], directory: Path) -> list[Path]:
    """Copy the runs without their weights, each replacing an earlier one of its cell and seed. Return all published."""
    sources = {run: run for run in list_published_runs(directory)}
    for run in finished:
        depth = 4 if read_record(run / "run.json").get("rule") == "upstream" else 5
        sources[directory.joinpath(*run.parts[-depth:])] = run
    _check_comparable([read_record(run / "run.json") for run in sources.values()], directory)
    for target, source in sources.items():
        if target != source:
            with write_atomically(target) as temporary_path:
                shutil.copytree(source, temporary_path, ignore=shutil.ignore_patterns(*UNPUBLISHED_FILES))
    return list(sources)


def _check_comparable(runs: Sequence[Record], directory: Path) -> None:
    """In one table, a name must have one definition."""
    definitions: dict[str, object] = {}
    for run in runs:
        for name, definition in _get_definitions(run).items():
            if definition is not None and definitions.setdefault(name, definition) != definition:
                raise StudyError(
                    f"{directory}: its runs and the new ones differ in {name}; rerun them all, or rename the study"
                )


def _get_definitions(run: Record) -> Record:
    settings = run["settings"]
    if "rule" not in run:
        return {
            "train": settings.get("study_train", settings["train"]),
            f"tasks.{run['task']}.training": settings["train"],
            "auxiliary": settings["auxiliary"],
            f"tasks.{run['task']}": settings["data"],
            f"backbones.{run['backbone']}": run["model"],
            f"methods.{run['method']}": settings["method"],
            f"strategies.{run['strategy']}": settings["strategy"],
        }
    is_upstream, state = run["rule"] == "upstream", f"the state of {run['method']}, seed {run['seed']}, after task"
    return {
        f"{state} {run['seen'] - is_upstream}": settings.get("earlier"),
        **({f"{state} {run['seen']}": run["digests"]["settings"]} if is_upstream else {}),
        f"train, for {settings['trained'][0]}": settings["train"],
        "continual.backbone": run["model"],
        **{f"continual.{key}": settings.get(key) for key in ("model", "shots", "steps")},
        f"continual.stream, at position {run['seen']}": run["task"] if is_upstream else None,
        **{f"tasks.{task}": digest for task, digest in settings["data"].items()},
    }
