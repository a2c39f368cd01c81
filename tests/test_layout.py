"""How large each package may be, who may import whom, and what an import of the package loads."""

import ast
import pydoc
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import rfe_utils as rfe
from rfe_utils.pickles import MOVED

ROOT = Path(__file__).parents[1]
PACKAGES = {"rfe_utils": ROOT, "rfe_plan": ROOT / "tools", "rfe_cli": ROOT / "tools"}
# Lines of Python. To make room, move or delete a job; do not pack lines or cut docstrings.
CAPS = {"rfe_utils": 5_000, "rfe_plan": 4_990, "rfe_cli": 1_910}
TASK_TYPES = {"_theory.task", "_theory.spectrum", "_theory.power_law", "_estimation.estimate", "_task_state"}
# Within rfe_utils. Each may also import `_checks`, `_installation` and `_version`, which import nothing.
MAY_IMPORT = {
    **dict.fromkeys(
        ["_checks", "_installation", "_version", "symbolic", "sweeps", "_theory", "_models"], set()
    ),
    "_estimation": {"_theory", "_models"},
    "_simulation": {"_models", "_data.dataset"},
    "_task_state": {"_theory", "_estimation"},
    "_data": TASK_TYPES | {"_estimation.leave_one_out", "_estimation.margins"},
    "pickles": TASK_TYPES,
    "_old_estimate": {"_estimation.estimate"},
    "verify": {"_theory"},
    "plotting": {"verify"},
    "_explorer": {"plotting"},
    "explorer": {"_explorer"},
}
FILES = {
    ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
    for package, folder in PACKAGES.items()
    for path in (folder / package).rglob("*.py")
}


def within(prefix):
    return [module for module in FILES if f"{module}.".startswith(f"{prefix}.")]


def imports(module):
    """The full name of everything that a module imports from the three packages, in functions too."""
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{source}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return {name for name in names if name.partition(".")[0] in PACKAGES}


def outside(part, allowed):
    names = {name for module in within(part) for name in imports(module)}
    return {name for name in names if not any(f"{name}.".startswith(f"{each}.") for each in [part, *allowed])}


@pytest.mark.parametrize("package", CAPS)
def test_a_package_is_within_its_cap(package):
    assert sum(len(FILES[module].read_bytes().splitlines()) for module in within(package)) <= CAPS[package]


@pytest.mark.parametrize(
    "part", sorted({module.split(".")[1] for module in within("rfe_utils") if "." in module})
)
def test_a_part_of_rfe_utils_imports_only_what_lies_below_it(part):
    allowed = MAY_IMPORT[part] | {"_checks", "_installation", "_version"}
    assert not outside(f"rfe_utils.{part}", [f"rfe_utils.{each}" for each in allowed])


def test_the_planner_imports_only_what_lies_below_it():
    assert not outside("rfe_plan", ["rfe_utils"])
    assert not outside("rfe_plan.tables", ["rfe_utils._checks", "rfe_plan.extras"])
    assert not outside("rfe_plan.estimators", ["rfe_utils", "rfe_plan.tables", "rfe_plan.migrations"])


def test_only_the_table_of_lazy_names_mentions_the_tools():
    mentions = [
        module
        for module in within("rfe_utils")
        if re.search("rfe_plan|rfe_cli", FILES[module].read_text("utf-8"))
    ]
    assert mentions == ["rfe_utils"]


@pytest.mark.parametrize("script", sorted(ROOT.glob("book/0[1-8]*.py")), ids=lambda script: script.stem)
def test_the_core_chapters_need_neither_tool(script):
    from_tools = [name for name, module in rfe._LAZY.items() if module.startswith("rfe_plan")]
    assert not re.search(rf"rfe_plan|rfe_cli|rfe\.({'|'.join(from_tools)})\(", script.read_text("utf-8"))


def test_no_files_import_each_other_even_for_types():
    def module_of(name):
        return name if name in FILES else name.rpartition(".")[0]

    graph = {module: set(map(module_of, imports(module))) - {module} for module in FILES}
    assert graph["rfe_plan.planning.plan"] >= {"rfe_plan.planning.chart", "rfe_plan.planning.splits"}
    TopologicalSorter(graph).prepare()


def test_a_name_that_modules_share_has_one_meaning():
    defined = Counter(
        name
        for module, path in FILES.items()
        for name in set(re.findall(r"(?m)^(?:def|class) ([A-Za-z]\w*)", path.read_text(encoding="utf-8")))
        if not module.startswith(("rfe_cli.commands", "rfe_utils.pickles"))  # whose names are prescribed
    )
    assert [name for name, count in defined.items() if count > 1] == []


@pytest.mark.parametrize("name", sorted(set(rfe.__all__) - {"__version__"}))
def test_help_shows_type_aliases_by_their_names(name):
    assert "_SupportsArray" not in "".join(pydoc.render_doc(getattr(rfe, name)).split("inherited from")[:1])


def test_one_risk_needs_only_numpy_and_scipy():
    code = """
import sys
import scipy.interpolate, scipy.linalg, scipy.ndimage, scipy.optimize, scipy.special
before = set(sys.modules)
import rfe_utils as rfe
rfe.optimal_risk(rfe.power_law(1.5, 0.5), P=100, N=50)
assert set(rfe.__all__) <= set(dir(rfe))
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) - {"numpy", "scipy"} == {"rfe_utils"}


def test_editors_see_the_names_that_load_on_first_use():
    written = {name.rpartition(".")[2]: name.rpartition(".")[0] for name in imports("rfe_utils")}
    assert written.keys() - {"pickles"} == set(rfe.__all__)
    for name in rfe.__all__:
        assert getattr(rfe, name) is getattr(import_module(written[name]), name)
    with pytest.raises(AttributeError, match="no attribute 'plans'"):
        _ = rfe.plans


@pytest.mark.parametrize("old", MOVED)
def test_an_old_module_name_leads_to_the_new_module(old):
    assert import_module(old) is import_module(MOVED[old])


def test_no_two_test_files_share_a_name():
    """pytest cannot collect both, and CI would not notice, since it runs the browser's tests apart."""
    names = [path.name for path in Path(__file__).parent.rglob("test_*.py")]
    assert len(names) == len(set(names))


def test_a_command_starts_without_pandas():
    code = "import sys, rfe_cli.commands; print(*{'pandas', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
