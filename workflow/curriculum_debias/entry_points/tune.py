"""Select the learning rate of one family of continual methods."""

from curriculum_debias.config.continual_runs import TuneJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.continual.tuning import tune_learning_rate
from curriculum_debias.jobs.job import Job


def run_job(job: Job) -> None:
    tune_learning_rate(deserialize_config(TuneJobConfig, job.settings), job.get_paths())
