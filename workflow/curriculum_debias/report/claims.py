"""The paper's claims, each as one or more tests on the runs, and the verdicts that follow."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from curriculum_debias.report.contrasts import compute_role_gap, measure_per_seed, pool_contrasts
from curriculum_debias.report.curves import compute_log_speedup, measure_lag, measure_late_change
from curriculum_debias.report.predicates import ABLATIONS, BASELINES, is_alternative
from curriculum_debias.report.results import Results, group_cells
from curriculum_debias.report.selection import ExperimentKey
from curriculum_debias.report.statistics import Estimate, Term, estimate_contrast

MARGIN = 1.0  # points of balanced accuracy within which two models count as equal
SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN = "supported", "contradicted", "inconclusive", "not run"
Comparison = tuple[ExperimentKey, ...]


@dataclass(frozen=True)
class ClaimTest:
    """The claim needs the statistic to lie above the threshold."""

    statistic: str
    estimate: Estimate | None
    threshold: float = 0
    cells: frozenset[ExperimentKey] = frozenset()  # those that the estimate pools

    @property
    def verdict(self) -> str:
        if self.estimate is None:
            return NOT_RUN
        return {1: SUPPORTED, 0: INCONCLUSIVE, -1: CONTRADICTED}[self.estimate.compare_with(self.threshold)]


@dataclass(frozen=True)
class Claim:
    text: str
    tests: list[ClaimTest]

    @property
    def verdict(self) -> str:
        verdicts = {test.verdict for test in self.tests}
        if CONTRADICTED in verdicts:
            return CONTRADICTED
        return verdicts.pop() if len(verdicts) == 1 else INCONCLUSIVE

    def find_weakest_test(self) -> ClaimTest:
        def get_sort_key(test: ClaimTest) -> tuple[int, float]:
            rank = (CONTRADICTED, INCONCLUSIVE, SUPPORTED, NOT_RUN).index(test.verdict)
            return rank, test.estimate.value - test.threshold if test.estimate else 0

        return min(self.tests, key=get_sort_key)


def evaluate_claims(results: Results) -> list[Claim]:
    def run_test(
        statistic: str, comparisons: Iterable[Comparison], contrast: Callable[..., list[Term]], threshold: float = 0
    ) -> ClaimTest:
        contrasts = {cells: terms for cells in comparisons if (terms := contrast(results, *cells))}
        estimate = estimate_contrast(pool_contrasts(list(contrasts.values()))) if contrasts else None
        return ClaimTest(statistic, estimate, threshold, frozenset().union(*contrasts))

    def compare_curriculum(kind: str, quantity: str, threshold: float = 0, **weights: float) -> ClaimTest:
        comparisons, contrast = _list_siblings(results, "curriculum", kind), partial(compute_role_gap, weights=weights)
        return run_test(f"{quantity} balanced accuracy, curriculum − {kind}", comparisons, contrast, threshold)

    def compare_with_full(role: str) -> ClaimTest:
        statistic = f"{role.upper()} balanced accuracy, PEFT with the curriculum − full"
        return run_test(statistic, _pair_with_full(results), partial(compute_role_gap, weights={role: 1}), -MARGIN)

    def measure_curves(statistic: str, measure: Callable[..., float | None], *kinds: str) -> ClaimTest:
        return run_test(statistic, _list_siblings(results, *kinds), partial(measure_per_seed, measure=measure))

    size_effect = run_test(
        "Balanced accuracy lost from the largest method to the smallest, OOD − ID",
        _pair_largest_with_smallest(results),
        partial(compute_role_gap, weights={"ood": 1, "id": -1}),
    )
    lag = measure_curves("% of the run to reach half the chance loss, unbiased − biased", measure_lag, "vanilla")
    speedup = measure_curves(
        "Steps to the same unbiased loss, vanilla ÷ curriculum", compute_log_speedup, "curriculum", "vanilla"
    )
    speedup = replace(speedup, estimate=speedup.estimate and speedup.estimate.transform_bounds(math.exp), threshold=2)
    overfitting = [
        measure_curves(
            f"{direction} of {kind}'s {role.upper()} loss in the second half",
            partial(measure_late_change, role=role, sign=sign),
            kind,
        )
        for kind, direction, sign in (("vanilla", "Rise", 1), ("curriculum", "Fall", -1))
        for role in ("id", "ood")
    ]
    tests_by_claim = {
        "PEFT loses more OOD than ID accuracy as it shrinks": [size_effect],
        "Biased examples converge first": [lag],
        "The curriculum gains OOD accuracy": [compare_curriculum("vanilla", "OOD", ood=1)],
        "It keeps ID accuracy": [compare_curriculum("vanilla", "ID", -MARGIN, id=1)],
        "The reversed order is worse": [compare_curriculum("reversed", "OOD", ood=1)],
        "Each of its parts matters": [compare_curriculum(kind, "OOD", ood=1) for kind in ABLATIONS],
        "Unbiased examples converge twice as fast with it": [speedup],
        "It matches full fine-tuning": [compare_with_full("id"), compare_with_full("ood")],
        "Vanilla overfits late, and it does not": overfitting,
        "It beats the baselines' trade-off": [
            compare_curriculum(kind, "Mean of ID and OOD", id=0.5, ood=0.5) for kind in BASELINES
        ],
    }
    return [Claim(text, tests) for text, tests in tests_by_claim.items()]


def _list_siblings(results: Results, *kinds: str) -> Iterator[Comparison]:
    """A cell of each kind, for every preset of a PEFT method; for `full` where a task and backbone have none."""
    completed = [cell for cell in results.list_completed_cells(*kinds) if not is_alternative(results.configs[cell])]
    for cells in group_cells(completed, 2):
        for cell in [cell for cell in cells if results.get_family(cell) != "full"] or cells:
            yield tuple(results.get_sibling(cell, kind) for kind in kinds)


def _pair_with_full(results: Results) -> Iterator[Comparison]:
    for (cell,), full in product(_list_siblings(results, "curriculum"), results.list_completed_cells("vanilla")):
        if cell[:2] == full[:2] and results.get_family(cell) != "full" == results.get_family(full):
            yield cell, full


def _pair_largest_with_smallest(results: Results) -> Iterator[Comparison]:
    for cells in group_cells(results.list_completed_cells("vanilla"), 2):
        sizes = {cell: results.get_any_run(cell).record.trainable_parameters for cell in cells}
        for large, small in product(cells, cells):
            if sizes[large] == max(sizes.values()) > min(sizes.values()) == sizes[small]:
                yield large, small
