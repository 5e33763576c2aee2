"""Normalization of labels, missing and ambiguous values, and detection of multi-label columns."""

import pandas as pd
import pytest

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.examples import Examples
from curriculum_debias.errors import StudyError
from support.tables import assert_rejected, read_examples, write_file


def test_labels_ignore_case_and_spacing(tmp_path):
    path = write_file(tmp_path, "a.csv", "text,label\na,Not Sure\nb, not  sure \nc,NOT SURE\n")
    assert {label for _, label in read_examples(path)} == {"not sure"}


@pytest.mark.parametrize(
    "names",
    [["1", "1,5", "5"], ["arts, music", "arts, film", "sport"], ["sci/tech", "sport"], ["none", "racism", "sexism"]],
)
def test_class_names_that_resemble_lists_or_missing_values(tmp_path, names, caplog):
    path = write_file(tmp_path, "a.tsv", "text\tlabel\n" + "".join(f"a\t{name}\n" for name in names))
    assert ([label for _, label in read_examples(path)], caplog.text) == (names, "")


def test_labels_mapping_resolves_ambiguous_values(tmp_path, caplog):
    path = write_file(tmp_path, "a.csv", "text,label\na,x\nb,y\nc,x|y\nd,NA\ne,x y\n")
    assert [label for _, label in read_examples(path, labels={"x|y": "both", "NA": None})] == ["x", "y", "both", "x y"]
    assert "'x y' is read as one class, though it may be multi-label" in caplog.text
    with pytest.raises(StudyError, match="`labels` maps 'X' to two names"):
        read_examples(path, labels={"x": "first", "X": "second"})


def test_frequent_minus_one_is_ambiguous_unless_mapped(tmp_path):
    path = write_file(tmp_path, "a.csv", "text,label\na,-1\nb,1\n")
    with pytest.raises(StudyError, match="1 of 2 rows have the label -1"):
        read_examples(path)
    assert read_examples(path, labels={"-1": "bad"}) == [("a", "bad"), ("b", "1")]
    assert read_examples(path, labels={"-1": None}) == [("b", "1")]


INVALID_FILES = [
    ("a.csv", "text,label\na,+\nb,-\n", "1 of 2 rows have the label -, which may be a class"),
    ("a.csv", "text,label\n" + "a,1\n" * 30 + "b,NA\n", "1 of 31 rows have the label na, which may be a class"),
    ("a.csv", "text,label\n" + "a,x\nb,NA\n" * 5, "5 of 10 rows have the label na, which may be a class"),
    ("a.csv", "text,label\n" + "a,0\nb,1\n" * 30 + "c,-1\n", "1 of 61 rows have the label -1, which may be a class"),
    ("a.csv", "text,label\n" + "a,0\nb,+\n" * 30 + "c,-\n", "1 of 61 rows have the label -, which may be a class"),
    ("a.csv", "text,label\na,0\nb,1\nc,None\n", "1 of 3 rows have the label none, which may be a class"),
    ("a.csv", 'text,label\na,x\nb,y\nc,"x, y"\n', "multi-label, as in 'x, y'"),
    ("a.csv", "text,label\na,x|y\nb,y|z\nc,x|z\n", r"multi-label, as in 'x\|y'"),
    ("a.tsv", "text\tlabel\na\t2\nb\t27\nc\t2,27\n", "multi-label, as in '2,27'"),
    ("a.tsv", "text\tlabel\na\t['x']\nb\t['y' 'z']\n", "multi-label, as in \"\\['y' 'z'"),
    ("a.txt", "__label__x a\n__label__x __label__y b\n", "multi-label, as in \"\\['x', 'y'"),
    ("a.csv", "text,label\na,good\nb,good.\n", "the labels 'good' and 'good.' differ only in punctuation"),
]


@pytest.mark.parametrize(("name", "content", "message"), INVALID_FILES, ids=[case[2] for case in INVALID_FILES])
def test_invalid_file_is_rejected(tmp_path, name, content, message):
    assert_rejected(write_file(tmp_path, name, content), message)


def test_threshold_binarizes_numeric_labels(tmp_path):
    (tmp_path / "a.csv").write_text("text;score\na;2,4\nb;2.5\nc;5\nd;high\ne;\n")
    split = SplitConfig("a.csv", ["text"], "score", labels={"0": "low", "1": "high"}, threshold=2.5)
    assert pd.concat(Examples(tmp_path / "a.csv", split))["label"].tolist() == ["low", "high", "high", "high"]
    (tmp_path / "a.csv").write_text("text;score\na;about 4\n")
    with pytest.raises(StudyError, match="the label 'about 4' is not a number"):
        list(Examples(tmp_path / "a.csv", split))
