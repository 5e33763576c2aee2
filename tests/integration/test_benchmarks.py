"""The benchmarks run against the current code. Their timings are not checked."""

import runpy

from support.studies import ROOT


def test_strategy_benchmarks_run(backbones, capsys):
    benchmark = runpy.run_path(str(ROOT / "benchmarks/other_papers.py"))
    benchmark["time_forgetting"](200)
    benchmark["time_shortcut_scores"](200)
    benchmark["time_plus"](200, backbones["bert"])
    benchmark_names = [line.split(",")[0] for line in capsys.readouterr().out.splitlines()]
    assert benchmark_names == ["Forgetting", "Shortcut scores", "curriculum_plus"]
