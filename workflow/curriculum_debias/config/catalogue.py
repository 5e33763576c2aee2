"""The predefined methods, backbones and tasks."""

from functools import cache
from pathlib import Path

import yaml

from curriculum_debias.storage.records import Record


@cache
def load_catalogue() -> Record:
    catalogue, crossfit = (
        yaml.load(Path(__file__).with_name(name).read_bytes(), yaml.CSafeLoader)
        for name in ("catalogue.yaml", "catalogue_crossfit.yaml")
    )
    return catalogue | {"tasks": catalogue["tasks"] | crossfit["tasks"]}
