"""Theory and simulation of random-feature ensembles. Modules whose names begin with `_` are private."""

from ._dataset import Dataset, digits
from ._estimate import estimate_task
from ._images import cifar10, mnist
from ._optimum import optimal_risk
from ._planning._estimator import RandomFeatureEnsemble
from ._planning._files import read_table
from ._planning._forecast import plan
from ._planning._plan import Plan
from ._plug_in import plug_in_spectrum
from ._power_law import power_law
from ._relu import relu_kernel
from ._ridge_path import ridge_path
from ._risk import Risk, risk
from ._simulate import simulate
from ._spectrum import spectrum
from ._sweeps.data import load_dataset
from ._sweeps.results import load_result
from ._task import Sums, Task
from ._task_files import load_task, save_task
from ._version import __version__

__all__ = [
    "Dataset",
    "Plan",
    "RandomFeatureEnsemble",
    "Risk",
    "Sums",
    "Task",
    "__version__",
    "cifar10",
    "digits",
    "estimate_task",
    "load_dataset",
    "load_result",
    "load_task",
    "mnist",
    "optimal_risk",
    "plan",
    "plug_in_spectrum",
    "power_law",
    "read_table",
    "relu_kernel",
    "ridge_path",
    "risk",
    "save_task",
    "simulate",
    "spectrum",
]
