"""Audit one task."""

from curriculum_debias.audit.run import audit_task
from curriculum_debias.jobs.job import Job


def run_job(job: Job) -> None:
    audit_task(job.get_path("task"), job.get_path("scores"), job.get_path("output"), **job.settings)
