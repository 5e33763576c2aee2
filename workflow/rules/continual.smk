"""The rules of a continual study. A cluster is asked to run them.

Except for `tune`, each job is a sequence: one process runs its members in order, and skips those that are current.
`state.safetensors` is not a declared output, because users may delete it.
"""

ENCODED_TASK = STUDY / "encoded/{task}.safetensors"
EPISODES = [task for task in plan.study.tasks if task not in plan.study.continual.stream]


def list_run_files(directory, names):
    return [STUDY / directory / name / file for name in names for file in STREAM_RUN_FILES]


rule encode:
    """Tokenize every task, and compute its contexts and a frozen encoder's states."""
    input:
        select_inputs("encode", data=rules.prepare.output, backbone=rules.fetch_model.output),
    output:
        plan.list_outputs("encode"),
    log:
        STUDY / "logs/encode/_all.log",
    threads: request_threads("encode")
    resources:
        **request_resources("encode"),
    params:
        command=build_command("encode"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule tune:
    """Select the learning rate of one family of methods."""
    input:
        select_inputs("tune", backbone=rules.fetch_model.output, encoded_tasks=ENCODED_TASK),
    output:
        STUDY / "tuning/{name}.json",
    log:
        STUDY / "logs/tune/{name}.log",
    threads: request_threads("tune")
    resources:
        **request_resources("tune"),
    params:
        command=build_command("tune"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule upstream:
    """Learn the tasks of the stream in order."""
    input:
        select_inputs(
            "upstream",
            backbone=rules.fetch_model.output,
            encoded_tasks=ENCODED_TASK,
            learning_rate=rules.tune.output,
        ),
    output:
        list_run_files("runs/upstream/{method}/seed{seed}", plan.study.continual.stream),
    log:
        STUDY / "logs/upstream/{method}/seed{seed}.log",
    wildcard_constraints:
        method=r"(?!bihnet_mtl/)\w+",
    threads: request_threads("upstream")
    resources:
        **request_resources("upstream"),
    params:
        command=build_command("upstream"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule upstream_mtl:
    """Learn all tasks of the stream jointly."""
    input:
        select_inputs(
            "upstream_mtl",
            backbone=rules.fetch_model.output,
            encoded_tasks=ENCODED_TASK,
            learning_rate=rules.tune.output,
        ),
    output:
        list_run_files("runs/upstream/bihnet_mtl/seed{seed}", ["all"]),
    log:
        STUDY / "logs/upstream_mtl/seed{seed}.log",
    threads: request_threads("upstream_mtl")
    resources:
        **request_resources("upstream_mtl"),
    params:
        command=build_command("upstream_mtl"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule few_shot:
    """Learn every draw of every few-shot task, each from the state after `seen` upstream tasks."""
    input:
        select_inputs(
            "few_shot",
            backbone=rules.fetch_model.output,
            encoded_tasks=ENCODED_TASK,
            learning_rate=rules.tune.output,
            upstream_run=STUDY / "runs/upstream/{run}/run.json",
        ),
    output:
        list_run_files("runs/few_shot/{method}/seed{seed}/after{seen}", EPISODES),
    log:
        STUDY / "logs/few_shot/{method}/seed{seed}/after{seen}.log",
    threads: request_threads("few_shot")
    resources:
        **request_resources("few_shot"),
    params:
        command=build_command("few_shot"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"
