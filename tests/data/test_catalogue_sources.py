"""The catalogue's tasks, downloaded from a local server that imitates the upstream files."""

import hashlib
import io
import re

import pandas as pd
import pytest
import yaml
from PIL import Image

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.study import load_study
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.jobs.plan import Plan
from support.publishers import ROW_COUNT
from support.studies import ROOT, create_grid, run_in_process

DATA_RULES = ["download", "prepare"]
# The publishers' columns, by a part of the URL. The last one is the label, and is followed by its values.
UPSTREAM_SCHEMAS = {
    "/NLI/|test_hard": (["sentence1", "sentence2", "gold_label"], ["entailment", "neutral", "contradiction"]),
    "labeled_data": (["tweet", "class"], [0, 1, 2]),
    "Hate Dataset": (["text", "label"], ["hate", "nothate"]),
    "hatecheck": (["test_case", "functionality", "label_gold"], ["hateful", "non-hateful"]),
    "/sentiment/|/IMDb/": (["Text", "Sentiment"], ["Positive", "Negative"]),
    "/mnli/|/snli/": (["premise", "hypothesis", "label"], [0, 1, 2]),
    "/qqp/": (["question1", "question2", "label"], [0, 1]),
    "/qnli/": (["question", "sentence", "label"], [0, 1]),
    "/sst2/|/cola/": (["sentence", "label"], [0, 1]),
    "/stsb/": (["sentence1", "sentence2", "label"], [0.4, 3.8]),
    "/mrpc/|/wnli/|/rte/|/paws": (["sentence1", "sentence2", "label"], [0, 1]),
    "/hans/": (["sentence1", "sentence2", "heuristic", "gold_label"], ["entailment", "non-entailment"]),
    "symmetric_v0.1": (["claim", "evidence_sentence", "label"], ["SUPPORTS", "REFUTES"]),
    "symmetric_v0.2": (["claim", "evidence", "label"], ["SUPPORTS", "REFUTES"]),
    "fever[._]train": (["evidence", "claim", "gold_label"], ["SUPPORTS", "REFUTES", "NOT ENOUGH INFO"]),
    "fever": (["evidence", "claim", "gold_label"], ["SUPPORTS", "REFUTES"]),
    "TREC": (["text", "label_coarse_original"], ["DESC", "NUM"]),
    "subj": (["text", "label_text"], ["objective", "subjective"]),
    "leopard": (["sentence1", "sentence2", "label"], ["a", "b"]),
    "mnist": (["image", "label"], [0, 1]),
    "cifar10": (["img", "label"], [0, 1]),
}


def encode_image(brightness):
    Image.new("L", (16, 16), brightness).save(buffer := io.BytesIO(), "png")
    return {"bytes": buffer.getvalue(), "path": None}


def write_upstream_file(path):
    """Write generated rows in the format that the publisher uses for `path`."""
    (*columns, label), labels = next(schema for key, schema in UPSTREAM_SCHEMAS.items() if re.search(key, str(path)))
    role = "train" if "train" in path.name else "evaluation"
    table = pd.DataFrame({name: [f'{role} "{name}", {row}' for row in range(ROW_COUNT)] for name in columns})
    table[label] = (labels * ROW_COUNT)[:ROW_COUNT]
    if columns[0] in ("image", "img"):
        table[columns[0]] = [encode_image(row + 100 * (role == "train")) for row in range(ROW_COUNT)]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.name.endswith("source_file"):
        path.write_text("".join(table["evidence"] + "|||" + table["claim"] + "\n"))
    elif path.name.endswith("lbl_file"):
        path.write_text("".join(table[label].str.replace(" ", "-") + "\n"))
    elif path.suffix == ".txt":
        path.write_text("".join("\t".join(cells) + "\n" for cells in [table.columns, *table.to_numpy()]))
    elif path.suffix in (".csv", ".tsv"):
        table.to_csv(path, sep="," if path.suffix == ".csv" else "\t", index=False)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        table.to_json(path, orient="records", lines=path.suffix == ".jsonl")


def create_catalogue_study(name):
    definition = load_catalogue()["tasks"][name]
    if "{draw}" in definition["train"]["source"]:
        return {"study": "s", "seeds": [1], "continual": {"stream": "cola", "few_shot": name, "draws": 2}}
    backbone = "cnn" if "image" in definition else "bert"
    return {"study": "s", "seeds": [1], "grid": [create_grid("full", ["vanilla"], tasks=name, backbones=backbone)]}


def serve_sources(study, get_served_path):
    """Serve every source of the study, and return the served paths."""
    entries = [
        each for job in Plan(load_study(study)).list_jobs("download") for each in job.settings["split"]["sources"]
    ]
    paths = [get_served_path(entry[key]) for entry in entries for key in ("source", "label_source") if key in entry]
    for path in paths:
        write_upstream_file(path)
    return paths


def read_examples(directory, task):
    return pd.read_parquet(directory / "results/s/data" / task / "examples.parquet")


@pytest.mark.parametrize("name", [name for name in load_catalogue()["tasks"] if not name.startswith("crossfit_")])
def test_every_predefined_task_is_downloaded_and_prepared(publishers, tmp_path, name):
    serve_sources(study := create_catalogue_study(name), publishers)
    plan = run_in_process(tmp_path, study, DATA_RULES)
    for job in plan.list_jobs("prepare"):
        splits = PreparedTask.open(job.get_path("output")).splits
        assert list(splits) == list(job.settings["splits"])
        file_count = len(splits) - ("holdout" in job.settings)
        assert sum(split["rows"] for split in splits.values()) == ROW_COUNT * file_count


