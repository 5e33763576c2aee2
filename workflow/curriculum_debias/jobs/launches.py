"""The study that `run` and `status` mean when none is named."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from curriculum_debias.storage.paths import PROJECT
from curriculum_debias.storage.records import read_record, write_record

LAST_LAUNCH = Path(".snakemake", "last-launch.json")
# Release 0.3.0 stored the launched study itself, not its file's name.
LAST_LAUNCH_0_3, MIGRATED_STUDY = Path(".snakemake", "last-study.json"), Path(".snakemake", "last-study.yaml")
DEMO_STUDY, LOCAL_STUDY = "config/demo.yaml", "study.yaml"


def record_launch(study_files: Sequence[Path], overrides: Sequence[str]) -> None:
    """`overrides` are the KEY=VALUE arguments of `--config`."""
    write_record(LAST_LAUNCH, {"study_files": list(map(_shorten_path, study_files)), "overrides": list(overrides)})


def get_default_study() -> tuple[list[str], list[str]]:
    """The study files and overrides last launched in this directory, else `study.yaml`, else the demo."""
    if LAST_LAUNCH.exists():
        launch = read_record(LAST_LAUNCH)
        return launch["study_files"], launch["overrides"]
    if LAST_LAUNCH_0_3.exists():
        MIGRATED_STUDY.write_text(yaml.safe_dump(read_record(LAST_LAUNCH_0_3)["config"], sort_keys=False))
        return [str(MIGRATED_STUDY)], []
    return [LOCAL_STUDY if Path(LOCAL_STUDY).exists() else DEMO_STUDY], []


def _shorten_path(file: Path) -> str:
    """A name that holds after the directory is moved or the package is reinstalled."""
    if file.is_relative_to(Path.cwd()):
        return str(file.relative_to(Path.cwd()))
    is_shipped = file.is_relative_to(PROJECT / "config") and not file.relative_to(PROJECT).exists()
    return str(file.relative_to(PROJECT) if is_shipped else file)
