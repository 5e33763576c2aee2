"""JSON and JSON Lines."""

import json

import pytest

from support.tables import FRAME, RECORDS, ROWS, assert_rejected, read_examples, write_file


def test_missing_key_and_unpaired_surrogate(tmp_path):
    path = write_file(tmp_path, "a.jsonl", '{"text": "a"}\n{"text": "b \\ud83d", "Label": true}\n')
    assert read_examples(path) == [("b \ufffd", "true")]


VALID_FILES = {
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\r\n".join(map(json.dumps, RECORDS)),
    "list.json": json.dumps(RECORDS, indent=2),
    "list.jsonl": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "pandas.json": FRAME.to_json(),
    "columns.json": json.dumps(FRAME.to_dict("list"), indent=1),
    "joined-with-boms.jsonl": "".join(f"\ufeff{json.dumps(record)}\n" for record in RECORDS),
    "bom.json": "\ufeff" + json.dumps(RECORDS),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_valid_file_yields_expected_rows(tmp_path, name):
    assert read_examples(write_file(tmp_path, name, VALID_FILES[name])) == ROWS


INVALID_FILES = [
    ("a.jsonl", '{"text": "a", "label": 1}\n{"text": \n', "line 2: not valid JSON"),
    ("a.jsonl", '{"text": "a", "label": [1, 2]}\n', "row 1: expected text or a number, found a list"),
    ("a.jsonl", json.dumps({"text": "x" * 1_000_001, "label": 1}), "row 1: a cell has over"),
    ("a.json", "[" * 100_000, "nested too deeply"),
]


@pytest.mark.parametrize(("name", "content", "message"), INVALID_FILES, ids=[case[2] for case in INVALID_FILES])
def test_invalid_file_is_rejected(tmp_path, name, content, message):
    assert_rejected(write_file(tmp_path, name, content), message)
