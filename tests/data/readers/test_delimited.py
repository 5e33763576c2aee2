"""CSV and TSV: delimiters, headers and quoting."""

import pandas as pd
import pytest

from curriculum_debias.data.readers import read_columns
from curriculum_debias.errors import StudyError
from support.tables import CSV_CONTENT, FRAME, ROWS, assert_rejected, read_cells, read_examples, write_file


def test_headerless_file_is_read_by_position(tmp_path):
    path = write_file(tmp_path, "a.tsv", "x\t1\tone, two\ny\t0\tthree\n")
    assert read_examples(path, ["column_3"], "column_2") == [("one, two", "1"), ("three", "0")]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("delimiter", "\t;|")
def test_headerless_file_with_commas_in_its_texts(tmp_path, name, delimiter):
    rows = [["well, it was good", "1"], ["sadly, no", "0"]]
    path = write_file(tmp_path, name, "".join(delimiter.join(row) + "\n" for row in rows))
    assert read_cells(path, ["column_1", "column_2"]) == rows


@pytest.mark.parametrize(
    "texts",
    [
        ["well, it was good", "sadly, no"],
        ["a, b, c", "d", "e; f | g"],
        ["costs 1,000", "fine"],
        ['"an open quote', "b", 'closed here"'],
        ['"Great" he said, twice'],
    ],
)
def test_text_list_is_never_split(tmp_path, texts):
    path = write_file(tmp_path, "a.txt", "\n".join(texts))
    assert read_cells(path, ["column_1"]) == [[text] for text in texts]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '"well, good"\nbad\n'),
        ("a.csv", '"well, good",1\nbad,0\n'),
        ("a.csv", "sep=;\nwell, good;1\nbad;0\n"),
        ("a.txt", "well, good\t1\nbad\t0\n"),
    ],
)
def test_first_column_of_a_headerless_table(tmp_path, name, content):
    assert read_cells(write_file(tmp_path, name, content), ["column_1"]) == [["well, good"], ["bad"]]


@pytest.mark.parametrize(
    ("name", "content", "column_count", "message"),
    [
        ("a.csv", "well, good\nsadly, no\n", 1, "',' may be a delimiter or a part of the text"),
        ("a.txt", "很好,喜欢\n不好,讨厌\n", 1, "',' may be a delimiter or a part of the text"),
        ("a.csv", "good\nsadly, no\n", 1, "line 2: 2 cells under 1 column names"),
        ("a.csv", "1,000 stars\tx\n2,000 stars\ty\n", 2, "the delimiter is ambiguous"),
    ],
)
def test_ambiguous_delimiter_is_rejected(tmp_path, name, content, column_count, message):
    with pytest.raises(StudyError, match=message):
        read_cells(write_file(tmp_path, name, content), ["column_1", "column_2"][:column_count])


def test_single_column_from_a_semicolon_locale(tmp_path):
    path = write_file(tmp_path, "a.csv", 'text\r\nwell, good\r\n"a; b"\r\n"two\nlines"\r\n')
    assert read_cells(path, ["text"]) == [["well, good"], ["a; b"], ["two\nlines"]]


@pytest.mark.parametrize(("name", "save"), [("a.csv", pd.DataFrame.to_csv), ("a.xlsx", pd.DataFrame.to_excel)])
def test_empty_cell_in_single_column_is_a_row(tmp_path, name, save):
    save(pd.DataFrame({"text": ["text", None, "third"]}), tmp_path / name, index=False)
    assert [cells for _, cells in read_columns(tmp_path / name, ["text"])] == [["text"], [""], ["third"]]


def test_unbalanced_quotes_in_tsv_are_literal(tmp_path):
    texts = ['"an open quote', "None", 'he said "no"', 'closed here"', "n/a"]
    path = write_file(tmp_path, "a.tsv", "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))
    assert [text for text, _ in read_examples(path)] == texts


@pytest.mark.parametrize("separator", ",\t")
def test_line_breaks_and_quotes_inside_quotes(tmp_path, separator):
    texts = ["two\nlines", 'say "hi"']
    path = write_file(tmp_path, "a.csv", pd.DataFrame({"text": texts, "label": "x"}).to_csv(sep=separator))
    assert [text for text, _ in read_examples(path)] == texts


VALID_FILES = {
    "clean.csv": CSV_CONTENT,
    "UPPER.CSV": CSV_CONTENT,
    "semicolons.csv": "text;label\nNA;1\ncafé, closed;0\nnull;1\n",
    "excel-hint.csv": "sep=;\ntext;label\nNA;1,0\ncafé, closed;0,0\nnull;1,0\n",
    "tabs.csv": "text\tlabel\nNA\t1\ncafé, closed\t0\nnull\t1",
    "pipes.txt": "text|label\nNA|1\ncafé, closed|0\nnull|1",
    "bom.csv": "\ufeff" + CSV_CONTENT,
    "windows.csv": CSV_CONTENT.replace("\n", "\r\n"),
    "old-mac.csv": CSV_CONTENT.replace("\n", "\r"),
    "empty-rows.csv": "\n" + CSV_CONTENT.replace("\n", "\n\n,\n  \n"),
    "title.csv": "Reviews, by label\nexported today\n\n" + CSV_CONTENT,
    "index.csv": FRAME.to_csv(),
    "joined.csv": CSV_CONTENT.replace("null", "text,label\nnull"),
    "joined-with-boms.csv": "\ufeff" + CSV_CONTENT.replace("null", "\ufefftext,label\nnull"),
    "case.csv": ' Text , LABEL \nNA , 1\n "café, closed",0 \nnull,1\n',
    "floats.csv": CSV_CONTENT.replace(",1\n", ",1.0\n", 1),
    "numpy.csv": CSV_CONTENT.replace(",1\n", ",1.000000e+00\n", 1),
    "decomposed.csv": CSV_CONTENT.replace("é", "e\u0301"),
    "trailing-separator.csv": CSV_CONTENT.replace(",1\n", ",1,\n"),
    "joined-case.csv": CSV_CONTENT.replace("null", " Text,LABEL\nnull"),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_valid_file_yields_expected_rows(tmp_path, name):
    assert read_examples(write_file(tmp_path, name, VALID_FILES[name])) == ROWS


INVALID_FILES = [
    ("a.csv", "review,label\na,1\n", "no column 'text'; it has 'review', 'label'$"),
    ("a.csv", "a,1\nb,0\n", "it has 'a', '1'. If it has no header, name its columns column_1"),
    ("a.csv", "text,label,label\na,1,0\n", "more than one column 'label'"),
    ("a.csv", "text,label\na,1\nb, c,0\n", "line 3: 3 cells under 2 column names"),
    ("a.csv", 'text,label\n"a,1\nb,0\n', "line 2: a stray quote"),
    ("a.csv", "", "it is empty"),
    ("a.csv", "text,label\na,1\nlabel,text\n0,b\n", "row 3: the header is repeated with its columns in another order"),
    ("a.csv", "text,label\nwell, the room,\n", "line 2: 3 cells under 2 column names"),
    ("a.csv", "text,label\n" + "x" * 1_000_001 + ",1\n", "line 2: a cell has over 1,000,000 characters"),
]


@pytest.mark.parametrize(("name", "content", "message"), INVALID_FILES, ids=[case[2] for case in INVALID_FILES])
def test_invalid_file_is_rejected(tmp_path, name, content, message):
    assert_rejected(write_file(tmp_path, name, content), message)
