"""The jobs of a continual study: each task's encoding, learning rate tuning, and the upstream and few-shot runs."""

from itertools import product

from curriculum_debias.config.schema import CROSSFIT_SEEDS, ContinualConfig, TuningConfig
from curriculum_debias.config.serialization import serialize_config
from curriculum_debias.config.settings import MULTITASK_METHOD, SINGLE_TASK_METHODS, get_method_family
from curriculum_debias.jobs.inputs import InputJobs
from curriculum_debias.jobs.job import Job
from curriculum_debias.storage.records import Record

TUNED_METHODS = {"adapter": "adapter_single", "bihnet": "bihnet_single", "full": "full_sequential"}  # by family


class StreamPlanner:
    def __init__(self, plan: InputJobs, continual: ContinualConfig) -> None:
        self.plan, self.continual, self.backbone = plan, continual, plan.models[continual.backbone]

    def plan_runs(self) -> None:
        continual = self.continual
        for method, seed in product(continual.methods, self.plan.study.seeds):
            upstream_runs = self._plan_upstream_runs(method, seed)
            if method in SINGLE_TASK_METHODS:
                seen_counts = [0]
            else:
                seen_counts = list(upstream_runs) if method in continual.traced else [len(continual.stream)]
            for seen, task, draw in product(seen_counts, continual.few_shot, range(continual.draws)):
                name, sequence_key = f"{task}.{draw}", f"{method}/seed{seed}/after{seen}"
                cell = {"rule": "few_shot", "method": method, "seed": seed, "task": task, "seen": seen, "draw": draw}
                config: Record = {"cell": cell, "trained": [name], "scored": [name]}
                config |= {"shots": continual.shots, "steps": continual.few_shot_steps}
                self._plan_run(f"{sequence_key}/{name}", f"few_shot/{sequence_key}", config, upstream_runs.get(seen))

    def _plan_upstream_runs(self, method: str, seed: int) -> dict[int, Job]:
        """By the number of upstream tasks seen."""
        stream, key, runs = self.continual.stream, f"{method}/seed{seed}", dict[int, Job]()
        for seen, task in enumerate(stream, 1):
            cell = {"rule": "upstream", "method": method, "seed": seed, "task": task, "seen": seen}
            if method != MULTITASK_METHOD:
                scored, earlier = (
                    ([task], None) if method in SINGLE_TASK_METHODS else (stream[:seen], runs.get(seen - 1))
                )
                config = {"cell": cell, "trained": [task], "scored": scored}
                runs[seen] = self._plan_run(f"{key}/{task}", f"upstream/{key}", config, earlier)
            elif seen == len(stream):
                config = {"cell": cell, "trained": stream, "scored": stream}
                runs[seen] = self._plan_run(f"{key}/all", f"upstream_mtl/seed{seed}", config, None)
        return runs

    def _plan_run(self, key: str, sequence: str, config: Record, earlier: Job | None) -> Job:
        rule, inputs = config["cell"]["rule"], self._plan_encodings(config["scored"])
        config |= self._describe_training(config["trained"][0], inputs)
        if self.continual.tuning:
            inputs["tuning"] = self._plan_tuning(get_method_family(config["cell"]["method"]), self.continual.tuning)
            config["tuning"] = inputs["tuning"].digests["settings"]
        inputs |= {"earlier": earlier} if earlier else {}
        output = self.plan.directory / "runs" / rule / key
        job = self.plan.add_job(rule, key, output, config, backbone=self.backbone, **inputs)
        job.sequence, earlier_digest = sequence, earlier and earlier.digests["settings"]
        self.plan.set_fingerprint(job, [config, self.backbone.key, earlier_digest], "learn", *inputs.values())
        if earlier:
            config["earlier"] = earlier_digest
        return job

    def _plan_tuning(self, family: str, tuning: TuningConfig) -> Job:
        if job := self.plan.jobs.get(f"tune/{family}"):
            return job
        inputs, base_rate = self._plan_encodings(tuning.tasks), getattr(self.continual.model, f"{family}_rate")
        config = self._describe_training(tuning.tasks[0], inputs) | {
            "method": TUNED_METHODS[family],
            "tasks": tuning.tasks,
            "learning_rates": sorted({float(f"{base_rate * multiplier:.6g}") for multiplier in tuning.multipliers}),
            "shots": self.continual.shots,
            "steps": self.continual.few_shot_steps,
        }
        output = self.plan.directory / "tuning" / f"{family}.json"
        job = self.plan.add_job("tune", family, output, config, backbone=self.backbone, **inputs)
        return self.plan.set_fingerprint(job, [config, self.backbone.key], "tune", *inputs.values())

    def _describe_training(self, task: str, encodings: dict[str, Job]) -> Record:
        return {
            "train": serialize_config(self.plan.study.tasks[task].training),
            "model": serialize_config(self.continual.model),
            "data": {job.key: job.digests["settings"] for job in encodings.values()},
        }

    def _plan_encodings(self, tasks: list[str]) -> dict[str, Job]:
        return {f"encoded/{task}": self.plan.jobs.get(f"encode/{task}") or self._plan_encoding(task) for task in tasks}

    def _plan_encoding(self, task: str) -> Job:
        continual, preparation, definition = (
            self.continual,
            self.plan.plan_preparation(task),
            self.plan.study.tasks[task],
        )
        config: Record = {
            "question": definition.question,
            "frozen_encoder": not continual.model.encoder,
            "backbone": continual.backbone,
            "train": {name: getattr(definition.training, name) for name in ("max_length", "device", "precision")},
        }
        draw = None if task in continual.stream else int(task.rpartition(".")[2])
        if continual.sampling == "crossfit":
            seeds = CROSSFIT_SEEDS if draw is None else [CROSSFIT_SEEDS[draw]]
            config |= {"shots": continual.shots, "crossfit_seeds": seeds}
        elif draw is not None:
            config |= {"shots": continual.shots, "draw": draw}
        output = self.plan.directory / "encoded" / f"{task}.safetensors"
        job = self.plan.add_job("encode", task, output, config, task=preparation, backbone=self.backbone)
        job.sequence, fingerprint_inputs = "encode/_all", [preparation.digests["settings"], self.backbone.key, config]
        return self.plan.set_fingerprint(job, fingerprint_inputs, "encode", preparation)
