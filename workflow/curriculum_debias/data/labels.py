"""Resolving label cells to class names: normalization, missing values and ambiguous values."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from curriculum_debias.errors import StudyError

GLUE_MISSING = ("-", "-1")
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING = ("", "nan", "<na>", r"\n", *GLUE_MISSING, *SPREADSHEET_ERRORS)  # `\N` is how SQL dumps write NULL
ALWAYS_AMBIGUOUS = ("na", "n/a", "null")  # missing values in R and databases, but also names of classes
AMBIGUOUS_AMONG_NUMBERS = ("none", "?", ".")
MAX_MISSING_FRACTION = 0.05  # for GLUE_MISSING
NUMBER = re.compile(r"-?\d+([.,]\d+)?")
DECIMAL_COMMA = re.compile(r"-?\d+,(50?|25|75)")
LIST_LITERAL = re.compile(r"""[\[({].+([,;]|['"\d] ['"\d]).+[\])}]""")

log = logging.getLogger(__name__)


@lru_cache(maxsize=4096)
def normalize_label(raw: str) -> str:
    """`Yes `, `yes` and `YES` are one label, and so are `1` and `1.0`."""
    name = unicodedata.normalize("NFKC", " ".join(raw.split())).casefold().replace("−", "-")
    if re.fullmatch(r"[+-]?\d(\.\d+)?e[+-]0\d", name):  # as numpy writes numbers
        name = f"{float(name):.10g}"
    return re.sub(r"^\+?(-?\d+)(?:[.,]0{1,2}|\.0+)?$", r"\1", name)


class LabelResolver:
    """Resolves a label column in chunks. `mapping` is the user's `labels`; `source` prefixes every message."""

    def __init__(self, source: object, mapping: Mapping[str, str | None], threshold: float | None = None) -> None:
        self.source, self.threshold = source, threshold
        self.mapping: dict[str, str] = {}
        self.counts: Counter[str] = Counter()  # of the normalized values, before `mapping`
        for value, name in mapping.items():
            if self.mapping.setdefault(normalize_label(value), normalize_label(name or "")) != normalize_label(
                name or ""
            ):
                raise StudyError(f"{source}: `labels` maps {value!r} to two names; case and spacing are ignored")

    def get_class_name(self, value: str) -> str:
        """The empty string denotes a missing label."""
        return self.mapping.get(value, "" if value in MISSING else value)

    def resolve_cells(self, cells: pd.Series) -> pd.Series:
        values = cells.map({cell: normalize_label(cell) for cell in cells.unique()})
        if self.threshold is not None:
            values = self._apply_threshold(values, self.threshold)
        counts = values.value_counts().to_dict()
        self.counts.update(counts)
        return values.map({value: self.get_class_name(value) for value in counts})

    def _apply_threshold(self, values: pd.Series, threshold: float) -> pd.Series:
        numbers = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
        if non_numeric := set(values[numbers.isna()]) - {*MISSING, *self.mapping, *self.mapping.values()}:
            raise StudyError(
                f"{self.source}: `threshold` needs numbers, and the label {min(non_numeric)[:60]!r} is not a number"
            )
        return values.where(numbers.isna(), np.where(numbers >= threshold, "1", "0"))

    def describe_missing_values(self) -> str:
        """For a warning about rows with no label, as in ` ('-1' in 4)`."""
        missing = [
            f"{value!r} in {count:,}" for value, count in self.counts.items() if value and self._is_omitted(value)
        ]
        return f" ({', '.join(missing)})" if missing else ""

    def _is_omitted(self, value: str) -> bool:
        return not self.get_class_name(value)

    def check_values(self) -> None:
        """Call it after the last chunk."""
        for value, count in self.counts.items():
            if value not in self.mapping and count < self.counts.total() and self._is_ambiguous(value):
                raise StudyError(
                    f"{self.source}: {count:,} of {self.counts.total():,} rows have the label {value}, which may be a "
                    f"class or a missing value; specify which with `labels: {{'{value}': NAME}}` or "
                    f"`labels: {{'{value}': null}}` (in a command, --labels={value}=NAME or --labels={value}=)"
                )
        self.check_single_label()
        self._check_stray_punctuation()
        for value in self.mapping:
            if self._is_omitted(value) and not self.counts[value]:
                log.warning(f"{self.source}: no row has the label {value!r}, which was to be left out")

    def _is_ambiguous(self, value: str) -> bool:
        if value not in (*GLUE_MISSING, *AMBIGUOUS_AMONG_NUMBERS):
            return value in ALWAYS_AMBIGUOUS
        other_classes = {self.get_class_name(other) for other in self.counts if other != value} - {""}
        if value in AMBIGUOUS_AMONG_NUMBERS:
            return len(other_classes) > 1 and all(map(NUMBER.fullmatch, other_classes))
        scale_pattern = NUMBER if value == "-1" else re.compile(r"[-+/]+")
        return self.counts[value] > MAX_MISSING_FRACTION * self.counts.total() or any(
            map(scale_pattern.fullmatch, other_classes)
        )

    def _check_stray_punctuation(self) -> None:
        for value in self.counts:
            name = value.strip("\"'“”").rstrip(".,;")
            if name and name != value and name in self.counts and value not in self.mapping:
                raise StudyError(
                    f"{self.source}: the labels {name[:60]!r} and {value[:60]!r} differ only in punctuation; "
                    "correct the file, or map the second to a class with `labels` or --labels"
                )

    def check_single_label(self) -> None:
        """Refuse a list of labels in a cell, unless `mapping` names it."""
        values = [value for value in self.counts if value not in self.mapping and value not in MISSING]
        parts = {value: _split_value(value, "[,;|]") for value in values if not DECIMAL_COMMA.fullmatch(value)}
        part_counts = Counter(part for value_parts in parts.values() for part in value_parts)
        part_counts.update(self.mapping.keys())
        for value, value_parts in parts.items():
            if LIST_LITERAL.fullmatch(value) or (
                len(value_parts) > 1 and all(part_counts[part] > 1 for part in value_parts)
            ):
                raise StudyError(
                    f"{self.source}: the label column is multi-label, as in {value[:60]!r}, and a row must have one "
                    "class; use one 0/1 column per label, or map each combination to a class with `labels`"
                )
        for value in values:  # these separators also occur in the name of one class, as in `science fiction`
            if len(value_parts := _split_value(value, "[ +/&]")) > 1 and value_parts <= self.counts.keys():
                log.warning(f"{self.source}: {value[:60]!r} is read as one class, though it may be multi-label")
                break


def _split_value(value: str, separator_pattern: str) -> set[str]:
    return {part.strip() for part in re.split(separator_pattern, value)} - {""}
