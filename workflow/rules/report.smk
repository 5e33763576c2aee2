"""Tables, figures and pages, from stored runs. No rule here trains."""


rule tables:
    input:
        runs=RUNS,
        changed=if_changed("tables"),
    output:
        STUDY / "tables/runs.csv",
        [STUDY / "tables/best.txt"] if plan.study.grid else [],
        list_report_files(plan.tables, "csv", "md", "tex"),
    log:
        STUDY / "logs/tables/all.log",
    localrule: True
    params:
        command=build_command("tables"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule figures:
    input:
        runs=RUNS,
        changed=if_changed("figures"),
    output:
        list_report_files(plan.figures, "png", "pdf"),
    log:
        STUDY / "logs/figures/all.log",
    localrule: True
    params:
        command=build_command("figures"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule report:
    input:
        tables=rules.tables.output,
        figures=rules.figures.output,
        audits=plan.list_outputs("audit_task"),
        changed=if_changed("report"),
    output:
        report(STUDY / "report.html", category="Report"),
    log:
        STUDY / "logs/report/all.log",
    localrule: True
    params:
        command=build_command("report"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule partial:
    """Tables, figures and report from the runs that have finished, in results/<study>/partial."""
    log:
        STUDY / "logs/partial/all.log",
    localrule: True
    params:
        command=build_command("partial"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"


rule publish:
    """Add the finished runs to results/published/<study>, and remake its tables, figures and report."""
    log:
        STUDY / "logs/publish/all.log",
    localrule: True
    params:
        command=build_command("publish"),
    conda:
        ENVIRONMENT
    shell:
        "exec {params.command}"
