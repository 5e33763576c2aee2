"""A table as LaTeX floats that fit a column or a page of the ACL template.

Long text is wrapped, and a table that is still too wide or too long continues in further floats. Sizes are estimated
from character counts; a float that exceeds its estimate is scaled down.
"""

import textwrap
from collections.abc import Iterator, Sequence

from curriculum_debias.report.formats import Table, TableSection

COLUMN_POINTS, PAGE_POINTS = 219, 455
CHARACTER_POINTS, PADDING_POINTS = 4.3, 6  # of an 8-point font, and twice \tabcolsep
MAX_LINES = 52
WRAP_LIMITS = range(48, 19, -4)  # characters
ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "÷": r"$\div$",
    }
)


def format_latex(table: Table, name: str) -> Iterator[str]:
    parts = [
        (section, row_indices, widths)
        for section in table.list_sections()
        for widths in _split_columns(section)
        for row_indices in _split_rows(section, widths)
    ]
    for index, (section, row_indices, widths) in enumerate(parts):
        environment = "table" if _estimate_points(widths) <= COLUMN_POINTS else "table*"
        title = table.title + f": {section.heading}" * bool(section.heading)
        caption = f"{title} (continued)." if index else f"{title}. {table.caption}"
        yield "" if index else "% Needs the booktabs and graphicx packages."
        yield rf"\begin{{{environment}}}[tp]\centering"
        yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        yield r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}%"
        yield from _format_tabular(section, row_indices, widths)
        yield rf"}}\caption{{{_escape_latex(caption)}}}\label{{tab:{name}{f'-{index + 1}' * bool(index)}}}"
        yield rf"\end{{{environment}}}"


def _format_tabular(section: TableSection, row_indices: Sequence[int], widths: dict[int, int]) -> Iterator[str]:
    def format_cell(text: str, column: int, position: str, is_bold: bool = False) -> str:
        lines = [_escape_latex(line) for line in _wrap_text(text, widths[column])]
        content = r"\\".join(lines)
        if len(lines) > 1:
            content = rf"\begin{{tabular}}[{position}]{{@{{}}{alignments[column]}@{{}}}}{content}\end{{tabular}}"
        return rf"\textbf{{{content}}}" if is_bold else content

    alignments = {column: "r" if section.is_numeric[column] else "l" for column in widths}
    yield rf"\begin{{tabular}}{{{''.join(alignments.values())}}}\toprule"
    yield " & ".join(format_cell(section.columns[column], column, "b") for column in widths) + r" \\ \midrule"
    for row in row_indices:
        cells = (
            format_cell(section.rows[row][column], column, "t", (row, column) in section.best_cells)
            for column in widths
        )
        yield " & ".join(cells) + r" \\"
    yield r"\bottomrule\end{tabular}%"


def _split_columns(section: TableSection) -> Iterator[dict[int, int]]:
    """For each float, its columns' widths in characters by index. Each repeats the leading text columns."""
    for limit in WRAP_LIMITS:
        widths = {column: _measure_column(section, column, limit) for column in range(len(section.columns))}
        if _estimate_points(widths) <= PAGE_POINTS:
            break
    key_count = next((column for column in list(widths)[1:] if section.is_numeric[column]), 1)
    key_widths, block = dict(list(widths.items())[:key_count]), dict[int, int]()
    for column in list(widths)[key_count:]:
        if block and _estimate_points(key_widths | block | {column: widths[column]}) > PAGE_POINTS:
            yield key_widths | block
            block = {}
        block[column] = widths[column]
    yield key_widths | block


def _split_rows(section: TableSection, widths: dict[int, int]) -> Iterator[list[int]]:
    row_indices, line_count = list[int](), 0
    for index, row in enumerate(section.rows):
        row_height = max((len(_wrap_text(row[column], width)) for column, width in widths.items()), default=1)
        if row_indices and line_count + row_height > MAX_LINES:
            yield row_indices
            row_indices, line_count = [], 0
        row_indices.append(index)
        line_count += row_height
    yield row_indices


def _measure_column(section: TableSection, column: int, wrap_limit: int) -> int:
    longest_cell = max(len(row[column]) for row in section.rows)
    width = longest_cell if section.is_numeric[column] else min(longest_cell, wrap_limit)
    texts = [section.columns[column], *(row[column] for row in section.rows)]
    return max(width, 1, *(len(word) for text in texts for word in text.split()))


def _estimate_points(widths: dict[int, int]) -> float:
    return CHARACTER_POINTS * sum(widths.values()) + PADDING_POINTS * len(widths)


def _wrap_text(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_on_hyphens=False) or [""]


def _escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(ESCAPES)
