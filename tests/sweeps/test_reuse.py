"""Which finished work a sweep uses again, and which it must not."""

import json
import os
import py_compile
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from readers_project import CODE, DECLARATION, Project

import rfe_utils as rfe
from rfe_utils import verify
from rfe_utils._commands import main
from rfe_utils._sweeps import in_kernel, jobs
from rfe_utils._sweeps.workers import run_here

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("change", ["parameter", "default", "code", "data", "version"])
def test_a_change_neither_reuses_nor_drops_old_work(
    project, no_kernel, monkeypatch, capsys, change, finished
):
    if not finished:
        (project.folder / "raise2").touch()
    assert project.run() == (0 if finished else 1, [0, 1, 2])
    (project.folder / "raise2").unlink(missing_ok=True)
    old = {path.read_bytes() for path in project.folder.rglob("*.nc")}
    {
        "parameter": lambda: project.write(seed=1),
        "default": lambda: project.write(declaration=DECLARATION.replace("int = 0", "int = 1")),
        "code": lambda: project.write(code=CODE + "pass"),
        "data": lambda: (project.folder / "input.txt").write_text("2"),
        "version": lambda: monkeypatch.setattr("rfe_utils._sweeps.store.__version__", "99"),
    }[change]()
    assert project.run() == (0, [0, 1, 2])
    project.assert_complete(seed=int(change in ("parameter", "default")))
    kept = [path for path in project.folder.rglob("*.nc") if path.read_bytes() in old]
    said = capsys.readouterr().out
    assert len(kept) == len(old) > 0 and str(kept[0].parent) in said
    named = {"parameter": "seed", "default": "code, seed"}.get(change, change)
    assert not finished or f"differs in {named}" in said


def test_a_finished_sweep_is_run_again_only_when_forced_or_asked_for_other_trials(project, no_kernel):
    assert project.run() == (0, [0, 1, 2])
    project.write(prose="New words.", per_job=2)
    assert project.run() == (0, [])
    assert project.run("--force") == (0, [0, 1, 2])
    project.write(trials=4)
    assert project.run()[0] == 0
    project.assert_complete(trials=4)
    assert str(project.folder) not in json.dumps(rfe.load_result(project.result).attrs)


def test_a_failed_rerun_keeps_the_old_result_and_a_damaged_piece_is_redone(project, no_kernel):
    project.run()
    project.write(seed=1)
    (project.folder / "raise2").touch()
    assert project.run()[0] == 1
    project.assert_complete(seed=0)
    (project.folder / "raise2").unlink()
    next(project.folder.rglob("trials-0-0.nc")).write_bytes(b"CDF")
    assert project.run() == (0, [0, 2])
    project.assert_complete(seed=1)


def test_someone_elses_file_is_replaced_only_when_forced(project, no_kernel, capsys):
    project.result.parent.mkdir()
    project.result.write_text("precious")
    assert project.run() == (1, []) and "--force" in capsys.readouterr().err
    assert project.result.read_text() == "precious"
    assert project.run("--force") == (0, [0, 1, 2])


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize(("before", "after"), [(4, 4), (3, 20), (10, 3)])
def test_more_trials_run_only_the_new_ones_in_any_batches(project, no_kernel, before, after, finished):
    project.write(trials=10 + (not finished), per_job=before if finished else 5)
    (project.folder / "raise10").touch()
    assert project.run()[0] == (0 if finished else 1)
    (project.folder / "raise10").unlink()
    project.write(trials=20, per_job=after)
    assert project.run() == (0, list(range(10, 20)))
    project.assert_complete(trials=20)
    recorded = rfe.load_result(project.result).attrs["jobs"]
    assert [trial for job in recorded for trial in job["trials"]] == list(range(20))
    assert list(project.result.parent.iterdir()) == [project.result]


def test_fewer_trials_run_nothing_and_drop_nothing_unless_forced(project, no_kernel, capsys):
    project.write(trials=5, per_job=2)
    project.run()
    content = project.result.read_bytes()
    project.write(trials=3)
    assert project.run() == (0, []) and project.result.read_bytes() == content
    assert "keeps its 5 trials, though you ask for 3; --force" in capsys.readouterr().out
    project.write(trials=4)
    assert project.run("--force") == (0, [0, 1, 2, 3])
    project.assert_complete(trials=4)
    assert list(project.result.parent.iterdir()) == [project.result]


def test_fewer_trials_drop_no_job_of_a_half_finished_sweep(project, no_kernel):
    project.write(trials=8, per_job=2)
    (project.folder / "raise6").touch()
    assert project.run()[0] == 1
    (project.folder / "raise6").unlink()
    project.write(trials=3)
    assert project.run() == (0, [])
    assert [job["trials"] for job in rfe.load_result(project.result).attrs["jobs"]] == [[0, 1], [2]]
    project.write(trials=8)
    assert project.run() == (0, [6, 7])
    project.assert_complete(trials=8)


