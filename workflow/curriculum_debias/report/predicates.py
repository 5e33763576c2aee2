"""Groups of strategy kinds, and the tests on run configs that decide which tables and figures apply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from curriculum_debias.config.runs import TrainJobConfig

ABLATIONS = ("no_scheduler", "no_sampling", "neither")
BASELINES = ("focal", "reweighting", "reweighting_annealed", "poe", "poe_ce", "bias_experts")
# These kinds have tables of their own. Any other kind, a plugin's too, is in the main comparisons.
CONTROLS = (*ABLATIONS, "static", "reversed", *BASELINES, "debiased_focal")
PACED = ("prior_only", "self_paced", "spcl")
PRUNING = ("pruning", "random_pruning")
ALTERNATING = ("alternating", "random_alternating")


def get_study_subject(configs: Sequence[TrainJobConfig]) -> str:
    """It decides the page's introduction, and whether the paper's claims are tested."""
    if has_strategy(configs, "curriculum"):
        return "debiasing"
    if any(config.train.forgetting or config.network for config in configs):
        return "forgetting"
    return "pacing" if has_strategy(configs, *PACED) else "debiasing"


def is_debiasing_study(configs: Sequence[TrainJobConfig]) -> bool:
    return get_study_subject(configs) == "debiasing"


def is_alternative(config: TrainJobConfig) -> bool:
    """Whether the strategy, or its kind of scores, is not the paper's."""
    strategy = config.strategy
    is_papers_kind = strategy.kind in ("vanilla", "curriculum", *CONTROLS)
    return not is_papers_kind or strategy.scores in ("shortcut", "forgetting")


def is_papers_curriculum(config: TrainJobConfig) -> bool:
    return config.strategy.kind == "curriculum" and not is_alternative(config)


def has_strategy(configs: Sequence[TrainJobConfig], *kinds: str) -> bool:
    return any(config.strategy.kind in kinds for config in configs)


def has_forgetting_events(configs: Sequence[TrainJobConfig], *kinds: str, is_noisy: bool | None = None) -> bool:
    """`is_noisy` requires flipped labels, or their absence."""
    recorded = [config for config in configs if config.train.forgetting]
    return has_strategy([config for config in recorded if is_noisy in (None, bool(config.flip))], *kinds)


def has_several_methods(configs: Sequence[TrainJobConfig]) -> bool:
    """Whether vanilla is run with several methods on one task and backbone."""
    return _has_several_last_values(_get_cell(each)[:3] for each in configs if each.strategy.kind == "vanilla")


def has_curriculum_sweep(configs: Sequence[TrainJobConfig]) -> bool:
    return _has_several_last_values(
        _get_cell(config) for config in configs if is_papers_curriculum(config) and "ood" in config.roles.values()
    )


def _get_cell(config: TrainJobConfig) -> tuple[str, ...]:
    return config.cell.task, config.cell.backbone, config.tuned_method or config.cell.method, config.cell.strategy


def _has_several_last_values(keys: Iterable[tuple[str, ...]]) -> bool:
    last_values = defaultdict(set)
    for key in keys:
        last_values[key[:-1]].add(key[-1])
    return any(len(values) > 1 for values in last_values.values())
