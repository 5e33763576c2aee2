"""`inspect`, `predict` and `run`, and the whole path from a checkout, a wheel and a git URL."""

import io
import json
import shutil
import site
import subprocess
import sys
import sysconfig

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import softmax

from curriculum_debias.cli.predict import predict_file
from curriculum_debias.errors import StudyError
from support.studies import ENVIRONMENT, ROOT, create_small_study, run_cli, run_in_process
from support.tiny_models import write_reviews

RUN = "results/small/runs/reviews/small/lora/curriculum/seed1"
COLUMNS = ["--text", "review", "--label", "verdict"]


@pytest.mark.parametrize("name", ["inspect", "init", "run", "status", "predict", "evaluate", "export"])
def test_help_has_an_example(name):
    assert f"example:\n  curriculum-debias {name} " in run_cli(name, "--help").stdout


def test_help_and_planning_import_nothing_heavy(tmp_path):
    script = "import sys, curriculum_debias.cli, curriculum_debias.jobs.status; print(*sys.modules);"
    script += "sys.argv[1:] = ['status', 'config/demo.yaml']; curriculum_debias.cli.main(); print(*sys.modules)"
    lines = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path).splitlines()
    imported, planned = lines[0].split(), lines[-1].split()
    assert "curriculum_debias.jobs.plan" in imported
    assert "numpy" not in imported
    assert "curriculum_debias.strategies.curriculum" in planned
    assert {"torch", "pandas", "pyarrow", "matplotlib"}.isdisjoint(planned)


@pytest.mark.parametrize("option", ["--label", "--train", "--dev", "--backbone", "--encoding"])
def test_repeated_single_value_option_is_refused(option):
    done = run_cli("init", option, "a", option, "b", succeeds=False)
    assert f"{option} takes one value" in done.stderr


def test_inspect_reads_a_url_and_counts_what_it_leaves_out(server):
    directory, url = server
    (directory / "a.csv").write_text("review;verdict\ngood;Yes\nbad;no\nso so;\nfine;YES\n")
    done = run_cli("inspect", f"{url}/a.csv", *COLUMNS)
    shown = json.loads(done.stdout)
    assert (shown["rows"], shown["labels"], shown["left_out"]) == (3, {"no": 1, "yes": 2}, {"no label": 1})
    assert shown["first"][0] == {"review": "good", "verdict": "yes"}
    assert "left out 1 of 4 rows" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", "gone.csv", *COLUMNS], "gone.csv: cannot be read: No such file or directory"),
        (["init", "--train", "dev.csv", "--text", "review", "--label", "stars"], "no column 'stars'"),
        (["predict", "results", "dev.csv"], "not a finished run's directory"),
        (["predict", RUN, "dev.csv", "--text", "a", "--text", "b"], "once for each of the run's text columns: review"),
        (["run", "gone.yaml"], "gone.yaml: cannot be read"),
        (["run", "--config", "train.stages=2"], "as in 'train={stages: 2}'"),
        (["status", "dev.csv"], "expected keys such as `study` and `grid`"),
    ],
)
def test_errors_are_one_line(completed_study, arguments, message):
    done = run_cli(*arguments, cwd=completed_study[0], succeeds=False)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


def test_predict_refuses_a_bad_file_before_importing_torch(completed_study, tmp_path):
    (tmp_path / "a.csv").write_text("other\ngood\n")
    script = "import sys; from curriculum_debias.cli import main; print(main(), 'torch' in sys.modules)"
    command = [sys.executable, "-c", script, "predict", completed_study[0] / RUN, tmp_path / "a.csv"]
    assert subprocess.check_output(command, text=True) == "1 False\n"


