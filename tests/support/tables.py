"""A small table in several representations, and helpers for the readers' tests."""

import pandas as pd
import pytest

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.examples import Examples
from curriculum_debias.data.readers import read_columns
from curriculum_debias.errors import StudyError

ROWS = [("NA", "1"), ("café, closed", "0"), ("null", "1")]
CSV_CONTENT = 'text,label\nNA,1\n"café, closed",0\nnull,1\n'
RECORDS = [{"text": text, "label": int(label)} for text, label in ROWS]
FRAME = pd.DataFrame(RECORDS)


def read_examples(path, text=("text",), label="label", **options):
    table = pd.concat(Examples(path, SplitConfig(str(path), list(text), label, **options)))
    return list(table.drop(columns="row").itertuples(index=False, name=None))


def read_cells(path, columns):
    return [cells for _, cells in read_columns(path, columns)]


def write_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def assert_rejected(path, message):
    """The error must be one line that starts with `path` and matches the pattern `message`."""
    with pytest.raises(StudyError, match=message) as error:
        read_examples(path)
    assert str(error.value).startswith(str(path))
    assert "\n" not in str(error.value)
