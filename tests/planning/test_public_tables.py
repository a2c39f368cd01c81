"""The public tables of chapter 10, where RFE_DATA/tables has them."""

import runpy

import pytest
import xarray as xr

import rfe_utils as rfe
from rfe_utils._commands import main
from rfe_utils._data.downloads import data_folder
from rfe_utils._installation import SOURCE
from rfe_utils._sweeps import parameter_files

FOLDER = data_folder() / "tables"
SWEEP = parameter_files.read_sweep(SOURCE / "book/sweeps/tables/plan-folds.yml")
TABLES = {table.split()[0]: table for table in SWEEP.parameters["tables"]}


def require(file):
    if not (FOLDER / file).exists():
        pytest.skip(f"{file} is not in RFE_DATA/tables")


@pytest.mark.parametrize("file", TABLES)
def test_the_first_run_answers(file, capsys):
    require(file)
    _, target, *words = TABLES[file].split()
    flags = [f"--{word}" for word in words]
    assert (
        main(
            ["plan", str(FOLDER / file), "--target", target, "--budget", "16", "--sample-size", "200", *flags]
        )
        == 0
    )
    out = capsys.readouterr().out
    assert ("Expect an error rate" in out) == ("classes" in words)
    assert ("the target away" in " ".join(out.split())) == (file == "titanic.csv")


@pytest.mark.parametrize("plain", sorted(FOLDER.glob("spellings/*.plain.csv")), ids=lambda path: path.stem)
def test_two_spellings_give_one_plan(plain):
    files = plain, plain.with_name(plain.name.replace(".plain", ""))
    first, second = (rfe.plan(*rfe.read_table(file, "price")[:2], budget=64)["risk"] for file in files)
    assert first.tolist() == pytest.approx(second.tolist(), rel=1e-6)


@pytest.mark.parametrize("file", ["Hitters.csv", "iris.csv"])
def test_the_stored_sweep_is_what_the_code_gives(file):
    require(file)
    stored = rfe.load_result(SOURCE / "book/results/plan-folds.nc")
    assert stored.attrs["parameters"] == SWEEP.parameters
    assert stored.attrs["notebook_sha256"] == SWEEP.notebook.sha256
    notebook = runpy.run_path(SOURCE / "book/sweeps/plan_folds.py")
    notebook["measure"].__globals__.update(SWEEP.parameters)
    fresh = notebook["measure"](*notebook["load"](TABLES[file]), 3)
    xr.testing.assert_allclose(fresh, stored.sel(table=file[:-4], trial=3).reset_coords(drop=True), rtol=0.01)


@pytest.mark.parametrize("table", ["digits", "abalone"])
def test_tidy_tables_keep_their_stored_plans(table):
    if table != "digits":
        require(f"{table}.csv")
    stored = rfe.load_result(SOURCE / "book/results/plan-tables.nc")
    notebook = runpy.run_path(SOURCE / "book/sweeps/plan_check.py")
    notebook["measure"].__globals__.update(stored.attrs["parameters"])
    fresh = notebook["measure"](*notebook["load"](table), 3)
    xr.testing.assert_allclose(fresh, stored.sel(table=table, trial=3, drop=True), rtol=1e-3)
