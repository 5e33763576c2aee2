"""Digests of settings and files, which determine whether a job's stored result is current."""

import contextlib
import hashlib
import json
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from curriculum_debias.storage.files import hash_file

CACHE_DIRECTORY = Path(".snakemake/digests")
LARGE_BYTES = 50 << 20


def compute_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def get_cached(key: Any, compute: Callable[[], Any]) -> Any:
    """The short JSON value that `compute` returns, stored under `key`. Concurrent processes may call this."""
    path = CACHE_DIRECTORY / f"{compute_digest(key)}.json"
    if path.exists():
        return json.loads(path.read_text())
    value = compute()
    with contextlib.suppress(OSError):  # the directory may be read-only
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(f".{uuid.uuid4()}")
        temporary_path.write_text(json.dumps(value))
        temporary_path.replace(path)
    return value


def hash_file_cached(path: Path) -> str:
    """A large file is read again only when its size or times change."""
    status = path.stat()
    if status.st_size < LARGE_BYTES:
        return hash_file(path)
    key = ["sha256", str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return get_cached(key, lambda: hash_file(path))


def hash_files(files: Sequence[Path], hash_file: Callable[[Path], str] = hash_file_cached) -> str:
    """The SHA-256 of a single file, or of the concatenated digests of several."""
    digests = list(map(hash_file, files))
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
