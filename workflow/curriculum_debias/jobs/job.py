"""One job of a study, and what it has left in its directory under `jobs/`."""

from dataclasses import dataclass, field
from pathlib import Path

from curriculum_debias.storage.records import Record, read_record

RUN_RULES = ("train", "upstream", "few_shot")  # the rules whose output is a directory with a run.json
SUBMITTED_RULES = ("score", "encode", "tune", "upstream_mtl", *RUN_RULES)  # the rules that a cluster is asked to run
RUN_FILES = ("run.json", "curve.csv", "stages.csv", "predictions.parquet")  # of the rule `train`
STREAM_RUN_FILES = ("run.json", "predictions.parquet")  # of the rules `upstream` and `few_shot`


@dataclass
class Job:
    rule: str
    key: str
    settings: Record
    paths: dict[str, str]  # `output`, `log`, `work`, and whatever it reads
    inputs: list[str] = field(default_factory=list)
    component: str = ""  # a module of `entry_points`, and for `train` the strategy's family: see `code_versions`
    digests: dict[str, str] = field(default_factory=dict)  # `settings` and `code` cover upstream jobs; `own_code` not
    plugins: list[str] = field(default_factory=list)
    sequence: str = ""  # the name of the Snakemake job that runs it, if that runs several: see `sequences`
    is_pending: bool = False  # whether the present launch has to run this member of a sequence

    @property
    def name(self) -> str:
        return f"{self.rule}/{self.key}"

    @property
    def last_file(self) -> str:
        """What a later job waits for."""
        return self.paths["output"] + "/run.json" * (self.rule in RUN_RULES)

    def list_pending_jobs(self) -> list["Job"]:
        """What is run if Snakemake starts this job."""
        return [self]

    def get_path(self, name: str) -> Path:
        return Path(self.paths[name])

    def get_paths(self) -> dict[str, Path]:
        return {name: self.get_path(name) for name in self.paths}

    def get_work_path(self, name: str) -> Path:
        return Path(self.paths["work"]) / name

    def read_state(self, name: str) -> Record | None:
        try:
            return read_record(self.get_work_path(f"{name}.json"))
        except FileNotFoundError:
            return None

    def is_current(self, rerun_on_code_change: bool) -> bool:
        """Whether the last attempt finished, with these settings and data."""
        if not self.digests:  # a download, whose name says what it holds
            return Path(self.paths["output"]).exists()
        done = self.read_state("done")
        return (
            done is not None
            and done["settings"] == self.digests["settings"]
            and (done["code"] == self.digests["code"] or not rerun_on_code_change)
            and (done["kept_weights"] or not self.settings.get("keep_weights"))
        )

    def is_finished(self, rerun_on_code_change: bool) -> bool:
        return self.is_current(rerun_on_code_change) and Path(self.last_file).exists()

    def needs_evaluation_only(self) -> bool:
        """Whether a text classifier is stored whose evaluation splits have changed, and nothing else."""
        done = self.read_state("done")
        if not done or "stored_run" not in self.paths or "network" in self.settings:
            return False
        files = [self.get_path("stored_run") / name for name in (*RUN_FILES, "model")]
        if done["settings"] == self.digests["settings"] or done["code"] != self.digests["code"]:
            return False
        is_complete = self.settings["keep_weights"] and all(map(Path.exists, files))
        return (
            is_complete and read_record(files[0])["settings"].get("training_digest") == self.settings["training_digest"]
        )
