"""Fine-tune one run of the grid, or only evaluate it again if nothing that decides its weights has changed."""

from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.jobs.job import Job
from curriculum_debias.training.reevaluation import reevaluate_run
from curriculum_debias.training.run import fine_tune


def run_job(job: Job) -> None:
    run = reevaluate_run if job.needs_evaluation_only() else fine_tune
    run(deserialize_config(TrainJobConfig, job.settings), job.get_paths(), job.digests)
