"""`evaluate`: a finished run's metrics on a labelled file."""

import json
from pathlib import Path

from curriculum_debias.cli.inspect import create_split
from curriculum_debias.cli.label_mapping import check_file_labels, parse_merge
from curriculum_debias.cli.stored_models import StoredModel
from curriculum_debias.data.examples import Examples
from curriculum_debias.data.sources import open_local_copy
from curriculum_debias.errors import StudyError
from curriculum_debias.report.streaming_metrics import StreamingMetrics


def evaluate_file(
    run: Path,
    source: str,
    text: list[str] | None,
    label: str | None,
    group: str | None,
    labels: list[tuple[str, str]],
    merge: list[tuple[str, str]],
    encoding: str | None = None,
) -> None:
    model = StoredModel(run)
    merged_labels = parse_merge(merge, model.labels)
    label_column = label or model.description.get("label_column") or "label"
    if not labels and label_column == model.description.get("label_column"):
        labels = list((model.description["label_mapping"] or {}).items())
    split = create_split(source, model.get_text_columns(text), label_column, labels, encoding, group)
    metrics = StreamingMetrics(model.labels, merged_labels)
    with open_local_copy(source) as path:
        examples = Examples(path, split)
        for index, chunk in enumerate(examples):
            check_file_labels(source, chunk["label"].unique(), model.labels, merged_labels)
            if index == 0:  # a bad file is refused before the seconds that the model takes to load
                model.load_weights()
            indices, logits = model.compute_logits(chunk[examples.text_columns].to_numpy().tolist())
            scored = chunk.iloc[indices]
            metrics.update(logits, scored["label"].tolist(), scored["group"].tolist() if group else None)
    if not metrics.counts:
        raise StudyError(f"{source}: no row has a text that the tokenizer encodes")
    print(json.dumps(metrics.summarize(), indent=2, ensure_ascii=False))
