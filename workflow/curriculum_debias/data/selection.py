"""Which rows of a task's files are used: `max_rows` samples, removal of overlap, and the holdout.

An index is a table with each example's `row`, `label` and `key`. Examples that differ only in case or spacing have
equal keys.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record

log = logging.getLogger(__name__)


@dataclass
class Samples:
    indexes: dict[str, pd.DataFrame]
    removed: pd.DataFrame  # the training rows that occur in an evaluation split, if they are to be removed
    stratified_splits: list[str]  # those whose random sample lacked a class


def select_rows(
    indexes: Mapping[str, pd.DataFrame],
    splits: Mapping[str, SplitConfig],
    holdout: float | None,
    remove_overlap: bool,
    compute_holdout_keys: Callable[[pd.DataFrame], np.ndarray],
    file: Path,
) -> tuple[dict[str, pd.DataFrame], Record]:
    """Return each split's index, and any `overlap` for task.json. Splits absent from `indexes` are the holdout."""
    samples = draw_samples(indexes, splits, bool(holdout), remove_overlap)
    selected = samples.indexes
    if lost_labels := sorted(set(samples.removed["label"].unique()) - set(selected["train"]["label"].unique())):
        extent = f"row with the label {lost_labels[0][:60]!r}" if len(selected["train"]) else "row"
        raise StudyError(
            f"{file}: every training {extent} also occurs in {', '.join(_count_overlap(samples.removed, selected))}; "
            "give separate evaluation rows, use `holdout`, or set the task's `remove_overlap: false`"
        )
    for name in samples.stratified_splits:
        log.info(f"{name}: the max_rows sample is stratified, since a random one has too few rows of a class")
    if holdout:
        train = selected["train"]
        is_held_out = select_holdout(compute_holdout_keys(train), train["label"], holdout)
        if not is_held_out.any():
            raise StudyError(f"{file}: it has too few different texts for a holdout")
        selected["train"] = train[~is_held_out]
        for name in splits.keys() - indexes:
            selected[name], _ = sample_rows(train[is_held_out], splits[name].max_rows)
    row_counts = _count_overlap(samples.removed if remove_overlap else selected["train"], selected)
    for name, row_count in row_counts.items():
        effect = "they are removed from training" if remove_overlap else "they are kept (remove_overlap is false)"
        log.warning(f"overlap: {row_count:,} training rows also occur in {name}, ignoring case and spacing; {effect}")
    return selected, {"overlap": {"rows": row_counts, "removed": remove_overlap}} if row_counts else {}


def draw_samples(
    indexes: Mapping[str, pd.DataFrame], splits: Mapping[str, SplitConfig], has_holdout: bool, remove_overlap: bool
) -> Samples:
    """Overlap is removed before the training rows are sampled, so that the sample still has `max_rows` rows."""
    samples = {name: sample_rows(index, splits[name].max_rows) for name, index in indexes.items() if name != "train"}
    removed = pd.DataFrame(columns=["row", "label", "key"])
    if (train := indexes.get("train")) is not None:
        if remove_overlap and samples:
            is_overlap = train["key"].isin(np.concatenate([index["key"] for index, _ in samples.values()]))
            train, removed = train[~is_overlap], train[is_overlap]
        samples["train"] = sample_rows(train, splits["train"].max_rows, min_class_rows=1 + has_holdout)
    stratified_splits = [name for name, (_, is_stratified) in samples.items() if is_stratified]
    return Samples({name: index for name, (index, _) in samples.items()}, removed, stratified_splits)


def draw_random_sample(index: pd.DataFrame, max_rows: int | None) -> pd.DataFrame:
    if max_rows and len(index) > max_rows:
        return index.iloc[np.sort(np.random.default_rng(0).choice(len(index), max_rows, replace=False))]
    return index


def sample_rows(index: pd.DataFrame, max_rows: int | None, min_class_rows: int = 1) -> tuple[pd.DataFrame, bool]:
    """A random sample, or a stratified one if that lacks `min_class_rows` of a class; and whether it is stratified."""
    sample, class_counts = draw_random_sample(index, max_rows), index["label"].value_counts()
    required_counts = class_counts.clip(upper=min_class_rows)
    if (sample["label"].value_counts().reindex(class_counts.index, fill_value=0) >= required_counts).all():
        return sample, False
    labels = index["label"].iloc[np.random.default_rng(0).permutation(len(index))]
    ranks = labels.groupby(labels, sort=False).cumcount()
    quantiles = ((ranks + 0.5) / labels.map(class_counts)).where(ranks >= min_class_rows, 0)
    selected_indices = quantiles.sort_values(kind="stable").index[: max(len(sample), required_counts.sum())]
    return index.loc[selected_indices.sort_values()], True


def select_holdout(keys: np.ndarray, labels: pd.Series, fraction: float) -> np.ndarray:
    """A mask of about `fraction` of each class. Rows with one key stay together, and every class stays in training."""
    group_ids, (label_ids, _) = np.unique(keys, return_inverse=True)[1], pd.factorize(labels)
    frequency_ranks = np.bincount(label_ids).argsort(kind="stable").argsort()[label_ids]
    rows = pd.DataFrame({"group": group_ids, "label": frequency_ranks})
    groups = rows.groupby("group")["label"].agg(stratum="min", row_count="size")  # a group's stratum: its rarest label
    groups["quota"] = fraction * groups.groupby("stratum")["row_count"].transform("sum")
    groups["oversize"] = groups["row_count"].where(groups["row_count"] > groups["quota"], 0)
    groups = groups.iloc[np.random.default_rng(0).permutation(len(groups))].sort_values("oversize", kind="stable")
    rows["position"] = groups.index.argsort()[group_ids]
    groups = groups.drop(groups.index[rows.groupby("label")["position"].max().unique()])  # reserved for training
    strata = groups.groupby("stratum")["row_count"]
    is_selected = (strata.cumsum() - groups["row_count"] / 2 < groups["quota"]) | (strata.cumcount() == 0)
    return np.isin(group_ids, groups.index[is_selected])


def _count_overlap(train: pd.DataFrame, indexes: Mapping[str, pd.DataFrame]) -> dict[str, int]:
    row_counts = {
        name: int(train["key"].isin(index["key"]).sum()) for name, index in indexes.items() if name != "train"
    }
    return {name: row_count for name, row_count in row_counts.items() if row_count}