def predicted(capsys, run, file, text=None):
    capsys.readouterr()
    predict_file(run, str(file), text)
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_predict_gives_the_runs_logits_and_a_row_for_each_row(completed_study, tmp_path, capsys, monkeypatch):
    directory, _ = completed_study
    monkeypatch.setattr("curriculum_debias.cli.predict.CHUNK_ROWS", 7)
    rows = pd.read_csv(directory / "dev.csv").rename(columns={"review": "new"})
    rows.loc[10, "new"] = ""
    rows.to_excel(tmp_path / "new.xlsx")
    output = predicted(capsys, directory / RUN, tmp_path / "new.xlsx", ["new"])
    stored = pd.read_parquet(directory / RUN / "predictions.parquet").query("split == 'dev'").drop(10)
    assert (list(output), output["row"].tolist()) == (["row", "prediction", "p_no", "p_yes"], list(range(30)))
    assert output.loc[10].isna().tolist() == [False, True, True, True]
    expected = softmax(stored[["logit_no", "logit_yes"]].to_numpy(), 1)
    np.testing.assert_allclose(output.drop(10)[["p_no", "p_yes"]], expected, atol=1e-5)
    assert output.drop(10)["prediction"].tolist() == np.array(["no", "yes"])[expected.argmax(1)].tolist()


def test_predict_reads_a_text_list_like_a_quoted_csv(completed_study, tmp_path, capsys):
    texts = ["café, good", "sadly, bad"]
    pd.DataFrame({"review": texts}).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "a.txt").write_text("\r\n".join(texts), "utf-16")
    expected = predicted(capsys, completed_study[0] / RUN, tmp_path / "a.csv")
    predict_file(completed_study[0] / RUN, str(tmp_path / "a.txt"), ["column_1"], "utf-16")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), expected)


def test_predict_refuses_a_backbone_that_has_changed(tmp_path, backbones, capsys):
    model = shutil.copytree(backbones["bert"], tmp_path / "model")
    run_in_process(
        tmp_path, create_small_study(tmp_path, model), ["fetch_model", "prepare", "tokenize", "score", "train"]
    )
    shutil.rmtree(tmp_path / "downloads")
    assert len(predicted(capsys, tmp_path / RUN, tmp_path / "dev.csv")) == 30
    shutil.copy(backbones["roberta"] / "model.safetensors", model)
    with pytest.raises(StudyError, match="no longer holds the weights"):
        predict_file(tmp_path / RUN, str(tmp_path / "dev.csv"), None)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_goes_from_init_to_export(tmp_path, backbones, source):
    """The new environment borrows the dependencies from this one, but not the package."""

    def call(*words, cwd=tmp_path):
        done = subprocess.run(words, cwd=cwd, env=ENVIRONMENT | {"PYTHONPATH": ""}, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout or done.stderr

    project, work, venv = tmp_path / "project", tmp_path / "work", tmp_path / "venv"
    unwanted = shutil.ignore_patterns(".*", "results", "downloads", "__pycache__")
    shutil.copytree(ROOT, project, symlinks=True, ignore=unwanted)
    if source == "git":
        for words in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-mt"]):
            call("git", *words, cwd=project)
    else:
        call(sys.executable, "-m", "build", project)
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    package = f"git+{project.as_uri()}" if source == "git" else next(project.glob("dist/*.whl"))
    call(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps", package)
    shutil.rmtree(project)
    packages = sysconfig.get_path("purelib", vars={"base": venv})
    (venv / packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    assert call(venv / "bin/python", "-c", "import curriculum_debias as c; print(c.__file__)").startswith(str(venv))

    work.mkdir()
    write_reviews(work / "shop.csv", 60, seed=0)
    program = venv / "bin/curriculum-debias"
    study = call(program, "init", "--train", "shop.csv", *COLUMNS, "--backbone", backbones["bert"], cwd=work)
    (work / "study.yaml").write_text(study)
    (name,) = yaml.safe_load(study)["backbones"]
    changes = ["seeds=[1]", f"auxiliary={{backbone: {name}}}", "methods={lora: {learning_rate: 0.02}}"]
    output = call(program, "run", "--configfile", "study.yaml", "--config", *changes, cwd=work)
    assert "The best model is results/shop/best. For shop, use " in output
    assert "Claims" in (work / "results/shop/report.html").read_text()
    call(program, "export", "results/shop/best", "exported", cwd=work)
    assert json.loads(call(program, "evaluate", "exported", "shop.csv", cwd=work))["accuracy"] > 80
    assert "results/paper/runs/mnli/llama" in call(program, "run", "--profile", "slurm", "--dry-run", cwd=work)
