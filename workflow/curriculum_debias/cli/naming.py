"""The names that `init` gives a study, its task and its backbone."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.settings import REMOTE_PREFIXES
from curriculum_debias.config.tasks import ALWAYS_PREDEFINED
from curriculum_debias.jobs.ownership import OWNER_RECORD
from curriculum_debias.storage.records import read_record

MAX_NAME_LENGTH = 60
GENERIC_NAME = re.compile(r"(_|\d|of|train|training|set|data(sets?)?|raw|processed|splits?|default|main|csv|jsonl?)*")


def create_short_name(source: str, default: str) -> str:
    """A name that only has to be unique within its study."""
    name = _find_descriptive_name(source)
    return default if name in ("", "base", *ALWAYS_PREDEFINED, *load_catalogue()["backbones"]) else name


def create_study_name(source: str) -> str:
    """The name selects the results directory, so it gets a hash where it may be that of another training file."""
    name = _find_descriptive_name(source)
    is_remote = source.startswith(REMOTE_PREFIXES)
    if name not in ("", "published") and not is_remote and not _has_other_source(Path("results", name), source):
        return name
    identity = source if is_remote else str(_get_path(source))
    return f"{name or 'study'}_{hashlib.sha256(os.fsencode(identity)).hexdigest()[:6]}"


def _find_descriptive_name(source: str) -> str:
    """The file's stem, or else its nearest directory's: `davidson/data/train.csv` gives `davidson`."""
    names = (_slugify(re.split(r"[.@]", part.lstrip("."))[0]) for part in reversed(_get_path(source).parts))
    return next((name for name in names if not GENERIC_NAME.fullmatch(name)), "")[:MAX_NAME_LENGTH]


def _has_other_source(study_directory: Path, source: str) -> bool:
    if not (study_directory / OWNER_RECORD).exists():
        return study_directory.exists()
    tasks = read_record(study_directory / OWNER_RECORD)["tasks"].values()
    return _get_path(source).resolve() not in {(study_directory / task["source"]).resolve() for task in tasks}


def _get_path(source: str) -> Path:
    if source.startswith(REMOTE_PREFIXES):
        return Path(unquote(urlsplit(source).path))
    return Path(os.path.normpath(Path(source).expanduser().absolute()))  # a symlink keeps its own name


def _slugify(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_").lower()
