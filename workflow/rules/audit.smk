"""Diagnostics of each task's data, from the auxiliary model alone."""


rule audit_task:
    input:
        select_inputs("audit_task", data=rules.prepare.output, scores=rules.score.output),
    output:
        directory(STUDY / "audit/{task}"),
    log:
        STUDY / "logs/audit_task/{task}.log",
    wildcard_constraints:
        task=rf"(?!report\.html$){NAME}",
    localrule: True
    params:
        command=build_command("audit_task"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule audit:
    """Shortcuts, likely label errors and duplicates, in results/<study>/audit."""
    input:
        [job.paths["output"] for job in plan.list_jobs("audit_task")],
        if_changed("audit"),
    output:
        STUDY / "audit/report.html",
    log:
        STUDY / "logs/audit/all.log",
    localrule: True
    params:
        command=build_command("audit"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"
