"""Run one job of a saved plan: `python -m curriculum_debias.jobs.execute PLAN JOB`. Every rule calls this."""

import argparse
import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout

from curriculum_debias.errors import Interrupted, StudyError
from curriculum_debias.jobs.code_versions import hash_component, list_code_ids
from curriculum_debias.jobs.download_checksums import check_downloads
from curriculum_debias.jobs.job import Job
from curriculum_debias.jobs.outputs import complete_swap, stage_output
from curriculum_debias.jobs.sequences import has_outputs
from curriculum_debias.jobs.startup import pause_garbage_collection
from curriculum_debias.registry import load_plugins
from curriculum_debias.storage.files import remove_path
from curriculum_debias.storage.records import read_record, write_record

log = logging.getLogger("curriculum_debias")


def dispatch_job(job: Job) -> None:
    with pause_garbage_collection():
        entry_point = import_module(f"curriculum_debias.entry_points.{job.component.partition('/')[0]}")
    entry_point.run_job(job)


def check_inputs(job: Job, planned_jobs: Iterable[Job]) -> None:
    """A job that an earlier launch left in a queue can start before the present launch has replaced its inputs."""
    for input_job in planned_jobs:
        if input_job.digests and input_job.last_file in job.inputs and not input_job.is_current(False):
            raise StudyError(f"the input {input_job.last_file} is out of date; launch the study again")


def run_job(job: Job, planned_jobs: Iterable[Job] = ()) -> int:
    """Run the job, and record its outcome in `attempt.json`, even if the process is killed."""

    def record_attempt(state: str, cause: str) -> None:
        cause = cause.replace(f"{Path.cwd()}/", "")
        write_record(job.get_work_path("attempt.json"), {"digests": job.digests, "state": state, "cause": cause})

    try:
        complete_swap(job)
        remove_path(job.get_work_path("progress.json"))
        record_attempt("failed", "killed without notice, as when memory runs out")
        if job.component.startswith(("train", "report")):
            load_plugins(job.plugins)
        if job.digests and job.digests["own_code"] not in list_code_ids(job.component):
            job.digests = job.digests | {"code": f"edited after launch: {hash_component(job.component)}"}
        check_inputs(job, planned_jobs)
        check_downloads(job)
        with stage_output(job) as staged_job:
            dispatch_job(staged_job)
    except (Exception, KeyboardInterrupt) as error:
        cause = str(error) if isinstance(error, StudyError) else f"{type(error).__name__}: {error}".partition("\n")[0]
        if not isinstance(error, StudyError | OSError | KeyboardInterrupt):
            log.error(traceback.format_exc())
        log.error(f"error: {cause}")
        record_attempt("waiting" if isinstance(error, Interrupted | KeyboardInterrupt) else "failed", cause)
        return 1
    return 0


def start_log(job: Job, log_paths: Iterable[Path]) -> None:
    for handler in log.handlers:
        handler.close()
    log.handlers, log.propagate = [console := logging.StreamHandler()], False
    console.setFormatter(logging.Formatter(f"[{job.name}] %(message)s"))
    for path in log_paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        log.addHandler(file := logging.FileHandler(path, encoding="utf-8"))
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%F %T"))
    log.setLevel(logging.INFO)


def run_with_lock(job: Job, planned_jobs: Iterable[Job], rerun_on_code_change: bool) -> int:
    job.get_work_path("lock").parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(job.get_work_path("lock"))
    try:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info("another process holds this job's lock: waiting for it")
            lock.acquire(poll_interval=1)
            complete_swap(job)
            if job.is_finished(rerun_on_code_change) and not job.read_state("attempt"):
                return 0
        started = time.monotonic()
        if (status := run_job(job, planned_jobs)) == 0:
            log.info(f"done in {time.monotonic() - started:.0f} s")
        return status
    finally:
        lock.release()


def run_sequence(name: str, jobs: Sequence[Job], plan_file: Path, rerun_on_code_change: bool) -> int:
    """A failed member stops only the members that read its output. A retry skips those that finished since launch."""
    launch_time, failed_outputs = plan_file.stat().st_mtime, set[str]()
    sequence_log = plan_file.parents[1] / "logs" / f"{name}.log"
    for job in (job for job in jobs if job.sequence == name):
        is_renewed = (
            job.is_current(rerun_on_code_change) and job.get_work_path("done.json").stat().st_mtime > launch_time
        )
        if has_outputs(job) and (is_renewed or not job.is_pending):
            continue
        if failed_outputs.intersection(job.inputs):
            failed_outputs.add(job.last_file)
            continue
        remove_path(job.get_path("log"))
        start_log(job, [job.get_path("log"), sequence_log])
        log.info(f"starting {job.name}")
        if run_with_lock(job, jobs, rerun_on_code_change):
            failed_outputs.add(job.last_file)
            if (job.read_state("attempt") or {}).get("state") == "waiting":  # it was stopped by a signal
                break
    return int(bool(failed_outputs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    parser.add_argument("job", help="RULE/KEY, such as train/mnli/bert/lora/vanilla/seed1, or the name of a sequence")
    parser.add_argument(
        "--gpus", type=int, default=0, help="how many a scheduler was asked for; then one must be there"
    )
    arguments = parser.parse_args()
    plan = read_record(arguments.plan)
    jobs = [Job(**record) for record in plan["jobs"].values()]
    job, *other_jobs = (job for job in jobs if arguments.job in (job.name, job.sequence))
    if arguments.gpus:
        for train in (each.settings["train"] for each in (job, *other_jobs)):
            train["device"] = "cpu" if other_jobs and train["device"] == "cpu" else "cuda"
    if job.rule not in ("download", "fetch_model"):
        os.environ["HF_HUB_OFFLINE"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if job.sequence == arguments.job:
        return run_sequence(job.sequence, jobs, arguments.plan, plan["rerun_on_code_change"])
    start_log(job, [job.get_path("log")])
    return run_with_lock(job, jobs, plan["rerun_on_code_change"])


if __name__ == "__main__":
    sys.exit(main())
