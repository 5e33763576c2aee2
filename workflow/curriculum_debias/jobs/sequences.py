"""Jobs that one process runs in order, as one Snakemake job. Each keeps its own fingerprint, lock, log and output."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from curriculum_debias.jobs.job import RUN_RULES, STREAM_RUN_FILES, Job

STATE_FILE = "state.safetensors"


@dataclass
class JobSequence(Job):
    """What the rules see of its `members`."""

    members: list[Job] = field(default_factory=list)

    def is_current(self, rerun_on_code_change: bool) -> bool:
        return not self.list_pending_jobs()

    def list_pending_jobs(self) -> list[Job]:
        return [job for job in self.members if job.is_pending]


def collect_sequences(jobs: Mapping[str, Job]) -> dict[str, JobSequence]:
    """By name. Call it after `mark_pending_jobs`."""
    members_by_name = defaultdict(list)
    for job in jobs.values():
        if job.sequence:
            members_by_name[job.sequence].append(job)
    return {name: _create_sequence(name, members) for name, members in members_by_name.items()}


def _create_sequence(name: str, members: list[Job]) -> JobSequence:
    """Its settings, which decide whether a GPU is requested, are those of a member that can use one, if any can."""
    rule, _, key = name.partition("/")
    representative = max(members, key=lambda job: job.settings["train"]["device"] != "cpu")
    readers = [job for job in members if job.is_pending or not has_outputs(job)] or members
    outputs = {job.last_file for job in members}
    inputs = dict.fromkeys(path for job in readers for path in job.inputs if path not in outputs)
    return JobSequence(rule, key, representative.settings, representative.paths, list(inputs), members=members)


def has_outputs(job: Job) -> bool:
    """An upstream run's state is not among them: users may delete it."""
    output = job.get_path("output")
    return all((output / name).exists() for name in STREAM_RUN_FILES) if job.rule in RUN_RULES else output.exists()


def mark_pending_jobs(jobs: Mapping[str, Job], rerun_on_code_change: bool, is_forced: Callable[[Job], bool]) -> None:
    """Set `is_pending`. A deleted state or encoding is recomputed only if a pending job reads it."""
    required_files: set[Path] = set()
    for job in reversed(list(jobs.values())):  # a job is planned after its inputs
        if not job.sequence and job.rule != "tune":
            continue
        output = job.get_path("output")
        job.is_pending = (
            not job.is_current(rerun_on_code_change)
            or is_forced(job)
            or (job.rule in RUN_RULES and not has_outputs(job))
            or any(file in required_files and not file.exists() for file in (output, output / STATE_FILE))
        )
        if job.is_pending:
            required_files.update(map(Path, job.inputs))
            if "earlier" in job.paths:
                required_files.add(job.get_path("earlier") / STATE_FILE)
