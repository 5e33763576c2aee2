"""The schema of a study file, and its completion from the catalogue."""
