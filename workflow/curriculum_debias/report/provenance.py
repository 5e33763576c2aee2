"""The page's last section: the data, settings, hardware and packages of the runs."""

from collections import Counter
from collections.abc import Iterable, Sequence

from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.config.serialization import list_strategy_options
from curriculum_debias.report.formats import MISSING, Table
from curriculum_debias.report.results import Results, group_cells
from curriculum_debias.storage.records import Record


def create_scale_table(results: Results) -> Table:
    rows = []
    for cells in group_cells(results.list_completed_cells(), 1):
        task, record = cells[0].task, results.get_any_run(cells[0]).record
        train, use = record.splits["train"], f"{record.steps:,} steps, {record.train_examples:,} draws"
        rows.append({"task": task, "split": "train", "rows": train["rows"], "use": use, "source": train["source"]})
        for name in results.list_splits(task):
            split, metadata = results.splits[task].get(name), record.splits.get(name.partition("/")[0], {})
            row = {"task": task, "split": name, "rows": split and len(split.row_indices)}
            rows.append(row | {"use": results.get_role_name(task, name), "source": metadata.get("source", MISSING)})
    return Table("Data", "", rows)


def describe_presets(configs: Sequence[TrainJobConfig]) -> dict[str, str]:
    methods, strategies, balances = {}, {}, {}
    for config in configs:
        methods[config.cell.method] = {
            key: value for key, value in vars(config.method).items() if value and key != "kind"
        }
        scores = {"scores": config.strategy.scores} if config.strategy.scores else {}
        strategies[config.cell.strategy] = scores | list_strategy_options(config.strategy)
        if config.train.class_balance:
            balances[config.cell.task] = {"class_balance": config.train.class_balance}
    sections = {"Methods": methods, "Strategies": strategies, "Class balance": balances}
    return {title: text for title, presets in sections.items() if (text := _format_presets(presets))}


def _format_presets(presets: dict[str, Record]) -> str:
    texts = {name: ", ".join(f"{key} {value}" for key, value in options.items()) for name, options in presets.items()}
    return "; ".join(f"{name}: {text}" for name, text in sorted(texts.items()) if text)


def describe_provenance(records: Sequence[Record], presets: dict[str, str]) -> dict[str, str]:
    """`records` are the contents of run.json, of a grid or of a continual study."""
    return {
        "Seeds": ", ".join(map(str, sorted({record["seed"] for record in records}))),
        "Backbones": _count_values(record["model"]["model"] for record in records),
        **presets,
        "Hardware": _count_values(
            "{name} ({device}, threads: {threads})".format(**each["hardware"]) for each in records
        ),
        "Precision": _count_values(record["precision"] for record in records),
        "Packages": _count_values(", ".join(map(" ".join, record["versions"].items())) for record in records),
        "Training time": f"{sum(record['train_seconds'] for record in records) / 60:,.1f} minutes of wall-clock time",
    }


def _count_values(values: Iterable[str]) -> str:
    counts = Counter(values)
    return "; ".join(value + f" ({count} runs)" * (len(counts) > 1) for value, count in counts.items())
