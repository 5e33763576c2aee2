"""The control for example forgetting (Toneva et al. 2019)."""

from curriculum_debias.registry import register_strategy
from curriculum_debias.strategies.base import Strategy


@register_strategy("chance", style=("#CC3311", "+", ":"))
class ShuffledGradients(Strategy):
    """Plain fine-tuning, but the forgetting events are those of a model that takes the gradients shuffled."""

    shuffles_gradients = True
