import json
import os
import re
import subprocess
import sys
from html import unescape

import numpy as np
import pandas as pd
import pytest

import rfe_utils as rfe
from rfe_utils._commands import main

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.standard_normal((80, 3)), columns=list("abc")).assign(
    kind=rng.choice(list("pqr"), 80)
)
TABLE["y"] = TABLE["a"] + TABLE["b"] ** 2 + 0.3 * rng.standard_normal(80)


@pytest.fixture
def run(tmp_path, capsys):
    def run(*flags, table=TABLE, target="y", **saving):
        table.to_csv(tmp_path / "t.csv", **saving)
        status = main(["plan", str(tmp_path / "t.csv"), "--target", target, "--budget", "128", *flags])
        return status, *capsys.readouterr()

    return run


def test_json_is_strict_and_holds_the_rows_of_plan(run):
    status, out, err = run("--json", "--check", "--seed", "3", sep=";", decimal=",", encoding="utf-8-sig")
    rows = json.loads(out, parse_constant=pytest.fail)
    assert status == 0 and "unnamed index" in err
    assert rows[0]["gain_2x_data"] is None and type(rows[0]["K"]) is int and type(rows[0]["agrees"]) is bool
    expected = rfe.plan(TABLE.drop(columns="y"), TABLE["y"], budget=128, check=True, seed=3)
    pd.testing.assert_frame_equal(pd.DataFrame(rows), pd.DataFrame(expected))


def test_text_and_flags(run):
    flags = ["--no-header", "--drop", "3", "--members", "5", "--tolerance", "9", "--sample-size", "70"]
    status, out, err = run(*flags, target="5", header=False, index=False)
    assert (status, err) == (0, "")
    for part in ["K = 5 members of N = 25", "Left out as asked: '3'", "subsample of 70 rows"]:
        assert part in out


@pytest.mark.parametrize(
    ("flags", "options", "message"),
    [
        ([], {"target": "kind"}, "3 classes"),
        ([], {"target": "z"}, "no column 'z'"),
        ([], {"table": TABLE.assign(y=2)}, "constant"),
        ([], {"header": False}, "--no-header"),
        (["--report", "t.csv"], {}, "ends in .html"),
        (["--report", "nowhere/out.html"], {}, "not a writable folder"),
    ],
)
def test_bad_input_gets_one_line(run, flags, options, message):
    status, out, err = run(*flags, **options)
    assert (status, out, err.count("\n")) == (1, "", 1) and message in err


def test_only_the_report_needs_the_book_extra(run, monkeypatch, tmp_path):
    for module in ["papermill", "nbconvert", "matplotlib", "jinja2"]:
        monkeypatch.setitem(sys.modules, module, None)
    assert run()[0] == 0
    status, _, err = run("--report", str(tmp_path / "out.html"))
    assert status == 1 and "rfe-utils[book]" in err


def test_report_is_one_offline_page_in_which_names_stay_text(tmp_path):
    name = "<script>alert(1)</script> $\\bad$ **b** {x} \"'''\\"
    x = np.random.default_rng(0).standard_normal(400)  # one input, on which the theory misses
    table = pd.DataFrame({"x": x, "<img src=x> $a$": 1, name: np.sin(6 * x)})
    file = tmp_path / "<b>{é} $x$ 'q\".csv"
    table.to_csv(file, index=False)
    # Another kernel called python3 must not be the one that runs.
    (tmp_path / "kernels/python3").mkdir(parents=True)
    (tmp_path / "kernels/python3/kernel.json").write_text('{"argv": ["absent"], "display_name": "other"}')

    arguments = ["plan", file.name, "--target", name, "--budget", "128", "--json", "--report", "{out}.html"]
    done = subprocess.run(
        [sys.executable, "-c", "from rfe_utils._commands import main; exit(main())", *arguments],
        cwd=tmp_path,
        env={**os.environ, "PATH": os.defpath, "JUPYTER_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert all(line.startswith(("Note:", "The report")) for line in done.stderr.splitlines()), done.stderr
    page = (tmp_path / "{out}.html").read_text(encoding="utf-8")
    assert "<script" not in page and "<b>" not in page and page.count("<img") == 1
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    text = unescape(re.sub("<[^>]*>", "", page))
    for part in [repr(name), file.name, "<img src=x> $a$", "disagree"]:
        assert part in text
    assert f"{json.loads(done.stdout)[0]['risk']:#.4g}" in text
