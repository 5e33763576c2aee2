"""A table's CSV, Markdown and LaTeX files. In each, users' text stays text."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from curriculum_debias.report.formats import Table, list_columns
from curriculum_debias.report.latex import format_latex
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import Record
from curriculum_debias.storage.spreadsheets import escape_spreadsheet_cell

NO_ROWS = "No run of this study belongs in this table."
MARKDOWN_SYNTAX = r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)"  # an underscore within a word is safe


def save_table(table: Table, stem: Path) -> None:
    write_csv(stem.with_suffix(".csv"), table.list_plain_rows())
    write_lines(stem.with_suffix(".md"), list(_format_markdown(table)))
    write_lines(stem.with_suffix(".tex"), list(format_latex(table, stem.name)) or [f"% {NO_ROWS}"])


def write_lines(path: Path, lines: Sequence[str]) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def write_csv(path: Path, rows: Sequence[Record]) -> None:
    columns = list_columns(rows) or ["strategy"]
    with write_atomically(path) as temporary_path, temporary_path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(escape_spreadsheet_cell, columns))
        writer.writerows([escape_spreadsheet_cell(row.get(name)) for name in columns] for row in rows)


def _format_markdown(table: Table) -> Iterator[str]:
    yield f"# {_escape_markdown(table.title)}\n\n{_escape_markdown(table.caption) if table.rows else NO_ROWS}"
    for section in table.list_sections():
        yield f"\n## {_escape_markdown(section.heading)}\n" if section.heading else ""
        header, *rows = (f"| {' | '.join(map(_escape_markdown, row))} |" for row in [section.columns, *section.rows])
        yield header
        yield "|" + "".join("--:|" if is_numeric else "---|" for is_numeric in section.is_numeric)
        yield from rows


def _escape_markdown(text: str) -> str:
    return re.sub(MARKDOWN_SYNTAX, r"\\\g<0>", " ".join(text.split()))
