"""Study files: the shipped ones, and the errors in users' own."""

import json
import re

import pytest
import yaml
from snakemake.cli import parse_args

from curriculum_debias.cli.run import build_snakemake_arguments
from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.config.split_sources import is_absent
from curriculum_debias.config.study import load_study
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.job import RUN_RULES
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.jobs.resources import estimate_cost
from curriculum_debias.registry import list_strategies
from curriculum_debias.report import paper
from support.studies import ROOT, create_grid, create_small_study, list_planned_jobs, run_snakemake, save_study


def load_shipped_study(name, **changes):
    return load_study(yaml.safe_load((ROOT / name).read_text()) | changes)


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("config/demo.yaml", 6),
        ("config/cpu.yaml", 42),
        ("config/cpu_long.yaml", 36),
        ("config/counterfactual.yaml", 45),
        ("config/counterfactual_ablation.yaml", 108),
        ("config/benchmarks.yaml", 48),
        ("config/planted.yaml", 111),
        ("config/plus.yaml", 105),
        ("config/plus_design.yaml", 138),
        ("config/self_paced.yaml", 24),
        ("config/forgetting.yaml", 56),
        ("config/clif.yaml", 3 * (7 * 4 + 1 + (8 + 3) * 4)),
        ("config/clif_mixed.yaml", 3 * 2 * 4),
        ("benchmarks/precision.yaml", 3),
    ],
)
def test_shipped_studies_plan(name, runs):
    assert len(Plan(load_shipped_study(name)).list_jobs(*RUN_RULES)) == runs


def test_the_estimate_of_a_study_is_near_what_its_published_runs_took():
    study, records = load_shipped_study("config/planted.yaml"), ROOT.glob("results/published/planted/runs/**/run.json")
    costs = [estimate_cost(job, study) for job in Plan(study).list_jobs("train")]
    took = sum(json.loads(file.read_text())["train_seconds"] for file in records)
    assert took / 3 < sum(cost.cpu_seconds * cost.threads for cost in costs) < 3 * took


@pytest.mark.parametrize("words", ["audit -n --configfile {}", "-n --configfile {} audit", "{} audit -n"])
def test_a_target_is_never_taken_for_a_study_file(words):
    given = build_snakemake_arguments([word.format(ROOT / "config/demo.yaml") for word in words.split()])
    _, parsed = parse_args(given)
    assert (parsed.targets, parsed.configfile) == (["audit"], [ROOT / "config/demo.yaml"])


def test_the_papers_study_plans_every_published_cell(tmp_path):
    plan = Plan(load_shipped_study("config/paper.yaml"))
    planned = set()
    for settings in (job.settings for job in plan.list_jobs("train")):
        model, method = plan.study.backbones[settings["cell"]["backbone"]].model, settings["method"]
        if paper.SIZES[model][method["kind"]] == method["rank"] + method["width"] + method["tokens"]:
            planned.add((model, method["kind"], settings["cell"]["strategy"], settings["cell"]["task"]))
    published = {
        (*cell, task)
        for cell, figures in paper.ACCURACY.items()
        for task, figure in zip(paper.TASKS, figures[::2], strict=True)
        if figure
    }
    assert published <= planned
    (tmp_path / "study.yaml").write_text((ROOT / "config/paper.yaml").read_text())
    assert list_planned_jobs(tmp_path) == set(plan.jobs) - plan.on_request


@pytest.mark.parametrize(
    ("name", "runs", "job_count"),
    [("forgetting_paper", 4 * 10 + 4, 44), ("clif_paper", 7 * 9 + 1 + (8 + 8) * 17 * 5, 7 + 8 + 8)],
)
def test_the_other_papers_pass_their_dry_runs(tmp_path, name, runs, job_count):
    assert len(Plan(load_shipped_study(f"config/{name}.yaml", seeds=[1])).list_jobs(*RUN_RULES)) == runs
    (tmp_path / "study.yaml").write_text(re.sub("seeds: .*", "seeds: [1]", (ROOT / f"config/{name}.yaml").read_text()))
    assert sum(job.partition("/")[0] in RUN_RULES for job in list_planned_jobs(tmp_path)) == job_count


