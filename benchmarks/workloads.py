"""The models and examples that every trial gets.

With a data directory they are the real ones. Without, nothing is downloaded: the same architectures get random weights,
and random tokens in lengths like the real ones.
"""

import gzip
import json
from pathlib import Path

import numpy as np
import transformers
from transformers import BertConfig, LlamaConfig

from curriculum_debias.config.settings import BackboneConfig, MethodConfig
from curriculum_debias.data.tokens import Tokens, open_tokenizer, tokenize_examples
from curriculum_debias.models.download import fetch_backbone

EXAMPLE_COUNT = 3200
BATCH_SIZE = 32
LABELS = ["a", "b", "c"]


def create_bert_config(layer_count, width, head_count):
    return BertConfig(
        num_hidden_layers=layer_count, hidden_size=width, intermediate_size=4 * width, num_attention_heads=head_count
    )


def create_llama_config(layer_count, width, intermediate_size, head_count, key_head_count, vocabulary_size):
    return LlamaConfig(
        num_hidden_layers=layer_count,
        hidden_size=width,
        intermediate_size=intermediate_size,
        num_attention_heads=head_count,
        num_key_value_heads=key_head_count,
        vocab_size=vocabulary_size,
    )


MODELS = {
    "bert_tiny": ("google/bert_uncased_L-2_H-128_A-2", create_bert_config(2, 128, 2)),
    "minilm": ("cross-encoder/ms-marco-MiniLM-L6-v2", create_bert_config(6, 384, 12)),
    "bert": ("google-bert/bert-base-uncased", create_bert_config(12, 768, 12)),
    "smollm": ("HuggingFaceTB/SmolLM2-135M", create_llama_config(30, 576, 1536, 9, 3, 49_152)),
    "llama": ("meta-llama/Llama-3.2-1B", create_llama_config(16, 2048, 8192, 32, 8, 128_256)),
}
METHODS = {
    "lora": MethodConfig("lora", 1e-4, rank=16),
    "full": MethodConfig("full", 1e-5),
    "adapter": MethodConfig("adapter", 1e-4, width=48),
    "adalora": MethodConfig("adalora", 1e-4, rank=12),
    "prefix": MethodConfig("prefix", 1e-4, tokens=64),
    "prompt": MethodConfig("prompt", 1e-4, tokens=128),
    "bitfit": MethodConfig("bitfit", 1e-4),
}
# The median and sigma of the log-normal lengths, and `max_length`. "long" is never real text.
TEXTS = {"mnli": (36, 0.46, 128), "qqp": (28, 0.38, 128), "long": (220, 0.46, 384)}


def prepare_backbone(model: str, temporary_directory: Path, data_dir: Path | None) -> Path:
    directory = temporary_directory / model
    if not directory.exists():
        name, config = MODELS[model]
        if data_dir:
            fetch_backbone(BackboneConfig(name), directory)
        else:
            transformers.AutoModel.from_config(config).save_pretrained(directory)
    return directory


def create_tokens(texts: str, backbone_directory: Path, data_dir: Path | None) -> Tokens:
    median, sigma, max_length = TEXTS[texts]
    random = np.random.default_rng(0)
    if data_dir and texts != "long":
        with gzip.open(data_dir / texts / "train.jsonl.gz") as file:
            lines = file.readlines()
        rows = [json.loads(lines[index]) for index in random.choice(len(lines), EXAMPLE_COUNT, replace=False)]
        return tokenize_examples(
            open_tokenizer(backbone_directory, max_length), [(row["text_a"], row["text_b"]) for row in rows]
        )
    lengths = random.lognormal(np.log(median), sigma, EXAMPLE_COUNT).astype(np.int64).clip(4, max_length)
    ids = random.integers(1000, 30_000, lengths.sum(), np.int32)
    return Tokens(ids, np.zeros(len(ids), np.int8), lengths.cumsum() - lengths, lengths)
