"""The statistics of loss curves that the claims test. Each is None for a run that lacks its curves."""

import math

import numpy as np
import pandas as pd

from curriculum_debias.report.runs import Run


def compute_convergence_time(losses: pd.Series, level: float) -> float:
    """The fraction of the run after which the loss stays at or under `level`: 1 if it never does."""
    steps, values = losses.index.to_numpy(), losses.to_numpy()
    indices_above = np.flatnonzero(values > level)
    if len(indices_above) == 0:
        return 0.0
    last = indices_above[-1]
    if last == len(values) - 1:
        return 1.0
    return np.interp(level, values[[last + 1, last]], steps[[last + 1, last]]) / steps[-1]


def measure_lag(run: Run) -> float | None:
    """Subsets chosen by bias score would make the claim true by construction."""
    if run.record.settings.subsets == "scores" or not {"biased", "unbiased"} <= set(run.losses):
        return None
    level = math.log(len(run.record.labels)) / 2
    biased, unbiased = (compute_convergence_time(run.losses[name], level) for name in ("biased", "unbiased"))
    return 100 * (unbiased - biased)


def compute_log_speedup(curriculum: Run, vanilla: Run) -> float | None:
    """The level is the higher of their last losses, which both reach. A time is at least one interval of the curve."""
    if "unbiased" not in vanilla.losses:
        return None
    curves = curriculum.losses["unbiased"], vanilla.losses["unbiased"]
    level = max(curve.iloc[-1] for curve in curves)
    curriculum_time, vanilla_time = (max(compute_convergence_time(each, level), 1 / (len(each) - 1)) for each in curves)
    return math.log(vanilla_time / curriculum_time)


def measure_late_change(run: Run, role: str, sign: int) -> float | None:
    splits = [name for name, split in run.splits.items() if split.role == role and name in run.losses]
    if not splits:
        return None
    losses = run.losses[splits].mean(axis=1)
    return sign * (losses.iloc[-1] - np.interp(losses.index[-1] / 2, losses.index, losses))
