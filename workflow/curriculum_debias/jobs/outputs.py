"""Replacing a job's output and its `done.json` together, so that a finished result outlives a failed rerun.

The job writes to a temporary path beside its output. `pending.json` then marks it as complete. Before that, an
interruption discards it; after that, whoever next holds the job's lock completes the swap.
"""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from filelock import FileLock, Timeout

from curriculum_debias.jobs.job import Job
from curriculum_debias.storage.files import get_temporary_path, remove_path, replace_with_temporary, sync_files
from curriculum_debias.storage.records import write_record

PENDING_RECORD = "pending.json"


def is_staged(job: Job) -> bool:
    """Downloads have no digests, and the report jobs share one output directory."""
    return bool(job.digests) and job.component != "report"


@contextlib.contextmanager
def stage_output(job: Job) -> Iterator[Job]:
    """Yield the job to run in place of `job`, which counts as done if the block succeeds. No swap may be pending."""
    temporary_path = get_temporary_path(job.get_path("output"))
    remove_path(temporary_path if is_staged(job) else job.get_work_path("done.json"))
    try:
        yield replace(job, paths=job.paths | {"output": str(temporary_path)}) if is_staged(job) else job
        if is_staged(job):
            sync_files(temporary_path)
        write_record(
            job.get_work_path(PENDING_RECORD), job.digests | {"kept_weights": job.settings.get("keep_weights", False)}
        )
        complete_swap(job)
    except BaseException:
        complete_swap(job)
        if is_staged(job):
            remove_path(temporary_path)
        raise


def complete_swap(job: Job) -> None:
    """The caller holds the job's lock. Each step can be repeated."""
    if not job.get_work_path(PENDING_RECORD).exists():
        return
    if is_staged(job):
        replace_with_temporary(job.get_path("output"))
    for name in ("checkpoint.pt", "attempt.json", "progress.json"):
        remove_path(job.get_work_path(name))
    job.get_work_path(PENDING_RECORD).replace(job.get_work_path("done.json"))


def complete_interrupted_swaps(jobs: Iterable[Job]) -> None:
    for job in jobs:
        if job.get_work_path(PENDING_RECORD).exists():
            with contextlib.suppress(Timeout), FileLock(job.get_work_path("lock"), blocking=False):
                complete_swap(job)
