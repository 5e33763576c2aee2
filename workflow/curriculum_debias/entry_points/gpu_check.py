"""Train, interrupt, resume, evaluate, save and reload each method, through the same code as a study's jobs."""

import contextlib
import gc
import itertools
import logging
import signal

import numpy as np
import pandas as pd
from torch.optim.optimizer import register_optimizer_step_post_hook

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.tokens import Tokens
from curriculum_debias.errors import Interrupted, StudyError
from curriculum_debias.jobs.execute import dispatch_job
from curriculum_debias.jobs.job import Job
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.serialization import load_classifier
from curriculum_debias.storage.files import remove_path
from curriculum_debias.storage.records import read_record
from curriculum_debias.training.evaluation import predict_logits

INTERRUPTED_STEP = 5
LOGIT_TOLERANCE = 0.05  # relative, in norm: a reloaded AdaLoRA model has fewer ranks, and rounds differently in bf16

log = logging.getLogger(__name__)


def run_job(job: Job) -> None:
    failures = []
    remove_path(job.get_path("output"))
    try:
        for check_job in (Job(**record) for record in job.settings["jobs"]):
            if check_job.rule != "train":
                dispatch_job(check_job)
                continue
            name = "{backbone}, {method}".format(**check_job.settings["cell"])
            try:
                log.info(f"{name}: passed {_check_run(check_job)}")
            except (StudyError, RuntimeError) as error:
                log.error(f"{name}: FAILED: {error}")
                failures.append(name)
            for path_name in ("output", "work"):  # a large model's checkpoint has gigabytes
                remove_path(check_job.get_path(path_name))
    finally:
        remove_path(job.get_path("output"))
    if failures:
        raise StudyError(f"the check failed for {'; '.join(failures)}")


def _check_run(job: Job) -> str:
    step_numbers = itertools.count(1)

    def interrupt_training(*_: object) -> None:
        if next(step_numbers) == INTERRUPTED_STEP:
            signal.raise_signal(signal.SIGTERM)

    gc.collect()  # models hold reference cycles, and so GPU memory
    with register_optimizer_step_post_hook(interrupt_training), contextlib.suppress(Interrupted):
        dispatch_job(job)
    gc.collect()
    dispatch_job(job)
    record = read_record(job.get_path("output") / "run.json")
    if record["resumed_from_step"] != INTERRUPTED_STEP:
        raise StudyError(f"resumed_from_step is {record['resumed_from_step']}, expected {INTERRUPTED_STEP}")
    gc.collect()
    _check_reloaded_logits(job, DeviceConfig(record["hardware"]["device"], record["precision"]))
    return f"on {record['hardware']['name']} in {record['precision']}"


def _check_reloaded_logits(job: Job, execution: DeviceConfig) -> None:
    run_directory, task = job.get_path("output"), PreparedTask.open(job.get_path("task"))
    expected = pd.read_parquet(run_directory / "predictions.parquet").query("split == 'dev'").filter(like="logit_")
    model = load_classifier(run_directory / "model", job.get_path("backbone"), execution)
    logits = predict_logits(model, Tokens.load(job.get_path("tokens")).select(task.get_row_indices("dev")))
    error = np.linalg.norm(logits - expected.to_numpy()) / np.linalg.norm(expected)
    if not error <= LOGIT_TOLERANCE:
        raise StudyError(f"the reloaded model's logits differ by {error:.1%} from those of the trained one")
