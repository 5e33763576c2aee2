"""Learn an upstream or a few-shot task of a continual study."""

from curriculum_debias.continual.run import learn_task
from curriculum_debias.jobs.job import Job


def run_job(job: Job) -> None:
    learn_task(job.settings, job.get_paths(), job.digests)
