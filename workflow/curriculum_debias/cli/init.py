"""`init`: a study for a user's files."""

import json
import logging
from collections.abc import Iterator
from typing import Any

import yaml
lazy import torch

from curriculum_debias.cli import recommendations
from curriculum_debias.cli.inspect import summarize_file
from curriculum_debias.cli.label_mapping import check_file_labels, parse_merge
from curriculum_debias.cli.naming import create_short_name, create_study_name
from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.settings import AuxiliaryConfig, TrainConfig
from curriculum_debias.config.study import load_study
from curriculum_debias.data.preprocessing import list_training_labels
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.startup import pause_garbage_collection
from curriculum_debias.storage.records import Record

HOLDOUT_FRACTION, HOLDOUT_ROWS = 0.2, 5000

log = logging.getLogger(__name__)


def init_study(
    train: str,
    dev: str | None,
    ood: list[tuple[str, Record]],
    backbone: str | None,
    text: list[str],
    label: str,
    labels: list[tuple[str, str]],
    encoding: str | None = None,
) -> None:
    """An item of `ood` is a name and its options: `source`, and any of `text`, `label`, `labels`, `merge`, `group`."""
    if len(dict(ood)) < len(ood):
        raise StudyError("each --ood needs a name of its own")
    summary = summarize_file(train, text, label, labels, encoding)
    class_names = list_training_labels(train, summary.labels)
    defaults = {"text": text, "label": label, "labels": labels, "encoding": encoding}
    has_gpu = _has_gpu()
    ood_splits = {name: _describe_split(options, defaults, class_names, has_gpu, is_ood=True) for name, options in ood}
    dev_split = dev and _describe_split({"source": dev}, defaults, class_names, has_gpu, is_ood=False)

    row_count = summary.labels.total()
    mean_tokens, max_length = recommendations.estimate_token_counts(summary.characters)
    max_rows = recommendations.choose_max_rows(row_count, mean_tokens, recommendations.CPU_TRAINING_TOKENS)
    max_rows = None if has_gpu else max_rows
    holdout = 0 if dev else min(HOLDOUT_FRACTION, float(f"{HOLDOUT_ROWS / (max_rows or row_count):.1g}"))
    plan = recommendations.plan_training(round((max_rows or row_count) * (1 - holdout)), mean_tokens, has_gpu)
    study_name, task_name = create_study_name(train), create_short_name(train, "task")

    def generate_lines() -> Iterator[str]:
        yield "# Run it with: curriculum-debias run --configfile THIS_FILE"
        yield f"# The report will be results/{study_name}/report.html, and the best model results/{study_name}/best"
        yield f"study: {_format_yaml(study_name)}"
        if len(plan.seeds) > 1:
            yield f"seeds: {plan.seeds}  # fewer give no useful error bars"
        else:
            yield f"seeds: {plan.seeds}  # [1, 2, 3] takes three times as long, and gives the comparisons error bars"
        yield f"tasks:\n  {_format_yaml(task_name)}:\n    text: {_format_yaml(text)}\n    label: {_format_yaml(label)}"
        if labels:
            yield f"    labels: {_format_yaml(_convert_label_pairs(labels))}"
        if encoding:
            yield f"    encoding: {_format_yaml(encoding)}"
        if max_rows:
            log.warning(f"with no GPU here, the study samples {max_rows:,} of the {row_count:,} rows: see max_rows")
            yield f"    train:\n      source: {_format_yaml(train)}"
            yield f"      max_rows: {max_rows}  # a sample of the {row_count:,} rows, for a CPU; remove it to use all"
        else:
            yield f"    train: {_format_yaml(train)}  # {row_count:,} rows, {len(class_names)} labels"
        if dev:
            yield f"    id: {_format_yaml({'dev': dev_split})}"
        else:
            yield f"    holdout: {holdout:.4f}".rstrip("0") + "  # this fraction of the rows becomes the split `dev`"
        if ood:
            yield "    ood:"
            yield from (f"      {_format_yaml(name)}: {_format_yaml(split)}" for name, split in ood_splits.items())
        else:
            yield "    # ood: {hard: hard.csv}  # examples from another source, or on which a shortcut fails"
        yield f"train:\n  max_length: {max_length}  # in tokens; longer examples are truncated"
        yield f"  batch_size: {plan.batch_size}"
        yield f"  stage_size: {plan.stage_size}  # draws in each of {TrainConfig.stages} stages; more train for longer"
        if class_balance := recommendations.choose_class_balance(summary.labels):
            yield f"  class_balance: {class_balance}  # draws rare labels more often: 0 as in the file, 1 all equally"
        if not has_gpu:
            yield "  curve_points: 5  # how often the loss curves are measured"
            yield "  curve_examples: 100  # and on how many examples"
        if plan.auxiliary_epochs != AuxiliaryConfig.epochs:
            yield f"auxiliary: {{epochs: {plan.auxiliary_epochs}}}  # of the model that gives the bias scores"
        yield from _generate_grid_lines(task_name, backbone, has_gpu)

    study = "\n".join(generate_lines())
    load_study(yaml.safe_load(study))
    print(study)


