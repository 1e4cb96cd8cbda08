"""The ``cvlib`` command. Each subcommand imports what it needs, so help is quick."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from .. import check
from .catalogue import notebooks
from .console import spell_out_what_is_missing

MOST_DEFAULT_JOBS = 8  # each takes up to half a gigabyte
REPORT_OPTIONS = {
    "predictors": ("A,B", "the columns to predict from (default: all that suit)"),
    "exclude": ("A,B", "columns to leave out"),
    "groups": ("NAME", "keep rows that share this column's value together"),
    "time": ("NAME", "test only on rows that are later in this column"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"cvlib: {message}\n")


def _add_reproduce(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NOTEBOOK", help="default: all of them")
    add(
        "-p",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        dest="parameters",
        help="set a parameter in each notebook that has it",
    )
    add("--out", default="results", metavar="DIR", help="default: results")
    add("--jobs", metavar="N", help="notebooks at a time (one a core, to 8)")
    add("--full", action="store_true", help="use publication sizes")
    add("--all", action="store_true", help="print every claim")
    add("--timeout", default=3600, metavar="SECONDS", help="for each (3600)")
    add("--scheduler", metavar="ADDRESS", help="work on this Dask scheduler")


def _add_report(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="FILE", help="a CSV, TSV or xlsx file")
    add("--response", required=True, metavar="NAME", help="what to predict")
    for name, (metavar, meaning) in REPORT_OPTIONS.items():
        add(f"--{name}", default="", metavar=metavar, help=meaning)
    add("--out", type=Path, metavar="DIR", help="default: FILE-report")


def _add_lab(command: argparse.ArgumentParser) -> None:
    command.epilog = "Options after -- go to JupyterLab."
    add = command.add_argument
    add("folder", nargs="?", default="lab", metavar="DIR", help="default: lab")
    add("--student", action="store_true", help="leave out the solutions")
    add("--copy-only", action="store_true", help="do not open JupyterLab")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="cvlib", description="An executable edition of Stone (1977).")
    add = top.add_subparsers(dest="command", required=True).add_parser
    _add_reproduce(add("reproduce", help="run notebooks and print the scorecard"))
    _add_report(add("report", help="find which model predicts best on your file"))
    add("list", help="show each notebook, its question and its parameters")
    _add_lab(add("lab", help="copy the notebooks and open JupyterLab"))
    return top


def _list() -> int:
    for notebook in notebooks():
        pairs = notebook.defaults.items()
        defaults = ", ".join(f"{name} = {value!r}" for name, value in pairs)
        print(f"{notebook.name}\n    {notebook.about['question']}\n    {defaults}")
    return 0


def _lab(options: argparse.Namespace, for_jupyter: list[str]) -> int:
    from .lab import copy_notebooks, open_lab

    copy_notebooks(Path(options.folder), options.student)
    return 0 if options.copy_only else open_lab(Path(options.folder), for_jupyter)


def _report(options: argparse.Namespace) -> int:
    from .report import report

    names = ["data", "response", *REPORT_OPTIONS]
    return report({name: getattr(options, name) for name in names}, options.out)


def _reproduce(options: argparse.Namespace) -> int:
    from .reproduce import Options, reproduce

    cores = min(os.cpu_count() or 1, MOST_DEFAULT_JOBS)
    how = Options(
        Path(options.out),
        check.whole("--jobs", options.jobs or cores, 1),
        options.full,
        options.all,
        check.real("--timeout", options.timeout, 1),
        options.scheduler,
    )
    return reproduce(options.names, dict(options.parameters), how)


def _run(arguments: list[str]) -> int:
    is_split = arguments[:1] == ["lab"] and "--" in arguments
    ours = arguments.index("--") if is_split else len(arguments)
    options = parser().parse_args(arguments[:ours])
    if options.command == "list":
        return _list()
    if options.command == "lab":
        return _lab(options, arguments[ours + 1 :])
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, name), signal.default_int_handler)
    return _report(options) if options.command == "report" else _reproduce(options)


def main(arguments: list[str] | None = None) -> int:
    """Exit status: 0; 1 if something failed; 2 for a bad call; 130 if stopped."""
    spell_out_what_is_missing()
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        return 0
    except (ValueError, OSError) as error:
        print(f"cvlib: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cvlib: interrupted; what had finished is kept", file=sys.stderr)
        return 130
