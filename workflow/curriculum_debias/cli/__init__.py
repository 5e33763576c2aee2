"""The `curriculum-debias` command."""

import argparse
import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from curriculum_debias.errors import StudyError
from curriculum_debias.jobs.startup import pause_garbage_collection
lazy from curriculum_debias.cli.evaluate import evaluate_file
lazy from curriculum_debias.cli.export import export_model
lazy from curriculum_debias.cli.init import init_study
lazy from curriculum_debias.cli.inspect import inspect_file
lazy from curriculum_debias.cli.predict import predict_file
lazy from curriculum_debias.cli.run import run_workflow
lazy from curriculum_debias.cli.status import print_status

SOURCE = "a file, a directory of shards, a quoted glob, a URL or hf://datasets/OWNER/NAME@REVISION/FILE"
RUN_HELP = "results/STUDY/best, another finished run, or an exported model"
LABELS_HELP = "rename a label; RAW= drops it"
MERGE_HELP = "the file's label NAME is correct for any of these training labels"
GROUP_HELP = "also report accuracy for each value of this column"


class _StoreOnce(argparse.Action):
    """argparse would keep the last value of a repeated option, and drop the others."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} takes one value, and was given more than once")
        setattr(namespace, self.dest, values)


class _AddOodOption(argparse.Action):
    """`--ood NAME=FILE` starts an item of `ood`, and each `--ood-KEY` after it sets KEY in that item."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        if not (key := self.option_strings[0].removeprefix("--ood").removeprefix("-")):
            namespace.ood = [*namespace.ood, (values[0], {"source": values[1]})]
            return
        if not namespace.ood:
            parser.error(f"{option_string} must follow the --ood that it applies to")
        name, options = namespace.ood[-1]
        if key in ("label", "group") and key in options:
            parser.error(f"{option_string} takes one value, and was given more than once for {name}")
        options[key] = values if key in ("label", "group") else [*options.get(key, []), values]


def _parse_pair(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals or not name:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {argument!r}")
    return name, value


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "curriculum-debias",
        description="Find out whether a fine-tuned classifier leans on shortcuts, and train one that leans less.",
        epilog="example: curriculum-debias init --train reviews.csv --text review --label stars > study.yaml",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  curriculum-debias {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    columns = "--text review --label stars"
    inspect_parser = command("inspect", "show what is read from a file, as JSON", f"reviews.csv {columns}")
    inspect_parser.add_argument("source", metavar="FILE", help=SOURCE)

    init_parser = command(
        "init", "print a study that suits your files and this machine", f"--train a.csv {columns} > study.yaml"
    )
    init_parser.add_argument("--train", metavar="FILE", action=_StoreOnce, required=True, help=SOURCE)
    init_parser.add_argument(
        "--dev",
        metavar="FILE",
        action=_StoreOnce,
        help="drawn like the training file (default: a part of it, held out)",
    )
    init_parser.add_argument(
        "--ood",
        metavar="NAME=FILE",
        type=_parse_pair,
        action=_AddOodOption,
        default=[],
        help="where shortcuts fail; repeatable",
    )
    ood_options = init_parser.add_argument_group("options for the preceding --ood file, where it differs from training")
    add_ood_option = partial(ood_options.add_argument, dest="ood", action=_AddOodOption)
    add_ood_option("--ood-text", metavar="COLUMN", help="give it twice for pairs")
    add_ood_option("--ood-label", metavar="COLUMN")
    add_ood_option("--ood-labels", metavar="RAW=NAME", type=_parse_pair, help=LABELS_HELP)
    add_ood_option("--ood-merge", metavar="NAME=LABEL,LABEL", type=_parse_pair, help=MERGE_HELP)
    add_ood_option("--ood-group", metavar="COLUMN", help=GROUP_HELP)
    init_parser.add_argument(
        "--backbone", metavar="MODEL", action=_StoreOnce, help="a Hub id or a directory (default: by this machine)"
    )

    for each in (inspect_parser, init_parser):
        each.add_argument("--text", metavar="COLUMN", action="append", required=True, help="give it twice for pairs")
        each.add_argument("--label", metavar="COLUMN", action=_StoreOnce, required=True)

    run_parser = command(
        "run", "run a study in this directory; every argument goes to snakemake", "--configfile study.yaml"
    )
    run_parser.add_argument("arguments", metavar="SNAKEMAKE_ARGUMENT", nargs="*", help="see `snakemake --help`")

    status_parser = command("status", "list a study's runs, and estimate what is left", "--configfile study.yaml")
    status_parser.add_argument(
        "file", metavar="STUDY", nargs="?", help="a study file (default: the one last launched here)"
    )
    status_parser.add_argument(
        "--configfile", metavar="STUDY", action=_StoreOnce, help="the same, as snakemake spells it"
    )
    status_parser.add_argument(
        "--config",
        metavar="KEY=VALUE",
        type=_parse_pair,
        nargs="+",
        action="extend",
        default=[],
        help="as in snakemake",
    )

    example = "results/reviews/best new.csv > predictions.csv"
    predict_parser = command("predict", "print a finished run's prediction for each row of a file, as CSV", example)
    example = "results/reviews/best test.csv --group source"
    evaluate_parser = command("evaluate", "print a finished run's metrics on a labelled file, as JSON", example)
    example = "results/reviews/best reviews-model"
    export_parser = command("export", "write a finished run's model in a form that stock transformers loads", example)
    for each in (predict_parser, evaluate_parser, export_parser):
        each.add_argument("run", metavar="RUN_DIRECTORY", type=Path, help=RUN_HELP)
    for each in (predict_parser, evaluate_parser):
        each.add_argument("source", metavar="FILE", help=SOURCE)
        each.add_argument("--text", metavar="COLUMN", action="append", help="default: the run's training columns")
    evaluate_parser.add_argument("--label", metavar="COLUMN", action=_StoreOnce, help="default: the training column")
    evaluate_parser.add_argument("--group", metavar="COLUMN", action=_StoreOnce, help=GROUP_HELP)
    evaluate_parser.add_argument(
        "--merge", metavar="NAME=LABEL,LABEL", type=_parse_pair, action="append", default=[], help=MERGE_HELP
    )
    export_parser.add_argument("output_directory", metavar="OUTPUT_DIRECTORY", type=Path, help="new or empty")

    for each in (inspect_parser, init_parser, evaluate_parser):
        each.add_argument(
            "--labels", metavar="RAW=NAME", type=_parse_pair, action="append", default=[], help=LABELS_HELP
        )
    for each in (inspect_parser, init_parser, predict_parser, evaluate_parser):
        each.add_argument(
            "--encoding", metavar="NAME", action=_StoreOnce, help="of text files, such as cp1252 (default: utf-8)"
        )
    return parser


def _import_command(name: str) -> Callable[..., None]:
    """Only the chosen command's module is imported."""
    match name:
        case "evaluate":
            return evaluate_file
        case "export":
            return export_model
        case "init":
            return init_study
        case "inspect":
            return inspect_file
        case "predict":
            return predict_file
        case "run":
            return run_workflow
        case _:
            return print_status


def main() -> int:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    words = sys.argv[1:]
    if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]):
        options = {"command": "run", "arguments": words[1:]}
    else:
        options = vars(_create_parser().parse_args(words))
    name = str(options.pop("command"))
    logging.getLogger("curriculum_debias").addHandler(logging.StreamHandler())
    logging.getLogger("curriculum_debias").setLevel(logging.INFO)
    try:
        with pause_garbage_collection():
            command = _import_command(name)
        command(**options)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (StudyError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
