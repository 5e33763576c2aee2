"""A run's diagnostics: loss curves on fixed samples, and what each stage drew."""

import numpy as np
from scipy.special import log_softmax, logsumexp

from curriculum_debias.data.inputs import Inputs
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.models.trainable import TrainableModel
from curriculum_debias.storage.records import Record
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.trainer import Trainer

SCORE_BINS = 20


def mark_extreme_deciles(scores: np.ndarray) -> np.ndarray:
    """Replaces a shortcut rule: 1 for the tenth with the highest bias scores, -1 for the lowest."""
    order, tenth = np.argsort(scores, kind="stable"), max(len(scores) // 10, 1)
    shortcut = np.zeros(len(scores), np.int8)
    shortcut[order[:tenth]], shortcut[order[-tenth:]] = -1, 1
    return shortcut


class CurveEvaluator:
    """Samples of some sets of training examples, and of each evaluation split. All seeds share them."""

    def __init__(self, task: PreparedTask, inputs: Inputs, subsets: dict[str, np.ndarray], size: int) -> None:
        sets = {name: ("train", members) for name, members in subsets.items()}
        sets |= {name: (name, np.ones(split["rows"], bool)) for name, split in task.splits.items() if name != "train"}
        self.samples = {}
        for name, (split, members) in sets.items():
            if members.any():
                rows = np.random.default_rng(0).permutation(np.flatnonzero(members))[:size]
                self.samples[name] = (
                    inputs.select(task.get_row_indices(split)[rows]),
                    task.read_accepted_labels(split)[rows],
                )

    def evaluate_subsets(self, model: TrainableModel, step: int) -> list[Record]:
        points = []
        for name, (inputs, accepted) in self.samples.items():
            logits = predict_logits(model, inputs).astype(np.float64)
            loss = -logsumexp(log_softmax(logits, 1), 1, b=accepted).mean()
            accuracy = 100 * accepted[np.arange(len(logits)), logits.argmax(1)].mean()
            points.append({"step": step, "split": name, "loss": float(loss), "accuracy": float(accuracy)})
        return points


def compute_score_histogram(scores: np.ndarray) -> np.ndarray:
    return np.histogram(scores.clip(0, 1), SCORE_BINS, (0, 1))[0] / len(scores)


def describe_stage(trainer: Trainer, stage: int, labels: list[str], shortcut: np.ndarray) -> Record:
    """A row of `stages.csv`, for the stage that `trainer` is in."""
    strategy = trainer.strategy
    indices, weights = (
        strategy.sample_indices(stage, trainer.schedule.stage_size, trainer.seed),
        strategy.compute_sampling_weights(stage),
    )
    fractions = np.bincount(strategy.labels[indices], minlength=len(labels)) / len(indices)
    row = {
        "stage": stage,
        "exponent": strategy.get_exponent(stage),
        "effective_size": float(weights.sum() ** 2 / np.square(weights).sum() if weights.any() else len(weights)),
        "unbiased_share": float((shortcut[indices] == -1).mean()),
    } | {f"label_{label}": fraction for label, fraction in zip(labels, fractions.tolist(), strict=True)}
    bins = compute_score_histogram(strategy.scores[indices]).tolist() if strategy.probabilities is not None else []
    return row | {f"score_bin_{index}": fraction for index, fraction in enumerate(bins)}
