"""Registered tables and figures, and strategies that the report has never heard of."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from matplotlib.figure import Figure

from curriculum_debias import register_figure, register_table
from curriculum_debias.config.study import load_study
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.report.builder import build_report
from curriculum_debias.report.contents import list_report_items, load_configs
from curriculum_debias.report.registry import ITEMS
from curriculum_debias.report.results import Results
from support.studies import ROOT
from support.synthetic_runs import create_synthetic_run, plan_mnli_runs, read_study


@pytest.fixture
def restored_registry():
    built_in_names = set(ITEMS)
    yield
    for name in ITEMS.keys() - built_in_names:
        del ITEMS[name]


def test_every_built_in_item_applies_to_a_shipped_study():
    plans = [Plan(load_study(read_study(name))) for name in ("paper", "forgetting", "clif", "clif_fair")]
    built_in = {name for name, item in ITEMS.items() if item.create.__module__.startswith("curriculum_debias.")}
    assert {item.name for plan in plans for item in plan.tables + plan.figures} >= built_in


def test_planning_imports_no_plotting_or_table_library():
    code = (
        "import sys, yaml; from curriculum_debias.config.study import load_study; "
        "from curriculum_debias.jobs.plan import Plan; plan = Plan(load_study(yaml.safe_load(sys.argv[1]))); "
        "print(plan.tables[0].name, *{'pandas', 'matplotlib', 'sklearn', 'scipy'} & sys.modules.keys())"
    )
    study = "{study: s, grid: [{tasks: mnli, backbones: bert, methods: lora, strategies: curriculum}]}"
    assert subprocess.check_output([sys.executable, "-c", code, study], text=True) == "leaderboard\n"


def test_registered_items_are_written_and_ordered_on_the_page(tmp_path, restored_registry):
    @register_table("seeds", title="Seeds <b>", caption="One row for each cell.", order=1)
    def tabulate_seeds(results):
        return [{"strategy": cell.strategy, "seed count": len(results.runs[cell])} for cell in results.cells]

    register_figure("blank", title="Blank", caption="It has no axes.", order=2)(lambda results: Figure())
    register_table("large", title="Large", caption="", applies=lambda configs: len(configs) > 3)(tabulate_seeds)
    planned = plan_mnli_runs(["vanilla"])
    assert [item.name for item in list_report_items("tables", load_configs(planned))][:3] == [
        "leaderboard",
        "seeds",
        "claims",
    ]
    build_report(
        "partial", tmp_path, [create_synthetic_run(tmp_path, each, row_count=60) for each in planned], planned, "s", ""
    )
    assert (tmp_path / "tables/seeds.csv").read_text() == "strategy,seed count\nvanilla,3\n"
    assert not (tmp_path / "tables/large.csv").exists()
    page = (tmp_path / "report.html").read_text()
    texts = ('id="summary"', "<h2>Leaderboard", "<h2>Seeds &lt;b&gt;", "It has no axes.", "<h2>Claims")
    assert sorted(texts, key=page.index) == list(texts)


def test_the_documented_plugin_writes_its_files(tmp_path, restored_registry):
    guide = (ROOT / "docs/extending.md").read_text().partition("## A table or a figure")[2]
    exec(re.search(r"```python\n(.*?)```", guide, re.S)[1], {"__name__": "plugin"})
    [config] = plan_mnli_runs(["vanilla"], seeds=[1])
    build_report("partial", tmp_path, [create_synthetic_run(tmp_path, config, row_count=60)], [config], "s", "")
    assert (tmp_path / "tables/cost.csv").read_text().splitlines()[1] == "mnli,bert,lora,vanilla,0"
    assert (tmp_path / "figures/loss.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "message"), [("main", "registered by both"), ("../a", "letters"), ("runs", "not runs")]
)
def test_invalid_names_are_refused(name, message):
    with pytest.raises(StudyError, match=message):
        register_figure(name, title="", caption="")(lambda results: None)


def test_an_unknown_kind_and_every_preset_are_compared(tmp_path):
    presets = {"methods": {"lora_hi": {"base": "lora", "learning_rate": 0.01}}}
    presets["strategies"] = {"steep": {"base": "curriculum", "beta": 2}, "mine": {"base": "vanilla"}}
    planned = plan_mnli_runs(["vanilla", "curriculum", "steep", "mine"], ["lora", "lora_hi"], [1], presets=presets)
    planned = [
        config | {"strategy": config["strategy"] | {"kind": "unloaded"}}
        if config["cell"]["strategy"] == "mine"
        else config
        for config in planned
    ]
    finished = [create_synthetic_run(tmp_path, config, row_count=60) for config in planned]
    build_report("tables", tmp_path, finished, [], "s", "")
    for name in ("leaderboard", "main", "alternatives", "effects", "classes", "groups", "published"):
        assert "mine" in set(pd.read_csv(tmp_path / f"tables/{name}.csv")["strategy"]), name
    figures = {
        item.name: item.create(Results(finished, [])) for item in list_report_items("figures", load_configs(planned))
    }
    for name in ("tradeoff", "convergence", "size", "scores"):
        assert any(text.get_text().endswith("mine") for text in figures[name].legends[0].texts), name
    point_counts = [
        sum(len(each.lines[0].get_xdata()) for each in axes.containers) for axes in figures["tradeoff"].axes
    ]
    assert point_counts == [4, 4]
