"""The jobs of a grid: tokens, scores, fine-tuned runs, and the audit of each task."""

from dataclasses import replace
from itertools import product

from curriculum_debias.config.runs import RunKey, TrainJobConfig
from curriculum_debias.config.schema import TaskConfig
from curriculum_debias.config.serialization import serialize_config
from curriculum_debias.config.settings import BUILT_IN_PREFIX
from curriculum_debias.jobs.code_versions import get_strategy_id, get_train_component
from curriculum_debias.jobs.inputs import InputJobs
from curriculum_debias.jobs.job import Job
from curriculum_debias.models import check_methods
from curriculum_debias.storage.digests import compute_digest

RARE_CLASS_FIX_KINDS = (
    "curriculum_plus",
    "reversed",
    "no_sampling",
    "neither",
    "pruning",
    "random_pruning",
    "alternating",
    "random_alternating",
)
RESULT_KEYS = ("train", "method", "strategy", "auxiliary", "subsets", "plant", "data")  # of a TrainJobConfig
AUXILIARY_TRAIN = ("batch_size", "max_length", "device")


def plan_grid(plan: InputJobs) -> None:
    for each in plan.study.grid:
        for cell in product(each.tasks, each.backbones, each.methods, each.strategies, each.seeds or plan.study.seeds):
            _plan_run(plan, *cell)


def plan_audits(plan: InputJobs) -> None:
    seed = plan.study.seeds[0]
    for name in (name for name, task in plan.study.tasks.items() if plan.study.grid and not task.image):
        prepare, scores = plan.plan_preparation(name), _plan_scores(plan, name, "confidence", seed)
        settings = {"text": plan.study.tasks[name].train.text, "seed": seed}
        job = plan.add_job("audit_task", name, plan.directory / "audit" / name, settings, task=prepare, scores=scores)
        plan.set_fingerprint(
            job, [prepare.digests["settings"], scores.digests["settings"], settings], "audit_task", scores
        )


def _plan_tokenization(plan: InputJobs, task: str, backbone: str) -> Job:
    if job := plan.jobs.get(f"tokenize/{task}/{backbone}"):
        return job
    study, prepare, model = plan.study, plan.plan_preparation(task), plan.models[backbone]
    products = [each for each in study.grid if task in each.tasks and backbone in each.backbones]
    kinds = sorted({study.methods[name].kind for each in products for name in each.methods})
    check_methods(model.get_path("output"), backbone, kinds)  # the job checks a backbone that is not fetched yet
    virtual_token_count = max((study.methods[name].tokens for each in products for name in each.methods), default=0)
    settings = {
        "max_length": study.tasks[task].training.max_length,
        "virtual_tokens": virtual_token_count,
        "backbone": backbone,
    }
    output = plan.directory / "tokens" / task / f"{backbone}.safetensors"
    job = plan.add_job(
        "tokenize", f"{task}/{backbone}", output, settings | {"method_kinds": kinds}, task=prepare, backbone=model
    )
    return plan.set_fingerprint(job, [prepare.digests["settings"], model.key, settings], "tokenize", prepare)


def _plan_scores(plan: InputJobs, task: str, kind: str, seed: int) -> Job:
    """The kind `curves` is one set of shortcut scores for all seeds, which chooses the examples of the loss curves."""
    seed = 0 if kind == "curves" else seed
    key = f"{task}/{kind}/seed{seed}"
    if job := plan.jobs.get(f"score/{key}"):
        return job
    prepare, output = plan.plan_preparation(task), plan.directory / "scores" / f"{key}.parquet"
    data = plan.splits[task]["train"]["digest"]
    if kind in ("shortcut", "curves"):
        job = plan.add_job("score", key, output, {"kind": "shortcut", "seed": seed}, task=prepare)
        fixes = plan.mark_fix("shortcut_features") if kind == "shortcut" else []
        return plan.set_fingerprint(job, [data, job.settings, *fixes], "score_shortcut", prepare)
    auxiliary, training = plan.study.auxiliary, plan.study.tasks[task].training
    train = {name: getattr(training, name) for name in AUXILIARY_TRAIN}
    train["precision"] = "fp32" if training.precision == "fp32" else "auto"
    settings = {"kind": kind, "seed": seed, **serialize_config(auxiliary), "train": train}
    tokens, model = _plan_tokenization(plan, task, auxiliary.backbone), plan.models[auxiliary.backbone]
    base_scores = {"scores": _plan_scores(plan, task, "confidence", seed)} if kind == "experts" else {}
    job = plan.add_job("score", key, output, settings, task=prepare, tokens=tokens, backbone=model, **base_scores)
    return plan.set_fingerprint(job, [data, model.key, settings], "score", tokens)


