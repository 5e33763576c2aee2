"""What the digests of settings and code depend on, and what they ignore."""

import ast
import json
from dataclasses import fields, replace

import pytest

from curriculum_debias.config.serialization import STORED_FIELDS, deserialize_config, serialize_config
from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.jobs.code_versions import VERSION_TABLE, get_train_component, hash_component
from curriculum_debias.jobs.source_hashes import list_import_closure, serialize_ast
from curriculum_debias.registry import list_strategies
from curriculum_debias.storage.paths import PACKAGE

SOURCE = """
import numpy
def scale(values: list, factor=2):
    total = numpy.sum(values)
    count = len(values)
    return total / count * factor
"""


def serialize_source(source):
    return list(serialize_ast(ast.parse(source), {}))


def test_the_version_table_lists_the_present_source():
    """After a change to the package, run `make code-versions`."""
    table = json.loads(VERSION_TABLE.read_text())
    assert {get_train_component(kind) for kind, entry in list_strategies().items() if entry.is_built_in} <= table.keys()
    assert [name for name, listed in table.items() if listed["source_hash"] != hash_component(name)] == []


@pytest.mark.parametrize(
    ("old", "new", "is_equal"),
    [
        ("total", "value_sum", True),
        ("import numpy", "lazy import numpy", True),
        ("values: list", "values: list[float]", True),
        ("    count =", '    """A docstring."""\n    log.info("a message")  # a comment\n    count =', True),
        ("total / count", "count / total", False),
        ("factor=2", "factor=3", False),
        ("factor", "multiplier", False),
        ("import numpy", "import torch as numpy", False),
    ],
)
def test_only_an_edit_that_can_change_results_changes_the_hash(old, new, is_equal):
    assert (serialize_source(SOURCE.replace(old, new)) == serialize_source(SOURCE)) == is_equal


def test_the_closure_follows_parent_classes_and_skips_other_strategies():
    closure = {file.relative_to(PACKAGE).as_posix() for file in list_import_closure(["strategies.self_paced"])}
    assert {"strategies/base.py", "strategies/pacing.py"} <= closure
    assert "strategies/curriculum.py" not in closure


def test_every_module_that_computes_belongs_to_a_component():
    entry_points = [f"entry_points.{name.partition('/')[0]}" for name in json.loads(VERSION_TABLE.read_text())]
    packages = ("data", "models", "scores", "training", "continual", "audit")
    files = {file for name in packages for file in (PACKAGE / name).rglob("*.py")}
    unhashed = {file.stem for file in files - set(list_import_closure([*entry_points, "entry_points.download"]))}
    # None of these affects the result of a job.
    assert unhashed == {"__init__", "card", "events", "export", "inspection", "progress", "support", "trainer_callback"}


@pytest.mark.parametrize("config_class", STORED_FIELDS)
def test_every_setting_has_a_frozen_stored_form(config_class):
    stored = STORED_FIELDS[config_class]
    assert {*stored.explicit.split(), *stored.implicit} == {field.name for field in fields(config_class)}


def test_a_changed_default_changes_new_records_and_not_stored_ones(monkeypatch):
    record = serialize_config(TrainConfig())
    assert "optimizer" not in record
    new_defaults = tuple(vars(replace(TrainConfig(), optimizer="sgd")).values())
    monkeypatch.setattr(TrainConfig.__init__, "__defaults__", new_defaults)
    assert serialize_config(TrainConfig())["optimizer"] == "sgd"
    assert deserialize_config(TrainConfig, record).optimizer == "adamw"
