"""Tiny random backbones and synthetic data, so that tests need no network."""

__lazy_modules__ = ["torch", "transformers"]  # conftest.py imports this module, and many tests need neither

import csv
import string

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.data.tokens import Tokens

LABEL_WORDS = {"no": ["bad", "dull"], "yes": ["good", "fine"]}
WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "north",
    "south",
    *LABEL_WORDS["no"],
    *LABEL_WORDS["yes"],
    *string.ascii_lowercase,
]
ARCHITECTURES = ["bert", "roberta", "distilbert", "gpt2", "llama"]
BART_SIZES = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
LABELS = ["a", "b", "c"]
METHODS = {
    "full": MethodConfig("full", 1e-3),
    "adapter": MethodConfig("adapter", 1e-2, width=4),
    "lora": MethodConfig("lora", 1e-2, rank=4),
    "adalora": MethodConfig("adalora", 1e-2, rank=2),
    "prefix": MethodConfig("prefix", 1e-2, tokens=3),
    "prompt": MethodConfig("prompt", 1e-2, tokens=3),
    "bitfit": MethodConfig("bitfit", 1e-2),
}


def create_backbone(directory, architecture, **options):
    """The checkpoint has no head and no pooler."""
    torch.manual_seed(0)
    common_config = {
        "vocab_size": len(WORDS),
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": 256,
        "initializer_range": 0.15,
        "pad_token_id": 0,
    }
    overrides = {
        "llama": {"num_key_value_heads": 2},
        "distilbert": {"hidden_dim": 48},
        "roberta": {"type_vocab_size": 1},
    }
    overrides["gpt2"] = {"scale_attn_by_inverse_layer_idx": True, "bos_token_id": 2, "eos_token_id": 3}
    model = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(architecture, **common_config, **overrides.get(architecture, options))
    )
    model.pooler = None
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
    model.save_pretrained(directory)
    return save_tokenizer(directory)


def create_encoder_decoder(directory, architecture):
    torch.manual_seed(0)
    token_ids = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3, "decoder_start_token_id": 0}
    if architecture == "bart":
        sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in BART_SIZES.items()}
        sizes |= {"init_std": 0.15, "forced_eos_token_id": None, "scale_embedding": True}
    else:
        sizes = {"d_kv": 6, "d_ff": 48, "num_layers": 2, "num_heads": 4}
        sizes |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if "gated" in architecture else {}
    config = transformers.AutoConfig.for_model(
        architecture.split("_")[0], vocab_size=len(WORDS), d_model=32, **token_ids, **sizes
    )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
    model.save_pretrained(directory)
    return save_tokenizer(directory)


def save_tokenizer(directory):
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(directory)
    return directory


def create_random_tokens(lengths, seed=0):
    random, lengths = np.random.default_rng(seed), np.array(lengths)
    ids = random.integers(1, len(WORDS), lengths.sum(), np.int32)
    return Tokens(ids, random.integers(0, 2, len(ids), np.int8), lengths.cumsum() - lengths, lengths)


def write_reviews(path, rows, seed):
    """Random letters around one word that determines the label. One label in three is `no`."""
    random = np.random.default_rng(seed)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["review", "verdict", "shop"])
        for row in range(rows):
            label = "no" if row % 3 == 0 else "yes"
            words = [
                *random.choice(list(string.ascii_lowercase), random.integers(2, 9)),
                random.choice(LABEL_WORDS[label]),
            ]
            writer.writerow([" ".join(random.permutation(words)), label, f"shop{row % 2}"])
    return str(path)
