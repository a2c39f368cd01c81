"""Forecast the error of random-feature ensembles on a table, and recommend one."""

import argparse
import json
import sys
from pathlib import Path

from .._planning._files import read_table
from .._planning._forecast import plan
from .._planning._report import check_destination, write_report

_READING = ("header", "decimal", "categories", "drop", "drop_missing")
_PLANNING = ("K", "tolerance", "sample_size", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a CSV, TSV or .npz file")
    add("--target", metavar="COLUMN", required=True, help="the column to predict")
    add("--budget", metavar="M", type=int, required=True, help="the features of all members together")
    add("--json", action="store_true", help="print a list of rows; notes go to standard error")
    add("--report", metavar="OUT.html", type=Path, help="also write a page with the plan and its check")
    add("--check", action="store_true", help="train the ensembles and compare their leave-one-out error")

    add = parser.add_argument_group("the forecast").add_argument
    add(
        "--members",
        dest="K",
        metavar="K",
        type=int,
        action="append",
        help="compare this K with 1; repeatable",
    )
    add("--tolerance", metavar="FRACTION", type=float, help="the extra risk that splitting may cost (0.01)")
    add("--sample-size", metavar="ROWS", type=int, help="the most rows to estimate from (5,000 to 10,000)")
    add("--seed", type=int, help="seeds the sample and the features (0)")

    add = parser.add_argument_group("reading the file").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="with --no-header, columns are 1, 2, ...")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, where it is unclear")
    add("--categories", metavar="COLUMN", action="append", help="read this column as categories; repeatable")
    add("--drop", metavar="COLUMN", action="append", help="leave this column out; repeatable")
    add("--drop-missing", action="store_true", help="leave out rows that have a missing cell")


def run(arguments: argparse.Namespace) -> int:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    reading, planning = (
        {name: given[name] for name in names if name in given} for names in (_READING, _PLANNING)
    )
    if arguments.report:
        check_destination(arguments.report)

    X, y, notes = read_table(arguments.file, arguments.target, **reading)
    result = plan(X, y, budget=arguments.budget, check=arguments.check, **planning)
    result.notes[:0] = notes
    if arguments.json:
        print(json.dumps(result.astype(object).where(result.notna(), None).to_dict("records"), indent=1))
        for note in result.notes:
            print(f"Note: {note}", file=sys.stderr)
    else:
        print(result, flush=True)

    if arguments.report:
        source = {"path": str(arguments.file.resolve()), "target": arguments.target, "read_options": reading}
        seed = planning.pop("seed", 0)
        write_report(arguments.report, **source, budget=arguments.budget, seed=seed, plan_options=planning)
        print(f"The report is in {arguments.report}", file=sys.stderr)
    return 0
