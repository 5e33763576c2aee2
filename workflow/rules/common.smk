"""The functions by which a rule takes its inputs, resources and command from the plan."""

import html
import re
import shlex
import time
from functools import cache

from curriculum_debias.jobs.resources import estimate_cost
from curriculum_debias.storage.paths import link_package

IN_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
PYTHON = ["env", f"PYTHONPATH={link_package()}", "python" if IN_CONDA else sys.executable]
# `partial` and `publish` may be called while the study runs, so they leave its plan alone.
SIDE_TARGETS, SIDE_PLAN = {"partial", "publish"}, STUDY / "jobs/side/plan.json"
EARLY_WARNING = "'--signal=URG@60'"  # a checkpoint one minute before the time limit

# Newer than any result. It is an input of just the jobs whose settings, data or code have changed.
CHANGED = Path(".snakemake/settings-data-or-code-changed")
if workflow.is_main_process:
    CHANGED.parent.mkdir(exist_ok=True)
    CHANGED.write_text(str(time.time()))

NAME = r"[^/.][^/]*"  # a leading dot marks a temporary file


wildcard_constraints:
    task=NAME,
    backbone=NAME,
    method=NAME,
    strategy=NAME,
    kind=NAME,
    name=NAME,
    seed=r"\d+",


def get_job(rule, wildcards):
    """A job's name is the path of its log under logs/."""
    return find_job(get_log_pattern(rule).format_map(dict(wildcards.items())))


def find_job(name):
    if not (job := plan.sequences.get(name) or plan.jobs.get(name)):
        raise StudyError(f"the study has no job {name}")
    return job


@cache
def get_log_pattern(rule):
    return rule + getattr(rules, rule).log[0].rpartition(f"logs/{rule}")[2].removesuffix(".log")


def select_inputs(rule, **patterns):
    """Named inputs: for each pattern, the files of that form that the job reads. A pattern may be a rule's output.

    Fingerprints decide what reruns, not file times: a current job ignores the age of its inputs, and their absence.
    """
    expressions = {name: compile_patterns(pattern) for name, pattern in patterns.items()}

    def get_inputs(wildcards):
        job, inputs = get_job(rule, wildcards), {name: [] for name in patterns}
        is_current = job.is_current(plan.study.rerun_on_code_change)
        lacks_outputs = job.name not in plan.sequences and not has_all_outputs(rule, wildcards)
        will_run = not is_current or is_forced(job) or lacks_outputs
        for path in job.inputs:
            name = next(name for name, expression in expressions.items() if expression.fullmatch(path))
            if will_run or os.path.exists(path):
                inputs[name].append(path if will_run else ancient(path))
        return inputs if is_current else inputs | {"changed": CHANGED}

    return unpack(get_inputs)


def compile_patterns(patterns):
    escaped = (re.escape(str(pattern)) for pattern in (patterns if isinstance(patterns, list) else [patterns]))
    return re.compile("|".join(re.sub(r"\\{\w+\\}", ".+", pattern) for pattern in escaped))


def is_forced(job):
    settings = workflow.dag_settings
    forced = [str(each) for each in (*settings.forcerun, *(settings.targets if settings.forcetargets else ()))]
    is_named = any(Path(job.paths["output"]) in (Path(each), Path(each).parent) for each in forced)
    return settings.forceall or job.rule in forced or is_named


def has_all_outputs(rule, wildcards):
    return all(os.path.exists(pattern.format(**wildcards)) for pattern in getattr(rules, rule).output)


def if_changed(rule):
    return [] if plan.jobs[f"{rule}/all"].is_current(rerun_on_code_change=True) else [CHANGED]


def list_score_files(wildcards):
    """Where only the curves need scores, asking for `scores` also gives the auxiliary model's, as for the audit."""
    optional_jobs = [job for job in plan.list_jobs("score") if job.name in plan.on_request]
    added_jobs = [job for job in optional_jobs if f"score/{job.key.partition('/')[0]}/curves/seed0" in plan.jobs]
    return [*plan.list_outputs("score"), *(job.paths["output"] for job in added_jobs)]


def list_report_files(items, *suffixes):
    """Each table's or figure's files. `snakemake --report` shows the first, and reads its caption from a file."""
    files = []
    for item in items:
        caption_file = (CHANGED.parent / "captions" / f"{item.name}.rst").resolve()
        if workflow.is_main_process:
            caption = html.escape(" ".join(item.caption.split())).replace("{", "&#123;")  # the file is a Jinja template
            caption_file.parent.mkdir(exist_ok=True)
            caption_file.write_text(f".. raw:: html\n\n   <p>{caption}</p>\n", encoding="utf-8")
        first, *others = (STUDY / item.directory / f"{item.name}.{suffix}" for suffix in suffixes)
        # Snakemake reads braces in a label as a wildcard, and has no escape for them.
        labels = {"name": item.name, "title": item.title.replace("{", "(").replace("}", ")")}
        files += [report(first, caption=str(caption_file), category=item.directory.title(), labels=labels), *others]
    return files


def list_retry_trigger(wildcards):
    is_retried = wildcards.name in PENDING_OPTIONAL and "retry_downloads" in workflow.dag_settings.targets
    return [CHANGED] if is_retried else []


@cache
def get_cost(job_name):
    return estimate_cost(find_job(job_name), plan.study)


def request_threads(rule):
    return lambda wildcards: get_cost(get_job(rule, wildcards).name).threads


def request_gpus(rule):
    """The shortcut-only model has no `train` settings, and needs no GPU."""
    return lambda wildcards: int(get_job(rule, wildcards).settings.get("train", {}).get("device", "cpu") != "cpu")


def request_resources(rule):
    """From the job's estimated cost. A retry gets more memory and time."""

    def get_memory(wildcards, attempt):
        return get_cost(get_job(rule, wildcards).name).memory_mb * attempt

    def get_runtime(wildcards, attempt):
        cost = get_cost(get_job(rule, wildcards).name)
        return cost.get_time_limit_minutes(bool(request_gpus(rule)(wildcards)), attempt)

    return {"gpu": request_gpus(rule), "mem_mb": get_memory, "runtime": get_runtime, "slurm_extra": EARLY_WARNING}


def build_command(rule):
    """It runs the job's module in `curriculum_debias.entry_points`, with the settings that were saved at launch."""

    def get_command(wildcards, resources):
        plan_file = SIDE_PLAN if rule in SIDE_TARGETS else plan.file
        words = [*PYTHON, "-P", "-m", "curriculum_debias.jobs.execute", str(plan_file), get_job(rule, wildcards).name]
        gpu_count = resources.get("gpu", 0) if workflow.remote_exec else 0
        return shlex.join([*words, "--gpus", str(gpu_count)] if gpu_count else words)

    return get_command
