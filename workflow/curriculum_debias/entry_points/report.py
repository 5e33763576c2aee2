"""Make tables, figures or a page from the jobs that have finished."""

from pathlib import Path

from curriculum_debias.jobs.job import RUN_RULES, Job
from curriculum_debias.report.builder import LocalDirectories, build_report
from curriculum_debias.report.publication import list_published_runs
from curriculum_debias.storage.records import read_record


def run_job(job: Job) -> None:
    plan = read_record(job.get_path("plan"))
    jobs = [Job(**record) for record in plan["jobs"].values()]

    def list_finished_outputs(*rules: str) -> list[Path]:
        finished = (other for other in jobs if other.rule in rules and other.is_finished(plan["rerun_on_code_change"]))
        return [other.get_path("output") for other in finished]

    planned = [other.settings for other in jobs if other.rule in RUN_RULES]
    local = LocalDirectories(list_finished_outputs("prepare"), list_finished_outputs("audit_task"))
    run_directories = list_finished_outputs(*RUN_RULES)
    if job.rule == "publish" and not run_directories:
        run_directories = list_published_runs(job.get_path("output") / "runs")
    build_report(job.rule, job.get_path("output"), run_directories, planned, **job.settings, local=local)
