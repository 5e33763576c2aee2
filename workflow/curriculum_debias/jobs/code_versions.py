"""The version of the code that a job runs. Run this module to list the present source in `code_versions.json`.

A component is a job's entry point with all that it imports; `train` has one for each family of strategies. A listed
source hash stands for its version, so a refactoring reruns nothing. An unlisted hash is a version of its own.
"""

import json
from functools import cache
from pathlib import Path

from curriculum_debias.jobs.source_hashes import hash_import_closure, hash_plugin_class
from curriculum_debias.registry import list_strategies
from curriculum_debias.storage.digests import compute_digest
from curriculum_debias.storage.files import hash_file
from curriculum_debias.storage.paths import PACKAGE
from curriculum_debias.storage.records import read_record

VERSION_TABLE = Path(__file__).with_suffix(".json")

# What release 0.3.0 stored for version 1: under Python 3.11 to 3.14, and under 3.15, whose syntax tree differs.
VERSION_1_IDS = {
    "prepare": ("f8fd8d98281370a7", "b91b83f74c3b4033"),
    "tokenize": ("74e4d180ccdaca03", "0ee4f05a545c0b3d"),
    "score": ("dbf7bb41267e18b3", "2ba68d427b4bf33a"),
    "score_shortcut": ("788ec295a3bd2eb5", "af94fc9681c9f177"),
    "encode": ("d46ee5647516b4de", "8c79a222ef3a5d68"),
    "learn": ("81deb7178fae9915", "fe59a4d0ade08774"),
    "train/base": ("7ef8f61090ec63fd", "dbd1efafc36785e3"),
    "train/curriculum": ("ee7990c11c0b32d5", "0f0ad324bec3f2a6"),
    "train/plus": ("14db04641ff3d6c9", "f3fd6462b496ccbb"),
    "train/losses": ("4a846d815350b6b3", "1044d7070624e5a1"),
    "train/subsets": ("9749810c77e1c7e4", "1210b3eb1c1a5e1d"),
    "train/self_paced": ("e88853b19b9324bf", "4a785c2779854bd0"),
}
# The class paths of release 0.3.0, which the settings digests of these strategies hold wherever their code is now.
FORMAT_1_STRATEGY_IDS = {
    kind: class_path
    for class_path, kinds in {
        "base:Strategy": "vanilla chance",
        "curriculum:Curriculum": "curriculum",
        "curriculum:Reversed": "reversed",
        "curriculum:NoScheduler": "no_scheduler",
        "curriculum:NoSampling": "no_sampling",
        "curriculum:BabySteps": "neither",
        "curriculum:Static": "static",
        "plus:CurriculumPlus": "curriculum_plus",
        "losses:Focal": "focal",
        "losses:DebiasedFocal": "debiased_focal",
        "losses:Reweighting": "reweighting reweighting_annealed",
        "losses:ProductOfExperts": "poe poe_ce bias_experts",
        "subsets:Forgettables": "forgettables",
        "subsets:Pruning": "pruning random_pruning",
        "subsets:Alternating": "alternating random_alternating",
        "self_paced:PriorOnly": "prior_only",
        "self_paced:SelfPaced": "self_paced spcl",
    }.items()
    for kind in kinds.split()
}
PLUGIN_PREFIX = "plugin:"


def get_strategy_id(kind: str) -> str:
    return FORMAT_1_STRATEGY_IDS.get(kind, f"{kind}:")


def get_train_component(kind: str) -> str:
    """The built-in strategies of one module or subpackage share a component. A plugin's strategy has its own."""
    entry = list_strategies()[kind]
    if not entry.is_built_in:
        return f"train/{PLUGIN_PREFIX}{kind}"
    family = FORMAT_1_STRATEGY_IDS.get(kind, "").partition(":")[0]
    return f"train/{family or entry.strategy_class.__module__.split('.')[2]}"


@cache
def hash_component(component: str) -> str:
    entry_point, _, family = component.partition("/")
    entries = list(list_strategies().values()) if family else []
    classes = [entry.strategy_class for entry in entries if get_train_component(entry.name) == component]
    if family.startswith(PLUGIN_PREFIX):
        parents = [entry for entry in entries if entry.is_built_in and issubclass(classes[0], entry.strategy_class)]
        parent_ids = sorted({list_code_ids(get_train_component(entry.name))[0] for entry in parents})
        return compute_digest([hash_plugin_class(classes[0]), parent_ids])
    modules = [f"entry_points.{entry_point}", *(each.__module__.partition(".")[2] for each in classes)]
    templates = [hash_file(file) for file in sorted(PACKAGE.glob(f"{entry_point}/*.html"))]
    return compute_digest([hash_import_closure(modules), templates])


@cache
def list_code_ids(component: str) -> tuple[str, str]:
    """The two spellings of the component's present version. They differ only for version 1."""
    source_hash, listed = hash_component(component), json.loads(VERSION_TABLE.read_text()).get(component)
    if not listed or listed["source_hash"] != source_hash:
        return source_hash, source_hash
    code_id = f"{component}@{listed['version']}"
    return VERSION_1_IDS.get(component, (code_id, code_id)) if listed["version"] == 1 else (code_id, code_id)


def detect_spelling_index(study_directory: Path) -> int:
    """Which of the two spellings the study's finished jobs use."""
    second_spellings = {ids[1] for ids in VERSION_1_IDS.values()}
    files = (file for rule in ("prepare", "tokenize") for file in study_directory.glob(f"jobs/{rule}/**/done.json"))
    return int(any(read_record(file)["own_code"] in second_spellings for file in files))


def update_version_table() -> None:
    """Keeps each version. Increment one by hand if its component's results have changed."""
    table = json.loads(VERSION_TABLE.read_text())
    for kind in list_strategies():
        table.setdefault(get_train_component(kind), {"version": 1})
    for component, listed in table.items():
        listed["source_hash"] = hash_component(component)
    VERSION_TABLE.write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    update_version_table()