def test_paws_qqp_is_scored_only_where_it_is_supplied(tmp_path):
    plan = Plan(load_shipped_study("config/cpu.yaml"))
    assert list(plan.splits["qqp"]) == ["train", "dev", "paws_wiki"]
    assert "paws_qqp" in plan.jobs["train/qqp/minilm/lora/vanilla/seed1"].settings["roles"]  # reported as missing
    supplied = (
        load_shipped_study("config/paper.yaml", tasks={"qqp": {"ood": {"paws_qqp": "mine.tsv"}}}).tasks["qqp"].ood
    )
    assert (list(supplied), supplied["paws_qqp"].source) == (["paws_qqp", "paws_wiki"], "mine.tsv")
    (tmp_path / "paws_qqp").mkdir()
    (tmp_path / "paws_qqp/dev_and_test.jsonl.gz").touch()
    splits = load_shipped_study("config/cpu.yaml", data_dir=tmp_path).tasks["qqp"].ood
    assert [name for name, split in splits.items() if not is_absent(split)] == ["paws_qqp"]


def test_a_study_has_the_defaults_and_not_the_demos_settings(tmp_path, backbones):
    study = create_small_study(tmp_path, backbones["bert"])
    del study["train"]
    save_study(tmp_path, study)
    run_snakemake(tmp_path, "results/small/data/reviews")
    launched = yaml.safe_load((tmp_path / "results/small/jobs/plan.json").read_text())["config"]
    assert launched == study


