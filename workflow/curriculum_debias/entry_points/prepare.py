"""Read and check a task's files."""

from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.config.settings import PlantConfig, ShortcutConfig
from curriculum_debias.data.images import prepare_images
from curriculum_debias.data.preprocessing import prepare_task, select_available_splits
from curriculum_debias.jobs.job import Job
from curriculum_debias.jobs.rows import record_contents


def run_job(job: Job) -> None:
    settings, output_directory = job.settings, job.get_path("output")
    splits = select_available_splits(settings["splits"])
    holdout, flip = settings.get("holdout"), settings.get("flip", 0)
    if settings.get("image"):
        rows_digests = prepare_images(output_directory, splits, holdout, flip, settings.get("permute", False))
    else:
        shortcut = settings["shortcut"] and deserialize_config(ShortcutConfig, settings["shortcut"])
        plant = settings["plant"] and deserialize_config(PlantConfig, settings["plant"])
        rows_digests = prepare_task(output_directory, splits, shortcut, plant, holdout, flip)
    record_contents(job, rows_digests)
