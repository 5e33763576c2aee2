"""All the jobs of a study, with their settings, paths and digests."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from curriculum_debias.config.schema import StudyConfig
from curriculum_debias.config.study import load_study
from curriculum_debias.jobs.gpu_check import plan_gpu_check
from curriculum_debias.jobs.grid import plan_audits, plan_grid
from curriculum_debias.jobs.inputs import InputJobs
from curriculum_debias.jobs.job import RUN_RULES, SUBMITTED_RULES, Job
from curriculum_debias.jobs.outputs import complete_interrupted_swaps
from curriculum_debias.jobs.sequences import JobSequence, collect_sequences
from curriculum_debias.jobs.stream import StreamPlanner
from curriculum_debias.registry import get_plot_style, load_plugins
from curriculum_debias.report.contents import list_report_items, load_configs
from curriculum_debias.storage.files import hash_file
from curriculum_debias.storage.records import Record, read_record, write_record


class Plan(InputJobs):
    def __init__(self, study: StudyConfig, applies_fixes: bool = True) -> None:
        super().__init__(study, applies_fixes)
        self.file = self.directory / "jobs" / "plan.json"
        if study.continual:
            StreamPlanner(self, study.continual).plan_runs()
        plan_grid(self)
        needed = set(self.jobs)
        plan_audits(self)
        if study.grid:
            plan_gpu_check(self)
        for audit in self.list_jobs("audit_task"):  # once requested, an audit is kept up to date for the report
            if audit.read_state("done"):
                needed |= {audit.name, *(job.name for job in self.jobs.values() if job.last_file in audit.inputs)}
        self.on_request = self.jobs.keys() - needed | {"audit/all", "partial/all", "publish/all"}
        self._plan_reports()

    def list_jobs(self, *rules: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.rule in rules]

    @cached_property
    def sequences(self) -> dict[str, JobSequence]:
        return collect_sequences(self.jobs)

    def list_outputs(self, *rules: str) -> list[str]:
        """Of the jobs that the report needs."""
        return [job.paths["output"] for job in self.list_jobs(*rules) if job.name not in self.on_request]

    def is_finished(self) -> bool:
        return all(job.is_finished(self.study.rerun_on_code_change) for job in self.list_jobs("prepare", *RUN_RULES))

    def count_runs_of_other_code(self) -> int:
        """How many runs count as finished only because the study sets `rerun_on_code_change` to false."""
        if self.study.rerun_on_code_change:
            return 0
        return sum(job.is_finished(False) and not job.is_current(True) for job in self.list_jobs(*RUN_RULES))

    def save(self, file: Path | None = None, config: Record | None = None) -> None:
        """Jobs read this, not the study file, which may be edited while they wait. `config` is for `read_plan`."""
        file = file or self.file
        jobs = {name: vars(job) | {"paths": job.paths | {"plan": str(file)}} for name, job in self.jobs.items()}
        record = {"rerun_on_code_change": self.study.rerun_on_code_change, "config": config, "jobs": jobs}
        write_record(file, record | {"data_history": self.read_data_history()})

    def describe_data(self, task: str) -> Record:
        return _merge_data_settings({name: vars(job) for name, job in self.jobs.items()}, task)

    def read_data_history(self) -> dict[str, Record]:
        """What `describe_data` returned at each earlier launch, by the digest that runs store as `data`."""
        if not self.file.exists():
            return {}
        saved = read_record(self.file)
        data_jobs = (job for job in saved["jobs"].values() if job["rule"] in ("prepare", "encode"))
        latest = {job["digests"]["settings"]: _merge_data_settings(saved["jobs"], job["key"]) for job in data_jobs}
        return saved.get("data_history", {}) | latest

    def _plan_reports(self) -> None:
        runs, audits = self.list_jobs(*RUN_RULES), self.list_jobs("audit_task")
        planned = load_configs([run.settings for run in runs])
        self.tables, self.figures = (list_report_items(directory, planned) for directory in ("tables", "figures"))
        settings = {"study": self.study.study, "note": self.study.note}
        plugin_hashes = [hash_file(Path(str(module.__file__))) for module in load_plugins(self.study.plugins)]
        styles = {name: get_plot_style(strategy.kind) for name, strategy in self.study.strategies.items()}
        inputs = [self.study.note, {run.key: run.digests["settings"] for run in runs}, plugin_hashes, styles]
        audited = [job.digests for job in audits if job.name not in self.on_request]
        for rule, rule_inputs in {"tables": inputs, "figures": inputs, "report": [inputs, audited]}.items():
            self.set_fingerprint(self.add_job(rule, "all", self.directory, settings), rule_inputs, "report")
        audit = self.add_job("audit", "all", self.directory / "audit", settings)
        self.set_fingerprint(audit, [job.digests for job in audits], "report")
        published_directory = self.directory.parent / "published" / self.study.study
        for rule, directory in {"partial": self.directory / "partial", "publish": published_directory}.items():
            self.add_job(rule, "all", directory, settings).component = "report"


def _merge_data_settings(job_records: dict[str, Record], task: str) -> Record:
    return job_records[f"prepare/{task}"]["settings"] | job_records.get(f"encode/{task}", {}).get("settings", {})


def create_empty_plan(study: StudyConfig) -> Plan:
    """A plan that reads no data and has no runs, so `publish` uses only those already published."""
    return Plan(study.model_copy(update={"tasks": {}, "backbones": {}, "grid": [], "continual": None}))


def read_plan(file: Path) -> Plan:
    """The study and the jobs as they were launched, whatever has changed since."""
    saved = read_record(file)
    study = load_study(saved["config"])
    plan = create_empty_plan(study)
    plan.study, plan.jobs = study, {name: Job(**record) for name, record in saved["jobs"].items()}
    return plan


def create_plan(study: StudyConfig, is_forced: Callable[[Job], bool] = lambda job: False) -> Plan:
    """An upgrade alone retrains nothing: a study that finished before a fix takes it up once it has to train again."""
    plan = Plan(study)
    complete_interrupted_swaps(plan.jobs.values())
    if not plan.relevant_fixes or not plan.file.exists() or plan.is_finished():
        return plan
    unfixed_plan = Plan(study, applies_fixes=False)
    is_retrained = any(map(is_forced, unfixed_plan.list_jobs("prepare", "tokenize", *SUBMITTED_RULES)))
    return unfixed_plan if unfixed_plan.is_finished() and not is_retrained else plan
