"""The registered tables and figures. A plugin imports this in training jobs too, so it must run on Python 3.12."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from curriculum_debias.errors import StudyError

Predicate = Callable[[Sequence[Any]], bool]
RESERVED_NAMES = ("runs", "summary", "scale")  # tables/runs.csv, and sections of the page


@dataclass(frozen=True, kw_only=True)
class ReportItem:
    name: str
    directory: str  # "tables" or "figures"
    create: Callable[[Any], Any]
    title: str
    caption: str
    order: float
    applies: Predicate
    continual: bool
    table_options: dict[str, Any]
    note: Callable[[Any], str] = lambda results: ""


ITEMS: dict[str, ReportItem] = {}


def register_table[Function: Callable](
    name: str,
    *,
    title: str,
    caption: str,
    order: float = 1000,
    applies: Predicate = lambda configs: True,
    continual: bool = False,
    note: Callable[[Any], str] = lambda results: "",
    **table_options: Any,
) -> Callable[[Function], Function]:
    """Register a function from `Results` to a list of rows (dictionaries) as `tables/<name>.{csv,md,tex}`.

    `order` sorts the page. `applies` gets the configs of a study's runs, and decides whether the study has the table.
    With `continual` it belongs to continual studies, and the function gets `Streams`. `note` adds text that depends
    on the results to the caption. `table_options` are fields of `Table`.
    """
    fields = {"title": title, "caption": caption, "order": order, "applies": applies, "continual": continual}
    return _create_decorator(name, directory="tables", note=note, table_options=table_options, **fields)


def register_figure[Function: Callable](
    name: str,
    *,
    title: str,
    caption: str,
    order: float = 1000,
    applies: Predicate = lambda configs: True,
    continual: bool = False,
) -> Callable[[Function], Function]:
    """As `register_table`, for a function that returns a matplotlib `Figure`, saved as `figures/<name>.{png,pdf}`."""
    fields = {"title": title, "caption": caption, "order": order, "applies": applies, "continual": continual}
    return _create_decorator(name, directory="figures", table_options={}, **fields)


def _create_decorator[Function: Callable](name: str, **fields: Any) -> Callable[[Function], Function]:
    if not re.fullmatch(r"\w[\w-]*", name, re.ASCII) or name in RESERVED_NAMES:
        reserved = ", ".join(RESERVED_NAMES)
        raise StudyError(f"{name!r} cannot name a table or figure: use letters, digits, _ and -, and not {reserved}")

    def register_function(create: Function) -> Function:
        if name in ITEMS and (module := ITEMS[name].create.__module__) != create.__module__:
            raise StudyError(
                f"the table or figure name {name!r} is registered by both {module} and {create.__module__}"
            )
        ITEMS[name] = ReportItem(name=name, create=create, **fields)
        return create

    return register_function
