"""The chapters that an audit runs."""

import sys
from pathlib import Path


def chosen(numbers: list[str]) -> list[str]:
    """Those with these numbers, or all if none is given."""
    known = sorted(path.name.split("_")[0] for path in Path(__file__).parents[2].glob("book/[0-9]*.py"))
    if unknown := [number for number in numbers if number not in known]:
        sys.exit(f"No chapter has the number {' or '.join(unknown)}. Choose from {' '.join(known)}.")
    return numbers or known
