"""A table's CSV, Markdown and LaTeX files."""

import csv
import re
import shutil
import subprocess
from html import escape

import pytest
from markdown_it import MarkdownIt

from curriculum_debias.report.builder import build_report
from curriculum_debias.report.formats import SeedValues, Table
from curriculum_debias.report.table_files import save_table
from support.synthetic_runs import create_synthetic_run, plan_runs, read_study

MARKUP = "<img src=x onerror=alert(1)>|*a*_b_ $x$ 50% & \\end"
FORMULA = '=hyperlink("x")'
# The page of the ACL template, with a wider font than its Times. \resizebox also logs each table's natural width.
PREAMBLE = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm]{geometry}\setlength\columnsep{0.6cm}\usepackage{booktabs,graphicx}
\let\originalresizebox\resizebox
\renewcommand\resizebox[3]{\sbox0{#3}\typeout{WIDTH \the\wd0/\the\linewidth}\originalresizebox{#1}{#2}{#3}}
\begin{document}
"""


def test_users_text_stays_text_in_every_format(tmp_path):
    rows = [{"split": text, MARKUP: SeedValues([1, 3], 2)} for text in (FORMULA, MARKUP, "-1", "@a\nb")]
    save_table(Table("Title", MARKUP, rows), tmp_path / "t")
    assert [row[:2] for row in csv.reader((tmp_path / "t.csv").open())][1:] == [
        [text, "2.0"] for text in (f"'{FORMULA}", MARKUP, "-1", "'@a\nb")
    ]
    html = MarkdownIt().enable("table").render((tmp_path / "t.md").read_text())
    assert f"<td>{escape(MARKUP)}</td>" in html
    assert f"<p>{escape(MARKUP)}</p>" in html
    expected = (
        r"\textless{}img src=x onerror=alert(1)\textgreater{}\textbar{}{*}a{*}\_b\_ \$x\$ 50\% \& \textbackslash{}end"
    )
    assert rf"\caption{{Title. {expected}}}" in (tmp_path / "t.tex").read_text()


def test_the_best_value_of_each_split_is_bold(tmp_path):
    means = [("a", 70), ("a", 80.01), ("a", 79.99), ("b", 20), ("b", 10)]
    rows = [
        {"split": split, "score": SeedValues([mean], 1), "loss": SeedValues([mean + 1], 1)} for split, mean in means
    ]
    save_table(Table("Title", "", rows, best_columns="score"), tmp_path / "t")
    assert re.findall(r"\\textbf\{(.*?)\}", (tmp_path / "t.tex").read_text()) == ["80.0", "80.0", "20.0"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_latex_tables_compile_and_fit_an_acl_page(tmp_path):
    study = read_study("paper") | {"seeds": [1, 2]}
    planned = plan_runs(study | {"grid": [each | {"tasks": each["tasks"][:2]} for each in study["grid"]]})
    finished = [create_synthetic_run(tmp_path, config, slice_accuracy=0.4, row_count=60) for config in planned[::3]]
    build_report("tables", tmp_path, finished, planned, "paper", "")
    save_table(Table(MARKUP, MARKUP, [{MARKUP: MARKUP, "[a]": "* b"}]), tmp_path / "tables/markup")
    files = list(tmp_path.glob("tables/*.tex"))
    body = "".join(f"{file.read_text()}\\clearpage\n" for file in files)
    (tmp_path / "all.tex").write_text(PREAMBLE + body + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "all.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout[-2000:]
    assert re.findall("Overfull.*|Float too large.*", process.stdout) == []
    scales = [
        float(limit) / float(width) for width, limit in re.findall(r"WIDTH ([\d.]+)pt/([\d.]+)pt", process.stdout)
    ]
    assert len(scales) == body.count(r"\caption") > len(files)
    assert min(scales) > 0.9
