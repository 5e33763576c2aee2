"""`inspect`: what is read from a file."""

import json
from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.examples import Examples
from curriculum_debias.data.sources import open_local_copy
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record

FIRST_ROWS = 5


@dataclass
class FileSummary:
    labels: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    first_rows: list[Record] = field(default_factory=list)
    characters: Counter[int] = field(default_factory=Counter)  # how many examples have each length


def create_split(
    source: str, text: list[str], label: str, labels: list[tuple[str, str]], encoding: str | None, group: str | None
) -> SplitConfig:
    if len(text) > 2 or len({*text, label}) <= len(text):
        raise StudyError("give --text once or twice, and name a different column each time and for --label")
    if len(dict(labels)) < len(set(labels)):
        raise StudyError("--labels maps one value to two names")
    return SplitConfig(source, text, label, dict(labels), group=group, encoding=encoding)


def summarize_file(
    source: str,
    text: list[str],
    label: str,
    labels: list[tuple[str, str]],
    encoding: str | None = None,
    group: str | None = None,
) -> FileSummary:
    split, found = create_split(source, text, label, labels, encoding, group), FileSummary()
    with open_local_copy(source) as path:
        examples = Examples(path, split)
        for chunk in examples:
            found.labels.update(chunk["label"].value_counts().to_dict())
            lengths: pd.Series = sum(chunk[column].str.len() for column in examples.text_columns)
            found.characters.update(lengths.value_counts().to_dict())
            first = chunk[[*examples.text_columns, "label"]].head(FIRST_ROWS - len(found.first_rows))
            found.first_rows += first.set_axis([*text, label], axis=1).to_dict("records")
    found.left_out = examples.left_out
    return found


def inspect_file(
    source: str, text: list[str], label: str, labels: list[tuple[str, str]], encoding: str | None = None
) -> None:
    found = summarize_file(source, text, label, labels, encoding)
    shown = {
        "rows": found.labels.total(),
        "labels": dict(sorted(found.labels.items())),
        "left_out": {f"no {what}": count for what, count in found.left_out.items()},
        "first": found.first_rows,
    }
    print(json.dumps(shown, indent=2, ensure_ascii=False))
