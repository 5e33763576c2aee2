"""Tokenize a prepared task for one backbone, and count what the tokenizer loses."""

import logging

import numpy as np

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.tokenizer_files import choose_pair_separator, find_unknown_token_id, insert_pair_separator
from curriculum_debias.data.tokens import Tokens, open_tokenizer
from curriculum_debias.jobs.job import Job
from curriculum_debias.models import check_methods
from curriculum_debias.models.download import check_length, check_vocabulary
from curriculum_debias.storage.records import Record

log = logging.getLogger(__name__)


def run_job(job: Job) -> None:
    name, max_length, backbone_directory = (
        job.settings["backbone"],
        job.settings["max_length"],
        job.get_path("backbone"),
    )
    task, tokenizer = PreparedTask.open(job.get_path("task")), open_tokenizer(backbone_directory, max_length)
    separator = choose_pair_separator(backbone_directory) if len(task.list_text_columns()) == 2 else None
    if separator:
        insert_pair_separator(tokenizer, separator)
    check_methods(backbone_directory, name, job.settings["method_kinds"])
    check_length(backbone_directory, name, max_length, job.settings["virtual_tokens"])
    check_vocabulary(backbone_directory, name, tokenizer)
    tokens, is_truncated = task.tokenize(tokenizer)
    unknown_id = find_unknown_token_id(tokenizer)
    counts = {
        split: _count_tokens(tokens, is_truncated, task.get_row_indices(split), unknown_id) for split in task.splits
    }
    for split, count in counts.items():
        if truncated := count["truncated_rows"]:
            log.warning(f"{split}: {truncated:,} of {count['rows']:,} rows are truncated to max_length {max_length}")
        if unknown := count["unknown_tokens"]:
            log.warning(f"{split}: {unknown / count['tokens']:.2%} of the tokens are not in the vocabulary of {name}")
    tokens.save(job.get_path("output"), {"pair_separator": separator, "token_counts": counts})


def _count_tokens(tokens: Tokens, is_truncated: np.ndarray, rows: np.ndarray, unknown_id: int | None) -> Record:
    """`rows` are consecutive."""
    token_count = int(tokens.lengths[rows].sum())
    ids = tokens.ids[tokens.starts[rows[0]] :][:token_count]
    return {
        "rows": len(rows),
        "truncated_rows": int(is_truncated[rows].sum()),
        "tokens": token_count,
        "unknown_tokens": int(np.count_nonzero(ids == unknown_id)) if unknown_id is not None else 0,
    }
