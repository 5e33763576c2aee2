"""Keeping a `CurriculumSampler` in step with a `transformers.Trainer`, through its public callback interface."""

from collections.abc import Callable
from typing import Any

from transformers import TrainerCallback


class ScheduleCallback(TrainerCallback):
    """Reports the run's length to `begin_training`, and fails if `has_drawn` is false after a step."""

    def __init__(
        self, sampler: Any, begin_training: Callable[[int, int, int], None], has_drawn: Callable[[], bool]
    ) -> None:
        self.sampler, self.begin_training, self.has_drawn = sampler, begin_training, has_drawn
        self.steps_per_epoch = 1

    def on_train_begin(self, args: Any, state: Any, control: Any, train_dataloader: Any, **_: Any) -> None:
        """`state.max_steps` is final here, whether it came from `max_steps` or from `num_train_epochs`."""
        self.steps_per_epoch = -(-len(train_dataloader) // args.gradient_accumulation_steps)
        epoch_count, extra_steps = divmod(state.max_steps, self.steps_per_epoch)
        batch_size = getattr(train_dataloader, "total_batch_size", None) or args.train_batch_size * args.world_size
        extra_draws = extra_steps * args.gradient_accumulation_steps * batch_size
        self.begin_training(epoch_count, extra_draws, state.max_steps)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Accelerate's wrappers do not always forward `set_epoch`, as in a distributed run that has resumed."""
        self.sampler.set_epoch(state.global_step // self.steps_per_epoch)

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if not self.has_drawn():
            raise RuntimeError(
                "this Trainer does not draw from the attached CurriculumSampler: its get_train_dataloader must "
                "return a DataLoader with sampler=sampler"
            )
