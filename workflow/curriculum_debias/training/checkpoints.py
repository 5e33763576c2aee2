"""Checkpoints of a trainer: periodic ones, and one when a signal arrives."""

import logging
import signal
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from curriculum_debias.errors import Interrupted
from curriculum_debias.models.hardware import keep_freed_memory
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import FORMAT_VERSION, Record, check_version
from curriculum_debias.training.progress import Progress
from curriculum_debias.training.trainer import Trainer

MIN_INTERVAL_SECONDS = 3.0
MAX_TIME_FRACTION = 0.01
TIME_LIMIT_SIGNAL = signal.SIGURG  # Slurm's notice of a time limit; Snakemake's wrapper would die of SIGUSR1

log = logging.getLogger(__name__)


def train_resumably(
    trainer: Trainer,
    directory: Path,
    fingerprint: str,
    callback_state: Record,
    on_step: Callable[[int], None],
    is_periodic: bool = True,
) -> int:
    """Train to the end, and return the step that it resumed from.

    `on_step` is called at step 0 and after each step. `callback_state` is saved and restored with the trainer.
    The checkpoint stays in `directory` until the job has written its outputs.
    Without `is_periodic`, only a signal causes one.
    """
    keep_freed_memory()
    path = directory / "checkpoint.pt"
    fingerprint += f" {trainer.model.execution.precision}"  # `auto` may mean another precision on the next node
    if not _restore_checkpoint(path, fingerprint, trainer, callback_state):
        on_step(0)
    resumed_from = trainer.step
    progress = Progress(trainer.schedule.steps, "step", trainer.step, directory / "progress.json")
    next_save_time = time.monotonic() + MIN_INTERVAL_SECONDS
    with _defer_signals() as signals:
        for step in trainer.run():
            on_step(step)
            progress.update(step, trainer.last_loss)
            if signals or (is_periodic and (time.monotonic() >= next_save_time or step == trainer.schedule.steps)):
                signals[:] = [number for number in signals if number != TIME_LIMIT_SIGNAL]
                state = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "loop": trainer.state_dict()}
                started = time.monotonic()
                _save_checkpoint(path, state | {"notes": callback_state})
                next_save_time = time.monotonic() + max(
                    MIN_INTERVAL_SECONDS, (time.monotonic() - started) / MAX_TIME_FRACTION
                )
                if set(signals) - {TIME_LIMIT_SIGNAL}:
                    raise Interrupted(f"stopped by a signal at step {step:,}; the next attempt resumes there")
    return resumed_from


def _save_checkpoint(path: Path, state: Record) -> None:
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # torch wraps the OSError of a full disk
            raise error.__context__ or error from None


def _load_checkpoint(path: Path) -> Record | None:
    """Rename a damaged checkpoint, and return None for it."""
    with path.open("rb") as file:
        try:
            if member := zipfile.ZipFile(file).testzip():  # torch.load does not verify the checksums
                raise zipfile.BadZipFile(f"wrong CRC-32 for {member}")
            file.seek(0)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
            damaged_path = path.replace(path.with_suffix(".damaged"))
            log.warning(f"{path} is damaged ({error}); it was moved to {damaged_path}, and training restarts at step 0")
            return None
        return torch.load(file, map_location="cpu", weights_only=True)


def _restore_checkpoint(path: Path, fingerprint: str, trainer: Trainer, callback_state: Record) -> bool:
    state = _load_checkpoint(path) if path.exists() else None
    if state is None:
        return False
    check_version(state, path)
    if state["fingerprint"] != fingerprint:
        log.info("the checkpoint is from other settings, data or code: restarting at step 0")
        return False
    trainer.load_state_dict(state["loop"])
    callback_state.update(state["notes"])
    log.info(f"resuming from step {trainer.step:,}")
    return True


@contextmanager
def _defer_signals() -> Iterator[list[int]]:
    """Collect signals, to be handled after the step."""
    received: list[int] = []
    numbers = (signal.SIGTERM, signal.SIGINT, TIME_LIMIT_SIGNAL)
    previous_handlers = [signal.signal(number, lambda number, frame: received.append(number)) for number in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, previous_handlers, strict=True):
            signal.signal(number, handler)
