"""Resolving a source path to its files. Planning imports this module, so it uses only the standard library."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from curriculum_debias.errors import StudyError

SHARD_NAME = re.compile(
    r"\.(csv|tsv|txt|json|jsonl|ndjson|parquet|arrow|feather|xlsx|xls|ods|gz|bz2|xz|zst|zip)$", re.I
)
METADATA_NAME = re.compile(r"[._]|~\$|(readme|licen[cs]e|dataset_infos?)\.", re.I)
SHARD_ID = re.compile(r"[0-9a-f]*\d[0-9a-f]*")  # an index, a hash or a part of a UUID
SHARD_COUNT = re.compile(r"\d-of-(\d+)")
SPLIT_NAME = re.compile(r"(?<![a-z])(train|test|dev|val|eval)(?:ing|id|idation)?(?![a-z])")


def list_source_files(path: Path) -> list[Path]:
    """The files of a single file, a glob, a directory of shards or a `save_to_disk` directory, in row order."""
    if path.is_dir():
        return _list_saved_dataset(path) if (path / "state.json").exists() else _list_shards(path)
    if path.exists():
        return [path]
    if not re.search(r"[*?[]", str(path)):
        raise StudyError(f"{path}: cannot be read: No such file or directory")
    return _expand_glob(path)


def _expand_glob(pattern: Path) -> list[Path]:
    root = next(parent for parent in pattern.parents if parent.is_dir())  # its name may contain brackets
    files = _sort_data_files(root.glob(str(pattern.relative_to(root))), root)
    if not files:
        raise StudyError(f"{pattern}: no file matches this pattern")
    splits = {tuple(SPLIT_NAME.findall(str(file.relative_to(root)).lower())): file for file in files}
    if len(splits := {names: file for names, file in splits.items() if names}) > 1:
        first, second, *_ = splits.values()
        raise StudyError(f"{pattern}: it matches files of different splits, {first} and {second}; narrow the pattern")
    return files


def _list_saved_dataset(directory: Path) -> list[Path]:
    try:
        files = [directory / entry["filename"] for entry in _read_metadata(directory / "state.json", "_data_files")]
    except (KeyError, TypeError) as error:
        raise StudyError(f"{directory}: `_data_files` in its state.json does not list file names") from error
    if not files:
        raise StudyError(f"{directory}: it is empty")
    return files


def _read_metadata(file: Path, key: str) -> list[Any]:
    try:
        return list(json.loads(file.read_bytes())[key])
    except (ValueError, KeyError, TypeError) as error:
        raise StudyError(f"{file}: expected the JSON that `save_to_disk` writes, with the key `{key}`") from error


def _list_shards(directory: Path) -> list[Path]:
    if (directory / "dataset_dict.json").exists():
        splits = ", ".join(str(directory / name) for name in _read_metadata(directory / "dataset_dict.json", "splits"))
        raise StudyError(f"{directory}: it is a DatasetDict; give the directory of one split: {splits}")
    files = _sort_data_files([file for file in directory.rglob("*") if SHARD_NAME.search(file.name)], directory)
    if not files:
        raise StudyError(f"{directory}: this directory contains no data file")
    names = [str(file.relative_to(directory)) for file in files]
    if other := next((name for name in names if SHARD_ID.sub("0", name) != SHARD_ID.sub("0", names[0])), None):
        raise StudyError(
            f"{directory}: {names[0]} and {other} are not shards of one split; give one file, or a quoted glob "
            f"such as '{directory / SHARD_ID.sub('*', names[0])}'"
        )
    if (match := SHARD_COUNT.search(names[0])) and len(files) < int(match[1]):
        raise StudyError(f"{directory}: it contains {len(files)} of {int(match[1])} shards; a glob reads a subset")
    return files


def _sort_data_files(files: Iterable[Path], root: Path) -> list[Path]:
    """Sort part-2 before part-10, and omit metadata such as README.txt and Spark's _SUCCESS and _temporary/."""
    files = (file for file in files if not file.is_dir())
    data_files = (file for file in files if not any(map(METADATA_NAME.match, file.relative_to(root).parts)))
    return sorted(data_files, key=lambda file: (re.sub(r"\d+", lambda match: match[0].zfill(20), str(file)), file))
