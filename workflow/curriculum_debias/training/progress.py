"""A job's progress: a bar on a terminal and log lines elsewhere, and a record for `curriculum-debias status`."""

import logging
import time
from pathlib import Path

from torch import Tensor
from tqdm import tqdm

from curriculum_debias.storage.records import write_record

SECONDS_BETWEEN_LINES = 15
LOSS_SMOOTHING = 0.1  # the weight of a batch in the displayed moving average
BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {unit} {n:,} of {total:,}{postfix}, {remaining} left"

log = logging.getLogger(__name__)


class Progress:
    def __init__(self, total: int, unit: str, done: int = 0, file: Path | None = None) -> None:
        self.total, self.unit, self.initial, self.file = total, unit, done, file
        self.start_time = time.monotonic()
        self.next_line_time = self.start_time + (3 if file else SECONDS_BETWEEN_LINES)
        self.mean_loss: Tensor | None = None
        self.bar = tqdm(
            desc="/".join(file.parent.parts[-4:]) if file else "",
            total=total,
            initial=done,
            unit=unit,
            bar_format=BAR_FORMAT,
            disable=None,  # unless stderr is a terminal
            leave=False,
            dynamic_ncols=True,
            mininterval=1,
            smoothing=0,
            delay=1,
        )

    def update(self, done: int, loss: Tensor | None = None) -> None:
        """`loss` is read from the device only when it is displayed."""
        if loss is not None:
            self.mean_loss = loss if self.mean_loss is None else self.mean_loss.lerp(loss, LOSS_SMOOTHING)
        if not self.bar.disable and self.bar.update(done - self.bar.n):
            self.bar.set_postfix_str(self._format_loss().removeprefix(", "))
        if (now := time.monotonic()) >= self.next_line_time:
            self.next_line_time = now + SECONDS_BETWEEN_LINES
            left = round((now - self.start_time) / (done - self.initial) * (self.total - done))
            duration = f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02}"
            line = f"{self.unit} {done:,} of {self.total:,}{self._format_loss()}, {duration} left"
            if self.bar.disable:
                log.info(line)
            if self.file:
                write_record(self.file, {"progress": line})
        if done == self.total:
            self.bar.close()

    def _format_loss(self) -> str:
        return "" if self.mean_loss is None else f", loss {self.mean_loss.item():.3f}"
