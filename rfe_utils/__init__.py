"""Theory and simulation of random-feature ensembles. Modules whose names begin with `_` are private."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from . import _moved
from ._estimation.estimate import estimate_task
from ._estimation.exponents import Exponents, exponents
from ._estimation.plug_in import plug_in_spectrum
from ._estimation.rows import row_error_rate
from ._models.features import FeatureMap, Fourier, ReLU, relu_kernel
from ._models.ridge import ridge_path
from ._theory.error_rate import error_rate
from ._theory.mixture import mixture_risk
from ._theory.optimum import optimal_risk
from ._theory.power_law import power_law
from ._theory.risk import Risk, risk
from ._theory.spectrum import spectrum
from ._theory.task import Sums, Task
from ._version import __version__

# These need scikit-learn, pandas or xarray, which take most of a second to import, so they load on first use.
_LAZY = {
    "Dataset": "._data.dataset",
    "digits": "._data.dataset",
    "cifar10": "._data.images",
    "mnist": "._data.images",
    "load_result": "._data.results",
    "sample_table": "._data.sample_tables",
    "load_dataset": "._data.sources",
    "load_task": "._data.task_files",
    "save_task": "._data.task_files",
    "RandomFeatureClassifier": "._planning._classifier",
    "encode_table": "._planning._encoding",
    "RandomFeatureEnsemble": "._planning._estimator",
    "read_table": "._planning._files",
    "plan": "._planning._planner",
    "Plan": "._planning._plan",
    "simulate": "._simulation.simulate",
}

if TYPE_CHECKING:  # what editors and mypy see
    from ._data.dataset import Dataset, digits
    from ._data.images import cifar10, mnist
    from ._data.results import load_result
    from ._data.sample_tables import sample_table
    from ._data.sources import load_dataset
    from ._data.task_files import load_task, save_task
    from ._planning._classifier import RandomFeatureClassifier
    from ._planning._encoding import encode_table
    from ._planning._estimator import RandomFeatureEnsemble
    from ._planning._files import read_table
    from ._planning._plan import Plan
    from ._planning._planner import plan
    from ._simulation.simulate import simulate
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(_import_module(_LAZY[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


_moved.forward_old_names()

__all__ = [
    "Dataset",
    "Exponents",
    "FeatureMap",
    "Fourier",
    "Plan",
    "RandomFeatureClassifier",
    "RandomFeatureEnsemble",
    "ReLU",
    "Risk",
    "Sums",
    "Task",
    "__version__",
    "cifar10",
    "digits",
    "encode_table",
    "error_rate",
    "estimate_task",
    "exponents",
    "load_dataset",
    "load_result",
    "load_task",
    "mixture_risk",
    "mnist",
    "optimal_risk",
    "plan",
    "plug_in_spectrum",
    "power_law",
    "read_table",
    "relu_kernel",
    "ridge_path",
    "risk",
    "row_error_rate",
    "sample_table",
    "save_task",
    "simulate",
    "spectrum",
]
