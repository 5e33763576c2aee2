"""fastText's format."""

import bz2

import pytest

from support.tables import ROWS, read_cells, read_examples, write_file


def test_fasttext_by_position(tmp_path):
    path = write_file(tmp_path, "a.txt", "__label__x well, good\nno label\n")
    assert read_cells(path, ["column_1", "column_2"]) == [["x", "well, good"], ["", "no label"]]


VALID_FILES = {
    "fasttext.txt": "".join(f"__label__{label} {text}\r\n\r\n" for text, label in ROWS),
    "fasttext.train": "".join(f"{text}\t__label__{label}\n" for text, label in ROWS),
    "fasttext.txt.bz2": bz2.compress("".join(f"__label__{label} , {text}\n" for text, label in ROWS).encode()),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_valid_file_yields_expected_rows(tmp_path, name):
    assert read_examples(write_file(tmp_path, name, VALID_FILES[name])) == ROWS
