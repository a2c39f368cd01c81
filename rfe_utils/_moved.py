"""Release 0.1.0's module names, which its pickles and its copies of the sweep notebooks still hold."""

import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    f"rfe_utils.{old}": f"rfe_utils.{new}"
    for old, new in {
        "_dataset": "_data.dataset",
        "_estimate": "_estimation.estimate",
        "_images": "_data.images",
        "_leave_one_out": "_estimation.leave_one_out",
        "_modes": "_theory.modes",
        "_optimum": "_theory.optimum",
        "_plug_in": "_estimation.plug_in",
        "_power_law": "_theory.power_law",
        "_relu": "_models.features",
        "_ridge_path": "_models.ridge",
        "_risk": "_theory.risk",
        "_sample_tables": "_data.sample_tables",
        "_simulate": "_simulation.simulate",
        "_spectrum": "_theory.spectrum",
        "_sweeps.data": "_data.sources",
        "_sweeps.results": "_data.results",
        "_task": "_theory.task",
        "_task_files": "_data.task_files",
    }.items()
}


class _Forwarder(Loader):
    """Answers the import of an old name with the module that took its place."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def forward_old_names() -> None:
    sys.meta_path.append(_Forwarder())
