"""Parquet, Arrow and spreadsheets."""

import datasets
import openpyxl
import pytest

from curriculum_debias.errors import StudyError
from support.tables import CSV_CONTENT, FRAME, RECORDS, ROWS, assert_rejected, read_examples, write_file


@pytest.mark.parametrize("name", ["a.parquet.gz", "a.parquet.gzip", "a.gz", "a.pq"])
def test_parquet_with_internal_compression(tmp_path, name):
    FRAME.to_parquet(tmp_path / name, compression="gzip")
    assert read_examples(tmp_path / name) == ROWS


def test_arrow_file_and_class_label_names(tmp_path):
    FRAME.to_feather(tmp_path / "a.arrow")
    assert read_examples(tmp_path / "a.arrow") == ROWS
    dataset = datasets.Dataset.from_list(RECORDS).cast_column("label", datasets.ClassLabel(names=["Bad", "Good"]))
    dataset.save_to_disk(tmp_path / "hub")
    assert [label for _, label in read_examples(next((tmp_path / "hub").glob("*.arrow")))] == ["good", "bad", "good"]


def test_workbook_with_cover_sheet_and_title(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    workbook.create_sheet("empty")
    sheet = workbook.create_sheet("data")
    for row in [
        ["Reviews"],
        [],
        [None, "Text", "label"],
        *([None, *record.values()] for record in RECORDS),
        [1, 2024, 0],
    ]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert read_examples(tmp_path / "a.xlsx") == [*ROWS, ("2024", "0")]
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(StudyError, match="the sheets 'data' and 'data Copy' both"):
        read_examples(tmp_path / "a.xlsx")


def test_parquet_file(tmp_path):
    assert read_examples(write_file(tmp_path, "a.parquet", FRAME.to_parquet())) == ROWS


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_csv_content_under_binary_suffix_is_rejected(tmp_path, name):
    assert_rejected(write_file(tmp_path, name, CSV_CONTENT), "cannot be read")
