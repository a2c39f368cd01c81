"""The shortcut for long, regular files changes nothing but the time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rfe_utils as rfe
from rfe_utils._planning import _lines, _regular

FAULTS = {
    "short": lambda cells: cells[:-1],
    "long": lambda cells: [*cells, "1"],
    "trailing delimiter": lambda cells: [*cells, ""],
    "blank": lambda cells: [],
    "empty cells": lambda cells: [" "] * len(cells),
    "gap": lambda cells: ["NA", *cells[1:]],
    "no target": lambda cells: [*cells[:-1], ""],
    "word": lambda cells: ["oops", *cells[1:]],
    "truth value": lambda cells: ["True", *cells[1:]],
    "fraction": lambda cells: [cells[0], "2.5", *cells[2:]],
    "open quote": lambda cells: ['"1', *cells[1:]],
    "quoted comma": lambda cells: ['"1,5"', *cells[1:]],
    "null byte": lambda cells: ["1\0", *cells[1:]],
    "not UTF-8": lambda cells: [*cells[:2], "caf\udce9", *cells[3:]],
}


def rows(count, classes=False):
    rng = np.random.default_rng(0)
    columns = rng.normal(size=count).round(4), rng.integers(9, size=count), rng.choice(["a", "é"], count)
    target = rng.choice(["yes", "no"], count) if classes else rng.normal(size=count).round(2)
    return [["x", "count", "kind", "y"], *np.column_stack([*columns, target]).tolist()]


def outcome(path, smallest, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_regular, "_SMALLEST", smallest)
        try:
            X, y, notes = rfe.read_table(path, **options)
        except ValueError as error:
            return pd.DataFrame(), str(error)
    return X.join(y), notes


def assert_same_both_ways(path, **options):
    (quick, quick_words), (careful, careful_words) = (outcome(path, size, **options) for size in (0, np.inf))
    assert quick_words == careful_words
    pd.testing.assert_frame_equal(quick, careful, check_exact=True)


@settings(max_examples=150)
@given(
    faults=st.dictionaries(st.integers(1, 120), st.sampled_from(sorted(FAULTS)), max_size=2),
    delimiter=st.sampled_from([",", ", ", ";", "\t", " "]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    header=st.booleans(),
    classes=st.booleans(),
)
def test_any_file_reads_as_it_does_line_by_line(
    tmp_path_factory, faults, delimiter, newline, mark, header, classes
):
    lines = [FAULTS[faults[i]](cells) if i in faults else cells for i, cells in enumerate(rows(120, classes))]
    text = mark + "".join(delimiter.join(cells) + newline for cells in lines[not header :])
    (path := tmp_path_factory.mktemp("regular") / "t.csv").write_bytes(text.encode(errors="surrogateescape"))
    assert_same_both_ways(path, target="y" if header else "4", header=header)


@pytest.mark.parametrize("fault", ["long", "word", "fraction"])
def test_a_fault_where_pandas_starts_a_new_block_of_rows_is_seen(tmp_path, fault):
    lines = rows(2**17 + 100)
    lines[2**17 + 1] = FAULTS[fault](lines[2**17 + 1])
    (path := tmp_path / "t.csv").write_text("\n".join(map(",".join, lines)), encoding="utf-8")
    assert_same_both_ways(path, target="y")


@pytest.mark.parametrize("classes", [False, True])
def test_a_long_regular_file_is_not_read_line_by_line(tmp_path, monkeypatch, classes):
    (path := tmp_path / "t.csv").write_text("\n".join(map(",".join, rows(80_000, classes))), encoding="utf-8")
    monkeypatch.delattr(_lines, "_read_lines")
    assert rfe.read_table(path, "y")[2] == ["Read 80,000 rows and used 80,000."]
