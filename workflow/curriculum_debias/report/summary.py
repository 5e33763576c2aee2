"""The sentences that open the page: shortcuts, the model to use, its gains and costs, and what is inconclusive."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from curriculum_debias.report.claims import CONTRADICTED, INCONCLUSIVE, NOT_RUN, SUPPORTED, evaluate_claims
from curriculum_debias.report.contrasts import compute_role_gap, estimate_effect
from curriculum_debias.report.predicates import is_debiasing_study
from curriculum_debias.report.recommendation import Recommendation, recommend_runs
from curriculum_debias.report.results import Results
from curriculum_debias.report.selection import rank_candidates
from curriculum_debias.report.statistics import Term, estimate_contrast

# A margin is balanced accuracy, scaled so that chance is 0 and perfection 1.
MIN_ID_MARGIN = 0.1  # under it, a model has not learned its task
MIN_USEFUL_MARGIN = 0.25  # under it, the summary warns against relying on the model
MIN_RETAINED_FRACTION = 0.5  # of the ID margin; a split that retains less suggests a shortcut


def summarize_results(results: Results) -> dict[str, list[str]]:
    """Sentences by task."""
    return {
        task: [
            *_describe_shortcut(results, task),
            recommendation.sentence,
            *_describe_lead(recommendation),  # before the effects, whose subject can be another cell
            *_describe_effects(results, recommendation),
            *_describe_best_ood_gain(results, task, recommendation),
        ]
        for task, recommendation in recommend_runs(results).items()
    }


def summarize_claims(results: Results) -> str:
    counts = Counter(claim.verdict for claim in evaluate_claims(results)) if is_debiasing_study(results.planned) else {}
    parts = [f"{counts[each]} {each}" for each in (SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN) if each in counts]
    return f"The paper's claims: {', '.join(parts)}." if parts and "curriculum" in results.kinds.values() else ""


def _format_signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")


def _describe_shortcut(results: Results, task: str) -> Iterator[str]:
    """From the best vanilla cell, on the OOD split (or else the slice) where it is worst relative to chance."""
    cells = [cell for cell in results.list_completed_cells("vanilla") if cell.task == task]
    if not cells:
        return
    cell = rank_candidates(results.selected[cell] for cell in cells)[0].cell
    accuracies, chances, margins = {}, {}, {}
    for name, split in results.splits[task].items():
        chances[name] = 100 / len(set(split.gold.answers))
        if chances[name] < 100 and (values := results.get_seed_values(cell, name, "balanced_accuracy").values):
            accuracies[name] = fmean(values)
            margins[name] = (accuracies[name] - chances[name]) / (100 - chances[name])
    id_splits, ood_splits, slices = (
        [name for name in results.list_splits(task, role) if name in margins] for role in ("id", "ood", "slice")
    )
    if not id_splits or not ood_splits + slices:
        if is_debiasing_study(results.planned):
            yield "Whether there is a shortcut is unknown: that needs an OOD split or a slice with several classes."
        return
    id_split, worst_split = id_splits[0], min(ood_splits or slices, key=margins.__getitem__)
    if margins[id_split] < MIN_ID_MARGIN:
        finding = "Whether there is a shortcut is unknown, since the model has not learned the task"
    elif margins[worst_split] < MIN_RETAINED_FRACTION * margins[id_split]:
        finding = "There is probably a shortcut" if ood_splits else "There may be a shortcut"
    else:
        finding = "There is no strong sign of a shortcut"
    yield (
        f"{finding}: the balanced accuracy of {cell.format_model()} is {accuracies[id_split]:.1f} on {id_split} and "
        f"{accuracies[worst_split]:.1f} on {worst_split}, where chance is {chances[worst_split]:.0f}."
    )
    if slices:
        subject = f"It is {accuracies[slices[0]]:.1f} on {slices[0]}:" if ood_splits else "Those are"
        yield f"{subject} the rows that a model of surface features gets wrong, some of them only hard or mislabelled."
    if margins[id_split] < MIN_USEFUL_MARGIN:
        yield f"That is close to chance on {id_split}: train for longer, on more rows or with a larger backbone."


def _describe_effects(results: Results, recommendation: Recommendation) -> Iterator[str]:
    candidate = recommendation.candidate
    if candidate is None or results.selected[candidate.cell] is not candidate:
        return
    subject = "it"
    if candidate.cell == results.get_sibling(candidate.cell, "vanilla"):  # then describe its best alternative
        siblings = [each for cell, each in results.selected.items() if cell[:3] == candidate.cell[:3]]
        differing = [each for each in siblings if each.runs and each.compute_scores() != candidate.compute_scores()]
        if not differing:
            return
        candidate = rank_candidates(differing)[0]
        subject = candidate.cell.strategy
    effects: dict[int, list[str]] = {1: [], -1: [], 0: []}
    for split in results.list_splits(candidate.key.task):
        if effect := estimate_effect(results, candidate.cell, split, is_balanced=True):
            sign = effect.compare_with(0)
            points = f"{abs(effect.value):.1f}" if sign else _format_signed(effect.value)
            effects[sign].append(f"{points} on {split}")
    if changes := [
        f"{verb} {', '.join(effects[sign])}" for sign, verb in ((1, "gains"), (-1, "loses")) if effects[sign]
    ]:
        yield f"Against vanilla, in points of balanced accuracy, {subject} {', and '.join(changes)}."
    if effects[0]:
        owner = "These" if subject == "it" else f"For {subject}, these"
        yield f"{owner} differences from vanilla's balanced accuracy are inconclusive: {', '.join(effects[0])}."


def _describe_lead(recommendation: Recommendation) -> Iterator[str]:
    if recommendation.candidate and recommendation.runner_up:
        scores, other_scores = recommendation.candidate.compute_scores(), recommendation.runner_up.compute_scores()
        if gaps := {seed: np.array([scores[seed] - other_scores[seed]]) for seed in scores.keys() & other_scores}:
            lead = estimate_contrast([Term("", "", 1, gaps)])
            verdict = "holds over seeds" if lead.compare_with(0) > 0 else "is inconclusive"
            runner_up = recommendation.runner_up.key.format_model()
            yield (
                f"Its lead of {lead.value:z.1f} over the next, {runner_up}, {verdict}."
                if lead.value
                else f"It ties with {runner_up}{' in every seed' * (scores == other_scores)}."
            )


def _describe_best_ood_gain(results: Results, task: str, recommendation: Recommendation) -> Iterator[str]:
    """Of the cells whose OOD gain over vanilla excludes zero, the one with the highest sum of ID and OOD effects."""
    effects = {}
    for cell in (cell for cell in results.cells if cell.task == task and results.list_splits(task, "ood")):
        gaps = [
            compute_role_gap(results, cell, results.get_sibling(cell, "vanilla"), {role: 1}) for role in ("ood", "id")
        ]
        if all(gaps) and (ood_effect := estimate_contrast(gaps[0])).compare_with(0) > 0:
            effects[cell] = ood_effect.value, estimate_contrast(gaps[1]).value
    best = max(effects, key=lambda cell: sum(effects[cell]), default=None)
    if best and results.selected[best] is not recommendation.candidate:
        ood_points, id_points = effects[best]
        yield (
            f"On the OOD splits, which the rule does not read, {best.format_model()} beats vanilla by "
            f"{ood_points:.1f} points of balanced accuracy, with {_format_signed(id_points)} ID."
        )
