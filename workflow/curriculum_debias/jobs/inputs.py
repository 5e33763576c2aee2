"""The jobs that every study starts with: downloads, models and prepared tasks."""

import glob
from dataclasses import asdict, replace
from pathlib import Path

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.downloads import (
    get_download_name,
    get_status_path,
    is_downloaded,
    list_sources,
    needs_conversion,
)
from curriculum_debias.config.schema import StudyConfig, TaskConfig
from curriculum_debias.config.serialization import serialize_config
from curriculum_debias.config.settings import REMOTE_PREFIXES, SplitConfig
from curriculum_debias.config.split_sources import GENERATED_PREFIX, is_absent
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.code_versions import detect_spelling_index, list_code_ids
from curriculum_debias.jobs.download_checksums import count_recoveries
from curriculum_debias.jobs.job import Job
from curriculum_debias.jobs.rows import get_rows_record_path, inspect_samples, resolve_content
from curriculum_debias.storage.digests import compute_digest, hash_file_cached, hash_files
from curriculum_debias.storage.files import get_safe_file_name
from curriculum_debias.storage.records import Record
from curriculum_debias.storage.source_files import list_source_files


class InputJobs:
    def __init__(self, study: StudyConfig, applies_fixes: bool = True) -> None:
        self.study = study
        self.directory = study.results_dir.expanduser() / study.study
        self.downloads = study.downloads_dir.expanduser()
        self.pins_directory = self.directory / "jobs" / "pins"
        self.download_outputs: dict[str, str] = {}  # by the path of the downloaded file
        self.applies_fixes = applies_fixes
        self.relevant_fixes: set[str] = set()
        self.spelling_index = detect_spelling_index(self.directory)
        self.jobs: dict[str, Job] = {}
        self.splits = {name: self._describe_splits(name, task) for name, task in study.tasks.items()}
        self.models = {name: self._plan_model_download(name) for name in study.backbones}

    def add_job(self, rule: str, key: str, output: Path, settings: Record, **reads: Job) -> Job:
        root_directory = self.downloads if rule in ("download", "fetch_model") else self.directory
        paths = {
            "output": output,
            "log": root_directory / "logs" / rule / f"{key}.log",
            "work": root_directory / "jobs" / rule / key,
        }
        paths["pins"] = self.pins_directory
        read = {name: job.paths["output"] for name, job in reads.items()}
        job = Job(rule, key, settings, {name: str(path) for name, path in paths.items()} | read, component=rule)
        job.inputs = [each.last_file for each in reads.values()]
        job.plugins = self.study.plugins
        self.jobs[job.name] = job
        return job

    def set_fingerprint(self, job: Job, fingerprint_inputs: object, component: str, *upstream: Job) -> Job:
        """`fingerprint_inputs` is all that decides the job's result, apart from code."""
        job.component = component
        overrides, predefined_splits = (
            list_code_ids(component)[self.spelling_index],
            [each.digests["code"] for each in upstream],
        )
        job.digests = {
            "settings": compute_digest(fingerprint_inputs),
            "code": compute_digest([overrides, *predefined_splits]),
            "own_code": overrides,
        }
        return job

    def mark_fix(self, name: str) -> list[str]:
        """Add the result to the fingerprint of a job that a fix has changed since format 1. See `create_plan`."""
        self.relevant_fixes.add(name)
        return [name] if self.applies_fixes else []

    def _describe_splits(self, name: str, task: TaskConfig) -> dict[str, Record]:
        """Omits the optional splits whose local file is absent."""
        described: dict[str, Record] = {}
        digest_inputs: dict[str, list[object]] = {}
        contents: dict[str, Record] = {}  # of the splits that are not taken from the holdout
        task_key = name if not self.study.continual or name in self.study.continual.stream else name.rpartition(".")[0]
        for key, (role, split) in task.list_splits().items():
            if is_absent(split):
                continue
            config_key = f"tasks.{task_key}.train" if key == "train" else f"tasks.{task_key}.{role}.{key}"
            entry: Record = {}
            if key != "train" and task.holdout and split.reads_rows_of(task.train):
                file, content = described["train"]["file"], contents["train"]
            else:
                file, source = self._resolve_source(
                    replace(split, text=[split.label]) if task.image else split, config_key
                )
                content = {"source": source, "encoding": split.encoding}
                if not is_downloaded(split) and not split.source.startswith(GENERATED_PREFIX):
                    content = entry["content"] = resolve_content(self.directory, name, task, key, content)
                contents[key] = content
            described[key] = {"role": role, "file": file, "settings": serialize_config(split), **entry}
            result_config = replace(split, **content, sources=[], sha256=None, identity=None, optional=False)
            digest_inputs[key] = [role, serialize_config(result_config), task.plant and serialize_config(task.plant)]
            digest_inputs[key] += [task.holdout, *self.mark_fix("stratified_holdout")] if task.holdout else []
            digest_inputs[key] += [task.flip] if task.flip and key == "train" else []
            if split.optional and (count := count_recoveries(self.pins_directory, name, Path(file))):
                digest_inputs[key].append({"recovery_count": count})
        self._mark_row_selection(name, task, {key: described[key].get("content") for key in contents}, digest_inputs)
        described["train"]["remove_overlap"] = task.remove_overlap
        return {key: entry | {"digest": compute_digest(digest_inputs[key])} for key, entry in described.items()}

    def _mark_row_selection(
        self, name: str, task: TaskConfig, contents: dict[str, Record | None], digest_inputs: dict[str, list[object]]
    ) -> None:
        """Extend `digest_inputs` for splits whose rows differ from format 1's. Only local splits have a content."""
        samples = inspect_samples(task, {key: content for key, content in contents.items() if content})
        for key in samples["stratified"]:
            digest_inputs[key] += self.mark_fix("stratified_sample")
        # What a download overlaps with is unknown before it arrives, so the evaluation splits stand for those rows.
        unparsed = [
            digest_inputs[key] for key in contents if key != "train" and not (contents[key] and contents["train"])
        ]
        if not task.remove_overlap or not (samples["removed"] or unparsed):
            return
        # In a task that was prepared since the fix, turning on `remove_overlap` is a change of settings.
        if self.mark_fix("overlap_removal") or get_rows_record_path(self.directory, name).exists():
            digest_inputs["train"].append(
                {"removed": samples["removed"], "unparsed": sorted(map(compute_digest, unparsed))}
            )

    def _resolve_source(self, split: SplitConfig, config_key: str) -> tuple[str, str]:
        """The file to read, and what identifies its content."""
        if split.source.startswith(GENERATED_PREFIX):
            return split.source, split.source
        if is_downloaded(split):
            return self._plan_download(split, config_key)
        content = _hash_local_source(split.source, config_key)
        if split.sha256 and split.sha256.lower() != content[:64]:
            raise StudyError(f"{config_key}: the SHA-256 of {split.source} is {content[:64]}, not {split.sha256}")
        return split.source, content

    def _plan_download(self, split: SplitConfig, config_key: str) -> tuple[str, str]:
        identity, sources = split.identity or split.source, []
        for source in list_sources(split):
            paths = [path for path in (source["source"], source.get("label_source")) if path]
            identity += "".join(
                _hash_local_source(path, config_key) for path in paths if not path.startswith(REMOTE_PREFIXES)
            )
            checksum = load_catalogue()["checksums"].get(source["source"])
            sources.append({"sha256": checksum, **source} if checksum else source)
        file = self.downloads / "data" / get_download_name(split, identity)
        _verify_stored_download(split, file, config_key)
        # The output of an optional download is its status record, which is written even if the download fails.
        output = get_status_path(file) if split.optional and not file.exists() else file
        if f"download/{output.name}" not in self.jobs:
            settings = {"split": serialize_config(replace(split, sources=sources, sha256=None)), "place": config_key}
            self.add_job("download", output.name, output, settings | {"name": file.name})
        self.download_outputs[str(file)] = str(output)
        return str(file), identity

    def _plan_model_download(self, name: str) -> Job:
        backbone = self.study.backbones[name]
        local = Path(backbone.model).expanduser()
        if local.is_dir():
            key = "local-" + compute_digest(
                [hash_file_cached(file) for file in sorted(local.iterdir()) if file.is_file()]
            )
        else:
            key = f"{get_safe_file_name(backbone.model)}-{compute_digest([backbone.model, backbone.revision])[:8]}"
        generates = self.study.continual is not None
        key += "-generating" * generates  # checked against other architectures
        return self.add_job(
            "fetch_model", key, self.downloads / "models" / key, asdict(backbone) | {"generates": generates}
        )

    def plan_preparation(self, name: str) -> Job:
        if job := self.jobs.get(f"prepare/{name}"):
            return job
        task, splits = self.study.tasks[name], self.splits[name]
        rules: Record = {
            "shortcut": task.shortcut and serialize_config(task.shortcut),
            "plant": task.plant and serialize_config(task.plant),
        }
        rules |= {key: getattr(task, key) for key in ("holdout", "flip", "image", "permute") if getattr(task, key)}
        job = self.add_job("prepare", name, self.directory / "data" / name, {"splits": splits, **rules})
        files = dict.fromkeys(
            split["file"] for split in splits.values() if not split["file"].startswith(GENERATED_PREFIX)
        )
        job.inputs = [path for file in files for path in self._list_inputs(file)]
        return self.set_fingerprint(job, [{key: split["digest"] for key, split in splits.items()}, rules], "prepare")

    def _list_inputs(self, file: str) -> list[str]:
        if file in self.download_outputs:
            return [self.download_outputs[file]]
        return list(map(str, list_source_files(Path(file).expanduser())))


def _verify_stored_download(split: SplitConfig, file: Path, config_key: str) -> None:
    """Studies share downloads, so `file` may have been fetched without the checksums that this study states."""
    sources = list_sources(split)
    if file.exists() and all("sha256" in each and not needs_conversion(each, file.name) for each in sources):
        expected = [source["sha256"].lower() for source in sources]
        if (actual := hash_file_cached(file)) not in expected:
            raise StudyError(
                f"{config_key}: the stored download of {split.source} has the SHA-256 {actual}, "
                f"not {' or '.join(expected)}; correct sha256, or delete {file} to download it again"
            )


def _hash_local_source(source: str, config_key: str) -> str:
    path = Path(source).expanduser()
    if not path.exists() and not glob.has_magic(source):
        raise StudyError(f"{config_key}: no such file: {source}")
    try:
        files = list_source_files(path)
    except StudyError as error:
        raise StudyError(f"{config_key}: {error}") from error
    idx_labels = path.with_name(path.name.replace("images-idx3", "labels-idx1")) if path.is_file() else path
    return hash_files(files) + (hash_file_cached(idx_labels) if idx_labels != path and idx_labels.exists() else "")
