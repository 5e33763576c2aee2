"""What every stored run says about how it was made."""

import platform
import resource
import sys
from importlib.metadata import version
from pathlib import Path

import torch

from curriculum_debias.models.hardware import describe_hardware
from curriculum_debias.storage.records import Record, read_record
from curriculum_debias.training.trainer import Trainer

PACKAGES = ("torch", "transformers", "peft", "tokenizers", "numpy")


def describe_run(
    trainer: Trainer, resumed_from: int, backbone: Path, settings: Record, digests: dict[str, str]
) -> Record:
    execution, origin = trainer.model.execution, read_record(backbone / "origin.json")
    public_name = origin["model"] if origin["revision"] else Path(origin["model"]).name  # not a user's directories
    return {
        **settings["cell"],
        "settings": settings,
        "digests": digests,
        "model": {"model": public_name, "revision": origin["revision"]},
        "versions": {"python": platform.python_version()} | {name: version(name) for name in PACKAGES},
        "hardware": describe_hardware(execution.device),
        "precision": execution.precision,
        "batch_layout": trainer.model.batch_layout,
        "cuda_graphs": trainer.model.graphs and trainer.model.graphs.describe_usage(),
        **trainer.model.count_parameters(),
        "steps": trainer.step,
        "resumed_from_step": resumed_from,
        "train_examples": trainer.schedule.train.stages * trainer.schedule.stage_size,
        "train_seconds": round(trainer.seconds, 3),
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        >> (20 if sys.platform == "darwin" else 10),
        "peak_gpu_memory_mb": torch.cuda.max_memory_allocated() >> 20 if execution.device == "cuda" else None,
    }
