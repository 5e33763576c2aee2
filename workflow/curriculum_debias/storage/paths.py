"""The paths of the package and the workflow, in a checkout and when installed."""

import contextlib
import zlib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]


def link_package() -> Path:
    """A directory for jobs' PYTHONPATH. It contains only this package, so it shadows no installed module."""
    directory = Path(".snakemake", "package", f"{zlib.crc32(bytes(PACKAGE)):08x}").absolute()
    directory.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (directory / PACKAGE.name).symlink_to(PACKAGE)
    return directory


def resolve_config_path(name: str) -> str:
    """A name such as `config/cpu.yaml` resolves to the packaged study, unless the working directory has that file."""
    is_shipped = name.startswith("config/") and not Path(name).exists() and (PROJECT / name).is_file()
    return str(PROJECT / name) if is_shipped else name
