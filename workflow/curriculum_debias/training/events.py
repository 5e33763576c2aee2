"""A run's TensorBoard event file."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record
from curriculum_debias.training.trainer import Trainer

STEP_INTERVAL = 10  # reading the loss waits for the device


class EventWriter(AbstractContextManager["EventWriter"]):
    """Without a `directory`, it writes nothing."""

    def __init__(self, directory: Path | None) -> None:
        self.directory = directory
        self.writer: Any = None

    def write_step(self, trainer: Trainer, curve_points: list[Record]) -> None:
        if self.directory is None:
            return
        self.writer = self.writer or _open_writer(self.directory, trainer.step)
        if trainer.last_loss is not None and (trainer.step % STEP_INTERVAL == 0 or curve_points):
            self.writer.add_scalar("train/loss", trainer.last_loss.item(), trainer.step)
            self.writer.add_scalar("train/learning_rate", trainer.optimizer.param_groups[0]["lr"], trainer.step)
        for point in curve_points:
            for metric in ("loss", "accuracy"):
                self.writer.add_scalar(f"{metric}/{point['split']}", point[metric], trainer.step)

    def __exit__(self, *exception: object) -> None:
        if self.writer:
            self.writer.close()


def _open_writer(directory: Path, first_step: int) -> Any:
    """TensorBoard hides what earlier attempts wrote from `first_step` on."""
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError as error:
        raise StudyError("tensorboard: true needs the tensorboard package: pip install tensorboard") from error
    return SummaryWriter(str(directory), purge_step=first_step, flush_secs=10)
