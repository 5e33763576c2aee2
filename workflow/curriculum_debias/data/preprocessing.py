"""Preprocessing and validation of a text task's files."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curriculum_debias.config.downloads import get_status_path, is_downloaded
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.config.settings import PlantConfig, ShortcutConfig, SplitConfig
from curriculum_debias.data import prepared, shortcuts, synthetic
from curriculum_debias.data.examples import TEXT_COLUMNS, Examples
from curriculum_debias.data.labels import normalize_label
from curriculum_debias.data.noise import flip_labels
from curriculum_debias.data.row_keys import compute_holdout_keys, hash_index
from curriculum_debias.data.selection import select_rows
from curriculum_debias.data.staging import StagedExamples, stage_examples
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.digests import hash_files
from curriculum_debias.storage.files import TEMPORARY_PREFIX, hash_file, write_atomically
from curriculum_debias.storage.records import Record, read_record, write_record
from curriculum_debias.storage.source_files import list_source_files

log = logging.getLogger(__name__)


def prepare_task(
    directory: Path,
    splits: dict[str, Record],
    shortcut: ShortcutConfig | None,
    plant: PlantConfig | None,
    holdout: float | None = None,
    flip: float = 0,
) -> dict[str, str]:
    """`splits`, with `train` first, has each split's `role`, `file` and `settings`. Returns `hash_index` by split."""
    metadata: dict[str, Record] = {}
    split_configs, files = read_split_entries(splits, holdout)
    with (
        write_atomically(directory / prepared.EXAMPLES) as temporary_path,
        tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=directory) as staging_directory,
        pq.ParquetWriter(temporary_path, _create_schema(len(split_configs["train"].text))) as writer,
    ):
        parsed = {
            name: stage_examples(Examples(file, split_configs[name]), Path(staging_directory, name))
            for name, file in files.items()
        }
        indexes, overlap = select_rows(
            {name: examples.index for name, examples in parsed.items()},
            split_configs,
            holdout,
            splits["train"].get("remove_overlap", False),
            lambda index: compute_holdout_keys(StagedExamples(parsed["train"].files, index)),
            files["train"],
        )
        labels = list_training_labels(files["train"], indexes["train"]["label"], plant)
        for name, entry in splits.items():
            split, file = split_configs[name], files.get(name, files["train"])
            staged = StagedExamples(parsed.get(name, parsed["train"]).files, indexes[name])
            index = staged.index
            merge = {
                normalize_label(merged): list(map(normalize_label, parts)) for merged, parts in split.merge.items()
            }
            check_labels(file, index, labels, merge)
            chunks: Iterable[pd.DataFrame] = (chunk.assign(shortcut=0) for chunk in staged)
            if plant and not merge:
                marker = split.marker or ("random" if entry["role"] == "ood" else "as_training")
                markers = shortcuts.choose_markers(index["label"], labels, plant, marker, name)
                chunks = (shortcuts.insert_markers(chunk, markers) for chunk in staged)
            elif shortcut and name == "train":
                chunks = _annotate_shortcut(file, staged, labels, shortcut)
            flipped_labels = flip_labels(index["label"], labels, flip) if flip and name == "train" else None
            for chunk in chunks:
                chunk = chunk.assign(split=name, group=chunk.get("group"), flipped=False)
                if flipped_labels is not None:
                    chunk = chunk.assign(**flipped_labels.loc[chunk.index])
                writer.write_table(pa.Table.from_pandas(chunk, writer.schema, preserve_index=False))
            metadata[name] = describe_split(
                entry, (index if flipped_labels is None else flipped_labels)["label"], merge, metadata
            )
            log.info(f"{name}: {len(index):,} examples")
    metadata["train"] |= overlap
    write_record(directory / prepared.DESCRIPTION, {"labels": labels, "splits": metadata})
    return {name: hash_index(examples.index) for name, examples in parsed.items()}


def read_split_entries(
    splits: dict[str, Record], holdout: float | None
) -> tuple[dict[str, SplitConfig], dict[str, Path]]:
    """The config of every split, and the file of each that is not taken from the holdout."""
    split_configs = {name: deserialize_config(SplitConfig, entry["settings"]) for name, entry in splits.items()}
    files = {
        name: Path(splits[name]["file"]).expanduser()
        for name, split in split_configs.items()
        if name == "train" or not (holdout and split.reads_rows_of(split_configs["train"]))
    }
    return split_configs, files


