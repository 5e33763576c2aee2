# Snakemake reads this on every call. Each job records what its result was made from, and only when it is whole,
# so Snakemake's own records, which a fresh checkout lacks, are not asked. See docs/workflow.md.
rerun-triggers: mtime
ignore-incomplete: true
scheduler: greedy
