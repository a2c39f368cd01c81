"""Theory and simulation of random-feature ensembles. Modules whose names begin with `_` are private."""

from ._dataset import Dataset, digits
from ._estimate import estimate_task
from ._images import cifar10, mnist
from ._optimum import optimal_risk
from ._power_law import power_law
from ._relu import relu_kernel
from ._ridge_path import ridge_path
from ._risk import Risk, risk
from ._simulate import simulate
from ._spectrum import spectrum
from ._task import Sums, Task
from ._version import __version__

__all__ = [
    "Dataset",
    "Risk",
    "Sums",
    "Task",
    "__version__",
    "cifar10",
    "digits",
    "mnist",
    "estimate_task",
    "optimal_risk",
    "power_law",
    "relu_kernel",
    "ridge_path",
    "risk",
    "simulate",
    "spectrum",
]
