"""Wherever a reader gives a path, it may start with ~."""

import numpy as np
import pandas as pd
import pytest

import rfe_utils as rfe
from rfe_cli.commands import main
from rfe_cli.sweeps.parameter_files import find


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["x", "y"]).to_csv("~/t.csv", index=False)
    yield home
    assert not (tmp_path / "~").exists()


def test_in_python(home):
    assert len(rfe.read_table("~/t.csv", "y")[0]) == 30
    rfe.save_task(task := rfe.power_law(1.5, 0.5), "~/task.nc")
    assert (home / "task.nc").exists() and repr(rfe.load_task("~/task.nc")) == repr(task)
    np.savez(home / "d.npz", X=np.eye(3), y=np.ones(3), X_test=np.eye(3), y_test=np.ones(3))
    assert rfe.load_dataset("~/d.npz").X.shape == (3, 3)


def test_in_a_command(home):
    assert main(["plan", "~/t.csv", "--target=y", "--budget=16", "--report=~/plan.html"]) == 0
    assert main(["book", "~/copy", "--no-build"]) == 0
    assert (home / "plan.html").exists() and (home / "copy/_toc.yml").exists()
    (home / "grid.yml").touch()
    assert find("~/grid.yml") == [home / "grid.yml"]


def test_a_name_that_only_begins_with_a_tilde_is_a_file(home):
    (home / "t.csv").rename("~draft.csv")
    assert len(rfe.read_table("~draft.csv", "y")[0]) == 30
