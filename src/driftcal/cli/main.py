"""The entry point, and the arguments of `driftcal init` and `driftcal run`."""

import argparse
import sys
from pathlib import Path

from driftcal import __version__
from driftcal.errors import ERROR_MARK, INTERRUPTED_STATUS, DriftcalError
from driftcal.install import ROOT


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Each one's module is imported late, so that `--help` answers at once."""
    options, snakemake_arguments = parser().parse_known_args(arguments)
    try:
        if options.command == "run":
            from driftcal.cli.run import run

            run(snakemake_arguments, options.slurm)
        else:
            from driftcal.cli.init import init

            init(parser().parse_args(arguments))  # Unlike `run`, it refuses unknown arguments.
    except DriftcalError as error:
        sys.exit(f"{ERROR_MARK}{error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)


def parser() -> argparse.ArgumentParser:
    driftcal = argparse.ArgumentParser(
        prog="driftcal", description="How much history to train on, and how to re-rank."
    )
    driftcal.add_argument("--version", action="version", version=f"driftcal {__version__}")
    commands = driftcal.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="look at a log and write a config for it")
    _add_init_arguments(init)

    run = commands.add_parser(
        "run",
        help="run a config's studies",
        usage="driftcal run [CONFIG] [--slurm] [TARGET ...] [Snakemake's options]",
        description="Runs CONFIG, or config.yaml, or with neither the demo. Targets are all, "
        "windows, tables, figures, recommend, retrain and clean. Other arguments go to Snakemake.",
        allow_abbrev=False,
    )
    run.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm")
    return driftcal


def _add_init_arguments(init: argparse.ArgumentParser) -> None:
    source = init.add_mutually_exclusive_group(required=True)
    source.add_argument("log", nargs="?", metavar="LOG", help="a file, a folder or a glob of parts")
    studies = sorted(path.stem for path in (ROOT / "studies").glob("*.yaml"))
    source.add_argument(
        "--from", dest="study", choices=studies, help="copy a shipped study instead"
    )
    init.add_argument(
        "--output",
        type=Path,
        default=Path("config.yaml"),
        metavar="FILE",
        help="default: config.yaml",
    )
    init.add_argument("--categories", metavar="FILE", help="a table of items and their categories")
    init.add_argument(
        "--period", metavar="SIZE", help="how often you retrain, such as 1d, 1w or 1mo"
    )

    columns = init.add_argument_group("columns, where their names do not tell")
    for role in ("user", "item", "time", "rating"):
        columns.add_argument(f"--{role}", metavar="COLUMN", help=f"the log's {role} column")
    columns.add_argument("--event", metavar="COLUMN", help="the column of kinds of event, or none")
    columns.add_argument("--category", metavar="COLUMN", help="the column of categories")
    columns.add_argument("--category-item", metavar="COLUMN", help="the item column beside it")
    columns.add_argument("--category-pattern", metavar="REGEX", help="the part of it that counts")
    columns.add_argument("--columns", metavar="A,B,C", help="the names, for a log with no header")

    rows = init.add_argument_group("rows")
    rows.add_argument(
        "--target", metavar="A,B", help="the events to predict; default: purchases, or else all"
    )
    rows.add_argument("--min-rating", type=float, metavar="X", help="keep ratings of X and more")
    rows.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=A,B",
        help="keep rows with these values",
    )

    spelling = init.add_argument_group("spelling")
    spelling.add_argument("--time-format", metavar="FORMAT", help="such as '%%d/%%m/%%Y'")
    spelling.add_argument("--timezone", metavar="ZONE", help="such as Europe/Berlin; default: UTC")
    spelling.add_argument("--encoding", metavar="NAME", help="of the log; default: utf-8")
    spelling.add_argument(
        "--category-encoding", metavar="NAME", help="of the category file; default: the log's"
    )
    spelling.add_argument("--separator", metavar="TEXT", help="of the log's columns")
    spelling.add_argument("--quotes", metavar="KIND", help="doubled, backslash or none")
    spelling.add_argument("--sheet", metavar="NAME", help="of a spreadsheet that holds the log")
