"""The verdicts on the paper's claims, and the tests behind them."""

from curriculum_debias.report.captions import INTERVAL
from curriculum_debias.report.predicates import is_debiasing_study
from curriculum_debias.report.registry import register_table
from curriculum_debias.storage.records import Record
lazy from curriculum_debias.report.claims import MARGIN, SUPPORTED, ClaimTest, evaluate_claims
lazy from curriculum_debias.report.results import Results


def _describe_coverage(results: Results) -> str:
    """Names what the tests pool, and all that they omit."""
    tested = {cell for claim in evaluate_claims(results) for test in claim.tests for cell in test.cells}
    tested_strategies = {cell.strategy for cell in tested}
    untested = [cell for cell in results.list_completed_cells() if cell not in tested]
    names = {
        "Methods in the tests": [cell.method for cell in results.cells if cell in tested],
        "In no test, but in the leaderboard": [
            "/".join(cell) if cell.strategy in tested_strategies else cell.strategy for cell in untested
        ],
        "With no OOD split, and so tested on the rows that the shortcut-only model gets wrong": [
            task
            for task in results.roles
            if results.list_splits(task, "slice") and not results.list_splits(task, "ood")
        ],
        "Missing, and so in no test": [
            f"{task} {name}"
            for task, splits in results.splits.items()
            for name in results.roles[task]
            if name not in splits
        ],
    }
    return " ".join(f"{prefix}: {', '.join(dict.fromkeys(each))}." for prefix, each in names.items() if each)


def _get_test_columns(test: ClaimTest) -> Record:
    return {"statistic": test.statistic, "value": test.estimate, "must exceed": float(test.threshold)}


@register_table(
    "claims",
    title="Claims",
    caption="The claims are the paper's; the tests are ours, and use balanced accuracy. A claim is supported if all "
    "its 95% intervals lie above their thresholds, and contradicted if one lies below; its weakest test is shown. One "
    "seed gives no interval.",
    order=100,
    applies=is_debiasing_study,
    note=lambda results: f"Models within {MARGIN:g} point count as equal. {_describe_coverage(results)}",
)
def tabulate_claims(results: Results) -> list[Record]:
    return [
        {"claim": claim.text, "verdict": claim.verdict, **_get_test_columns(claim.find_weakest_test())}
        | {"passed": f"{sum(test.verdict == SUPPORTED for test in claim.tests)} of {len(claim.tests)}"}
        for claim in evaluate_claims(results)
    ]


@register_table(
    "evidence",
    title="Every test of the claims",
    caption=f"Each statistic is a mean over tasks, backbones, PEFT methods and splits. {INTERVAL}; for statistics of "
    "the loss curves it counts seeds only. No interval is corrected for the number of tests.",
    order=900,
    applies=is_debiasing_study,
    note=_describe_coverage,
)
def tabulate_evidence(results: Results) -> list[Record]:
    return [
        {"claim": claim.text, "verdict": test.verdict, **_get_test_columns(test)}
        for claim in evaluate_claims(results)
        for test in claim.tests
    ]
