"""Changes to Snakemake and its Slurm plugin that no option provides. The Snakefile applies them."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake.jobs import Job as SnakemakeJob


def keep_existing_outputs() -> None:
    """Snakemake deletes a job's outputs before it starts and after it fails. Here, jobs replace them atomically.

    The `update` flag is no substitute: after a failure it copies single old files over a run that may be new.
    """

    async def remove_logs(job: Any) -> None:
        for log_file in job.log:
            await log_file.remove()

    async def skip_cleanup(job: Any, *arguments: Any) -> None:
        pass

    for name, method in {"remove_existing_output": remove_logs, "cleanup": skip_cleanup}.items():
        if not hasattr(SnakemakeJob, name):
            raise RuntimeError(f"this version of Snakemake has no Job.{name}; install that of envs/requirements.txt")
        setattr(SnakemakeJob, name, method)


def wrap_dag_construction(workflow: Any, wrapper: Callable[[Callable[[], None]], None]) -> None:
    """Targets and --force flags are unset while the Snakefile is parsed, and a dry run skips `onstart`."""
    workflow._build_dag = partial(wrapper, workflow._build_dag)


def enable_resubmission_after_preemption() -> None:
    """The plugin waits for Slurm to requeue a PREEMPTED job. That state is final: a requeued job is PENDING."""
    query_states, check_jobs = plugin.query_job_status, plugin.Executor.check_active_jobs
    preempted_ids: set[str] = set()

    async def query_job_status(command: str, logger: Any) -> tuple[dict[str, str] | None, float | None]:
        states, seconds = await query_states(command, logger)
        preempted_ids.update(job_id for job_id, state in (states or {}).items() if state == "PREEMPTED")
        return states and {job_id: state for job_id, state in states.items() if job_id not in preempted_ids}, seconds

    async def check_active_jobs(executor: Any, active_jobs: list[Any]) -> AsyncIterator[Any]:
        async for submission in check_jobs(executor, active_jobs):
            if submission.external_jobid in preempted_ids:
                submission.job.attempt -= 1  # so that it uses no retry, and requests no more memory or time
                message = f"Slurm job {submission.external_jobid} was preempted, and is resubmitted. "
                executor.report_job_error(submission, msg=message)
            else:
                yield submission

    plugin.query_job_status, plugin.Executor.check_active_jobs = query_job_status, check_active_jobs


def omit_gpu_options(rule: Any, get_gpu_count: Callable[[Any], int]) -> None:
    """Remove a profile's `gpu_model` and GPU `gres` from the jobs of `rule` for which `get_gpu_count` is 0."""

    def restrict_resource(name: str) -> Callable[..., str | None]:
        resource = rule.resources.get(name)

        def evaluate_resource(wildcards: Any, input: Any, attempt: int, threads: int, async_run: Any) -> str | None:
            context = {"input": input, "attempt": attempt, "threads": threads, "async_run": async_run}
            value = resource.evaluate(wildcards, rulename=rule.name, **context).value
            is_gpu_option = name == "gpu_model" or str(value).startswith("gpu")
            return None if is_gpu_option and not get_gpu_count(wildcards) else value

        return evaluate_resource

    for name in ("gpu_model", "gres"):
        rule.resources[name] = restrict_resource(name)
