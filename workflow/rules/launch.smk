"""What a launch checks, says and records before its first job. It is included after the last rule."""

from curriculum_debias.jobs.launches import record_launch
from curriculum_debias.jobs.changes import describe_retraining
from curriculum_debias.jobs.job import RUN_RULES, SUBMITTED_RULES
from curriculum_debias.jobs.ownership import check_owner, record_owner
from curriculum_debias.jobs.sequences import mark_pending_jobs
from curriculum_debias.jobs.snakemake_patches import (
    enable_resubmission_after_preemption,
    keep_existing_outputs,
    omit_gpu_options,
    wrap_dag_construction,
)


def is_side_launch():
    return bool(targets := set(workflow.dag_settings.targets)) and targets <= SIDE_TARGETS


def start_launch(build_dag):
    global plan
    try:
        if planning_error and set(workflow.dag_settings.targets) != {"publish"}:
            raise planning_error
        if not plan.applies_fixes:
            plan = create_plan(plan.study, is_forced)
        if not is_side_launch():
            check_owner(plan, STUDY_FILES)
        mark_pending_jobs(plan.jobs, plan.study.rerun_on_code_change, is_forced)
        build_dag()
        log_warnings()
    except StudyError as error:
        exit_with_error(error)
    if not is_side_launch() and not workflow.output_settings.dryrun:
        record_owner(plan, STUDY_FILES)
        record_launch(STUDY_FILES, workflow.config_settings.config_args)


def log_warnings():
    if planning_error:
        logger.warning(f"{planning_error}. Only the runs that are already published are used.")
    if kept := plan.count_runs_of_other_code():
        logger.warning(f"{kept} runs were made by other code, and are kept because rerun_on_code_change is false")
    if not plan.applies_fixes:
        logger.warning(
            f"This study finished before these fixes in CHANGELOG.md: {', '.join(sorted(plan.relevant_fixes))}. "
            "Its runs are kept until it has to train again, as with `--forcerun train`."
        )
    submitted = [get_job(job.name, job.wildcards) for job in workflow.dag.needrun_jobs() if job.name in SUBMITTED_RULES]
    runs = [run for job in submitted for run in job.list_pending_jobs() if run.rule in RUN_RULES]
    if retraining := describe_retraining(plan, runs):
        logger.warning(retraining)


def save_plans():
    if SIDE_TARGETS & set(workflow.dag_settings.targets):
        plan.save(SIDE_PLAN)
    if not is_side_launch():
        plan.save(config=config)
        os.environ[PLAN_VARIABLE] = str(plan.file)


keep_existing_outputs()
enable_resubmission_after_preemption()
for each in workflow.rules:
    if each.name in (*SUBMITTED_RULES, "gpu_check"):
        omit_gpu_options(each, request_gpus(each.name))
if workflow.is_main_process:
    wrap_dag_construction(workflow, start_launch)
