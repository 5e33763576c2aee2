"""Atomic writes, removal and hashing of files and directories."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

TEMPORARY_PREFIX, BACKUP_PREFIX = ".draft.", ".draft-backup."


def remove_path(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def get_safe_file_name(source: str) -> str:
    """A file name without special characters for the download of `source`, a URL or a Hub path."""
    return re.sub(r"[^\w.-]", "_", Path(unquote(urlsplit(source).path)).name)


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_temporary_path(path: Path) -> Path:
    return path.with_name(TEMPORARY_PREFIX + path.name)


def sync_files(path: Path) -> None:
    """Flush a file, or the files under a directory, to the disk."""
    for file_path in filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]:
        with file_path.open("rb") as file:
            os.fsync(file.fileno())


def replace_with_temporary(path: Path) -> None:
    """Rename the temporary path of `path` to `path`. Calling it again completes an interrupted call."""
    temporary_path, backup_path = get_temporary_path(path), path.with_name(BACKUP_PREFIX + path.name)
    if temporary_path.is_dir() and path.exists():  # a rename cannot replace a directory that has files
        remove_path(backup_path)
        path.rename(backup_path)
    if temporary_path.exists():
        temporary_path.replace(path)
    remove_path(backup_path)


def restore_backup(path: Path) -> None:
    """Roll back a `replace_with_temporary` that was interrupted between its two renames."""
    backup_path = path.with_name(BACKUP_PREFIX + path.name)
    if backup_path.exists() and not path.exists():
        backup_path.rename(path)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = get_temporary_path(path)
    remove_path(temporary_path)
    try:
        yield temporary_path
        sync_files(temporary_path)
        replace_with_temporary(path)
    finally:
        restore_backup(path)
        remove_path(temporary_path)
