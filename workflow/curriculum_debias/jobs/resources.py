"""Rough costs of training jobs, for Slurm's requests and for the estimate that `status` prints."""

import math
from dataclasses import dataclass
from pathlib import Path

from curriculum_debias.config.schema import ContinualConfig, StudyConfig, TaskConfig
from curriculum_debias.config.settings import BUILT_IN_PREFIX, REMOTE_PREFIXES, BackboneConfig, SplitConfig, TrainConfig
from curriculum_debias.config.split_sources import GENERATED_PREFIX, is_absent
from curriculum_debias.jobs.job import Job
from curriculum_debias.jobs.sequences import JobSequence
from curriculum_debias.storage.source_files import list_source_files

ASSUMED_TOKENS = 45
ASSUMED_MILLION_PARAMETERS = 110
ASSUMED_BYTES_PER_ROW, ASSUMED_ROWS = 100, 100_000
ASSUMED_ADAPTED_CHANNELS, ASSUMED_VOCABULARY = 12 * 768, 50_000
GPU_FLOPS, GPU_STEP_SECONDS = 60e12, 0.03
CORE_FLOPS, CPU_STEP_SECONDS = 150e9, 0.003
START_SECONDS = 10
MAX_MINUTES = 24 * 60


@dataclass(frozen=True)
class Cost:
    threads: int
    gpu_seconds: float
    cpu_seconds: float
    memory_mb: int
    disk_mb: float

    def get_time_limit_minutes(self, on_gpu: bool, attempt: int) -> int:
        """Twice the estimate. A job that needs longer is cut off, and its retry resumes."""
        return min(math.ceil((self.gpu_seconds if on_gpu else self.cpu_seconds) / 30 + 10) * attempt, MAX_MINUTES)


@dataclass(frozen=True)
class Work:
    backbone: str
    train: TrainConfig
    rows: int
    trained: float  # examples through the model, forward and back
    evaluated: float
    is_full: bool = False
    tokens: float = ASSUMED_TOKENS
    added_millions: float = 0  # a hypernetwork's parameters


def estimate_cost(job: Job, study: StudyConfig) -> Cost:
    if isinstance(job, JobSequence):
        costs = [estimate_cost(member, study) for member in job.list_pending_jobs() or job.members]
        return Cost(
            threads=max(cost.threads for cost in costs),
            gpu_seconds=sum(cost.gpu_seconds for cost in costs),
            cpu_seconds=sum(cost.cpu_seconds for cost in costs),
            memory_mb=max(cost.memory_mb for cost in costs),
            disk_mb=sum(cost.disk_mb for cost in costs),
        )
    work = _describe_stream_work(job, study, study.continual) if study.continual else _describe_grid_work(job, study)
    millions = _count_million_parameters(study.backbones[work.backbone])
    multiplied = (
        millions
        if study.backbones[work.backbone].model.startswith(BUILT_IN_PREFIX)
        else _count_layer_millions(millions)
    )
    flops = 1e6 * multiplied * work.tokens * (work.trained * (6 if work.is_full else 4) + work.evaluated * 2)
    threads = 1 if millions < 10 else 4
    steps = work.trained / work.train.batch_size
    bytes_per_parameter = (24 if work.is_full else 12) + (16 if work.train.device == "cpu" else 0)
    keeps = job.settings.get("keep_weights") or job.rule == "upstream"
    kept_mb = millions * (4 if work.is_full else 0.04) + 4 * work.added_millions if keeps else 0
    return Cost(
        threads=threads,
        gpu_seconds=START_SECONDS + steps * GPU_STEP_SECONDS + flops / GPU_FLOPS,
        cpu_seconds=START_SECONDS + steps * CPU_STEP_SECONDS + flops / CORE_FLOPS / threads,
        memory_mb=round(3000 + millions * bytes_per_parameter + 32 * work.added_millions + work.rows / 500),
        disk_mb=kept_mb + work.rows * 30e-6,
    )


def _count_layer_millions(millions: float) -> float:
    """Embeddings are looked up, not multiplied. They fill a small model, and grow about as the root of its size."""
    return max(millions - 2.3 * millions**0.5, millions / 10)


def _count_task_rows(task: TaskConfig) -> tuple[int, list[int]]:
    """The rows for training, and of each other split."""
    rows, *others = (_count_rows(split) for _, split in task.list_splits().values() if not is_absent(split))
    return rows, others


def _describe_grid_work(job: Job, study: StudyConfig) -> Work:
    name, backbone = job.key.split("/")[:2]
    train, (rows, others) = study.tasks[name].training, _count_task_rows(study.tasks[name])
    if job.rule == "score":
        epochs = 0 if job.settings["kind"] == "shortcut" else study.auxiliary.epochs
        return Work(study.auxiliary.backbone, train, rows, rows * epochs, rows * 4 * epochs, is_full=True)
    method = job.settings["method"]
    trained = train.stages * min(rows, train.stage_size or rows)
    evaluated = sum(others) + train.curve_points * train.curve_examples * (len(others) + 2)
    tokens = ASSUMED_TOKENS + method["tokens"] * (method["kind"] == "prompt")
    return Work(backbone, train, rows, trained, evaluated, method["kind"] == "full", tokens)


def _describe_stream_work(job: Job, study: StudyConfig, continual: ContinualConfig) -> Work:
    if job.rule == "encode":
        rows, others = _count_task_rows(study.tasks[job.key])
        return Work(continual.backbone, study.tasks[job.key].training, rows, 0, rows + sum(others))
    settings, model, is_tuning = job.settings, continual.model, job.rule == "tune"
    tasks, method = (
        (settings["tasks"], settings["method"]) if is_tuning else (settings["trained"], settings["cell"]["method"])
    )
    train, is_bihnet = study.tasks[tasks[0]].training, method.startswith("bihnet")
    row_counts = [_count_task_rows(study.tasks[name])[0] for name in tasks]
    rows, evaluated = sum(row_counts), sum(_count_task_rows(study.tasks[name])[1][0] for name in settings["data"])
    generated = ASSUMED_ADAPTED_CHANNELS * model.width + ASSUMED_VOCABULARY * model.logit_width
    trained = settings.get("steps", 0) * train.batch_size * len(tasks)
    if job.rule != "few_shot":
        trained += train.stages * sum(min(count, train.stage_size or count) for count in row_counts) * (1 + is_bihnet)
    trained *= len(settings["learning_rates"]) if is_tuning else 1
    tokens = ASSUMED_TOKENS / 2 if model.encoder else 3
    added = 2e-6 * generated * (model.hidden if is_bihnet else 1)
    return Work(continual.backbone, train, rows, trained, evaluated, method == "full_sequential", tokens, added)


def _count_rows(split: SplitConfig) -> int:
    rows = split.rows or ASSUMED_ROWS
    if not split.rows and not split.source.startswith((*REMOTE_PREFIXES, GENERATED_PREFIX)):
        files = list_source_files(Path(split.source).expanduser())
        rows = sum(file.stat().st_size for file in files) // ASSUMED_BYTES_PER_ROW + 1
    return min(rows, split.max_rows or rows)


def _count_million_parameters(backbone: BackboneConfig) -> float:
    stored = sum(file.stat().st_size for file in Path(backbone.model).expanduser().glob("*.safetensors")) / 4e6
    return backbone.million_parameters or stored or ASSUMED_MILLION_PARAMETERS