def _get_subset_rule(task: TaskConfig) -> str:
    """What tells the biased training examples from the unbiased ones."""
    if task.plant or task.shortcut:
        return task.shortcut.rule if task.shortcut and not task.plant else "planted"
    return "none" if task.image or task.training.forgetting else "scores"


def _choose_subset_scores(plan: InputJobs, task: str) -> str:
    """All runs of a task use one kind. Those of release 0.3.0, which had no `curves` job, used the auxiliary model."""
    jobs_directory = plan.directory / "jobs"
    has_runs, has_curves = ((jobs_directory / path).exists() for path in (f"train/{task}", f"score/{task}/curves"))
    return "confidence" if has_runs and not has_curves else "curves"


def _plan_run(plan: InputJobs, task: str, backbone: str, method: str, strategy: str, seed: int) -> Job:
    key = f"{task}/{backbone}/{method}/{strategy}/seed{seed}"
    if job := plan.jobs.get(f"train/{key}"):
        return job
    study, definition = plan.study, plan.study.tasks[task]
    strategy_config, subsets = study.strategies[strategy], _get_subset_rule(definition)
    kinds = [
        "confidence" if strategy_config.scores == "forgetting" else strategy_config.scores,
        _choose_subset_scores(plan, task) if subsets == "scores" else None,
    ]
    scores = {
        kind: _plan_run(plan, task, backbone, method, "vanilla", seed)
        if kind == "own_forgetting"
        else _plan_scores(plan, task, kind, seed)
        for kind in filter(None, kinds)
    }
    prepare, model = plan.plan_preparation(task), plan.models[backbone]
    tokens = {} if definition.image else {"tokens": _plan_tokenization(plan, task, backbone)}
    splits = {name: entry for name, entry in definition.list_splits().items() if name != "train"}
    config = TrainJobConfig(
        cell=RunKey(task, backbone, method, strategy, seed),
        train=definition.training,
        method=study.methods[method],
        strategy=strategy_config,
        auxiliary=study.auxiliary if scores.keys() & {"confidence", "experts"} else None,
        subsets=subsets,
        plant=definition.plant,
        data=prepare.digests["settings"],
        text=definition.train.text,
        label_column=definition.train.label,
        label_mapping=definition.train.labels or None,
        roles={name: role for name, (role, _) in splits.items()},
        has_groups=any(split.group for _, split in splits.values()),
        keep_weights=study.keep_weights,
        flip=definition.flip,
        permute=definition.permute,
        study_train=study.train if definition.training != study.train else None,
        network=study.backbones[backbone].model.removeprefix(BUILT_IN_PREFIX) if definition.image else None,
    )
    fixes = plan.mark_fix("rare_classes") if strategy_config.kind in RARE_CLASS_FIX_KINDS else []

    def list_fingerprint_inputs(config: TrainJobConfig, score_digests: list[str]) -> list[object]:
        stored = serialize_config(config)
        result_settings = {name: stored[name] for name in RESULT_KEYS}
        return [result_settings, seed, model.key, get_strategy_id(strategy_config.kind), score_digests, *fixes]

    training_data = compute_digest([plan.splits[task]["train"]["digest"], prepare.settings | {"splits": None}])
    training_scores = [each.settings.get("training_digest", each.digests["settings"]) for each in scores.values()]
    training_digest = compute_digest(list_fingerprint_inputs(replace(config, data=training_data), training_scores))
    settings = serialize_config(replace(config, training_digest=training_digest))
    job = plan.add_job(
        "train", key, plan.directory / "runs" / key, settings, task=prepare, backbone=model, **tokens, **scores
    )
    job.paths["stored_run"] = job.paths["output"]  # while the job runs, its `output` is a temporary directory
    if study.tensorboard:
        job.paths["tensorboard"] = str(plan.directory / "tensorboard" / key)
    fingerprint_inputs = list_fingerprint_inputs(config, [each.digests["settings"] for each in scores.values()])
    upstream = tokens.get("tokens", prepare), *scores.values()
    return plan.set_fingerprint(job, fingerprint_inputs, get_train_component(strategy_config.kind), *upstream)
