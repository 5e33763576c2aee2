"""Resolving where a split of a study file is read from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curriculum_debias.config.settings import REMOTE_PREFIXES, Source, SplitConfig
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record
from curriculum_debias.storage.source_files import list_source_files

GENERATED_PREFIX = "generated:"


def fill_placeholder(value: Any, placeholder: str, replacement: str) -> Any:
    """Replace `placeholder` in every string of a nested structure."""
    match value:
        case str():
            return value.replace(placeholder, replacement)
        case list():
            return [fill_placeholder(each, placeholder, replacement) for each in value]
        case dict():
            return {key: fill_placeholder(each, placeholder, replacement) for key, each in value.items()}
    return value


def locate_in_data_dir(split: Record, data_dir: Path, local: str, local_folder: str | None) -> Record:
    """The keys that make a predefined split read its copy under `data_dir`."""
    keys = {"rows": None, "identity": None}
    if local.endswith(".gz"):
        return keys | {"source": str(data_dir / local), "folder": local_folder}
    columns = {"text": ["text_a", "text_b"][: len(split["text"])], "label": "label"}
    return keys | columns | {"source": str(data_dir / f"{local}.jsonl.gz"), "bytes_literals": False}


def select_sources(sources: Sequence[Source]) -> Record:
    """The split's keys for a list of sources. An absent local file is skipped, and a leading table is read in place."""
    available = [source for source in sources if _is_available(source["source"])] or list(sources[:1])
    first = available[0]
    if first["source"].startswith(REMOTE_PREFIXES) or first.keys() & {"label_source", "labels", "separator", "columns"}:
        return {"source": first["source"], "sources": available}
    return dict(first)


def is_absent(split: SplitConfig) -> bool:
    """Whether `split` is optional and known to be missing before any download."""
    return split.optional and not _is_available(split.source)


def _is_available(source: str) -> bool:
    try:
        return source.startswith((*REMOTE_PREFIXES, GENERATED_PREFIX)) or bool(
            source and list_source_files(Path(source).expanduser())
        )
    except StudyError:
        return Path(source).expanduser().exists()  # a directory that cannot be read is an error, not an absent file
