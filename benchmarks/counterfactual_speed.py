"""CPU time and memory of generating counterfactual pairs."""

import argparse
import resource
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from curriculum_debias.data.tokens import open_tokenizer, tokenize_examples
from curriculum_debias.strategies.counterfactual.config import GenerationConfig
from curriculum_debias.strategies.counterfactual.embeddings import embed_words, read_token_embeddings
from curriculum_debias.strategies.counterfactual.pool import PairSource


def measure_generation(pairs_path: Path, backbone_directory: Path, row_count: int, copy_count: int) -> None:
    table = pd.concat([pd.read_json(pairs_path, lines=True)] * copy_count)
    names, labels = np.unique(table["label"].tolist(), return_inverse=True)
    tokenizer = open_tokenizer(backbone_directory, 128)
    embedder = partial(embed_words, tokenizer, read_token_embeddings(backbone_directory))
    times = [time.process_time()]
    source = PairSource(
        [table["text_a"].tolist(), table["text_b"].tolist()], labels, names.tolist(), GenerationConfig()
    )
    times.append(time.process_time())
    rows = source.generate_rows(row_count, embedder, seed=1)
    times.append(time.process_time())
    tokenize_examples(tokenizer, ((row.text_a, row.text_b) for row in rows))
    detection, generation, tokenization = np.diff([*times, time.process_time()])
    print(
        f"{len(rows):,} rows from {len(table):,}: detection {detection:.1f} s, generation {generation:.1f} s, "
        f"tokenization {tokenization:.1f} s, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs_path", type=Path, help="JSON lines with text_a, text_b and label")
    parser.add_argument("backbone_directory", type=Path, help="a directory under downloads/models")
    parser.add_argument("--row-count", type=int, default=1_000_000)
    parser.add_argument("--copy-count", type=int, default=1, help="repeat the pairs, to stand for a larger set")
    measure_generation(**vars(parser.parse_args()))
