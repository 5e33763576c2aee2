"""Download a split's file."""

from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.sources import download_split
from curriculum_debias.jobs.job import Job


def run_job(job: Job) -> None:
    target = job.get_path("output").with_name(job.settings["name"])
    download_split(deserialize_config(SplitConfig, job.settings["split"]), target, job.settings["place"])