def select_available_splits(splits: dict[str, Record]) -> dict[str, Record]:
    """Omit the optional splits whose download failed."""
    available = {}
    for name, entry in splits.items():
        split = deserialize_config(SplitConfig, entry["settings"])
        if split.optional and is_downloaded(split) and not Path(entry["file"]).exists():
            log.warning(f"the optional split {name} is missing: its download failed. To retry, run retry_downloads")
        else:
            available[name] = entry
    return available


def describe_split(
    entry: Record, example_labels: pd.Series, merge: Record, previous_splits: dict[str, Record]
) -> Record:
    file, source = Path(entry["file"]).expanduser(), entry["settings"]["source"]
    is_generated = source.startswith(synthetic.SCHEME)
    if entry["settings"].get("sources"):  # release 0.3.0 wrote no status record, and downloaded from `identity`
        status_path = get_status_path(file)
        status = read_record(status_path) if status_path.exists() else {}
        source = status.get("source") or entry["settings"].get("identity", source)
    return {
        "role": entry["role"],
        "start": sum(previous["rows"] for previous in previous_splits.values()),
        "rows": len(example_labels),
        "label_counts": example_labels.value_counts().sort_index().to_dict(),
        "merge": merge,
        "grouped": entry["settings"].get("group") is not None,
        "source": _get_public_name(source),
        "sha256": None if is_generated else hash_files(list_source_files(file), hash_file),
    }


def _create_schema(text_column_count: int) -> pa.Schema:
    string_fields = dict.fromkeys(["split", *TEXT_COLUMNS[:text_column_count], "label", "group"], pa.string())
    return pa.schema({"row": pa.int64(), **string_fields, "shortcut": pa.int8(), "flipped": pa.bool_()})


def _get_public_name(source: str) -> str:
    """Run records are published, so they omit directories, and the credentials and query of a URL."""
    url = urlsplit(source)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}" if url.netloc else Path(source).name


def list_training_labels(
    location: object, example_labels: Iterable[str], plant: PlantConfig | None = None
) -> list[str]:
    labels = sorted(set(example_labels))
    if len(labels) < 2:
        raise StudyError(f"{location}: training needs two labels or more, and it has only {_format_labels(labels)}")
    if plant and len(set(plant.markers[: len(labels)])) < len(labels):
        raise StudyError(f"{location}: its {len(labels)} labels need as many different words in plant.markers")
    return labels


def _annotate_shortcut(
    file: Path, staged: StagedExamples, labels: list[str], shortcut: ShortcutConfig
) -> Iterator[pd.DataFrame]:
    label = normalize_label(shortcut.label or "")
    if shortcut.rule == "overlap" and label not in labels:
        raise StudyError(f"{file}: shortcut.label {shortcut.label!r} is none of its labels ({_format_labels(labels)})")
    rule = shortcuts.BigramRule(staged) if shortcut.rule == "bigrams" else shortcuts.OverlapRule(label)
    return (chunk.assign(shortcut=rule(chunk)) for chunk in staged)


def check_labels(location: object, index: pd.DataFrame, labels: list[str], merge: dict[str, list[str]]) -> None:
    parts = [part for parts in merge.values() for part in parts]
    for part in parts:
        if part not in labels or parts.count(part) > 1:
            raise StudyError(
                f"{location}: merge must name training labels, each once ({_format_labels(labels)}), not {part!r}"
            )
    valid_labels = [*merge, *(label for label in labels if label not in parts)]
    invalid_rows = index[~index["label"].isin(valid_labels)]
    if len(invalid_rows):
        row, label = invalid_rows.iloc[0][["row", "label"]]
        cause = (
            "has been merged into another" if label in parts else f"is absent from training ({_format_labels(labels)})"
        )
        raise StudyError(f"{location}, row {row + 1}: the label {label[:60]!r} {cause}")


def _format_labels(labels: list[str]) -> str:
    return ", ".join(label[:40] for label in labels[:10]) + (", ..." if len(labels) > 10 else "")
