"""Which tables and figures a study has. Planning uses this, so it imports neither pandas nor matplotlib."""

from collections.abc import Sequence
from typing import Any

import curriculum_debias.report.continual
import curriculum_debias.report.figures.accuracy
import curriculum_debias.report.figures.convergence
import curriculum_debias.report.figures.forgetting
import curriculum_debias.report.figures.pacing
import curriculum_debias.report.figures.scores
import curriculum_debias.report.tables.accuracy
import curriculum_debias.report.tables.claims
import curriculum_debias.report.tables.forgetting
import curriculum_debias.report.tables.leaderboard
import curriculum_debias.report.tables.pacing  # noqa: F401  (importing a module registers its items)
from curriculum_debias.config.runs import TrainJobConfig
from curriculum_debias.config.serialization import deserialize_config
from curriculum_debias.report.registry import ITEMS, ReportItem
from curriculum_debias.storage.records import Record


def load_configs(stored_configs: Sequence[Record]) -> list[Any]:
    """A `TrainJobConfig` for each run of a grid. Those of a continual study stay dictionaries."""
    return [each if "rule" in each["cell"] else deserialize_config(TrainJobConfig, each) for each in stored_configs]


def list_report_items(directory: str, configs: Sequence[Any]) -> list[ReportItem]:
    """The "tables" or "figures" that apply to runs with these configs, in the order of the page."""
    if not configs:
        return []
    is_continual = not isinstance(configs[0], TrainJobConfig)
    items = [item for item in ITEMS.values() if (item.directory, item.continual) == (directory, is_continual)]
    return sorted((item for item in items if item.applies(configs)), key=lambda item: item.order)
