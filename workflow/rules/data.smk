"""Everything before training. It goes first, so that bad input is found before any time is spent."""

PENDING_OPTIONAL = {
    job.key: job.paths["output"] for job in plan.list_jobs("download") if job.settings["name"] != job.key
}


rule download:
    input:
        list_retry_trigger,
    output:
        DOWNLOADS / "data/{name}",
    log:
        DOWNLOADS / "logs/download/{name}.log",
    localrule: True
    priority: 2
    params:
        command=build_command("download"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule fetch_model:
    output:
        directory(DOWNLOADS / "models/{name}"),
    log:
        DOWNLOADS / "logs/fetch_model/{name}.log",
    localrule: True
    priority: 2
    params:
        command=build_command("fetch_model"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule prepare:
    """Read and check a task's files, and select each split's rows."""
    input:
        select_inputs("prepare", downloads=rules.download.output, local_files="{path}"),
    output:
        directory(STUDY / "data/{task}"),
    log:
        STUDY / "logs/prepare/{task}.log",
    localrule: True
    priority: 2
    params:
        command=build_command("prepare"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule tokenize:
    input:
        select_inputs("tokenize", data=rules.prepare.output, backbone=rules.fetch_model.output),
    output:
        STUDY / "tokens/{task}/{backbone}.safetensors",
    log:
        STUDY / "logs/tokenize/{task}/{backbone}.log",
    localrule: True
    priority: 2
    threads: 2
    params:
        command=build_command("tokenize"),
    conda:
        ENVIRONMENT
    shell:
        "RAYON_NUM_THREADS={threads} exec {params.command}"


rule data:
    """All that needs the network, and the checks on what it brought."""
    input:
        plan.list_outputs("download", "fetch_model", "prepare", "tokenize"),


rule retry_downloads:
    """Try the optional downloads that have failed again. The next launch evaluates the splits that arrived."""
    input:
        list(PENDING_OPTIONAL.values()),
