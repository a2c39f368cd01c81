"""Measure the error of random-feature ensembles on a table, and recommend one."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

from rfe_plan import BUDGET
from rfe_plan.extras import require_extra

from ..files import user_path, write_keeping_copy

_READING = ("header", "decimal", "dates", "categories", "missing", "drop", "drop_missing", "skip_lines")
_MODEL = ("budget", "K", "classes", "features", "keep", "seed")
_PLANNING = (*_MODEL, "tolerance", "check", "sample_size", "groups", "time")
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=user_path, help="a CSV, TSV, Excel, Parquet, Feather or .npz file")
    add("--target", metavar="COLUMN", required=True, help="the column to predict")
    add("--budget", metavar="M", type=int, help=f"the features of all members together ({BUDGET:,})")
    add("--groups", metavar="COLUMN", help="plan for groups not yet seen; the column is then no input")
    add("--time", metavar="COLUMN", help="plan for later rows")
    add("--classes", action=argparse.BooleanOptionalAction, help="the target's numbers are classes")
    add("--json", **_SWITCH, help="print a list of rows; the recommended one carries the words")
    add("--report", metavar="OUT.html", type=user_path, help="check the plan, and write it as a page")
    add("--force", **_SWITCH, help="keep no copy of a different OUT.html that is there")
    add("--check", **_SWITCH, help="measure every split however long it takes, and some rivals")

    add = parser.add_argument_group("the plan").add_argument
    add(
        "--members",
        dest="K",
        metavar="K",
        type=int,
        action="append",
        help="compare this K with 1; repeatable",
    )
    add("--features", metavar="NAME", help="relu, linear, fourier, fourier(GAMMA), or best to compare (relu)")
    add("--tolerance", metavar="FRACTION", type=float, help="the extra error that splitting may cost (0.01)")
    add("--sample-size", metavar="ROWS", type=int, help="the most rows that the theory sees (600 to 10,000)")
    add("--keep", metavar="COLUMN", action="append", help="use it although it counts the rows; repeatable")
    add("--seed", type=int, help="seeds the sample and the features (0)")

    add = parser.add_argument_group("reading the file").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="with --no-header, columns are 1, 2, ...")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, where it is unclear")
    add("--dates", metavar="ORDER", help="day-first or month-first, where it is unclear")
    add("--missing", metavar="TEXT", action="append", help="this cell marks a gap too; repeatable")
    add("--skip-line", dest="skip_lines", metavar="N", type=int, action="append", help="repeatable")
    add("--categories", metavar="COLUMN", action="append", help="read this column as categories; repeatable")
    add("--drop", metavar="COLUMN", action="append", help="leave this column out; repeatable")
    add("--drop-missing", **_SWITCH, help="leave out rows with a gap, instead of filling it")


def run(arguments: argparse.Namespace) -> int:
    from rfe_plan.tables.wording import in_terminal  # pandas and scikit-learn would slow every other command

    with in_terminal():
        return _run(arguments)


def _check_destination(destination: Path, table: Path) -> None:
    """Refuse before any work is done. The suffix keeps a slip of the hand from replacing the data."""
    require_extra("book", "filelock", "jinja2", "matplotlib")
    if destination.suffix.lower() not in (".html", ".htm") or destination.is_dir():
        raise ValueError(f"--report must name a file that ends in .html, but got {destination}.")
    if os.path.realpath(destination) == os.path.realpath(table):
        raise ValueError(f"--report {destination} is the table itself; name another file.")
    if not destination.parent.is_dir() or not os.access(destination.parent, os.W_OK):
        raise ValueError(f"Cannot write the report: {destination.parent} is not a writable folder.")


def _with_dashes(value: Any) -> Any:
    """Before Python 3.13, argparse reads the value of `--missing=--` as an empty list."""
    return (list(map(_with_dashes, value)) or "--") if isinstance(value, list) else value


def _run(arguments: argparse.Namespace) -> int:
    from rfe_plan.planning import code, display, planner
    from rfe_plan.tables import files, wording
    from rfe_plan.tables.reading import Obstacles

    given = {name: _with_dashes(value) for name, value in vars(arguments).items() if value is not None}
    reading, planning = ({x: given[x] for x in names if x in given} for names in (_READING, _PLANNING))
    file, target, report = arguments.file, given["target"], arguments.report
    if report:
        _check_destination(report, file)
        planning["check"] = True
    try:
        X, y, notes = files.read_table(file, target, **reading)
    except Obstacles as obstacles:
        options = {name: value for name, value in given.items() if name not in ("command", "file")}
        path = f"./{file}" if str(file).startswith("-") else str(file)  # or it would be taken for a flag
        command = f"rfe plan {wording.quoted(path)} {wording.flags(**options | (obstacles.remedy or {}))}"
        raise ValueError(obstacles.message(f"run: {command}" if obstacles.remedy else "")) from None

    result = planner.plan(X, cast(Any, y), **planning)
    result.notes[:0] = notes
    lines = code.training_code(result, file.absolute(), target, reading, X)
    if arguments.json:
        print(json.dumps(display.as_records(result), indent=1))
        for note in result.notes:
            print(f"Note: {note}", file=sys.stderr)
    else:
        print(f"{result}\n\nTo train it, in Python:\n\n{lines}", flush=True)
    if report:
        from rfe_plan.planning.report import report as report_page

        budget = planning.get("budget", BUDGET)
        source = f"The plan is for predicting {target!r} in {file.name} with {budget:,} features."
        lines = code.training_code(result, file.name, target, reading, X)
        page = report_page(result, source, lines).encode("utf-8", "backslashreplace")
        if copy := write_keeping_copy(report, page, force="force" in given):
            print(f"The earlier {report.name} is kept as {copy}", file=sys.stderr)
        print(f"The report is in {report}", file=sys.stderr)
    return 0
