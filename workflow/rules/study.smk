"""Loads the study, and plans its jobs: the settings and the fingerprint of each."""

import os
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow"))

from curriculum_debias.config.study import load_study
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.launches import DEMO_STUDY
from curriculum_debias.jobs.plan import create_empty_plan, create_plan, read_plan
from curriculum_debias.config.study_file import read_study_file

STUDY_FILES = list(workflow.config_settings.configfiles) or [ROOT / DEMO_STUDY]
PLAN_VARIABLE = "CURRICULUM_DEBIAS_PLAN"

# Snakemake merges config files, so the demo is read only where no other study is named.
if not workflow.config_settings.configfiles:

    configfile: STUDY_FILES[0]


def exit_with_error(error):
    print(f"error: {error}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would bury the line under a trace


def load_plan():
    """The plan, and the error if the data cannot be read, which only the target `publish` tolerates."""
    if not workflow.is_main_process and PLAN_VARIABLE in os.environ:
        # A compute node parses this file again, with other --force flags and perhaps an edited study file.
        return read_plan(Path(os.environ[PLAN_VARIABLE])), None
    for file in workflow.config_settings.configfiles:
        read_study_file(Path(file))
    study = load_study(config)
    try:
        return create_plan(study), None
    except StudyError as error:
        if not workflow.is_main_process:
            raise
        return create_empty_plan(study), error


try:
    plan, planning_error = load_plan()
except StudyError as error:
    exit_with_error(error)

STUDY, DOWNLOADS = plan.directory, plan.downloads
ENVIRONMENT = str(ROOT / "envs/environment.yaml")
