"""The job that selects a method family's learning rate. It reads only training rows of upstream tasks."""

import logging
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from curriculum_debias.config.continual_runs import TuneJobConfig
from curriculum_debias.config.settings import set_learning_rate
from curriculum_debias.continual.model import ContinualModel
from curriculum_debias.continual.questions import Questions, Tasks, load_contexts
from curriculum_debias.continual.sampling import sample_shots
from curriculum_debias.continual.training import create_trainer, evaluate_task
from curriculum_debias.errors import StudyError
from curriculum_debias.models.hardware import choose_execution, keep_freed_memory
from curriculum_debias.storage.records import write_record

VALIDATION_FRACTION = 0.2
TUNING_SEED = 0

log = logging.getLogger(__name__)


def tune_learning_rate(config: TuneJobConfig, paths: dict[str, Path]) -> None:
    """Each candidate trains a new model on each task twice: as an upstream task, and as a few-shot task."""
    keep_freed_memory()
    trials = []
    for learning_rate in config.learning_rates:
        upstream, few_shot = (
            fmean(_run_trial(config, paths, task, learning_rate, is_upstream) for task in config.tasks)
            for is_upstream in (True, False)
        )
        log.info(f"learning rate {learning_rate:g}: validation accuracy {upstream:.1f}, and {few_shot:.1f} few-shot")
        trials.append({"learning_rate": learning_rate, "upstream": upstream, "few_shot": few_shot})
    best = max(trials, key=lambda trial: trial["upstream"] + trial["few_shot"])  # of equal trials, the first
    write_record(paths["output"], {"trials": trials, "selected": best["learning_rate"]})


def _run_trial(
    config: TuneJobConfig, paths: dict[str, Path], task: str, learning_rate: float, is_upstream: bool
) -> float:
    """Return the validation accuracy in percent, or 0 if training diverges."""
    method, path = config.method, paths[f"encoded/{task}"]
    train, questions = config.train, Questions.load(path, "train")
    order = np.random.default_rng(TUNING_SEED).permutation(len(questions))
    validation_rows, rows = np.split(order, [max(round(VALIDATION_FRACTION * len(order)), 1)])
    if not is_upstream:
        rows = rows[sample_shots(questions.labels[rows], config.shots, TUNING_SEED)]
    model_config = set_learning_rate(config.model, method, learning_rate)
    torch.manual_seed(TUNING_SEED)
    model = ContinualModel(paths["backbone"], method, model_config, choose_execution(train))
    model.start_tasks({task: load_contexts(path)[torch.from_numpy(rows)]}, is_upstream)
    tasks = Tasks.from_questions({task: questions.select(rows)})
    try:
        for _ in create_trainer(model, tasks, train, None if is_upstream else config.steps, TUNING_SEED).run():
            pass
    except StudyError as error:
        log.warning(f"{task}: {error}")
        return 0
    return 100 * float(evaluate_task(model, task, questions.select(validation_rows))[1].mean())
