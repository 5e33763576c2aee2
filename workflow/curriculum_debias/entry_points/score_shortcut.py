"""Score the training examples with the shortcut-only model."""

from curriculum_debias.jobs.job import Job
from curriculum_debias.scores.shortcut import score_by_shortcuts


def run_job(job: Job) -> None:
    score_by_shortcuts(job.get_path("task"), job.settings["seed"], job.get_path("output"))
