"""Download a backbone."""

from curriculum_debias.config.settings import BackboneConfig
from curriculum_debias.jobs.job import Job
from curriculum_debias.models.download import fetch_backbone


def run_job(job: Job) -> None:
    backbone = BackboneConfig(job.settings["model"], job.settings["revision"])
    fetch_backbone(backbone, job.get_path("output"), job.settings["generates"])
