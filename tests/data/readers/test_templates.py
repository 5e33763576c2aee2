import pytest

from curriculum_debias.data.readers.tables import read_columns
from curriculum_debias.errors import StudyError


def test_a_column_template_does_not_expand_the_cells(tmp_path):
    (path := tmp_path / "rows.csv").write_text("title,body,label\n{body},\\1,yes\n")
    assert list(read_columns(path, ["format:{title}: {body} {title}", "label"])) == [(2, ["{body}: \\1 {body}", "yes"])]
    with pytest.raises(StudyError, match="no column 'tittle'"):
        list(read_columns(path, ["format:{tittle}", "label"]))


def test_cells_are_stripped_and_an_empty_row_has_no_text(tmp_path):
    (path := tmp_path / "rows.csv").write_text("title,body,label\n Good  , stay,yes\n,stay,no\n , ,no\n")
    texts = [cells[0] for _, cells in read_columns(path, ["format:{title}|{body}", "label"])]
    assert texts == ["Good|stay", "|stay", ""]
