"""Versioned JSON records."""

import json
from pathlib import Path
from typing import Any

from curriculum_debias.errors import StudyError
from curriculum_debias.storage.files import write_atomically

FORMAT_VERSION = 1
Record = dict[str, Any]


def write_record(path: Path, record: Record) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps({"format_version": FORMAT_VERSION, **record}, indent=1) + "\n")


def read_record(path: Path) -> Record:
    try:
        record: Record = json.loads(path.read_text())
    except ValueError as error:
        raise StudyError(f"{path} is damaged ({error}); restore it, or delete it to have it regenerated") from error
    check_version(record, path)
    return record


def check_version(record: Record, path: Path) -> None:
    if record["format_version"] > FORMAT_VERSION:
        raise StudyError(f"{path}: format {record['format_version']} needs a newer release of curriculum-debias")
