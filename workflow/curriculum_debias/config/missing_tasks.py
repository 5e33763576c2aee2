"""Predefined tasks that have no source. A continual study runs without them, unless its file gives one."""

import logging

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.schema import StudyFile
from curriculum_debias.errors import StudyError

log = logging.getLogger(__name__)


def omit_missing_tasks(study: StudyFile) -> StudyFile:
    """Names them in a warning, and in the note at the top of the report."""
    if not (continual := study.continual):
        return study
    without_source = {name for name, task in load_catalogue()["tasks"].items() if "train" not in task}
    missing = [name for name in (*continual.stream, *continual.few_shot) if name in without_source - study.tasks.keys()]
    if not missing:
        return study
    message = f"These tasks are missing, since they have no pinned source: {', '.join(missing)}."
    remedy = "To include one, set its `train` and `id` under `tasks`"
    stream = [name for name in continual.stream if name not in missing]
    few_shot = [name for name in continual.few_shot if name not in missing]
    if not stream:
        raise StudyError(f"continual.stream: no task is left. {message} {remedy}")
    log.warning(f"warning: {message} {remedy}")
    continual = continual.model_copy(update={"stream": stream, "few_shot": few_shot})
    return study.model_copy(update={"continual": continual, "note": f"{study.note} {message}".strip()})
