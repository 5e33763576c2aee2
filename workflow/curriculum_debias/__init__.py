"""Curriculum Debiasing: a study of shortcut learning in parameter-efficient fine-tuning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from curriculum_debias.library import CurriculumSampler as CurriculumSampler
    from curriculum_debias.library import add_counterfactuals as add_counterfactuals
    from curriculum_debias.library import bias_scores as bias_scores
    from curriculum_debias.library import compute_complementary_loss as compute_complementary_loss
    from curriculum_debias.registry import register_strategy as register_strategy
    from curriculum_debias.report.registry import register_figure as register_figure
    from curriculum_debias.report.registry import register_table as register_table
    from curriculum_debias.strategies.base import Strategy as Strategy

_MODULES = {
    "CurriculumSampler": "library",
    "add_counterfactuals": "library",
    "bias_scores": "library",
    "compute_complementary_loss": "library",
    "register_strategy": "registry",
    "register_table": "report.registry",
    "register_figure": "report.registry",
    "Strategy": "strategies.base",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """The library needs torch, which the commands and the workflow's planning do not wait for."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
