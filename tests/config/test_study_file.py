"""A study file means what it says, or is refused with the line and the cause."""

import pytest

from curriculum_debias.config.study_file import read_study_file
from curriculum_debias.errors import StudyError


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("labels: {010: billing}", "`labels`: YAML reads 010 as the number 8; write '010' in quotes"),
        ("labels: {01: billing}", "YAML reads 01 as the number 1"),
        ("labels: {billing: 1.10}", "YAML reads 1.10 as the number 1.1"),
        ("labels: {1_2: billing}", "YAML reads 1_2 as the number 12"),
        ("labels: {0x1F: billing}", "YAML reads 0x1F as the number 31"),
        ("merge: {late: [10:30]}", "YAML reads 10:30 as the number 630"),
        ("text: [007]", "`text`: YAML reads 007 as the number 7"),
        ("ood: {2024.10: a.csv}", "YAML reads 2024.10 as the number 2024.1"),
        ("max_rows: 0100", "YAML reads 0100 as the number 64"),
        ("labels: {1: a, 1.0: b}", "1.0 is given twice"),
        ("labels: {0:negative, 1:positive}", "0:negative needs a space after its colon"),
        ("label: 2024-13-01", "YAML cannot parse 2024-13-01"),
        ("labels: &loop {a: *loop}", "an alias refers to its own ancestor"),
    ],
)
def test_misread_scalars_are_refused(tmp_path, line, message):
    (tmp_path / "study.yaml").write_text(f"tasks:\n  reviews:\n    {line}\n")
    with pytest.raises(StudyError) as error:
        read_study_file(tmp_path / "study.yaml")
    assert "study.yaml, line 3: " in str(error.value)
    assert message in str(error.value)


def test_equivalent_spellings_are_accepted(tmp_path):
    task = "{labels: {'010': a, +1: b, -1: null, 0.5: c, 2.0: d}, holdout: 0.10, max_rows: 10_000}"
    (tmp_path / "study.yaml").write_text(f"seeds: [01]\r\ntasks:\r\n  labels: {task}\r\n", "utf-8-sig")
    labels = {"010": "a", 1: "b", -1: None, 0.5: "c", 2: "d"}
    expected = {"seeds": [1], "tasks": {"labels": {"labels": labels, "holdout": 0.1, "max_rows": 10000}}}
    assert read_study_file(tmp_path / "study.yaml") == expected


def test_utf16_is_refused_because_snakemake_reads_utf8(tmp_path):
    (tmp_path / "study.yaml").write_text("study: a\n", "utf-16")
    with pytest.raises(StudyError, match="it is not UTF-8 text"):
        read_study_file(tmp_path / "study.yaml")
