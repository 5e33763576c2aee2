"""The results of Lee, Kim, Mok and Lee (ACL 2025), and the setting in which they were measured."""

from curriculum_debias.config.runs import RunRecord

BERT, LLAMA = "google-bert/bert-base-uncased", "meta-llama/Llama-3.2-1B"
TASKS = ("mnli", "fever", "qqp")
TRAINING_ROWS = {"mnli": 392_702, "fever": 242_911, "qqp": 363_846}
EPOCHS, BATCH_SIZE = 20, 32

# The rows of each split that the paper reports. It does not say which version of Symmetric it used.
SPLITS = {
    "mnli": {"dev_matched": 9815, "hans": 30_000},
    "fever": {"dev": 16_664, "symmetric_v0.1": 717, "symmetric_v0.2_test": 712},
    "qqp": {"dev": 40_430, "paws_qqp": 677},
}

# The width, rank or number of tokens that gives the paper's trained fraction (inferred).
SIZES = {
    BERT: {"full": 0, "adapter": 48, "prompt": 128, "prefix": 64, "bitfit": 0, "lora": 16, "adalora": 12},
    LLAMA: {"full": 0, "adapter": 16, "lora": 4, "adalora": 12},
}

# ID and OOD accuracy on MNLI, then FEVER, then QQP: Tables 1 to 4 and 7.
ACCURACY: dict[tuple[str, str, str], tuple[float | None, ...]] = {
    (BERT, "full", "vanilla"): (84.6, 62.5, 85.6, 63.2, 91.0, 33.4),
    (BERT, "adapter", "vanilla"): (82.6, 52.5, 86.5, 56.8, 89.4, 34.5),
    (BERT, "prompt", "vanilla"): (78.6, 51.4, 79.0, 50.7, 86.6, 26.7),
    (BERT, "prefix", "vanilla"): (80.6, 50.6, 85.2, 55.0, 87.7, 25.7),
    (BERT, "bitfit", "vanilla"): (79.4, 50.2, 81.9, 51.1, 86.4, 30.6),
    (BERT, "lora", "vanilla"): (83.6, 51.0, 85.8, 56.4, 90.0, 34.1),
    (BERT, "adalora", "vanilla"): (83.6, 53.2, 84.3, 55.3, 88.0, 34.3),
    (BERT, "adapter", "curriculum"): (84.1, 64.1, 87.2, 63.8, 90.5, 39.7),
    (BERT, "lora", "curriculum"): (84.3, 58.2, 88.6, 63.7, 91.1, 41.5),
    (BERT, "adapter", "no_scheduler"): (83.4, 58.0, 86.7, 62.4, 87.9, 35.6),
    (BERT, "adapter", "no_sampling"): (82.7, 50.7, 84.2, 59.1, 89.2, 30.3),
    (BERT, "adapter", "neither"): (79.8, 50.1, 83.2, 59.8, 88.9, 30.1),
    (BERT, "adapter", "focal"): (80.3, 55.0, 82.1, 55.0, 81.4, 36.2),
    (BERT, "adapter", "reweighting"): (77.5, 60.0, 78.7, 61.0, 81.8, 50.9),
    (BERT, "adapter", "poe"): (79.8, 62.7, 73.6, 56.2, 82.6, 44.1),
    (BERT, "adapter", "reweighting_annealed"): (78.3, 56.5, 80.2, 58.1, 79.5, 49.8),
    (BERT, "adapter", "poe_ce"): (80.0, 54.8, 78.3, 56.5, 86.3, 39.8),
    (BERT, "adapter", "bias_experts"): (80.7, 58.5, 81.4, 59.8, 85.1, 45.4),
    (LLAMA, "full", "vanilla"): (87.8, 67.8, 88.1, 64.5, 89.3, 37.0),
    (LLAMA, "adapter", "vanilla"): (86.2, 60.1, 88.4, 62.7, 89.0, 43.8),
    (LLAMA, "lora", "vanilla"): (86.0, 61.3, 89.9, 65.2, 89.1, 44.6),
    (LLAMA, "adalora", "vanilla"): (86.1, 60.7, 89.8, 63.2, 89.5, 44.8),
    (LLAMA, "adapter", "curriculum"): (86.1, 64.3, 89.2, 66.1, 89.2, 49.0),
    (LLAMA, "lora", "curriculum"): (86.3, 65.1, 89.9, 67.3, 89.5, 49.9),
    (LLAMA, "lora", "reversed"): (85.7, 59.8, 83.1, 59.4, None, None),
}


def find_published_accuracy(record: RunRecord, split: str) -> tuple[float | None, str]:
    """The paper's accuracy for a run's split, if its setting is the same, and a note on what differs."""
    config, task, model = record.settings, record.settings.cell.task, str(record.model["model"])
    method, kind, rows = config.method, config.strategy.kind, record.splits["train"]["rows"]
    differences = {
        "another backbone": model not in SIZES,
        "another size": model in SIZES
        and SIZES[model].get(method.kind) not in (None, method.rank + method.width + method.tokens),
        "a variant of the strategy": record.settings.cell.strategy != kind
        or (kind == "curriculum" and config.strategy.scores != "confidence"),
        "flipped labels": bool(config.flip),
        "a planted shortcut": config.plant is not None,
        f"{rows:,} of {TRAINING_ROWS[task]:,} training rows": rows != TRAINING_ROWS[task],
        f"{record.train_examples / rows:.3g} of {EPOCHS} epochs": record.train_examples != EPOCHS * rows,
        "another batch size": config.train.batch_size != BATCH_SIZE,
        "another evaluation set": record.splits[split]["rows"] != SPLITS[task].get(split),
    }
    if any(differences.values()):
        return None, "not comparable: " + "; ".join(name for name, differs in differences.items() if differs)
    is_ood = config.roles[split] == "ood"
    accuracy = ACCURACY.get((model, method.kind, kind), (None,) * 6)[2 * TASKS.index(task) + is_ood]
    if accuracy is None:
        return None, "not in the paper"
    return accuracy, "the paper does not name its version of Symmetric" if split.startswith("symmetric") else ""