TASK = {"text": "review", "label": "verdict", "train": "train.csv", "id": {"dev": "dev.csv"}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sedes": [1]}, "sedes: unknown key"),
        ({"train": {"stage": 3}}, "train.stage: unknown key"),
        ({"train": {"stages": 0}}, "train.stages: input should be greater than or equal to 1, not 0"),
        ({"train": {"device": "gpu"}}, "train.device: input should be 'auto', 'cpu' or 'cuda', not gpu"),
        ({"grid": [create_grid("lroa")]}, "grid[0].methods: unknown name 'lroa'; did you mean lora?"),
        ({"grid": [create_grid(strategies=["curiculum"])]}, "did you mean curriculum?"),
        ({"methods": {"lora": {"width": 4}}}, "methods.lora.width: unknown key; lora takes learning_rate, rank"),
        ({"methods": {"mine": {"rank": 4}}}, "methods.mine: a new name needs a base"),
        ({"strategies": {"curriculum": {"alpha": 2}}}, "strategies.curriculum.alpha: input should be less than"),
        ({"study": "../up"}, "study: '../up' names a directory"),
        ({"tasks": {"reviews": TASK | {"train": "gone.csv"}}}, "tasks.reviews.train: no such file: gone.csv"),
        ({"tasks": {"reviews": TASK | {"id": {}}}}, "tasks.reviews.id: this key is required"),
        ({"tasks": {"reviews": TASK | {"ood": {"dev": "dev.csv"}}}}, "the split name 'dev' is taken"),
        ({"tasks": {"reviews": TASK | {"label": "review"}}}, "'review' is both the label and a text column"),
        ({"tasks": {"reviews": TASK | {"labels": {"1": True}}}}, "put the word in quotes"),
        ({"tasks": {"reviews": TASK | {"encoding": "klingon"}}}, "tasks.reviews.train.encoding: unknown encoding"),
        ({"tasks": {"reviews": TASK | {"train": {"source": []}}}}, "train.source: the list of sources is empty"),
        ({"tasks": {"reviews": TASK | {"train": {"source": [{"url": "a"}]}}}}, "train.source[0].url: unknown key"),
        ({"tasks": {"reviews": TASK | {"train": {"source": "train.csv", "sha256": "ab"}}}}, "64 hexadecimal digits"),
        ({"tasks": {"reviews": TASK | {"train": {"source": "train.csv", "sha256": "a" * 64}}}}, "the SHA-256 of"),
        ({"tasks": {"reviews": TASK | {"train": {"source": "train.csv", "optional": True}}}}, "only an ood split"),
        ({"tasks": {"reviews": TASK | {"train": "part-*.csv"}}}, "tasks.reviews.train: part-*.csv: no file matches"),
        ({"grid": []}, "grid: a study needs either a grid"),
        ({"continual": {"stream": "reviews"}}, "grid: a study needs either a grid"),
        ({"grid": [], "continual": {"stream": "reviews", "few_shot": "reviews"}}, "the task reviews is named twice"),
        ({"grid": [], "continual": {"stream": "revews"}}, "continual.stream: unknown name 'revews'"),
        ({"grid": [create_grid(tasks="airline")]}, "airline is a few-shot task"),
        ({"grid": [create_grid(tasks="mnist")]}, "mnist has images, which small cannot read"),
        ({"grid": [create_grid(backbones="cnn")]}, "reviews has texts, which cnn cannot read"),
        ({"grid": [create_grid(tasks="mnist", backbones="cnn")]}, "use the method full"),
        ({"grid": [create_grid("full", tasks="mnist", backbones="cnn")]}, "curriculum needs `scores: own_forgetting`"),
        (
            {"grid": [create_grid("full", tasks="mnist", backbones="cnn", strategies=["curriculum_plus"])]},
            "needs texts",
        ),
        ({"grid": [create_grid(strategies=["chance"])]}, "set train.forgetting"),
        ({"strategies": {"spcl": {"scheme": "cubic"}}}, "strategies.spcl.scheme: input should be 'binary'"),
        ({"tasks": {"reviews": TASK | {"training": {"stage": 1}}}}, "tasks.reviews.training.stage: unknown key"),
        ({"tasks": {"reviews": TASK | {"holdout": 0.1}}}, "tasks.reviews.holdout: it makes the split dev"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause_and_the_key(tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StudyError, match=re.escape(message)):
        Plan(load_study(create_small_study(tmp_path, "some/model", **changes)))


def test_snakemake_prints_a_config_error_as_one_line(tmp_path):
    save_study(tmp_path, create_small_study(tmp_path, "some/model", sedes=[1]))
    printed = run_snakemake(tmp_path, succeeds=False)
    assert printed.splitlines()[-1] == "error: sedes: unknown key"
    assert "Traceback" not in printed


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "study.yaml").write_text("study: a\ntrain: {stage_size: 9}\ntrain: {stages: 2}\n")
    assert "study.yaml, line 3: train is given twice" in run_snakemake(tmp_path, succeeds=False)


def test_predefined_ood_splits_can_be_removed():
    assert load_shipped_study("config/paper.yaml", tasks={"mnli": {"ood": None}}).tasks["mnli"].ood == {}


def test_built_in_strategies_have_distinct_colors_and_markers():
    styles = [entry.style for entry in list_strategies().values() if entry.is_built_in]
    assert len({style.color for style in styles}) == len({style.marker for style in styles}) == len(styles)


def test_a_list_of_learning_rates_gives_every_strategy_each_rate():
    study = load_shipped_study("config/demo.yaml", methods={"lora": {"learning_rate": [1e-3, 2e-4], "rank": 2}})
    runs = [deserialize_config(TrainJobConfig, job.settings) for job in Plan(study).list_jobs("train")]
    assert {(run.cell.method, run.tuned_method, run.method.learning_rate, run.method.rank) for run in runs} == {
        ("lora@0.001", "lora", 1e-3, 2),
        ("lora@0.0002", "lora", 2e-4, 2),
    }
    assert len(runs) == 2 * 2 * 3


def test_the_conda_environment_has_the_pinned_versions():
    conda = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(conda) <= set((ROOT / "envs/requirements.txt").read_text().splitlines())


@pytest.mark.parametrize("name", ["emotion", "stsb", "mnist"])
def test_a_users_own_task_takes_nothing_from_a_predefined_one_of_its_name(name):
    ours, theirs = (
        load_study({"study": "a", "tasks": {each: TASK}, "grid": [create_grid(tasks=each, backbones="bert")]}).tasks[
            each
        ]
        for each in (name, "other")
    )
    assert ours == theirs


def test_training_keys_override_in_order_catalogue_study_task():
    study = {"study": "a", "grid": [create_grid("full", ["vanilla"], tasks="mnist", backbones="cnn")]}
    changes = {"train": {"stages": 2, "batch_size": 5}, "tasks": {"mnist": {"training": {"batch_size": 7}}}}
    training = load_study(study | changes).tasks["mnist"].training
    assert (training.momentum, training.stages, training.batch_size) == (0.5, 2, 7)
