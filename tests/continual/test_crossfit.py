"""The tasks of CLIF-55, against a local server with generated files in each publisher's schema."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.schema import CROSSFIT_SEEDS
from curriculum_debias.config.study import load_study
from curriculum_debias.continual.sampling import sample_crossfit_shots
from curriculum_debias.data.readers import read_columns
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.plan import Plan
from support.publishers import ROW_COUNT
from support.studies import run_in_process

MISSING_TASKS = [
    f"crossfit_{name}"
    for name in ("discovery", "scicite", "hatexplain", "health_fact", "wiki_auto", "onestop_english", "kilt_fever")
]
ETHOS_LABELS = "violence directed_vs_generalized gender race national_origin disability religion sexual_orientation"
LIAR_COLUMNS = "id label statement subject speaker job state party count1 count2 count3 count4 count5 context"
# By a pattern of the URL: the columns in order, and the values of those that are not text.
SCHEMAS = {
    "/cola/|/sst2/|phrasebank": ("sentence label", {"label": [0, 1]}),
    "/mnli/|/cb/|/anli": ("premise hypothesis label", {"label": [0, 1, 2]}),
    "super_glue.*/rte/": ("premise hypothesis label", {"label": [0, 1]}),
    "/mrpc/|/rte/|/wnli/|/paws": ("sentence1 sentence2 label", {"label": [0, 1]}),
    "/qnli/": ("question sentence label", {"label": [0, 1]}),
    "/qqp/": ("question1 question2 label", {"label": [0, 1]}),
    "/wic/": ("word sentence1 sentence2 label", {"label": [0, 1]}),
    "/wsc": ("text span1_text span2_text label", {"label": [0, 1]}),
    "Ethos": (f"comment {ETHOS_LABELS}", {name: [0.25, 0.5] for name in ETHOS_LABELS.split()}),
    "circa": ("context question-X answer-Y goldstandard2", {"goldstandard2": [0, 2, 3, -1]}),
    "dbpedia": ("label title content", {"label": [0, 13]}),
    "wellformedness": ("query rating", {"rating": [0.2, 0.8]}),
    "hate_speech_offensive": ("class tweet", {"class": [0, 1, 2]}),
    "liar": (LIAR_COLUMNS, {"label": ["true", "pants-fire"]}),
    "scitail": ("sentence1 sentence2 gold_label", {"gold_label": ["entailment", "neutral"]}),
    "SICK": ("sentence_A sentence_B entailment_judgment", {"entailment_judgment": ["NEUTRAL", "ENTAILMENT"]}),
    "sms_spam": ("sms label", {"label": [0, 1]}),
    "tab_fact": ("table_text table_caption statement label", {"label": [0, 1]}),
    "TREC": (
        "text label_original label_coarse_original",
        {"label_original": ["DESC:def", "NUM:date"], "label_coarse_original": ["DESC", "NUM"]},
    ),
    "wiki_qa": ("question answer label", {"label": [0, 1]}),
    "yahoo": ("topic question_title question_content best_answer", {"topic": [0, 9]}),
    "tweet_eval|ade_corpus|/emo|imdb|rotten|yelp": ("text label", {"label": [0, 1]}),
}


def write_publisher_file(path, url):
    columns, values = next(schema for pattern, schema in SCHEMAS.items() if re.search(pattern, url))
    table = pd.DataFrame(
        {name: [f"{name} {path.name[0]}{row}" for row in range(ROW_COUNT)] for name in columns.split()}
    )
    table = table.assign(**{name: (cycle * ROW_COUNT)[:ROW_COUNT] for name, cycle in values.items()})
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        table.to_parquet(path)
    elif path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        table.to_csv(path, sep=";" if path.suffix == ".csv" else "\t", header=path.suffix != ".tsv", index=False)


def test_every_task_with_a_source_is_downloaded_and_prepared(publishers, tmp_path):
    names = [name for name in load_catalogue()["tasks"] if name.startswith("crossfit_")]
    study = {"study": "s", "seeds": [1], "continual": {"stream": names, "methods": "adapter_single"}}
    for job in Plan(load_study(study)).list_jobs("download"):
        url = job.settings["split"]["source"]
        assert re.search(r"[@/][0-9a-f]{40}/", url), "the source must be pinned to a commit"
        write_publisher_file(publishers(url), url)
    run_in_process(tmp_path, study, ["download", "prepare"])
    tables = {path.parent.name: pd.read_parquet(path) for path in tmp_path.glob("results/s/data/*/examples.parquet")}
    assert (len(names), tables.keys()) == (55, set(names) - set(MISSING_TASKS))
    assert [name for name, table in tables.items() if table["label"].str.isdigit().any()] == ["crossfit_paws"]
    assert all(table["split"].nunique() == 2 for table in tables.values())
    assert tables["crossfit_liar"]["text_a"][0] == (
        "statement: statement t0 [SEP] speaker: speaker t0 [SEP] context: context t0"
    )
    assert set(tables["crossfit_circa"]["label"]) == {
        "yes",
        "in the middle, neither yes nor no",
        "yes, subject to some conditions",
    }


def test_a_task_without_a_source_is_named_and_omitted(caplog):
    continual = {"stream": ["crossfit_scicite", "crossfit_imdb"], "few_shot": "crossfit_discovery"}
    study = load_study({"study": "s", "note": "Mine.", "continual": continual})
    assert list(study.tasks) == study.continual.stream == ["crossfit_imdb"]
    assert re.fullmatch(r"Mine\. .* missing.*: crossfit_scicite, crossfit_discovery\.", study.note)
    assert "crossfit_scicite, crossfit_discovery" in caplog.text
    with pytest.raises(StudyError, match=r"no task is left.*crossfit_scicite"):
        load_study({"study": "s", "continual": {"stream": "crossfit_scicite"}})


def test_a_task_without_a_source_reads_the_files_of_crossfit(tmp_path):
    for split in ("train", "test"):
        (tmp_path / f"{split}.tsv").write_text(f"{split} one, two\tmethod\n{split} three\tresult\n")
    tasks = {"crossfit_scicite": {"train": "train.tsv", "id": {"test": "test.tsv"}}}
    run_in_process(tmp_path, {"study": "s", "tasks": tasks, "continual": {"stream": "crossfit_scicite"}}, ["prepare"])
    table = pd.read_parquet(tmp_path / "results/s/data/crossfit_scicite/examples.parquet")
    assert table[["text_a", "label"]].to_numpy()[:2].tolist() == [
        ["train one, two", "method"],
        ["train three", "result"],
    ]


def test_the_sampled_rows_have_the_checksum_that_crossfit_publishes(real_data):
    """The expected value is that of glue-wnli_16_13_train.tsv in tasks/_md5sum.py of INK-USC/CrossFit."""
    template = load_catalogue()["tasks"]["crossfit_glue_wnli"]["text"]
    template = template.replace("{sentence1}", "{text_a}").replace("{sentence2}", "{text_b}")
    rows = [cells for _, cells in read_columns(real_data / "wnli/train.jsonl.gz", [template, "label"])]
    labels = np.array([label for _, label in rows])
    sampled = set(sample_crossfit_shots(labels, 16, CROSSFIT_SEEDS[:1]))
    shuffled = [index for index in np.random.RandomState(13).permutation(len(rows)) if index in sampled]
    in_file_order = sorted(shuffled, key=lambda index: labels[index] != labels[shuffled[0]])
    content = "".join("\t".join(rows[index]) + "\n" for index in in_file_order)
    assert hashlib.md5(content.encode()).hexdigest() == "e8a61d884d46f812bc429df45b3934c4"
