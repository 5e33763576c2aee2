"""Omitted rows, limits, and the upstream files of the predefined tasks."""

import pandas as pd
import pytest

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data import examples as examples_module
from curriculum_debias.data.examples import Examples
from curriculum_debias.data.readers import tables
from curriculum_debias.errors import StudyError
from support.tables import CSV_CONTENT, assert_rejected, read_examples, write_file


def test_rows_without_label_or_text_are_omitted_with_warning(tmp_path, caplog):
    path = write_file(tmp_path, "a.csv", "text,label\n" + "a,x\n" * 30 + "b,\nc,-1\nd,-\n,x\ne,y\n")
    table = pd.concat(Examples(path, SplitConfig("a.csv", ["text"], "label")))
    assert table["row"].tolist() == [*range(30), 34]
    assert "left out 3 of 35 rows, which have no label ('-1' in 1, '-' in 1)" in caplog.text
    assert "left out 1 of 35 rows, which have no text" in caplog.text


def test_size_and_row_limits(tmp_path, monkeypatch):
    path = write_file(tmp_path, "a.csv", CSV_CONTENT)
    monkeypatch.setattr(examples_module, "MAX_ROWS", 2)
    with pytest.raises(StudyError, match="over the limit of 2 rows"):
        read_examples(path)
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(StudyError, match=r"over the limit of \d+ GB"):
        read_examples(path)


@pytest.mark.parametrize(
    ("name", "text", "label", "row_count", "label_count"),
    [
        ("glue/CoLA/dev.tsv", ["column_4"], "column_2", 1043, 2),
        ("glue/MNLI/train.tsv", ["sentence1", "sentence2"], "gold_label", 1000, 3),
        ("glue/MRPC/dev.tsv", ["#1 String", "#2 String"], "Quality", 408, 2),
        ("glue/QNLI/dev.tsv", ["question", "sentence"], "label", 5463, 2),
        ("glue/QQP/train.tsv", ["question1", "question2"], "is_duplicate", 32, 2),
        ("glue/RTE/dev.tsv", ["sentence1", "sentence2"], "label", 277, 2),
        ("glue/SST-2/dev.tsv", ["sentence"], "label", 872, 2),
        ("glue/STS-B/dev.tsv", ["sentence1", "sentence2"], "genre", 1500, 3),
        ("glue/WNLI/dev.tsv", ["sentence1", "sentence2"], "label", 71, 2),
        ("hans/small_heuristics_evaluation_set.txt", ["sentence1", "sentence2"], "gold_label", 30, 2),
        ("hub/mnli_validation_matched.arrow", ["premise", "hypothesis"], "label", 9815, 3),
        ("leopard/airline_train_0_16.json", ["sentence1"], "label", 48, 3),
        ("leopard/scitail_train_0_16.json", ["sentence1", "sentence2"], "label", 32, 2),
        ("symmetric/fever_symmetric_dev.jsonl", ["evidence", "claim"], "label", 708, 2),
        ("symmetric/fever_symmetric_generated.jsonl", ["evidence_sentence", "claim"], "label", 717, 2),
    ],
)
def test_upstream_files(real_data, name, text, label, row_count, label_count):
    examples = read_examples(real_data / "native" / name, text, label)
    assert (len(examples), len({row[-1] for row in examples})) == (row_count, label_count)


def test_paws_qqp_bytes_literals(real_data):
    native_path = real_data / "native/paws_qqp/dev_and_test.tsv"
    examples = read_examples(
        native_path, ["sentence1", "sentence2"], labels={"0": "not_duplicate", "1": "duplicate"}, bytes_literals=True
    )
    assert examples == read_examples(real_data / "paws_qqp/dev_and_test.jsonl.gz", ["text_a", "text_b"])


INVALID_FILES = [
    ("a.csv", "text,label\n", "no row has both a text and a label"),
    ("a.csv", "text,label\na,1\nb,2\nTotal,3\n", "its last row, 'Total' with the label 3, is a total"),
    ("a.csv", "text,label\n" + "".join(f"a,{row}\n" for row in range(1001)), "'label' has over 1,000 labels"),
]


@pytest.mark.parametrize(("name", "content", "message"), INVALID_FILES, ids=[case[2] for case in INVALID_FILES])
def test_invalid_file_is_rejected(tmp_path, name, content, message):
    assert_rejected(write_file(tmp_path, name, content), message)
