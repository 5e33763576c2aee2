"""Backbones whose tokenizer or configuration needs special handling, and a stored model's reference to its backbone."""

import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import transformers
from scipy.special import softmax
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import ByteLevel
from tokenizers.processors import TemplateProcessing

from curriculum_debias.cli.predict import predict_file
from curriculum_debias.data.tokenizer_files import choose_pair_separator, insert_pair_separator, read_tokenizer
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.models.backbones import open_backbone
from support.studies import create_grid, create_small_study, run_in_process
from support.tiny_models import LABELS, WORDS

RUN = "results/small/runs/reviews/small/{method}/vanilla/seed1"
TRAINING_RULES = ["fetch_model", "prepare", "tokenize", "score", "train"]


def create_study(directory, backbone, methods=("lora",)):
    study = create_small_study(directory, backbone, grid=[create_grid(list(methods), ["vanilla"])])
    study["train"] |= {"stages": 1, "curve_points": 1}
    return study


def update_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def bert(tmp_path, backbones):
    return shutil.copytree(backbones["bert"], tmp_path / "bert")


@pytest.fixture
def gpt2(tmp_path):
    """Token 0 is the end of text, and every other token is one byte."""
    vocabulary = {token: index for index, token in enumerate(["<|endoftext|>", *sorted(ByteLevel.alphabet())])}
    config = transformers.GPT2Config(vocab_size=257, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
    transformers.GPT2Model(config).save_pretrained(tmp_path / "gpt2")
    transformers.GPT2Tokenizer(vocab=vocabulary, merges=[]).save_pretrained(tmp_path / "gpt2")
    return tmp_path / "gpt2"


@pytest.mark.parametrize("method", ["lora", "full"])
def test_a_decoder_separates_a_pair_in_training_prediction_and_export(tmp_path, gpt2, capsys, method):
    study = create_study(tmp_path, gpt2, [method])
    study["tasks"]["reviews"]["text"] = ["review", "shop"]
    run_in_process(tmp_path, study, TRAINING_RULES)
    run_directory, original = tmp_path / RUN.format(method=method), transformers.AutoTokenizer.from_pretrained(gpt2)
    first, second = pd.read_csv(tmp_path / "train.csv").loc[0, ["review", "shop"]]
    expected = [*original(first).input_ids, 0, *original(second).input_ids]
    tokens = Tokens.load(tmp_path / "results/small/tokens/reviews/small.safetensors")
    assert tokens.ids[: tokens.lengths[0]].tolist() == expected
    assert transformers.AutoTokenizer.from_pretrained(run_directory / "model")(first, second).input_ids == expected

    predict_file(run_directory, str(tmp_path / "dev.csv"), None)
    logits = pd.read_parquet(run_directory / "predictions.parquet").query("split == 'dev'").filter(like="logit_")
    probabilities = pd.read_csv(io.StringIO(capsys.readouterr().out))[["p_no", "p_yes"]]
    np.testing.assert_allclose(probabilities, softmax(logits, 1), atol=1e-5)


def test_the_separator_keeps_a_start_token_and_is_not_added_twice(gpt2, bert):
    tokenizer = read_tokenizer(gpt2)
    tokenizer.post_processor = TemplateProcessing("^ $A", "^ $A $B:1", [("^", tokenizer.token_to_id("^"))])
    insert_pair_separator(tokenizer, choose_pair_separator(gpt2))
    assert tokenizer.encode("a", "b").tokens == ["^", "a", "<|endoftext|>", "b"]
    assert tokenizer.encode("a").tokens == ["^", "a"]
    assert choose_pair_separator(bert) is None


def test_a_stale_problem_type_is_replaced_and_no_hub_kernel_is_used(bert):
    update_json(bert / "config.json", problem_type="multi_label_classification")
    model, _ = open_backbone(bert, LABELS)
    assert (model.config.problem_type, model.use_kernels) == ("single_label_classification", False)


def test_a_tokenizer_larger_than_the_embeddings_is_refused(tmp_path, bert):
    tokenizer = Tokenizer.from_file(str(bert / "tokenizer.json"))
    tokenizer.add_tokens(["zorblat"])
    tokenizer.save(str(bert / "tokenizer.json"))
    with pytest.raises(AssertionError, match=f"ids up to {len(WORDS)}, but the model has {len(WORDS)} embeddings"):
        run_in_process(tmp_path, create_study(tmp_path, bert), TRAINING_RULES)


def test_truncated_rows_unknown_tokens_and_unpredicted_labels_are_reported(tmp_path, bert, caplog):
    study = create_study(tmp_path, bert)
    study["train"]["max_length"] = 8
    study["tasks"]["reviews"] |= {"ood": {"hard": "hard.csv"}}
    (tmp_path / "hard.csv").write_text("review,verdict\na b c d e f,yes\na b c d e f g,no\nቤት a ውሃ,no\n", "utf-8")
    (tmp_path / "dev.csv").write_text("review,verdict\na b,yes\na b,no\n")
    run_in_process(tmp_path, study, TRAINING_RULES)
    counts = json.loads((tmp_path / RUN.format(method="lora") / "run.json").read_text())["token_counts"]
    assert counts["hard"] == {"rows": 3, "truncated_rows": 1, "tokens": 8 + 8 + 5, "unknown_tokens": 2}
    assert "hard: 1 of 3 rows are truncated to max_length 8" in caplog.text
    assert re.search("never predicts '(yes|no)' on dev", caplog.text)


def test_a_stored_model_holds_no_absolute_path_and_predicts_after_a_move(tmp_path, backbones, capsys):
    before, after = tmp_path / "before", tmp_path / "after"
    shutil.copytree(backbones["bert"], before / "bert")
    run_in_process(before, create_study(before, "bert", ["lora", "full", "adapter"]), TRAINING_RULES)
    files = [
        file for pattern in ("results/small/runs", "downloads/models") for file in before.glob(f"{pattern}/**/*.*")
    ]
    assert [file for file in files if str(tmp_path).encode() in file.read_bytes()] == []
    before.rename(after)
    for removed in ("bert", "downloads"):
        (after / removed).rename(tmp_path / "removed")
        predict_file(after / RUN.format(method="lora"), str(after / "dev.csv"), None)
        assert len(pd.read_csv(io.StringIO(capsys.readouterr().out))) == 30
        (tmp_path / "removed").rename(after / removed)
