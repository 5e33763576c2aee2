"""All cells and learning rates, ranked by the selection rule."""

lazy from statistics import fmean

from curriculum_debias.report.captions import PERCENT
from curriculum_debias.report.registry import register_table
from curriculum_debias.storage.records import Record
lazy from curriculum_debias.report.formats import SeedValues
lazy from curriculum_debias.report.results import Results
lazy from curriculum_debias.report.selection import list_dev_splits, rank_candidates

METRICS = {
    "id": {"macro_f1": "macro-F1", "accuracy": "accuracy", "worst_class": "worst class"},
    "slice": {"macro_f1": "macro-F1"},
}


@register_table(
    "leaderboard",
    title="Leaderboard",
    caption="Ranked by the rule dev_slice_f1: the score is macro-F1 on the dev splits, averaged with macro-F1 on their "
    "slices where there are any. No OOD split or test split is read. The top score, as a maximum, is optimistic. Of "
    f"a method's learning rates, the other tables show the one that ranks highest. {PERCENT}",
    order=0,
    note=lambda results: results.describe_slices(),
    by_task=True,
    best_columns=".+",
)
def tabulate_leaderboard(results: Results) -> list[Record]:
    rows = []
    for task in results.roles:
        ranked = rank_candidates(candidate for candidate in results.candidates if candidate.key.task == task)
        for rank, candidate in enumerate(ranked, 1):
            runs, scores = list(candidate.runs.values()), list(candidate.compute_scores().values())
            seed_count = len(candidate.planned_seeds)
            row = {"task": task, "rank": rank if scores else None} | candidate.key._asdict()
            row["score"] = "no dev split" if runs and not scores else SeedValues(scores, seed_count)
            for split in list_dev_splits(runs[0]) if runs else ():
                for metric, name in METRICS[results.roles[task][split]].items():
                    row[f"{split} {name}"] = SeedValues([run.metrics[split][metric] for run in runs], seed_count)
            rows.append(row | ({"trained %": fmean(run.trained_percent for run in runs)} if runs else {}))
    return rows
