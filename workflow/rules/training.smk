"""The rules that train, and the only ones that a cluster is asked to run."""

from curriculum_debias.jobs.job import RUN_FILES, STREAM_RUN_FILES

SCORES = STUDY / "scores/{task}/{kind}/seed{seed}.parquet"
RUN = STUDY / "runs/{task}/{backbone}/{method}/{strategy}/seed{seed}"
RUNS = [f"{run}/{file}" for run in plan.list_outputs("train") for file in RUN_FILES]
RUNS += [f"{run}/{file}" for run in plan.list_outputs("upstream", "few_shot") for file in STREAM_RUN_FILES]


rule score:
    """One kind of bias scores for a task's training examples. The kind `experts` starts from `confidence`."""
    input:
        select_inputs(
            "score",
            data=rules.prepare.output,
            tokens=rules.tokenize.output,
            auxiliary_backbone=rules.fetch_model.output,
            confidence_scores=SCORES,
        ),
    output:
        SCORES,
    log:
        STUDY / "logs/score/{task}/{kind}/seed{seed}.log",
    priority: 1
    threads: request_threads("score")
    resources:
        **request_resources("score"),
    params:
        command=build_command("score"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule train:
    """Fine-tune and evaluate one run. `model/` is not a declared output, because users may delete weights."""
    input:
        select_inputs(
            "train",
            data=rules.prepare.output,
            tokens=rules.tokenize.output,
            backbone=rules.fetch_model.output,
            scores=SCORES,
            vanilla_run=RUN / "run.json",
        ),
    output:
        [RUN / file for file in RUN_FILES],
    log:
        STUDY / "logs/train/{task}/{backbone}/{method}/{strategy}/seed{seed}.log",
    threads: request_threads("train")
    resources:
        **request_resources("train"),
    params:
        command=build_command("train"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule scores:
    input:
        list_score_files,


rule runs:
    input:
        RUNS,
