"""The state of a study's jobs, and what the rest will cost."""

from collections import Counter
from collections.abc import Iterator

from filelock import FileLock, Timeout

from curriculum_debias.jobs.changes import describe_retraining
from curriculum_debias.jobs.job import RUN_RULES, SUBMITTED_RULES, Job
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.jobs.resources import estimate_cost

STATES = ("done", "running", "failed", "waiting")


def get_job_state(job: Job, rerun_on_code_change: bool) -> tuple[str, str]:
    """One of STATES, and what more there is to say."""
    if _is_locked(job):
        return "running", (job.read_state("progress") or {}).get("progress", "starting")
    if (job.is_finished if job.rule in RUN_RULES else job.is_current)(rerun_on_code_change):
        return "done", ""
    attempt = job.read_state("attempt")
    if attempt and attempt["digests"] == job.digests:
        return attempt["state"], f"{attempt['cause']}; see {job.paths['log']}"
    if done := job.read_state("done"):
        changed = "its settings or data" if done["settings"] != job.digests["settings"] else "the code or its files"
        return "waiting", f"{changed} changed"
    return "waiting", ""


def _is_locked(job: Job) -> bool:
    if not job.get_work_path("lock").exists():
        return False
    try:
        with FileLock(job.get_work_path("lock"), blocking=False):
            return False
    except Timeout:
        return True


def format_status(plan: Plan) -> Iterator[str]:
    study = plan.study
    jobs = [job for job in plan.jobs.values() if job.name not in plan.on_request]
    states = {job.name: get_job_state(job, study.rerun_on_code_change) for job in jobs}
    for job in jobs:
        state, detail = states[job.name]
        if job.rule in RUN_RULES or state in ("running", "failed"):
            yield f"{state:8} {job.key if job.rule == 'train' else job.name}  {detail}".rstrip()
    counts = Counter(states[job.name][0] for job in plan.list_jobs(*RUN_RULES))
    yield f"\n{study.study}: {counts.total()} runs: " + ", ".join(f"{counts[state]} {state}" for state in STATES)
    if retraining := describe_retraining(
        plan, (job for job in plan.list_jobs(*RUN_RULES) if states[job.name][0] != "done")
    ):
        yield retraining
    left = [job for job in jobs if states[job.name][0] != "done"]
    submitted = [job for job in left if job.rule in SUBMITTED_RULES]
    costs = [estimate_cost(job, study) for job in submitted]
    if left:
        gpu, cpu = sum(cost.gpu_seconds for cost in costs), sum(cost.cpu_seconds * cost.threads for cost in costs)
        hours = [f"{gpu / 3600:,.1f} GPU hours"] * (study.train.device != "cpu") + [f"{cpu / 3600:,.1f} CPU core hours"]
        disk = sum(cost.disk_mb for cost in costs) / 1000
        total, training = (len({job.sequence or job.name for job in subset}) for subset in (left, submitted))
        yield f"Left: {total} jobs, {training} of them training; roughly {' or '.join(hours)}, and {disk:,.2f} GB"
