"""Who may import whom, and what an import of the package loads."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import rfe_utils as rfe
from rfe_utils.pickles import MOVED

PACKAGE = Path(rfe.__file__).parent
TASK_TYPES = {
    *("_theory.task", "_theory.spectrum", "_theory.power_law"),
    *("_estimation.estimate", "_estimation.leave_one_out", "_estimation.margins"),
}
# Each may also import `_checks`, `_installation` and `_version`, which import nothing.
MAY_IMPORT = {
    **dict.fromkeys(["_checks", "_installation", "_version", "_execute", "symbolic", "sweeps"], set()),
    **dict.fromkeys(["_theory", "_models", "_tables"], set()),
    "_estimation": {"_theory", "_models"},
    "_simulation": {"_models", "_data.dataset"},
    "_data": TASK_TYPES,
    "pickles": TASK_TYPES | {"_models.features"},
    "_estimators": {"_tables", "_models", "pickles"},
    "_planning": {
        "_theory",
        "_models",
        "_estimation",
        "_tables",
        "_estimators",
        "_data.atomic",
        "pickles",
        "plotting",
    },
    "_sweeps": {"_data", "_models.features", "_execute"},
    "_commands": {"_planning", "_tables", "_sweeps", "_data", "_execute"},
    "verify": {"_theory"},
    "plotting": {"verify"},
    "_explorer": {"plotting"},
    "explorer": {"_explorer"},
}
FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports(path):
    """The full name of everything that a file of the package imports from it, in functions too."""
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    names = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return {name.removeprefix("rfe_utils.") for name in names if name.startswith("rfe_utils")}


def outside(names, allowed):
    return {name for name in names if not any(f"{name}.".startswith(f"{prefix}.") for prefix in allowed)}


@pytest.mark.parametrize("part", sorted({module.partition(".")[0] for module in FILES}))
def test_a_part_imports_only_what_lies_below_it(part):
    names = set().union(
        *(imports(path) for module, path in FILES.items() if module.partition(".")[0] == part)
    )
    assert not outside(names, MAY_IMPORT[part] | {part, "_checks", "_installation", "_version"})


def test_no_files_import_each_other_even_for_types():
    def module_of(name):
        return name if name in FILES else name.rpartition(".")[0]

    graph = {module: set(map(module_of, imports(path))) - {module} for module, path in FILES.items()}
    assert graph["_planning.plan"] >= {"_planning.chart", "_planning.splits"}
    TopologicalSorter(graph).prepare()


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
    written = {name.rpartition(".")[2]: name.rpartition(".")[0] for name in imports(PACKAGE / "__init__.py")}
    assert written.keys() - {"pickles"} == set(rfe.__all__)
    for name in rfe.__all__:
        assert getattr(rfe, name) is getattr(import_module(f"rfe_utils.{written[name]}"), name)
    with pytest.raises(AttributeError, match="no attribute 'plans'"):
        _ = rfe.plans


@pytest.mark.parametrize("old", MOVED)
def test_an_old_module_name_leads_to_the_new_module(old):
    assert import_module(old) is import_module(MOVED[old])


def test_no_two_test_files_share_a_name():
    """pytest cannot collect both, and CI would not notice, since it runs the browser's tests apart."""
    names = [path.name for path in Path(__file__).parent.rglob("test_*.py")]
    assert len(names) == len(set(names))
