"""A study is planned before its downloads, so it knows them by name. This pins each name to one checksum."""

import contextlib
from pathlib import Path

from curriculum_debias.config.downloads import is_downloaded
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.job import Job
from curriculum_debias.storage.files import hash_file
from curriculum_debias.storage.records import Record, read_record, write_record


def check_downloads(job: Job) -> None:
    """Refuse a download that has been fetched again and differs from what the study's other jobs saw."""
    if "backbone" in job.paths:
        origin = read_record(Path(job.paths["backbone"], "origin.json"))
        if pinned_revision := _find_conflicting_pin(job, job.paths["backbone"], str(origin["revision"])):
            raise StudyError(
                f"backbone {origin['model']} has changed; set its revision, to {pinned_revision} or a newer one"
            )
    for name, entry in job.settings.get("splits", {}).items():
        split, file = deserialize_config(SplitConfig, entry["settings"]), Path(entry["file"])
        if not is_downloaded(split):
            continue
        if split.optional:
            _record_availability(job.get_path("pins"), job.key, file)
        if file.exists() and _find_conflicting_pin(job, entry["file"], hash_file(file)):
            remedy = "set its identity to a new name" if split.identity or split.sources else "append #2 to its source"
            raise StudyError(f"the download of {name} has changed; to rerun on the new file, {remedy}")


def count_recoveries(pins_directory: Path, task: str, download: Path) -> int:
    """How often an optional download has arrived after `task` was prepared without it. Its digest includes this."""
    state = _read_availability(pins_directory, task, download)
    return state["recovery_count"] + (state["is_missing"] and download.exists())


def _get_availability_path(pins_directory: Path, task: str, download: Path) -> Path:
    return pins_directory / "optional" / task / f"{download.name}.json"


def _read_availability(pins_directory: Path, task: str, download: Path) -> Record:
    file = _get_availability_path(pins_directory, task, download)
    return read_record(file) if file.exists() else {"is_missing": False, "recovery_count": 0}


def _record_availability(pins_directory: Path, task: str, download: Path) -> None:
    state = {"is_missing": not download.exists(), "recovery_count": count_recoveries(pins_directory, task, download)}
    write_record(_get_availability_path(pins_directory, task, download), state)


def _find_conflicting_pin(job: Job, download: str, content: str) -> str | None:
    pin = Path(job.paths["pins"], Path(download).name)
    pin.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError), pin.open("x") as file:
        file.write(content)
    return None if pin.read_text() == content else pin.read_text()
