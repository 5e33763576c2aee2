"""Generated training pairs that contradict a shortcut. docs/counterfactual.md describes the method."""

from curriculum_debias.strategies.counterfactual.strategy import Counterfactual as Counterfactual
