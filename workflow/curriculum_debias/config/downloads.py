"""The name and format under which a split's download is stored, whichever of its sources delivered it."""

import re
from pathlib import Path

from curriculum_debias.config.settings import REMOTE_PREFIXES, Source, SplitConfig
from curriculum_debias.storage.digests import compute_digest
from curriculum_debias.storage.files import get_safe_file_name

FORMAT_SUFFIX = re.compile(r"\.\w+(\.(gz|bz2|xz|zst|zip))?$", re.I)
CONVERSION_KEYS = {"text", "label", "labels", "label_source"}


def is_downloaded(split: SplitConfig) -> bool:
    return bool(split.sources) or split.source.startswith(REMOTE_PREFIXES)


def list_sources(split: SplitConfig) -> list[Source]:
    if split.sources:
        return list(split.sources)
    return [Source(source=split.source, sha256=split.sha256)] if split.sha256 else [Source(source=split.source)]


def list_columns(split: SplitConfig) -> list[str]:
    return [*split.text, split.label, *filter(None, [split.group])]


def needs_conversion(source: Source, stored_name: str) -> bool:
    """Whether `source` must be rewritten, as JSON Lines with the split's columns, to be stored as `stored_name`."""
    return bool(source.keys() & CONVERSION_KEYS) or _get_format(get_safe_file_name(source["source"])) != _get_format(
        stored_name
    )


def get_download_name(split: SplitConfig, identity: str) -> str:
    """A converted table keeps only the split's columns, so its name depends on them."""
    name = f"{compute_digest(identity)[:8]}-{get_safe_file_name(split.identity or split.source)}"
    converted = [source for source in list_sources(split) if needs_conversion(source, name)]
    if not converted or (name.endswith(".jsonl") and all("columns" in source for source in converted)):
        return name
    return f"{name}-{compute_digest(list_columns(split))[:8]}.jsonl"


def get_status_path(download: Path) -> Path:
    """The record of which `source` delivered `download`; None if an optional download failed."""
    return download.with_name(f"{download.name}.status")


def _get_format(name: str) -> str:
    return match[0].lower() if (match := FORMAT_SUFFIX.search(name)) else ""