def test_fever_has_the_same_rows_from_the_parallel_files_and_from_json_lines(publishers, tmp_path):
    paths = serve_sources(study := create_catalogue_study("fever"), publishers)
    tables, hosts = [], []
    for directory in (tmp_path / "first", tmp_path / "second"):
        directory.mkdir()
        run_in_process(directory, study, DATA_RULES)
        tables.append(read_examples(directory, "fever"))
        hosts.append(PreparedTask.open(directory / "results/s/data/fever").splits["train"]["source"].split("/")[3])
        for path in paths:
            if path.name.endswith("lbl_file"):
                path.unlink(missing_ok=True)
    pd.testing.assert_frame_equal(*tables)
    assert hosts == ["raw.githubusercontent.com", "www.dropbox.com"]
    assert tables[0].loc[2, ["text_a", "text_b", "label"]].tolist() == [
        'train "evidence", 2',
        'train "claim", 2',
        "not enough info",
    ]


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("lbl_file", b"SUPPORTS\n", "line count differs from that of .*fever_train_lbl_file"),
        ("source_file", b"version https://git-lfs\n", r"line 1: it lacks the separator '\|\|\|'"),
        ("source_file", b"\xff|||a\n", "is not UTF-8 text"),
    ],
)
def test_error_names_every_failed_source(publishers, tmp_path, suffix, content, cause):
    for path in serve_sources(study := create_catalogue_study("fever"), publishers):
        if path.name.endswith(suffix):
            path.write_bytes(content)
        elif "dropbox" in str(path):
            path.unlink()
    message = (
        f"tasks.fever.train: http.*fever_train_source_file.*{cause}; http.*dropbox.*HTTP 404.*as tasks.fever.train"
    )
    with pytest.raises(AssertionError, match=message):
        run_in_process(tmp_path, study, DATA_RULES)
    assert list((tmp_path / "downloads/data").iterdir()) == []


def test_missing_hub_file_error_names_config_key(publishers, tmp_path):
    with pytest.raises(AssertionError, match=r"hf://datasets/SetFit/TREC-QC@.*failed.*as tasks\.trec\.train"):
        run_in_process(tmp_path, create_catalogue_study("trec"), DATA_RULES)
    assert list((tmp_path / "downloads/data").iterdir()) == []


def test_catalogue_checksum_is_verified(publishers, tmp_path):
    serve_sources(study := create_catalogue_study("mnli"), publishers)
    load_catalogue()["checksums"][load_catalogue()["tasks"]["mnli"]["ood"]["hans"]["source"]] = "0" * 64
    with pytest.raises(AssertionError, match=r"tasks.mnli.ood.hans: http.*set.txt: its SHA-256 is \w{64}, but 0{64}"):
        run_in_process(tmp_path, study, DATA_RULES)
    assert not list((tmp_path / "downloads/data").glob("*heuristics*"))


def test_every_checksum_belongs_to_a_download_of_a_shipped_study():
    studies = [yaml.safe_load(file.read_text()) for file in ROOT.glob("config/*.yaml")]
    studies = [study for study in studies if "study" in study]  # omits the catalogue
    jobs = [job for study in studies for job in Plan(load_study(study)).list_jobs("download")]
    checksums = {entry["source"]: entry.get("sha256") for job in jobs for entry in job.settings["split"]["sources"]}
    assert checksums.items() >= load_catalogue()["checksums"].items()


def test_checksums_match_upstream_files(real_data):
    checksums = {url.rpartition("/")[2]: checksum for url, checksum in load_catalogue()["checksums"].items()}
    files = [*real_data.glob("native/symmetric/*.jsonl"), *real_data.glob("native/leopard/*")]
    assert [checksums[file.name] for file in files] == [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def test_leopard_files_have_upstream_names():
    study = {"study": "s", "continual": {"stream": "cola", "few_shot": ["conll", "disaster"]}}
    names = {
        job.key.partition("-")[2] for job in Plan(load_study(study)).list_jobs("download") if job.key.endswith(".json")
    }
    expected = {f"conll_c_train_{draw}_16.json" for draw in range(5)} | {"conll_c_eval.json", "disaster_eval.json"}
    assert names == expected | {f"disaster_train_{draw}_16.json" for draw in range(1, 6)}


@pytest.mark.parametrize(
    ("study", "task", "expected"),
    [
        ("cpu", "mnli", "6fb7c57b929f52c4"),
        ("cpu", "fever", "5927ef8cfcde8b52"),
        ("cpu", "qqp", "ea2df5b162436917"),
        ("plus", "trec", "6a78c58cc6d78bd8"),
        ("forgetting", "cifar10", "8eac5f8af8e6165c"),
        ("clif", "airline.0", "4ec3e789af49a68a"),
    ],
)
def test_predefined_tasks_keep_the_digests_of_release_0_3_0(study, task, expected):
    plan = Plan(load_study(yaml.safe_load((ROOT / f"config/{study}.yaml").read_text())), applies_fixes=False)
    assert plan.jobs[f"prepare/{task}"].digests["settings"] == expected
