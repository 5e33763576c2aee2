"""Score the training examples with the auxiliary model."""

from curriculum_debias.config.runs import ScoreJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.jobs.job import Job
from curriculum_debias.training.auxiliary import score_examples


def run_job(job: Job) -> None:
    score_examples(deserialize_config(ScoreJobConfig, job.settings), job.get_paths(), " ".join(job.digests.values()))