def _describe_split(
    options: Record, defaults: Record, class_names: list[str], has_gpu: bool, is_ood: bool
) -> Record | str:
    """Check an evaluation file, and return its entry in the study."""
    split, merge = dict(options), parse_merge(options.get("merge", []), class_names)
    summary = summarize_file(**defaults | {key: value for key, value in options.items() if key != "merge"})
    check_file_labels(
        options["source"], summary.labels, class_names, merge, "--ood-" if is_ood else "--", can_merge=is_ood
    )
    if "labels" in options:
        split["labels"] = _convert_label_pairs(options["labels"])
    if merge:
        split["merge"] = merge
    row_count, (mean_tokens, _) = summary.labels.total(), recommendations.estimate_token_counts(summary.characters)
    max_rows = recommendations.choose_max_rows(row_count, mean_tokens, recommendations.CPU_EVALUATION_TOKENS)
    if max_rows and not has_gpu:
        log.warning(f"with no GPU here, the study samples {max_rows:,} of the {row_count:,} rows of {split['source']}")
        split["max_rows"] = max_rows
    return split if len(split) > 1 else str(split["source"])


def _generate_grid_lines(task_name: str, backbone: str | None, has_gpu: bool) -> Iterator[str]:
    """A user's backbone gets LoRA, whose learning rate and memory depend least on the model's size."""
    model = backbone or (recommendations.GPU_BACKBONE if has_gpu else recommendations.CPU_BACKBONE)
    model_name = model if model in load_catalogue()["backbones"] else create_short_name(model, "backbone")
    methods = ["lora"] if backbone else ["lora", "full"] if has_gpu else ["full"]
    if model_name != model:
        yield f"backbones: {_format_yaml({model_name: model})}"
    if methods == ["full"]:
        yield f"methods:\n  full: {_format_yaml({'learning_rate': recommendations.CPU_LEARNING_RATE})}"
    yield "strategies:\n  curriculum: {beta: 2}  # safe with wrong labels; the paper's 1 debiases, but draws them most"
    yield f"grid:\n  - tasks: {_format_yaml([task_name])}\n    backbones: {_format_yaml([model_name])}"
    other_methods = ", ".join(name for name in load_catalogue()["methods"] if name not in methods)
    yield f"    methods: {_format_yaml(methods)}  # also: {other_methods}"
    yield "    strategies: [vanilla, curriculum, curriculum_plus]  # docs/strategies.md has more"


def _convert_label_pairs(pairs: list[tuple[str, str]]) -> dict[str, str | None]:
    return {value: name or None for value, name in pairs}


def _has_gpu() -> bool:
    with pause_garbage_collection():
        return torch.cuda.is_available()


def _format_yaml(value: Any) -> str:
    """On one line, quoted where YAML needs it."""
    plain = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**6, sort_keys=False)
    return plain.strip()[1:-1] if plain.count("\n") == 1 else json.dumps(value)
