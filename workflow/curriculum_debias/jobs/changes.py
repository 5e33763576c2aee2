"""Which finished runs a launch will retrain, and why."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from curriculum_debias.config.settings import REMOTE_PREFIXES
from curriculum_debias.jobs.job import Job
from curriculum_debias.jobs.plan import Plan
from curriculum_debias.storage.records import Record, read_record

MAX_REASON_COUNT = 10


def describe_retraining(plan: Plan, runs: Iterable[Job]) -> str:
    """What running `runs` does to the stored results; empty if it replaces none."""
    stored_runs = [job for job in runs if Path(job.last_file).exists()]
    retrained = [job for job in stored_runs if not job.needs_evaluation_only()]
    count = len(stored_runs) - len(retrained)
    reevaluation = f"{_format_run_count(count, 'finished ')} will only be evaluated again, on the changed splits."
    return "\n".join(filter(None, [reevaluation if count else None, _list_retraining_reasons(plan, retrained)]))


def _list_retraining_reasons(plan: Plan, retrained: list[Job]) -> str:
    if not retrained:
        return ""
    history = plan.read_data_history()
    unfixed_plan = Plan(plan.study, applies_fixes=False) if plan.relevant_fixes else plan
    fix_reason = f"they predate these fixes in CHANGELOG.md: {', '.join(sorted(plan.relevant_fixes))}"

    @cache
    def list_data_changes(task: str, stored_digest: str) -> list[str]:
        unfixed_data_job = unfixed_plan.jobs.get(f"encode/{task}") or unfixed_plan.jobs[f"prepare/{task}"]
        if unfixed_data_job.digests["settings"] == stored_digest:
            return [fix_reason]
        stored = history.get(stored_digest)
        changes = (
            _list_data_changes(task, stored, plan.describe_data(task), unfixed_plan.splits[task]) if stored else []
        )
        return changes or [f"the files or settings of tasks.{task} changed"]

    def list_reasons(job: Job) -> list[str]:
        done = job.read_state("done")
        if done is None:
            return [f"their records in {plan.directory / 'jobs'} are missing"]
        if done["settings"] == job.digests["settings"]:
            if job.is_current(plan.study.rerun_on_code_change):
                return ["forced on the command line, or one of their files is missing"]
            if job.settings.get("keep_weights") and not done["kept_weights"]:
                return ["keep_weights is true, and they were stored without weights"]
            return ["the code changed; set `rerun_on_code_change: false` to keep them"]
        if unfixed_plan.jobs.get(job.name, job).digests["settings"] == done["settings"]:
            return [fix_reason]
        stored = read_record(job.get_path("output") / "run.json")["settings"]
        reasons = _list_differences(_select_settings(stored), _select_settings(job.settings))
        stored_digests = _get_data_digests(stored)
        for task, data_digest in _get_data_digests(job.settings).items():
            if stored_digests.get(task, data_digest) != data_digest:
                reasons += list_data_changes(task, stored_digests[task])
        if not reasons and stored.get("earlier") != job.settings.get("earlier"):
            return ["an earlier task of continual.stream, or a backbone, changed"]
        return reasons or ["a backbone changed: its model, revision or files"]

    counts = Counter(reason for job in retrained for reason in dict.fromkeys(list_reasons(job)))
    lines = [f"  {_format_run_count(count)}: {reason}" for reason, count in counts.most_common(MAX_REASON_COUNT)]
    if len(counts) > MAX_REASON_COUNT:
        lines.append(f"  and {len(counts) - MAX_REASON_COUNT} more changes")
    heading = f"{_format_run_count(len(retrained), 'finished ')} will be retrained."
    return "\n".join([f"{heading} Each is kept until its replacement is complete.", *lines])


def _format_run_count(count: int, adjective: str = "") -> str:
    return f"{count} {adjective}run{'s' * (count != 1)}"


def _get_data_digests(settings: Record) -> dict[str, str]:
    return settings["data"] if "rule" in settings["cell"] else {settings["cell"]["task"]: settings["data"]}


def _select_settings(settings: Record) -> Record:
    """A run's settings, under their keys in the study file."""
    cell = settings["cell"]
    study_keys = {
        "train": "train",
        "method": f"methods.{cell['method']}",
        "strategy": f"strategies.{cell.get('strategy')}",
        "auxiliary": "auxiliary",
        "model": "continual.model",
        "tuning": "continual.tuning",
        "steps": "continual.few_shot_steps",
        "scored": "continual.stream",
    }
    return {study_key: settings[key] for key, study_key in study_keys.items() if key in settings}


def _list_data_changes(task: str, stored: Record, planned: Record, unfixed_splits: Record) -> list[str]:
    stored_rules, rules = ({f"tasks.{task}": each | {"splits": None}} for each in (stored, planned))
    rule_changes = _list_differences(stored_rules, rules)
    split_changes: list[str] = []
    changed_sources: dict[str, str] = {}
    for name, split in (stored["splits"] | planned["splits"]).items():
        key = f"tasks.{task}.train" if name == "train" else f"tasks.{task}.{split['role']}.{name}"
        stored_split = stored["splits"].get(name)
        if not stored_split or name not in planned["splits"]:
            split_changes.append(f"{key} was {'removed' if stored_split else 'added'}")
        elif stored_split["digest"] not in (split["digest"], unfixed_splits[name]["digest"]):
            differences = _list_differences(stored_split["settings"], split["settings"], f"{key}.")
            split_changes += differences
            if "content" in stored_split:  # release 0.3.0 stored only the digest, which also covers the task's rules
                has_new_rows = stored_split["content"] != split.get("content")
            elif split["settings"]["source"].startswith(REMOTE_PREFIXES):  # a download's rows are pinned
                has_new_rows = False
                if split["settings"].get("optional") and not differences and not rule_changes:
                    split_changes.append(f"{key} has arrived")
            else:
                has_new_rows = not rule_changes
            if has_new_rows and not differences:
                changed_sources.setdefault(split["settings"]["source"], key)
    return rule_changes + split_changes + [f"{source} changed ({key})" for source, key in changed_sources.items()]


def _list_differences(stored: Record, planned: Record, prefix: str = "") -> list[str]:
    differences = []
    for key in stored | planned:
        old, new = stored.get(key), planned.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            differences += _list_differences(old, new, f"{prefix}{key}.")
        elif json.dumps(old) != json.dumps(new):
            old, new = (
                json.dumps(each[key], ensure_ascii=False) if key in each else "unset" for each in (stored, planned)
            )
            differences.append(f"{prefix}{key} changed from {old} to {new}")
    return differences
