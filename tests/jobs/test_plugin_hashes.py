"""Which edits of a plugin change the code digest of its strategy."""

import os
import subprocess
import sys

import pytest

FILES = {
    "mine.py": """
from curriculum_debias import Strategy, register_strategy
from weighting import compute_weights

@register_strategy("parent", style=("red", "o", "-"))
class Parent(Strategy):
    power: float = 1.5

@register_strategy("child")
class Child(Parent):
    def get_sampling_weights(self, stage):
        return compute_weights(self.labels)

@register_strategy("other")
class Other(Strategy):
    size: int = 7
""",
    "weighting.py": "def compute_weights(labels):\n    return labels + 3\n",
    "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
    "mine-1.dist-info/entry_points.txt": "[curriculum_debias.plugins]\nmine = mine\n",
}
SCRIPT = """
from curriculum_debias.registry import load_plugins
from curriculum_debias.jobs.code_versions import get_train_component, hash_component
load_plugins([])
print(hash_component(get_train_component("child")))
"""


def hash_child(directory, old="", new=""):
    """The plugin is found through its entry point."""
    for name, source in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(source.replace(old, new))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(directory), *sys.path])}
    return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)


@pytest.fixture(scope="module")
def original_hash(tmp_path_factory):
    return hash_child(tmp_path_factory.mktemp("plugin"))


@pytest.mark.parametrize(
    ("old", "new", "is_equal"),
    [("= 7", "= 8", True), ("red", "blue", True), ("1.5", "2.5", False), ("+ 3", "+ 4", False)],
)
def test_the_hash_covers_parents_and_imported_siblings(tmp_path, original_hash, old, new, is_equal):
    assert (hash_child(tmp_path, old, new) == original_hash) == is_equal
