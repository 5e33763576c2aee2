"""The rules that turn stored runs into tables, figures and the page."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from curriculum_debias.errors import StudyError
from curriculum_debias.report.audit import create_audit_sections
from curriculum_debias.report.contents import list_report_items, load_configs
from curriculum_debias.report.formats import Table
from curriculum_debias.report.notices import list_notices
from curriculum_debias.report.page import ReportSection, write_page
from curriculum_debias.report.predicates import get_study_subject
from curriculum_debias.report.provenance import create_scale_table, describe_presets, describe_provenance
from curriculum_debias.report.publication import publish_runs
from curriculum_debias.report.recommendation import link_best_runs, recommend_runs
from curriculum_debias.report.registry import ITEMS, ReportItem
from curriculum_debias.report.results import Results
from curriculum_debias.report.samples import create_forgotten_samples, create_generated_samples
from curriculum_debias.report.streams import Streams
from curriculum_debias.report.style import save_figure
from curriculum_debias.report.summary import summarize_claims, summarize_results
from curriculum_debias.report.table_files import save_table, write_csv, write_lines
from curriculum_debias.storage.files import remove_path
from curriculum_debias.storage.records import Record, read_record

STEPS = ("tables", "figures", "report")

log = logging.getLogger(__name__)


class LocalDirectories(NamedTuple):
    """Directories that hold the examples themselves, which a published page never shows."""

    tasks: Sequence[Path] = ()
    audits: Sequence[Path] = ()


def build_report(
    rule: str,
    directory: Path,
    finished: Sequence[Path],
    planned: Sequence[Record],
    study: str,
    note: str,
    local: LocalDirectories = LocalDirectories(),  # noqa: B008  (it is immutable)
) -> None:
    """`tables`, `figures` and `report` each make their part; `partial` and `publish` make all three."""
    if rule == "audit":
        if not local.audits:
            raise StudyError(f"{study} has nothing to audit: that takes a grid with a text task")
        write_page(directory / "report.html", "audit", study, "", create_audit_sections(local.audits))
        return
    if not finished:
        raise StudyError(f"no run of {study} has finished with its present settings; see `curriculum-debias status`")
    if rule == "publish":
        finished = publish_runs(finished, directory / "runs")
    steps = (rule,) if rule in STEPS else STEPS
    records = [read_record(run_directory / "run.json") for run_directory in finished]
    results = Streams(finished, planned) if "rule" in records[0] else Results(finished, load_configs(planned))
    table_items = list_report_items("tables", results.planned) if rule != "figures" else []
    tables = {item.name: _create_table(item, results) for item in table_items}
    figures = [item.name for item in list_report_items("figures", results.list_finished_configs())]
    if "tables" in steps:
        _write_tables(results, tables, directory)
    if "figures" in steps:
        for name in figures:
            save_figure(ITEMS[name].create, results, directory / "figures" / name)
        _remove_outdated(directory / "figures", figures, ("png", "pdf"))
    if "report" in steps:
        sections = _create_sections(results, tables, figures, directory, None if rule == "publish" else local)
        subject = "continual" if isinstance(results, Streams) else get_study_subject(results.planned)
        write_page(directory / "report.html", subject, study, note, sections, **_describe_runs(results, records))


def _create_table(item: ReportItem, results: Results | Streams) -> Table:
    return Table(item.title, f"{item.caption} {item.note(results)}".strip(), item.create(results), **item.table_options)


def _write_tables(results: Results | Streams, tables: dict[str, Table], directory: Path) -> None:
    write_csv(directory / "tables/runs.csv", results.list_measurements())
    for name, table in tables.items():
        save_table(table, directory / "tables" / name)
    _remove_outdated(directory / "tables", tables, ("csv", "md", "tex"))
    if isinstance(results, Results):
        recommendations = recommend_runs(results)
        write_lines(directory / "tables/best.txt", [each.sentence for each in recommendations.values()])
        link_best_runs(recommendations, list(results.roles), directory)


def _remove_outdated(directory: Path, current_names: Iterable[str], suffixes: Sequence[str]) -> None:
    for name in {name for name, item in ITEMS.items() if item.directory == directory.name} - set(current_names):
        for suffix in suffixes:
            remove_path(directory / f"{name}.{suffix}")


def _create_sections(
    results: Results | Streams,
    tables: dict[str, Table],
    figures: list[str],
    directory: Path,
    local: LocalDirectories | None,
) -> dict[str, ReportSection]:
    """With `local`, sections that quote the data are included."""
    sections = {}
    for name, item in sorted(ITEMS.items(), key=lambda entry: entry[1].order):
        if name in figures:
            sections[name] = ReportSection.from_image(item.title, item.caption, directory / "figures" / f"{name}.png")
        elif name in tables and tables[name].rows:
            sections[name] = ReportSection.from_table(tables[name])
        if local is not None and isinstance(results, Results) and name in ("forgotten", "effects"):
            is_forgetting = name == "forgotten"
            sections |= (
                create_forgotten_samples(results, local.tasks) if is_forgetting else create_generated_samples(results)
            )
    return sections | create_audit_sections(local.audits if local else ())


def _describe_runs(results: Results | Streams, records: list[Record]) -> Record:
    """The variables of page.html besides the sections."""
    variables: Record = {"finished_count": len(records), "planned_count": len(results.planned)}
    if isinstance(results, Streams):
        provenance = describe_provenance(records, results.describe_choices())
        return variables | {"scale": results.create_scale_table(), "provenance": provenance}
    notices = list_notices(results)
    for notice in notices:
        log.warning(f"warning: {notice}")
    return variables | {
        "notices": notices,
        "summaries": summarize_results(results),
        "claims_summary": summarize_claims(results),
        "scale": create_scale_table(results),
        "provenance": describe_provenance(records, describe_presets(results.list_finished_configs())),
    }
