"""The example of docs/extending.md, used from outside the package."""

import json
import re

import pandas as pd
import pytest
import yaml

from support.studies import ROOT, create_grid, list_planned_jobs, run_snakemake, save_study

GUIDE = (ROOT / "docs/extending.md").read_text()
STRATEGY_SOURCE = re.search(r"```python\n(.*?)```", GUIDE, re.S)[1]
REPORT_JOBS = {"tables/all", "figures/all", "report/all"}
SECOND_STRATEGY = """
import numpy

@register_strategy("uniform")
class Uniform(Strategy):
    skipped_stages: list[int] = [1]

    def get_sampling_weights(self, stage):
        return numpy.ones(len(self.labels))
"""


@pytest.fixture
def plugin_study(study_copy):
    directory, study = study_copy
    (directory / "hard_examples.py").write_text(STRATEGY_SOURCE)
    study |= yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.S)[1])
    study["grid"].append(create_grid(strategies=["hard_smoothed"], seeds=[1]))
    save_study(directory, study)
    return directory, study


def test_the_documented_strategy_trains_is_reported_and_reruns_alone(plugin_study):
    directory, _ = plugin_study
    plugin_file, run_name = directory / "hard_examples.py", "reviews/small/lora/hard_smoothed/seed1"
    assert STRATEGY_SOURCE.count("\n") < 30
    run_snakemake(directory)
    record = json.loads((directory / "results/small/runs" / run_name / "run.json").read_text())
    assert record["settings"]["strategy"].items() >= {"kind": "hard_examples", "power": 2, "smoothing": 0.1}.items()
    for table in ("main", "effects", "classes", "groups"):
        assert "hard_smoothed" in set(pd.read_csv(directory / f"results/small/tables/{table}.csv")["strategy"])

    plugin_file.write_text(f"# A comment.\n{STRATEGY_SOURCE}{SECOND_STRATEGY}")
    assert list_planned_jobs(directory) == REPORT_JOBS
    plugin_file.write_text(STRATEGY_SOURCE.replace("1 - self.scores", "1.5 - self.scores"))
    assert list_planned_jobs(directory) == {f"train/{run_name}", *REPORT_JOBS}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import cross_entropy", "import cross_entrop", "plugins: hard_examples.py cannot be imported: ImportError"),
        ('"hard_examples"', '"focal"', "'focal' is registered by both"),
        ("smoothing: float", "smoothing: bool", "strategies.hard_smoothed.smoothing: input should be a valid boolean"),
        ("HardExamples(Strategy)", "HardExamples", "HardExamples must be a subclass of curriculum_debias.Strategy"),
        ("    def ", "    def my_", "defines my_get_sampling_weights, my_compute_loss, and overrides no method"),
        ("power: float = 2.0", "power: frozenset = frozenset()", "HardExamples are its options, so each must be"),
        ("smoothing: float", "epsilon: float", "unknown key; hard_examples takes scores, power, epsilon"),
    ],
)
def test_a_faulty_plugin_is_refused_before_any_job(plugin_study, old, new, message):
    directory, _ = plugin_study
    (directory / "hard_examples.py").write_text(STRATEGY_SOURCE.replace(old, new))
    output = run_snakemake(directory, "--dry-run", succeeds=False)
    assert message in output
    assert "Traceback" not in output
