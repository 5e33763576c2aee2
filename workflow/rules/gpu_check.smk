"""A test of the GPU, the driver and the installed packages, to run before a grid is queued."""


rule gpu_check:
    """Train, evaluate, save and resume each method, in one short job."""
    input:
        lambda wildcards: get_job("gpu_check", wildcards).inputs,
    log:
        STUDY / "logs/gpu_check/all.log",
    threads: 4
    resources:
        gpu=request_gpus("gpu_check"),
        mem_mb=lambda wildcards: max(get_cost(job.name).memory_mb for job in plan.list_jobs("train")),
        runtime=30,
    params:
        command=build_command("gpu_check"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"
