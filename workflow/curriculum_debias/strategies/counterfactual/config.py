"""The settings of pair generation, which the strategy and the library share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from curriculum_debias.config.settings import StrictConfig, create_bounded_field
from curriculum_debias.strategies.counterfactual.generators import GENERATORS

if TYPE_CHECKING:
    GeneratorName = str
else:
    GeneratorName = Literal[*GENERATORS, "token"]


@dataclass(kw_only=True)
class GenerationConfig(StrictConfig):
    """What is None is detected from the training rows."""

    share: float = create_bounded_field(0.35, gt=0, lt=1)
    generators: list[GeneratorName] | None = None
    shortcuts: list[Literal["overlap", "single_text", "token"]] | None = None
    positive_label: str | None = None
    back_off: bool = True
