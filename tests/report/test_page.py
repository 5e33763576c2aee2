"""The page: its notices, its samples of the data, and its rendering in a browser."""

import json
import shutil
from html import escape, unescape

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from curriculum_debias.report import builder
from curriculum_debias.report.builder import build_report
from curriculum_debias.report.notices import list_notices
from curriculum_debias.report.results import Results
from support.studies import create_small_study, run_in_process
from support.synthetic_runs import create_synthetic_run, plan_mnli_runs, plan_runs, read_study

MARKUP = "<img src=x onerror=alert(1)>|*a*_b_ $x$ 50% & \\end"


def write_runs(directory, seeds=(1, 2, 3)):
    """The directories and configs of MNLI runs that predict every class."""
    planned = plan_mnli_runs(["vanilla"], seeds=seeds)
    return [create_synthetic_run(directory, config, row_count=60) for config in planned], planned


@pytest.mark.parametrize(("strategy", "added_figures"), [("curriculum", {"scores"}), ("spcl", {"paced"})])
def test_one_finished_run_makes_a_report(tmp_path, strategy, added_figures):
    planned = plan_runs(read_study("paper"))
    config = next(config for config in planned if config["cell"]["strategy"] == strategy)
    build_report("partial", tmp_path, [create_synthetic_run(tmp_path, config, row_count=60)], planned, "paper", "")
    assert {file.stem for file in tmp_path.glob("figures/*.png")} == {"convergence", "tradeoff"} | added_figures


def test_a_run_shows_the_settings_of_its_release(tmp_path):
    [config] = plan_mnli_runs(["curriculum_plus"], seeds=[1])
    stored = {"kind": "curriculum_plus", "scores": None, "power": 0.45, "damping": 1.0, "lead_in": 0.125}
    run_directory = create_synthetic_run(tmp_path, config | {"strategy": stored}, row_count=60)
    build_report("partial", tmp_path, [run_directory], [config], "old", "")
    assert "curriculum_plus: power 0.45, damping 1.0, lead_in 0.125" in (tmp_path / "report.html").read_text()


def test_generated_rows_are_shown_as_text_and_never_published(tmp_path):
    finished, planned = write_runs(tmp_path, seeds=[1])
    rows = {"generator": "swap", "text_a": [MARKUP, "NA"], "text_b": "private text", "label": "not entailment"}
    pd.DataFrame(rows).to_csv(finished[0] / "generated.csv", index=False)
    for rule in ("partial", "publish"):
        build_report(rule, tmp_path / rule, finished, planned, "example", "")
    page = (tmp_path / "partial/report.html").read_text()
    assert f">{escape(MARKUP)}</td>" in page
    assert "<td>NA</td><td>private text</td>" in page
    published_files = [file for file in (tmp_path / "publish").rglob("*") if file.is_file()]
    assert {"run.json", "report.html"} <= {file.name for file in published_files}
    assert [file for file in published_files if b"private text" in file.read_bytes()] == []


def test_an_unpredicted_class_is_reported_on_the_page_and_in_the_log(tmp_path, monkeypatch):
    finished, planned = write_runs(tmp_path)
    assert list_notices(Results(finished, [])) == []
    for file in (directory / "predictions.parquet" for directory in finished[:2]):
        pd.read_parquet(file).assign(logit_neutral=-9.0).to_parquet(file)
    monkeypatch.setattr(builder.log, "warning", (warnings := []).append)
    build_report("partial", tmp_path, finished, planned, "example", "")
    expected = "mnli: a class is never predicted in 2 of 3 runs: 'neutral' on dev_matched. The runs are of bert/lora/"
    assert [expected in warning for warning in warnings] == [True]
    assert expected in unescape((tmp_path / "report.html").read_text().partition("<h2>")[0])


@pytest.mark.parametrize(("is_removed", "effect"), [(True, "left out of training"), (False, "inflates")])
def test_notices_of_overlap_missing_splits_and_token_counts(tmp_path, is_removed, effect):
    [run_directory], _ = write_runs(tmp_path, seeds=[1])
    record = json.loads((run_directory / "run.json").read_text())
    record["splits"]["train"]["overlap"] = {"rows": {"dev_matched": 1200}, "removed": is_removed}
    record["settings"]["roles"]["hard"] = "ood"
    record["token_counts"] = {
        "train": {"rows": 200, "truncated_rows": 50, "tokens": 1000, "unknown_tokens": 10},
        "hans": {"rows": 100, "truncated_rows": 2, "tokens": 0, "unknown_tokens": 0},
    }
    (run_directory / "run.json").write_text(json.dumps(record))
    overlap, missing, tokens = list_notices(Results([run_directory], []))
    assert "dev_matched (1,200)" in overlap
    assert effect in overlap
    assert missing.endswith("no results: hard.")
    assert tokens == "mnli, bert: 25% of the rows of train are truncated at max_length."


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_renders_in_a_browser(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"], note=f"<script>alert(2)</script>{MARKUP}")
    study["tasks"]["reviews"]["labels"] = {"yes": MARKUP}
    plan = run_in_process(tmp_path, study)
    assert (tmp_path / "results/small/best/model").is_dir()
    page_copy = shutil.copy(tmp_path / "results/small/report.html", tmp_path / "copy.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(page_copy.as_uri())
        widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
        assert len(widths) == len(plan.figures) == 3
        assert min(widths) > 500
        assert page.inner_text(".note") == study["note"]
        assert f"on {MARKUP}" in page.locator("#classes th").all_text_contents()
        assert (page.locator("script").count(), requests) == (0, [page_copy.as_uri()])
        for width in (360, 1400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
