"""Downloading a split's file from the first of its sources that succeeds."""

__lazy_modules__ = ["huggingface_hub"]

import json
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path

import requests
from huggingface_hub import hf_hub_download

from curriculum_debias.config.downloads import get_status_path, list_columns, list_sources, needs_conversion
from curriculum_debias.config.settings import REMOTE_PREFIXES, Source, SplitConfig
from curriculum_debias.data.readers import MAX_BYTES, read_columns
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.files import TEMPORARY_PREFIX, get_safe_file_name, hash_file
from curriculum_debias.storage.records import write_record

HUB_FILE = re.compile(r"hf://datasets/(?P<repo_id>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<filename>.+)")

log = logging.getLogger(__name__)


def fetch_source(source: str, target: Path) -> None:
    try:
        (_download_hub_file if source.startswith("hf://") else _download_url)(source.partition("#")[0], target)
    except StudyError:
        raise
    except Exception as error:  # the Hub's client raises its HTTP library's own errors, which are not OSErrors
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        raise StudyError(f"{source}: the download failed ({cause})") from error


@contextmanager
def open_local_copy(source: str) -> Iterator[Path]:
    """Yield a local path unchanged, or a temporary download of a URL or a Hub file."""
    if not source.startswith(REMOTE_PREFIXES):
        yield Path(source).expanduser()
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        fetch_source(source, local_path := Path(temporary_directory, get_safe_file_name(source) or "download"))
        yield local_path


def download_split(split: SplitConfig, target: Path, config_key: str) -> None:
    """`target` appears only when it is complete and verified. `config_key` is the split's key in the study file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    errors = []
    for source in list_sources(split):
        with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=target.parent) as temporary_directory:
            try:
                file = _retrieve_source(source, split, Path(temporary_directory), target.name)
            except StudyError as error:
                errors.append(re.sub(rf"{re.escape(temporary_directory)}/[\w./-]+", source["source"], str(error)))
                continue
            for message in errors:
                log.warning(f"{config_key}: skipped {message}")
            write_record(get_status_path(target), {"source": source["source"]})
            file.replace(target)
            return
    message = f"{config_key}: {'; '.join(errors)}; fetch the file by hand and give its path as {config_key}"
    if not split.optional:
        raise StudyError(message)
    log.warning(f"{message}, or run the target retry_downloads. The split is optional, so it is reported as missing")
    write_record(get_status_path(target), {"source": None})


def _retrieve_source(source: Source, split: SplitConfig, temporary_directory: Path, target_name: str) -> Path:
    """Return a verified file under `temporary_directory`, in the format of `target_name`."""
    file = _copy_source(source["source"], temporary_directory / "source")
    if (expected := source.get("sha256")) and (actual := hash_file(file)) != expected.lower():
        raise StudyError(f"{file}: its SHA-256 is {actual}, but {expected} was expected")
    if needs_conversion(source, target_name):
        if "label_source" in source:
            label_file = _copy_source(source["label_source"], temporary_directory / "labels")
            records = _read_parallel_files(source, split, file, label_file)
        else:
            records = _read_table(source, split, file)
        file, label_names = temporary_directory / "converted.jsonl", source.get("labels", {})
        with file.open("w", encoding=split.encoding or "utf-8") as output:
            for record in records:
                record[split.label] = label_names.get(record[split.label], record[split.label])
                output.write(json.dumps(record) + "\n")
    row_count = sum(1 for _ in read_columns(file, list_columns(split), split.encoding))
    if not row_count:
        raise StudyError(f"{file}: it has no rows")
    if split.rows not in (None, row_count):
        raise StudyError(f"{file}: {row_count:,} rows where {split.rows:,} were expected")
    return file


def _copy_source(source: str, directory: Path) -> Path:
    directory.mkdir()
    local_path = directory / (get_safe_file_name(source) or "download")
    if source.startswith(REMOTE_PREFIXES):
        fetch_source(source, local_path)
        return local_path
    try:
        return shutil.copyfile(Path(source).expanduser(), local_path)
    except OSError as error:
        raise StudyError(f"{source}: cannot be read: {error.strerror}") from error


def _read_table(source: Source, split: SplitConfig, file: Path) -> Iterator[dict[str, str]]:
    """Rename the source's `text` and `label` columns to the split's."""
    names = list_columns(split)
    columns = [*source.get("text", split.text), source.get("label", split.label), *names[len(split.text) + 1 :]]
    return (dict(zip(names, cells, strict=True)) for _, cells in read_columns(file, columns, split.encoding))


def _read_parallel_files(
    source: Source, split: SplitConfig, text_file: Path, label_file: Path
) -> Iterator[dict[str, str]]:
    """Line i of `text_file` has the `columns`, joined by `separator`; line i of `label_file` has their label."""
    columns, separator = source.get("columns", split.text), source.get("separator", "\t")
    encoding = split.encoding or "utf-8-sig"
    with ExitStack() as stack:
        files = [stack.enter_context(file.open(encoding=encoding, newline="\n")) for file in (text_file, label_file)]
        try:
            for line_number, (line, label) in enumerate(zip_longest(*files), 1):
                if line is None or label is None:
                    raise StudyError(f"{text_file}: its line count differs from that of {source['label_source']}")
                texts = line.rstrip("\r\n").rsplit(separator, len(columns) - 1)
                if len(texts) < len(columns):
                    raise StudyError(f"{text_file}, line {line_number}: it lacks the separator {separator!r}")
                yield dict(zip(columns, texts, strict=True)) | {split.label: label.strip()}
        except UnicodeError as error:
            raise StudyError(f"{text_file}: it or its label file is not {split.encoding or 'UTF-8'} text") from error


def _download_url(url: str, target: Path) -> None:
    with requests.get(url, stream=True, timeout=60) as response, target.open("wb") as file:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 20):
            if max(file.tell(), int(response.headers.get("Content-Length", 0))) > MAX_BYTES:
                raise StudyError(f"{url}: it is over the limit of {MAX_BYTES // 10**9} GB")
            file.write(chunk)


def _download_hub_file(source: str, target: Path) -> None:
    match = HUB_FILE.fullmatch(source)
    if not match:
        raise StudyError(f"{source}: a Hub file is written hf://datasets/OWNER/NAME@REVISION/FILE")
    cached = hf_hub_download(match["repo_id"], match["filename"], revision=match["revision"], repo_type="dataset")
    shutil.copyfile(cached, target)
