"""Compression, archives, encodings, and files that contain no data."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest

from curriculum_debias.errors import StudyError
from support.tables import CSV_CONTENT, FRAME, RECORDS, ROWS, assert_rejected, read_examples, write_file

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 123\n"


@pytest.mark.parametrize("name", ["a.zip", "a.gz", "a.csv.zip", "a.csv.tar", "a.csv.tar.gz", "a.tar.xz"])
def test_compressed_csv_from_pandas(tmp_path, name):
    FRAME.to_csv(tmp_path / name)
    assert read_examples(tmp_path / name) == ROWS


def test_zip_member_names_from_pandas(tmp_path):
    FRAME.to_csv(tmp_path / "a.csv.zip", compression={"method": "zip", "archive_name": "a.csv.zip"})
    FRAME.to_json(tmp_path / "b.zip", orient="records", lines=True)
    assert read_examples(tmp_path / "a.csv.zip") == read_examples(tmp_path / "b.zip") == ROWS


def test_zip_ignores_macos_metadata(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.csv", "x")
        archive.writestr("a.csv", CSV_CONTENT)
    assert read_examples(tmp_path / "a.zip") == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", CSV_CONTENT), ("a.json", json.dumps(RECORDS, ensure_ascii=False))]
)
def test_encoding_option(tmp_path, name, content, encoding):
    path = write_file(tmp_path, name, content.encode(encoding))
    assert read_examples(path, encoding=encoding) == ROWS
    with pytest.raises(StudyError, match="unknown encoding 'ansii'"):
        read_examples(path, encoding="ansii")


@pytest.mark.parametrize(
    ("module", "heavy_modules"),
    [("storage.source_files", {"pyarrow", "pandas"}), ("data.readers", {"datasets", "torch"})],
)
def test_import_footprint(module, heavy_modules):
    script = f"import sys, curriculum_debias.{module}; print(*sys.modules)"
    assert heavy_modules.isdisjoint(subprocess.check_output([sys.executable, "-c", script], text=True).split())


VALID_FILES = {
    "a.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "a.csv.gz": gzip.compress(CSV_CONTENT.encode()),
    "a.csv.bz2": bz2.compress(CSV_CONTENT.encode()),
    "a.csv.xz": lzma.compress(CSV_CONTENT.encode()),
    "a.csv.zst": pa.compress(CSV_CONTENT.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_valid_file_yields_expected_rows(tmp_path, name):
    assert read_examples(write_file(tmp_path, name, VALID_FILES[name])) == ROWS


INVALID_FILES = [
    ("a.csv", LFS_POINTER, "Git LFS pointer"),
    ("a.parquet", LFS_POINTER, "git lfs pull"),
    ("a.csv.zip", LFS_POINTER, "it is a Git LFS pointer"),
    ("a.csv", "<!DOCTYPE html>\n<html>text,label</html>", "it is an HTML page"),
    ("a.csv", CSV_CONTENT.encode("cp1252"), "not UTF-8 text; .* --encoding"),
    ("a.csv", CSV_CONTENT.encode("utf-16"), "not UTF-8"),
    ("a.csv.gz", gzip.compress(CSV_CONTENT.encode())[:-12], "cannot be read"),
    ("a.doc", CSV_CONTENT, "unknown kind of file"),
]


@pytest.mark.parametrize(("name", "content", "message"), INVALID_FILES, ids=[case[2] for case in INVALID_FILES])
def test_invalid_file_is_rejected(tmp_path, name, content, message):
    assert_rejected(write_file(tmp_path, name, content), message)
