"""Downloads: verification, fallback sources, conversion and optional splits."""

import contextlib
import hashlib
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.config.study import load_study
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.readers import read_columns
from curriculum_debias.data.sources import download_split
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.plan import Plan
from support.studies import ENVIRONMENT, create_grid, create_small_study, run_in_process, run_snakemake, save_study
from support.tiny_models import write_reviews

DATA_RULES = ["download", "prepare"]


def read_examples(directory, task):
    return pd.read_parquet(directory / "results/s/data" / task / "examples.parquet")


def test_sources_are_tried_in_order_and_may_differ_in_format(server, tmp_path):
    directory, url = server
    table = pd.read_csv(write_reviews(directory / "cut.csv", 30, seed=5))
    table.rename(columns={"review": "body", "verdict": "gold"}).to_parquet(directory / "mirror.parquet")
    write_reviews(directory / "edited.csv", 30, seed=6)
    study = create_small_study(tmp_path, "some/model", study="s")
    study["tasks"]["reviews"]["train"] = {
        "source": [
            "absent.csv",
            f"{url}/cut.csv",
            {"source": f"{url}/edited.csv", "sha256": hashlib.sha256((directory / "cut.csv").read_bytes()).hexdigest()},
            {"source": f"{url}/mirror.parquet", "text": "body", "label": "gold"},
            f"{url}/edited.csv",
        ]
    }
    run_in_process(tmp_path, study, DATA_RULES)
    assert read_examples(tmp_path, "reviews").query("split == 'train'")["text_a"].tolist() == table["review"].tolist()
    write_reviews(tmp_path / "absent.csv", 20, seed=7)
    run_in_process(tmp_path, study, DATA_RULES)
    assert PreparedTask.open(tmp_path / "results/s/data/reviews").splits["train"]["rows"] == 20


def test_local_parallel_files_are_converted_again_when_they_change(tmp_path):
    study = create_small_study(tmp_path, "some/model", study="s")
    study["tasks"]["reviews"]["train"] = {"source": {"source": "texts", "label_source": "labels"}}
    (tmp_path / "texts").write_bytes(b"first\r\nsecond\r\n")
    for labels in (["yes", "no"], ["no", "yes"]):
        (tmp_path / "labels").write_text("\n".join(labels))
        file = tmp_path / run_in_process(tmp_path, study, DATA_RULES).splits["reviews"]["train"]["file"]
        assert [cells[1] for _, cells in read_columns(file, ["review", "verdict"])] == labels


def test_study_reads_shards_in_its_encoding(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "shards").mkdir()
    for index, label in enumerate(["yes", "no"]):
        (tmp_path / f"shards/part-{index}.csv").write_text(f"review,verdict\ncafé {index},{label}\n", encoding="cp1252")
    study = create_small_study(tmp_path, "some/model", study="s")
    for source in ("~/shards", "shards/*.csv"):
        study["tasks"]["reviews"] |= {"train": source, "encoding": "cp1252"}
        plan = run_in_process(tmp_path, study, DATA_RULES)
        assert plan.splits["reviews"]["train"]["file"] == source
        assert read_examples(tmp_path, "reviews")["text_a"].tolist()[:2] == ["café 0", "café 1"]
        assert str(tmp_path) not in (tmp_path / "results/s/data/reviews/task.json").read_text()


def test_failed_optional_split_is_missing_until_retried(server, tmp_path, backbones):
    directory, url = server
    study = create_small_study(tmp_path, backbones["bert"], grid=[create_grid(strategies=["vanilla"])])
    study["tasks"]["reviews"]["ood"] = {"hard": {"source": f"{url}/hard.csv", "optional": True}}
    save_study(tmp_path, study)

    def run_and_list_splits():
        plan = run_in_process(tmp_path, study)
        record = json.loads((tmp_path / plan.list_jobs("train")[0].last_file).read_text())
        assert record["settings"]["roles"] == {"dev": "id", "hard": "ood"}
        with contextlib.chdir(tmp_path):
            assert Plan(load_study(study)).is_finished()
        return list(record["splits"])

    assert run_and_list_splits() == ["train", "dev"]
    assert "| missing |" in (tmp_path / "results/small/tables/main.md").read_text()
    assert "HTTP 404" in run_snakemake(tmp_path, "retry_downloads")
    shutil.copy(tmp_path / "hard.csv", directory)
    assert run_and_list_splits() == ["train", "dev"]
    run_snakemake(tmp_path, "retry_downloads")
    assert run_and_list_splits() == ["train", "dev", "hard"]
    shutil.rmtree(tmp_path / "downloads/data")
    with contextlib.chdir(tmp_path):
        assert Plan(load_study(study)).is_finished()


def create_split_config(source, **options):
    return SplitConfig(str(source), ["review"], "verdict", **options)


def test_download_is_complete(server, tmp_path):
    directory, url = server
    write_reviews(directory / "a.csv", 30, seed=0)
    download_split(create_split_config(f"{url}/a.csv?dl=1", rows=30), tmp_path / "downloads" / "a.csv", "tasks.t.train")
    assert (tmp_path / "downloads" / "a.csv").read_bytes() == (directory / "a.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("a.csv", 31, "30 rows where 31 were expected"),
        ("cut.csv", None, "the download failed"),
        ("absent.csv", 30, "HTTP 404"),
        ("page.csv", None, "no column 'review'"),
    ],
)
def test_failed_download_leaves_no_file_and_names_config_key(server, tmp_path, name, rows, cause):
    directory, url = server
    for file_name in ("a.csv", "cut.csv"):
        write_reviews(directory / file_name, 30, seed=0)
    (directory / "page.csv").write_text("<html>This link has expired</html>")
    with pytest.raises(StudyError, match=f"tasks.t.train: {url}/{name}.*{cause}.*give its path as tasks.t.train"):
        download_split(create_split_config(f"{url}/{name}", rows=rows), tmp_path / "downloads" / name, "tasks.t.train")
    assert list((tmp_path / "downloads").iterdir()) == []


def test_hub_file_is_downloaded_at_its_revision(server, tmp_path):
    directory, url = server
    (revision_directory := directory / "datasets/owner/set/resolve" / ("0" * 40) / "part").mkdir(parents=True)
    write_reviews(revision_directory / "a.csv", 30, seed=0)
    script = "import sys, pathlib, curriculum_debias.data.sources as s;"
    script += "s.fetch_source(sys.argv[1], pathlib.Path(sys.argv[2]))"
    local_hub = {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0", "HF_HUB_CACHE": str(tmp_path / "cache"), "HF_TOKEN": ""}
    source = f"hf://datasets/owner/set@{'0' * 40}/part/a.csv"
    subprocess.run([sys.executable, "-c", script, source, tmp_path / "a.csv"], env=ENVIRONMENT | local_hub, check=True)
    assert (tmp_path / "a.csv").read_bytes() == (revision_directory / "a.csv").read_bytes()
