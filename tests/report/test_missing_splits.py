"""The report of runs that lack an optional split."""

import json
from pathlib import Path

import pytest

from curriculum_debias.config.study import load_study
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.report.builder import build_report
from support.studies import create_grid
from support.synthetic_runs import create_synthetic_run


@pytest.mark.parametrize("seeds_with_hans", [(), (2,)])
def test_report_shows_missing_split(tmp_path, seeds_with_hans):
    methods, strategies = ["lora", "adapter"], ["vanilla", "curriculum", "steep"]
    study = {"study": "s", "seeds": [1, 2], "grid": [create_grid(methods, strategies, tasks="mnli", backbones="bert")]}
    study |= {"strategies": {"steep": {"base": "curriculum", "beta": 2}}, "train": {"class_balance": 0.5}}
    planned, run_directories = [job.settings for job in Plan(load_study(study)).list_jobs("train")], []
    for settings in planned:
        roles = settings["roles"] if settings["cell"]["seed"] in seeds_with_hans else {"dev_matched": "id"}
        run_directories.append(create_synthetic_run(tmp_path, settings | {"roles": roles}, 1, 1, 1))
        record = json.loads((run_directories[-1] / "run.json").read_text())
        (run_directories[-1] / "run.json").write_text(json.dumps(record | {"settings": settings}))
    build_report("partial", tmp_path, run_directories, planned, "s", "")
    tables = {file.stem: file.read_text() for file in Path(tmp_path, "tables").glob("*.md")}
    assert ("| 100.0 (1 of 2) |" if seeds_with_hans else "| missing |") in tables["main"]
    assert ("Missing, and so in no test: mnli hans." in tables["claims"]) == (not seeds_with_hans)
    assert all(("missing" in tables[name]) == (not seeds_with_hans) for name in ("effects", "classes", "published"))
    assert "class_balance 0.5" in (tmp_path / "report.html").read_text()