def test_two_parameter_files_of_one_name_lose_nothing_even_when_they_run_at_once(
    project, tmp_path, no_kernel, monkeypatch
):
    other = Project(tmp_path)
    other.write(seed=1)

    def overtaken(left, workers):
        monkeypatch.setattr("rfe_utils._sweeps.run.run_here", run_here)
        assert main([*other.arguments[:2], *project.arguments[2:]]) == 0
        yield from run_here(left, workers)

    monkeypatch.setattr("rfe_utils._sweeps.run.run_here", overtaken)
    assert project.run()[0] == 0
    project.assert_complete(seed=0)
    (project.result,) = project.result.parent.glob(".replaced/*")
    project.assert_complete(seed=1)


def test_a_piece_with_a_flipped_bit_is_redone(project, no_kernel):
    (project.folder / "raise2").touch()
    project.run()
    (project.folder / "raise2").unlink()
    piece = next(project.folder.rglob("trials-1-1.nc"))
    content, draw = piece.read_bytes(), rfe.load_result(piece)["draw"].values.astype(">f8").tobytes()
    piece.write_bytes(content.replace(draw, draw[:-1] + bytes([draw[-1] ^ 1])))
    assert project.run() == (0, [1, 2])
    project.assert_complete()


def test_another_versions_unfinished_jobs_are_named_and_kept_but_not_used(tmp_path, no_kernel, capsys):
    project = Project(tmp_path)
    shutil.unpack_archive(RELEASED / "half_finished_sweep.zip", tmp_path)
    pieces = {path: path.read_bytes() for path in sorted(tmp_path.rglob("trials-*.nc"))}
    assert project.run() == (0, [0, 1, 2])
    assert f"{next(iter(pieces)).parent} has jobs of" in capsys.readouterr().out
    project.assert_complete()
    assert len(pieces) == 2
    for trial, (path, content) in enumerate(pieces.items()):
        assert path.read_bytes() == content
        assert_array_equal(rfe.load_result(path)["draw"], rfe.load_result(project.result)["draw"][[trial]])


def test_another_versions_result_is_copied_before_it_is_replaced(project, no_kernel, monkeypatch, capsys):
    with monkeypatch.context() as earlier:
        for module in ("store", "run", "in_kernel"):
            earlier.setattr(f"rfe_utils._sweeps.{module}.__version__", "0.1.0")
        project.run()
    content = project.result.read_bytes()
    assert project.run() == (0, [0, 1, 2])
    (copy,) = project.result.parent.glob(".replaced/*")
    said = capsys.readouterr().out
    assert copy.read_bytes() == content and "from rfe-utils 0.1.0" in said and str(copy) in said
    assert rfe.load_result(project.result).attrs["package_version"] == rfe.__version__


@pytest.mark.parametrize("restored", [False, True])
def test_data_rewritten_during_a_sweep_is_never_mixed_in(project, no_kernel, capsys, restored):
    reading = """
if trials == [1] and (folder / "rewrite").exists():
    pathlib.Path(data).write_text("22")
result["read"] = "trial", [int(pathlib.Path(data).read_text())]
"""
    project.write(
        code=CODE + reading + restored * "if result['read'] == 22: pathlib.Path(data).write_text('1')"
    )
    (project.folder / "rewrite").touch()
    os.utime(project.folder / "input.txt", (0, 0))  # long ago, however coarse the clock
    assert project.run("--workers", "1") == (1, [0, 1, 2] if restored else [0, 1])
    assert f"{project.folder / 'input.txt'} has changed" in capsys.readouterr().err
    assert not project.result.exists()
    (project.folder / "rewrite").unlink()
    assert project.run() == (0, [1] if restored else [0, 1, 2])
    assert_array_equal(rfe.load_result(project.result)["read"], [1 if restored else 22] * 3)


