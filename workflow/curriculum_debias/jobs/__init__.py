"""From a study to its jobs: what each one needs, costs and makes, and whether it is done."""
