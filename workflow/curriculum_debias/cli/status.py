"""`status`: the state of a study."""

from pathlib import Path

import yaml
from snakemake.utils import update_config

from curriculum_debias.config.study import load_study
from curriculum_debias.config.study_file import read_study_file
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.launches import get_default_study
from curriculum_debias.jobs.ownership import check_owner
from curriculum_debias.jobs.plan import create_plan
from curriculum_debias.jobs.status import format_status
from curriculum_debias.storage.paths import resolve_config_path
from curriculum_debias.storage.records import Record


def print_status(file: str | None, configfile: str | None, config: list[tuple[str, str]]) -> None:
    name = file or configfile
    names, overrides = ([name], []) if name else get_default_study()
    study_files = [Path(resolve_config_path(each)) for each in names]
    study: Record = {}
    for study_file in study_files:
        update_config(study, read_study_file(study_file))
    try:
        for key, value in [*(override.split("=", 1) for override in overrides), *config]:
            update_config(study, {key: yaml.safe_load(value)})
    except yaml.YAMLError as error:
        raise StudyError(f"--config: not valid YAML: {' '.join(str(error).split())}") from error
    plan = create_plan(load_study(study))
    check_owner(plan, study_files)
    print(*format_status(plan), sep="\n")
