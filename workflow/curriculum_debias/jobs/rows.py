"""The parts of a split's digest that depend on its parsed rows. A file is parsed only if that can change the plan."""

__lazy_modules__ = ["curriculum_debias.data.inspection"]

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum_debias.config.schema import TaskConfig
from curriculum_debias.config.serialization import deserialize_config, serialize_config
from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.inspection import describe_samples, hash_parsed_rows, matches_prepared_rows
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.code_versions import hash_component
from curriculum_debias.jobs.job import Job
from curriculum_debias.storage.digests import compute_digest, get_cached
from curriculum_debias.storage.files import hash_file
from curriculum_debias.storage.records import Record, read_record, write_record

ROWS_RECORD = "rows.json"  # in the prepare job's directory: {split key: {rows digest: content}}


def get_rows_record_path(study_directory: Path, task_name: str) -> Path:
    return study_directory / "jobs" / "prepare" / task_name / ROWS_RECORD


def resolve_content(study_directory: Path, task_name: str, task: TaskConfig, name: str, content: Record) -> Record:
    """The `content` (file digest as `source`, and `encoding`) of the first file that gave the split its rows."""
    split = task.list_splits()[name][1]
    contents = _read_contents(get_rows_record_path(study_directory, task_name))
    known = contents.get(_get_split_key(name, split), {})
    if content in known.values():
        return content
    if known:
        rows_digest = _parse_cached([_describe_parsing(split), content], lambda: hash_parsed_rows(split, task.image))
        return known.get(rows_digest, content)
    # Release 0.3.0 recorded no digests of rows, so compare the file with the prepared examples.
    description = study_directory / "data" / task_name / "task.json"
    if contents or task.image or not description.exists():
        return content
    stored_digest = read_record(description)["splits"].get(name, {}).get("sha256")
    if stored_digest in (None, content["source"]):
        return content
    key = [name, content, hash_file(description), task.model_dump(mode="json", exclude={"training"})]
    is_unchanged = _parse_cached(key, lambda: matches_prepared_rows(description.parent, name, task))
    return {"source": stored_digest, "encoding": None} if is_unchanged else content


def record_contents(job: Job, rows_digests: Mapping[str, str]) -> None:
    """Remember under which `content` the finished prepare `job` knew each local split's rows."""
    contents = _read_contents(job.get_work_path(ROWS_RECORD))
    for name, entry in job.settings["splits"].items():
        if "content" in entry and name in rows_digests:
            split_key = _get_split_key(name, deserialize_config(SplitConfig, entry["settings"]))
            contents.setdefault(split_key, {}).setdefault(rows_digests[name], entry["content"])
    write_record(job.get_work_path(ROWS_RECORD), {"contents": contents})


def inspect_samples(task: TaskConfig, contents: Mapping[str, Record]) -> Record:
    """See `describe_samples`. `contents` has the task's local splits, without those of the holdout."""
    splits = {name: task.list_splits()[name][1] for name in contents}
    if not (task.remove_overlap and "train" in splits and len(splits) > 1):
        splits = {name: split for name, split in splits.items() if split.max_rows}
    files = {name: [_describe_parsing(split), split.max_rows, contents[name]] for name, split in splits.items()}
    key = [files, bool(task.holdout), task.remove_overlap]
    samples = _parse_cached(key, lambda: describe_samples(splits, task)) if splits else None
    return samples or {"removed": None, "stratified": []}


def _read_contents(file: Path) -> dict[str, dict[str, Record]]:
    return read_record(file)["contents"] if file.exists() else {}


def _describe_parsing(split: SplitConfig) -> Record:
    """The settings, other than `encoding`, that decide how a file is parsed."""
    ignored: Record = {"max_rows": None, "marker": None, "encoding": None, "sha256": None, "optional": False}
    return serialize_config(replace(split, source="", merge={}, **ignored))


def _get_split_key(name: str, split: SplitConfig) -> str:
    return f"{name}/{compute_digest(_describe_parsing(split))}"


def _parse_cached(key: object, parse: Callable[[], Any]) -> Any:
    """None for a file that cannot be parsed: the prepare job reports that, and logs the readers' warnings."""
    logger = logging.getLogger("curriculum_debias")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        return get_cached([hash_component("prepare"), key], parse)
    except StudyError:
        return None
    finally:
        logger.setLevel(level)
