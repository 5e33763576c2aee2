"""The `gpu_check` job. It holds the jobs of a miniature study with this study's backbones, methods and settings."""

from dataclasses import asdict

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.schema import StudyConfig
from curriculum_debias.config.settings import BUILT_IN_PREFIX, RATE_SEPARATOR, MethodConfig
from curriculum_debias.config.study import load_study
from curriculum_debias.jobs.grid import plan_grid
from curriculum_debias.jobs.inputs import InputJobs
from curriculum_debias.storage.records import Record

STAGE_COUNT, STEPS_PER_STAGE = 2, 6
DEV_ROW_COUNT = 64
VIRTUAL_TOKEN_COUNT = 4  # of the methods that the grid does not use, so that any auxiliary backbone has room
INHERITED_TRAIN_KEYS = ("batch_size", "max_length", "precision", "compile", "optimizer")


def plan_gpu_check(plan: InputJobs) -> None:
    if plan.study.continual:
        return
    check_plan = InputJobs(_create_check_study(plan.study))
    plan_grid(check_plan)
    settings = {
        "train": {"device": check_plan.study.train.device},
        "jobs": [vars(job) for job in check_plan.jobs.values() if job.rule != "fetch_model"],
    }
    job = plan.add_job("gpu_check", "all", check_plan.directory, settings)
    job.inputs = [model.last_file for model in check_plan.models.values()]


def _create_check_study(study: StudyConfig) -> StudyConfig:
    """Each kind of method on the auxiliary backbone, then each pair of text backbone and method in the grid."""
    backbones = {
        name: asdict(each) for name, each in study.backbones.items() if not each.model.startswith(BUILT_IN_PREFIX)
    }
    methods = {
        kind: {"tokens": VIRTUAL_TOKEN_COUNT} if "tokens" in defaults else {}
        for kind, defaults in load_catalogue()["methods"].items()
    }
    pairs = [(study.auxiliary.backbone, kind) for kind in methods]
    methods |= {_remove_rate(name): _describe_method(method) for name, method in study.methods.items()}
    pairs += [
        (backbone, _remove_rate(method))
        for each in study.grid
        for backbone in each.backbones
        for method in each.methods
    ]
    train = {key: getattr(study.train, key) for key in INHERITED_TRAIN_KEYS}
    train |= {"stages": STAGE_COUNT, "curve_points": 1, "device": "cpu" if study.train.device == "cpu" else "cuda"}
    task = {
        "text": "review",
        "label": "label",
        "plant": {},
        "train": {"source": "generated:train", "rows": STEPS_PER_STAGE * max(study.train.batch_size, 8)},
        "id": {"dev": {"source": "generated:dev", "rows": DEV_ROW_COUNT}},
    }
    return load_study(
        {
            "study": "gpu_check",
            "results_dir": study.results_dir / study.study / "jobs" / "scratch",
            "downloads_dir": study.downloads_dir,
            "seeds": [1],
            "tasks": {"generated": task},
            "backbones": backbones,
            "methods": methods,
            "auxiliary": asdict(study.auxiliary) | {"epochs": 1},
            "train": train,
            "grid": [
                {"tasks": "generated", "backbones": backbone, "methods": method, "strategies": "curriculum"}
                for backbone, method in dict.fromkeys(pairs)
                if backbone in backbones
            ],
        }
    )


def _remove_rate(method_name: str) -> str:
    return method_name.partition(RATE_SEPARATOR)[0]


def _describe_method(method: MethodConfig) -> Record:
    return {"base": method.kind} | {key: getattr(method, key) for key in load_catalogue()["methods"][method.kind]}
