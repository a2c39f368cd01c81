"""A failure that all jobs would share stops them, and any other stops none."""

import nbformat
import pytest
from readers_project import CODE, DECLARATION

import rfe_utils as rfe

WITH_RIDGE = DECLARATION + "\nridge: float = 0.1"
SIMULATE = "import rfe_utils as rfe\nrfe.simulate(rfe.digits(), P=9, N=3, ridge={}, trials=trials)"


def failed(project):
    return sorted(int(path.stem.split("-")[1]) for path in project.folder.rglob("trials-*.ipynb"))


def test_a_mistake_before_any_use_of_the_trials_stops_every_point_in_a_real_kernel(project, capsys):
    project.write(trials=20, code="misspelt", seed=[0, 1])
    assert project.run("--workers", "1")[0] == 1 and failed(project) == [0]
    error = capsys.readouterr().err
    assert error.count("NameError") == 1 and "39 of the jobs are likely to fail alike" in error


@pytest.mark.parametrize(
    ("code", "tried"),
    [
        (SIMULATE.format("ridge"), [0]),
        ("assert ridge > 0", [0]),
        ("for trial in trials: raise RuntimeError('no')", [0, 1, 19]),
        ("raise MemoryError", [0, 1, 19]),
    ],
)
def test_a_shared_failure_is_told_once(project, no_kernel, capsys, code, tried):
    project.write(trials=20, code=code, declaration=WITH_RIDGE, ridge=-1)
    assert project.run("--workers", "1")[0] == 1 and failed(project) == tried
    error = capsys.readouterr().err
    assert error.count("Error") == 1 and f"{20 - len(tried)} of the jobs" in error


@pytest.mark.parametrize("workers", ["1", "3"])
@pytest.mark.parametrize("bad", [[0], [0, 1, 2, 3, 4], [0, 2, 4, 6], [1, 2, 3, 4, 5, 6]], ids=str)
def test_a_failure_of_some_trials_lets_the_others_finish(project, no_kernel, capsys, bad, workers):
    code = CODE + SIMULATE.format(f"-1 if trials[0] in {bad} else ridge")
    project.write(trials=7, code=code, declaration=WITH_RIDGE)
    assert project.run("--workers", workers) == (1, list(range(7))) and failed(project) == bad
    error = capsys.readouterr().err
    assert error.count("ridge must") == 1 and all(f"trials {trial}-{trial}" in error for trial in bad)
    assert project.run("--workers", workers) == (1, bad)


def test_keep_going_tries_every_job_and_so_does_a_sweep_that_has_had_a_success(project, no_kernel):
    project.write(trials=6)
    for trial in (0, 1, 2, 4, 5):
        (project.folder / f"raise{trial}").touch()
    assert project.run("--workers", "1") == (1, [0, 1, 5])
    assert project.run("--workers", "1", "--keep-going") == (1, list(range(6)))
    assert project.run("--workers", "1") == (1, [0, 1, 2, 4, 5])


def test_a_bad_value_on_an_axis_stops_only_its_own_jobs(project, no_kernel):
    code = CODE + SIMULATE.format("ridge")
    project.write(code=code, declaration=WITH_RIDGE, ridge=[-1, 1, 2])
    assert project.run("--workers", "1") == (1, [0, 0, 0, 1, 1, 2, 2]) and not project.result.exists()
    project.write(code=code, declaration=WITH_RIDGE, ridge=[1, 2])
    assert project.run() == (0, []) and rfe.load_result(project.result)["draw"].shape == (2, 3)


def test_so_does_a_bad_value_that_is_derived_from_an_axis(project, no_kernel):
    project.write(code=CODE, declaration=WITH_RIDGE, note=["-1", "1"])
    notebook = nbformat.read(project.folder / "mine.ipynb", 4)
    notebook.cells[1:1] = [
        nbformat.v4.new_code_cell("ridge = float(note)", metadata={"tags": ["prepare-parameters"]}),
        nbformat.v4.new_code_cell("assert ridge > 0"),
    ]
    nbformat.write(notebook, project.folder / "mine.ipynb")
    assert project.run("--workers", "1") == (1, [0, 1, 2]) and failed(project) == [0]


def test_a_cluster_is_given_no_more_jobs_than_it_can_start(project, no_kernel):
    distributed = pytest.importorskip("distributed", reason="needs the extra rfe-utils[cluster]")
    project.write(trials=20, code="misspelt")
    options = {
        "processes": False,
        "protocol": "tcp://",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        assert project.run("--scheduler", cluster.scheduler_address)[0] == 1
    assert failed(project) == [0, 1]
