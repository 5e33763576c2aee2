"""Opening a file, compressed or not, and identifying its format."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from curriculum_debias.errors import StudyError

MAX_LINE_LENGTH = 10**7
MAX_IN_MEMORY_BYTES = 10**9  # for the formats that cannot be streamed
BYTE_ORDER_MARK = "\ufeff"
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, "zstd"),
}
COMPRESSION_SUFFIX = re.compile(r"(\.tar)?\.(gz|bz2|xz|zst)$|\.(zip|tar|tgz)$", re.I)
TAR_SUFFIX = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", re.I)
BINARY_SIGNATURES = {b"PAR1\x15": ".parquet", b"ARROW1\0": ".arrow"}


def check_not_placeholder(path: Path) -> None:
    """Reject an empty file, a Git LFS pointer and an HTML page."""
    if not (prefix := _read_prefix(path).lower()):
        raise StudyError(f"{path}: it is empty")
    if b"version https://git-lfs.github.com/spec/" in prefix[:50]:
        raise StudyError(f"{path}: it is a Git LFS pointer, not the data; run `git lfs pull` in its repository")
    if re.fullmatch(rb"\s*<!doctype html[^>]*>\s*<(html|head|!--).*", prefix, re.S):
        raise StudyError(f"{path}: it is an HTML page, not the data; download the raw file")


def _read_prefix(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def is_compressed(path: Path) -> bool:
    """pandas compresses the pages inside a `.parquet.gz`, and not the file."""
    return bool(COMPRESSION_SUFFIX.search(path.name)) and not _read_prefix(path).startswith(tuple(BINARY_SIGNATURES))


def get_format_suffix(path: Path) -> str:
    """The suffix under any compression suffix: that of an archive's member, or else that of `path`."""
    with _open_member(path) as (member_name, _):
        suffixes = (Path(COMPRESSION_SUFFIX.sub("", name)).suffix for name in (member_name, path.name))
        return next(filter(None, suffixes), "").lower()


def infer_format_suffix(path: Path) -> str | None:
    """The format of a file whose name states none, as in `df.parquet.gzip`, `cooking.train` or `reviews.zip`."""
    with open_bytes(path) as file:
        prefix = file.read(4096)
    for signature, suffix in BINARY_SIGNATURES.items():
        if prefix.startswith(signature):
            return suffix
    if b"__label__" in prefix:
        return ".txt"
    if is_compressed(path) and not get_format_suffix(path):
        return ".json" if prefix.lstrip().startswith((b"{", b"[")) else ".csv"
    return None


@contextmanager
def _open_member(path: Path) -> Iterator[tuple[str, Any]]:
    """The name and the decompressed bytes of the one file in `path`."""
    with ExitStack() as stack:
        if not is_compressed(path):
            yield path.name, stack.enter_context(path.open("rb"))
        elif path.suffix.lower() == ".zip":
            zip_archive = stack.enter_context(zipfile.ZipFile(path))
            name = _select_member(path, [member.filename for member in zip_archive.infolist() if not member.is_dir()])
            if zip_archive.getinfo(name).flag_bits & 1:
                raise StudyError(f"{path}: it is encrypted; extract it first")
            yield name, stack.enter_context(zip_archive.open(name))
        elif TAR_SUFFIX.search(path.name):
            tar_archive = stack.enter_context(tarfile.open(path))
            name = _select_member(path, [member.name for member in tar_archive if member.isfile()])
            yield name, tar_archive.extractfile(name)
        else:
            yield path.name, stack.enter_context(DECOMPRESSORS[path.suffix.lower()](path))


def _select_member(path: Path, names: list[str]) -> str:
    names = [name for name in names if not Path(name).name.startswith(".")]  # macOS adds these
    if len(names) != 1:
        raise StudyError(f"{path}: it contains {len(names)} files; extract it and name one")
    return names[0]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with _open_member(path) as (_, file):
        yield file


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[IO[str]]:
    with open_bytes(path) as file, io.TextIOWrapper(file, encoding=encoding or "utf-8") as text_file:
        yield text_file


def read_lines(path: Path, encoding: str | None, limit: int = MAX_LINE_LENGTH) -> Iterator[str]:
    """Concatenated files can have a byte-order mark on any line."""
    with open_text(path, encoding) as file:
        for line_number, line in enumerate(iter(partial(file.readline, limit), ""), 1):
            if len(line) == limit:
                raise StudyError(f"{path}, line {line_number}: it is over the limit of {limit:,} characters")
            yield line.removeprefix(BYTE_ORDER_MARK)


def read_within_limit(path: Path, file: IO[Any]) -> Any:
    with file:
        content = file.read(MAX_IN_MEMORY_BYTES) if path.stat().st_size < MAX_IN_MEMORY_BYTES else None
    if content is None or len(content) == MAX_IN_MEMORY_BYTES:
        raise StudyError(f"{path}: this format is read into memory, up to 1 GB; save it as JSON Lines, CSV or Parquet")
    return content


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        return read_within_limit(path, file)
