"""`snakemake audit`, on data with known defects."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from curriculum_debias.audit.findings import compute_balanced_accuracy, hash_normalized_texts, measure_unshared_text
from curriculum_debias.audit.label_errors import find_label_errors
from curriculum_debias.report.audit import format_verdict
from support.studies import create_small_study, list_planned_jobs, run_in_process, run_snakemake, save_study
from support.tiny_models import write_reviews

FORMULA = '=hyperlink("x") <b>good</b>'
FLIPPED_ROWS = np.arange(10, 400, 10)


@pytest.fixture(scope="module")
def audited_study(tmp_path_factory, backbones):
    directory = tmp_path_factory.mktemp("audit")
    study = create_small_study(directory, backbones["bert"], auxiliary={"backbone": "small", "learning_rate": 3e-3})
    study["tasks"]["reviews"]["remove_overlap"] = False
    train, dev = pd.read_csv(write_reviews(directory / "train.csv", 400, 0)), pd.read_csv(directory / "dev.csv")
    train.loc[FLIPPED_ROWS, "verdict"] = train["verdict"][FLIPPED_ROWS].map({"yes": "no", "no": "yes"})
    train.loc[1, "verdict"] = ""  # omitted, and later rows keep their numbers
    train.loc[3, "review"] = FORMULA  # and it is labelled `no`
    dev.loc[[4, 6], "review"] = [train["review"][5].upper() + "!", train["review"][7]]
    train.to_csv(directory / "train.csv", index=False)
    dev.to_csv(directory / "dev.csv", index=False)
    save_study(directory, study)
    return directory, study, run_snakemake(directory, "audit"), train


def test_examples_table_is_complete_and_ranks_flipped_labels(audited_study):
    directory, _, output, train = audited_study
    examples = pd.read_csv(directory / "results/small/audit/reviews/examples.csv", index_col="row")
    assert list(examples) == ["label", "bias_score", "forgetting_events", "suspect", "review"]
    assert examples["label"].tolist() == train["verdict"].drop(1).tolist()
    assert examples["review"].drop(3).to_dict() == train["review"].drop([1, 3]).to_dict()
    assert examples["review"][3] == f"'{FORMULA}"
    assert roc_auc_score(examples.index.isin(FLIPPED_ROWS), examples["suspect"]) > 0.95
    assert "train/" not in output
    assert list_planned_jobs(directory, "audit") == set()


def test_findings_match_known_defects(audited_study):
    findings = json.loads((audited_study[0] / "results/small/audit/reviews/findings.json").read_text())
    top_ngrams = {
        label: {
            row["last text holds"] for row in [ngram for ngram in findings["ngrams"] if ngram["label"] == label][:2]
        }
        for label in ("no", "yes")
    }
    assert top_ngrams == {"no": {"bad", "dull"}, "yes": {"good", "fine"}}
    # The mean of the recalls 120 / 146 and 240 / 253.
    assert findings["predictors"]["the few strongest shortcuts"] == pytest.approx(88.6, abs=1)
    assert list(findings["duplicates"][1].values()) == ["dev", 30, 2, 1, "4, 6"]
    assert {row["row"] for row in findings["errors"]} <= {3, *FLIPPED_ROWS}
    assert np.sum(findings["map"]) == 399


def test_audit_is_in_local_report_but_not_published(audited_study):
    directory, study, *_ = audited_study
    run_in_process(directory, study)
    run_in_process(directory, study, ["publish"])
    pages = [
        (directory / "results" / name / "report.html").read_text()
        for name in ("small/audit", "small", "published/small")
    ]
    assert ["the likeliest label errors" in page for page in pages] == [True, True, False]
    assert not any("<b>" in page for page in pages)


@pytest.mark.parametrize(
    ("accuracies", "expected"),
    [
        ([95, 60], "a strong shortcut"),
        ([52, 50, 67], "one text of the pair"),
        ([60, 80], "a weak shortcut"),
        ([51, 80], "No shortcut"),
    ],
)
def test_verdicts(accuracies, expected):
    assert expected in format_verdict({"chance": 50, "predictors": dict(enumerate(accuracies))})


def test_balanced_accuracy_detects_shortcut_to_rare_label():
    labels = np.array([1] + [0] * 19)
    rare_probabilities = np.where(np.arange(20) < 3, 1 / 3, 0.001)
    assert compute_balanced_accuracy(
        np.column_stack([1 - rare_probabilities, rare_probabilities]), labels
    ) == pytest.approx(100 * (1 + 17 / 19) / 2)


def test_label_errors_use_per_class_thresholds():
    labels = np.repeat([0, 1], [95, 5])
    rare_probabilities = np.where(labels == 1, 0.2, 0.03)  # the rare class is never the most probable
    rare_probabilities[[7, 99]] = 0.3, 0.01
    errors = find_label_errors([np.column_stack([1 - rare_probabilities, rare_probabilities])], labels)
    assert errors.rows.tolist() == [99, 7]
    assert errors.likelier_labels[errors.rows].tolist() == [0, 1]
    assert errors.suspect_scores[95:99].max() < 0.5


def test_unsegmentable_text_makes_verdict_inconclusive():
    sequences = ["".join(bases) + "." for bases in np.random.default_rng(0).choice(list("ACGT"), (100, 30))]
    findings = {"chance": 50, "predictors": {"few": 50, "all": 50}}
    assert "inconclusive" in format_verdict(findings | {"unshared_text": measure_unshared_text(sequences * 2)})
    assert measure_unshared_text(["a rare word", "a word"]) == 4 / 14


def test_duplicates_ignore_punctuation_but_not_emoticons_emoji_or_vowel_signs():
    texts = ["Well, fine...", "well fine", "well fine :)", "well fine :(", "well fine 😀", "मिला", "माली", "好。", "好"]
    assert pd.factorize(hash_normalized_texts([texts]))[0].tolist() == [0, 0, 1, 2, 3, 4, 5, 6, 6]
