"""A page: one self-contained HTML file with tables and figures."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import matplotlib
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from curriculum_debias.report.formats import Table
from curriculum_debias.report.style import DPI, RC_PARAMS, SCREEN_DPI
from curriculum_debias.report.table_files import write_lines


@dataclass(frozen=True)
class ReportSection:
    title: str
    caption: str
    table: Table | None = None
    image: str = ""  # a PNG, in base64
    width: int = 0

    @classmethod
    def from_table(cls, table: Table) -> Self:
        return cls(table.title, table.caption, table)

    @classmethod
    def from_image(cls, title: str, caption: str, file: Path | io.BytesIO) -> Self:
        """A palette makes the page a third of the size."""
        image, buffer = Image.open(file), io.BytesIO()
        image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png")
        width = round(image.width * SCREEN_DPI / image.info.get("dpi", [DPI])[0])
        return cls(title, caption, image=base64.b64encode(buffer.getvalue()).decode(), width=width)

    @classmethod
    def from_figure(cls, title: str, caption: str, plot: Callable[..., Figure], *arguments: Any) -> Self:
        """For a figure that is in the page alone, and in no file."""
        with matplotlib.rc_context(RC_PARAMS):  # type: ignore[arg-type]
            plot(*arguments).savefig(buffer := io.BytesIO(), format="png")
        return cls.from_image(title, caption, buffer)


def write_page(
    path: Path, subject: str, study: str, note: str, sections: dict[str, ReportSection], **variables: Any
) -> None:
    loader = FileSystemLoader(Path(__file__).parent)
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("page.html")
    write_lines(path, [template.render(subject=subject, study=study, note=note, sections=sections, **variables)])
