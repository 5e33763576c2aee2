"""Which study file a results directory belongs to, so that two studies with one name cannot overwrite each other."""

import os
from collections.abc import Sequence
from pathlib import Path

from curriculum_debias.config.split_sources import GENERATED_PREFIX
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.job import SUBMITTED_RULES
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.storage.digests import compute_digest
from curriculum_debias.storage.records import Record, read_record, write_record

OWNER_RECORD = Path("jobs", "owner.json")


def record_owner(plan: Plan, study_files: Sequence[Path]) -> None:
    write_record(plan.directory / OWNER_RECORD, _describe_owner(plan, study_files))


def check_owner(plan: Plan, study_files: Sequence[Path]) -> None:
    """Raise StudyError if training has begun in the results directory under another study file with other data."""
    record_path = plan.directory / OWNER_RECORD
    if not record_path.exists() or not any((plan.directory / "jobs" / rule).exists() for rule in SUBMITTED_RULES):
        return
    owner, launched = read_record(record_path), _describe_owner(plan, study_files)
    if owner["study_files"] == launched["study_files"] or _has_same_data(owner["tasks"], launched["tasks"]):
        return
    owner_files = [(plan.directory / file).resolve() for file in owner["study_files"]]
    owner_sources, sources = ({task["source"] for task in each["tasks"].values()} for each in (owner, launched))
    has_same_names = [file.name for file in owner_files] == [file.name for file in study_files]
    if not all(file.exists() for file in owner_files) and (has_same_names or owner_sources & sources):
        return  # the study file was moved or renamed, and also edited
    raise StudyError(
        f"{plan.directory} holds the results of {' and '.join(map(os.path.relpath, owner_files))}, which has other "
        f"training data; set `study` in {os.path.relpath(study_files[-1])} to a name other than {plan.study.study}, "
        f"or delete {record_path} to replace those results"
    )


def _has_same_data(owner_tasks: Record, tasks: Record) -> bool:
    """Whether the studies share a task, and each shared task has the same rows or reads one file in the same way."""
    matches = [
        any(owner_tasks[name][key] == tasks[name][key] for key in ("content", "definition"))
        for name in owner_tasks.keys() & tasks.keys()
    ]
    return bool(matches) and all(matches)


def _describe_owner(plan: Plan, study_files: Sequence[Path]) -> Record:
    """Paths are relative to the results directory, so they hold after the project is moved or copied."""

    def get_relative_path(path: Path) -> str:
        return os.path.relpath(path.expanduser().resolve(), plan.directory.resolve())

    tasks = {}
    for name, splits in plan.splits.items():
        file = splits["train"]["file"]
        source = file if file.startswith(GENERATED_PREFIX) else get_relative_path(Path(file))
        definition = compute_digest(splits["train"]["settings"] | {"source": source})
        tasks[name] = {"source": source, "definition": definition, "content": splits["train"]["digest"]}
    return {"study_files": list(map(get_relative_path, study_files)), "tasks": tasks}
