"""`run`: Snakemake on the packaged workflow."""

import os
import re
import shlex
import sys
from itertools import pairwise, takewhile
from pathlib import Path

from curriculum_debias.config.study_file import read_study_file
from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.launches import get_default_study
from curriculum_debias.storage.paths import PROJECT, resolve_config_path

EXECUTOR_OPTIONS = ("--profile", "--executor", "-e")
YAML_SUFFIXES = (".yaml", ".yml")


def run_workflow(arguments: list[str]) -> None:
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *build_snakemake_arguments(arguments)])


def build_snakemake_arguments(arguments: list[str]) -> list[str]:
    """The shipped studies and the Slurm profile have their names from a checkout, unless local ones exist."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if words and words[0].endswith(YAML_SUFFIXES):
        words = [*words[1:], "--configfile", words[0]]
    if nested := next(
        (word for word in words if re.match(r"(train|auxiliary|tasks|methods|strategies)\.\w+.*=", word)), ""
    ):
        raise StudyError(f"--config {nested}: write a nested key as in 'train={{stages: 2}}'")
    words = _add_default_study(_move_targets_first(words))
    for option, value in pairwise(words):
        if option == "--configfile":
            read_study_file(Path(resolve_config_path(value)))  # Snakemake would answer a bad one with a traceback
    if ("--profile", "slurm") in pairwise(words) and not Path("slurm", "config.yaml").exists():
        words[words.index("--profile") + 1] = str(PROJECT / "config" / "slurm")
        if not {"--configfile", "--configfiles"} & set(words):
            words += ["--configfile", "config/paper.yaml"]
    chooses_cores = any(
        word in EXECUTOR_OPTIONS or word.startswith(("-c", "--cores", "-j", "--jobs")) for word in words
    )
    cores = [] if chooses_cores else ["--cores", "all"]
    return [*cores, "--snakefile", str(PROJECT / "Snakefile"), *map(resolve_config_path, words)]


def _add_default_study(words: list[str]) -> list[str]:
    """A profile may name a study, and `--directory` has its own last launch."""
    if {"--configfile", "--configfiles", "--profile", "--directory", "-d", "--version", "--help", "-h"} & set(words):
        return words
    study_files, overrides = get_default_study()
    print(f"Study: {shlex.join([*study_files, *overrides])}", file=sys.stderr, flush=True)
    if index := next((index for index, word in enumerate(words, 1) if word in ("--config", "-C")), 0):
        words = [*words[:index], *(each for each in overrides if each not in words), *words[index:]]
    elif overrides:
        words = [*words, "--config", *overrides]
    return [*words, "--configfile", *study_files]


def _move_targets_first(words: list[str]) -> list[str]:
    """Snakemake would take a target that follows the study's file for one more such file."""
    if "--configfile" not in words:
        return words
    start = words.index("--configfile") + 2
    targets = list(takewhile(lambda word: word.isidentifier() and not Path(word).is_file(), words[start:]))
    return [*targets, *words[:start], *words[start + len(targets) :]]