def test_a_notebook_runs_in_its_folder_and_is_stale_once_code_or_a_table_that_it_read_changes(
    project, tmp_path, monkeypatch, request
):
    files = {
        project.folder / "helper.py": "import deep.inner\nfactor = 1",
        project.folder / "deep" / "inner.py": "",
        project.folder / "script.py": "",
        tmp_path / "on path" / "far.py": "",
        tmp_path / "beside" / "added.py": "",
        tmp_path / "site-packages" / "installed.py": "",
        tmp_path / "data" / "tables" / "phoneme.csv": "1,2,3,4,5,0\n" * 5404,
    }
    others = {
        project.folder / "unused.py": "",
        tmp_path / "site-packages" / "library.py": "",
        tmp_path / "site-packages" / "installed-1.dist-info" / "RECORD": "installed.py,,",
        tmp_path / "site-packages" / "installed-1.dist-info" / "direct_url.json": '{"dir_info": {}}',
    }
    for path, text in (files | others).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("factor = 1", "factor = 7"))
    # Python's own cache goes by size and time, so it would miss this edit.
    helper = project.folder / "helper.py"
    py_compile.compile(helper)
    old = helper.stat()
    helper.write_text(files[helper])
    os.utime(helper, ns=(old.st_atime_ns, old.st_mtime_ns))

    monkeypatch.chdir(tmp_path)  # and both of these are relative to it
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ.get("PYTHONPATH", ""), "on path"]))
    monkeypatch.setenv("RFE_DATA", "data")
    imports = """
import sys, runpy, rfe_utils
sys.path += ["../beside", "../site-packages"]
import helper, far, added, installed, library
runpy.run_path("script.py")
assert helper.factor == 1 and open("input.txt").read() == "1" and len(rfe_utils.sample_table("phoneme"))
"""
    project.write(trials=1, code=CODE + imports)
    assert project.run() == (0, [0])
    assert set(rfe.load_result(project.result).attrs["files_sha256"]) == {
        *("helper.py", "deep/inner.py", "script.py", "far.py", "../beside/added.py"),
        *("../site-packages/installed.py", "$RFE_DATA/tables/phoneme.csv"),
    }

    monkeypatch.setattr("rfe_utils._sweeps.workers.run_job", lambda job: jobs.Outcome(job, error="asked"))
    for path in others:
        path.write_text("# edited")
    moved = Project(shutil.copytree(project.folder, tmp_path / "moved"))
    moved.write(trials=1, code=CODE + imports)
    assert project.run()[0] == moved.run()[0] == 0
    for path, text in files.items():
        path.write_text(text + "# edited")
        assert project.run()[0] == 1, path
        path.unlink()
        assert project.run()[0] == (path.suffix == ".py"), path  # the tables are optional
        path.write_text(text)
    assert project.run()[0] == 0


def test_a_module_edited_during_a_sweep_or_before_it_resumes_is_never_mixed_in(
    project, no_kernel, monkeypatch, capsys
):
    (helper := project.folder / "helper.py").write_text("0")
    monkeypatch.setattr(in_kernel, "FILES_READ", {})
    importing = """
import hashlib, rfe_utils._sweeps.in_kernel as kernel
kernel.FILES_READ["helper.py"] = hashlib.sha256((folder / "helper.py").read_bytes()).hexdigest()
result["read"] = "trial", [int((folder / "helper.py").read_text())]
if trials == [1]:
    (folder / "helper.py").write_text("1")
"""
    project.write(code=CODE + importing)
    assert project.run("--workers", "1") == (1, [0, 1, 2])
    assert "helper.py" in capsys.readouterr().err and not project.result.exists()
    assert project.run("--workers", "1") == (0, [0, 1]) and helper.read_text() == "1"
    kept = sorted(project.result.parent.glob(".replaced/*"))
    assert [rfe.load_result(path)["read"].item() for path in kept] == [0, 0]
    assert_array_equal(rfe.load_result(project.result)["read"], [1, 1, 1])


@pytest.mark.parametrize("at", [0, 1, 2])
def test_the_same_sweep_finishing_elsewhere_meanwhile_fails_neither(project, no_kernel, monkeypatch, at):
    def overtaken(left, _):
        monkeypatch.setattr("rfe_utils._sweeps.run.run_here", run_here)
        for job in iter(left.take, None):
            if job.trials == [at]:
                assert main(project.arguments) == 0
            yield jobs.run_job(job)

    monkeypatch.setattr("rfe_utils._sweeps.run.run_here", overtaken)
    assert project.run()[0] == 0
    project.assert_complete()
    assert list(project.result.parent.iterdir()) == [project.result]


def test_provenance_has_the_versions_that_ran_the_jobs(project, no_kernel, monkeypatch, capsys):
    with monkeypatch.context() as worker:
        worker.setattr(in_kernel, "__version__", "0.0.7")
        worker.setattr("scipy.__version__", "1.15.99")
        assert project.run()[0] == 0
    attrs = rfe.load_result(project.result).attrs
    assert attrs["package_version"] == "0.0.7" and "0.0.7" in capsys.readouterr().err
    assert [job["versions"]["scipy"] for job in attrs["jobs"]] == ["1.15.99"] * 3
    assert project.run() == (0, [0, 1, 2])
    assert rfe.load_result(project.result).attrs["package_version"] == rfe.__version__


def test_the_books_results_are_up_to_date_for_their_version_wherever_they_lie(tmp_path, monkeypatch, capsys):
    stored = rfe.load_result(shutil.copy(verify.stored("figure3-r0.4"), tmp_path))
    monkeypatch.setattr("rfe_utils._sweeps.store.__version__", stored.attrs["package_version"])
    assert main(["sweep", "figure3-r0.4", "--output", str(tmp_path)]) == 0
    assert "is up to date" in capsys.readouterr().out
    for path in verify.stored("figure3-r0.4").parent.glob("*.nc"):
        assert all("$RFE_DATA" in name for name in rfe.load_result(path).attrs.get("files_sha256", {})), path
