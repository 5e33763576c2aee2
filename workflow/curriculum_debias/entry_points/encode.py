"""Encode one task of a continual study."""

from curriculum_debias.config.continual_runs import EncodeJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.continual.encoding import encode_task
from curriculum_debias.jobs.job import Job


def run_job(job: Job) -> None:
    encode_task(deserialize_config(EncodeJobConfig, job.settings), job.get_paths())
