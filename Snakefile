# download -> prepare -> tokenize -> score -> train -> tables, figures -> report
#
# downloads/{data,models}/                         shared by all studies
# results/<study>/
#     data/<task>/                                 prepared examples
#     tokens/<task>/<backbone>.safetensors
#     scores/<task>/<kind>/seed<k>.parquet
#     runs/<task>/<backbone>/<method>/<strategy>/seed<k>/
#     encoded/<task>.safetensors                   a continual study has these, and runs/{upstream,few_shot}/
#     audit/<task>/
#     tables/  figures/  report.html
#     logs/<rule>/...                              laid out like the results
#     jobs/<rule>/...                              checkpoints, locks, and what each result was made from


include: "workflow/rules/study.smk"
include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/audit.smk"
include: "workflow/rules/gpu_check.smk"
include: "workflow/rules/report.smk"


if plan.study.continual:

    include: "workflow/rules/continual.smk"


include: "workflow/rules/launch.smk"


onstart:
    save_plans()


onsuccess:
    if not set(workflow.dag_settings.targets) - {"all", "report"}:
        print(f"The report is {rules.report.output[0]}", file=sys.stderr)
        if (plan.directory / "best").is_dir():
            reason = (plan.directory / "tables/best.txt").read_text("utf-8")
            print(f"The best model is {plan.directory / 'best'}. {reason}", end="", file=sys.stderr)
    elif "audit" in workflow.dag_settings.targets:
        print(f"The audit is {rules.audit.output[0]}", file=sys.stderr)


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.tables.output,
        rules.figures.output,
        RUNS,
