"""Training and test examples, and the one real data set that needs no download."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import _checks


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Examples to train on and examples to test on, used as given: no scaling and no intercept.

    Attributes:
        X: Training inputs of shape (n, D). A simulation draws its P rows from these.
        y: Their targets, of shape (n,) or (n, C). For two classes use −1 and +1, and for more a one-hot row.
        X_test: Test inputs of shape (m, D).
        y_test: Their targets, of shape (m,) or (m, C).
    """

    X: NDArray
    y: NDArray
    X_test: NDArray
    y_test: NDArray

    def __post_init__(self) -> None:
        _checks.same_axis(-1, X=self.X, X_test=self.X_test)
        if len(getattr(self.y, "shape", ())) == 2:
            _checks.same_axis(-1, y=self.y, y_test=self.y_test)
        for names in [("X", "y"), ("X_test", "y_test")]:
            arrays = _checks.examples(getattr(self, names[0]), getattr(self, names[1]), names)
            for name, array in zip(names, arrays, strict=True):
                _checks.largest_entry(name, array, 1e15)  # features are computed in single precision
                object.__setattr__(self, name, array)
        if self.X.shape[1] != self.X_test.shape[1]:
            raise ValueError(
                f"X has {self.X.shape[1]} columns but X_test has {self.X_test.shape[1]}; they must match."
            )
        if self.y.shape[1:] != self.y_test.shape[1:]:
            raise ValueError(
                f"y has shape {self.y.shape} but y_test has {self.y_test.shape}; their columns must match."
            )
        _checks.warn_of_kernel_matrix(self.X, stacklevel=3)

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"<Dataset: {rows} training and {len(self.X_test)} test rows, {columns} columns>"


def class_targets(labels: NDArray, classes: int, positive: list[int]) -> NDArray:
    """For two classes, +1 at the `positive` labels and −1 elsewhere. For ten, a one-hot row of 0 and 1."""
    return np.eye(10)[labels] if classes == 10 else np.where(np.isin(labels, positive), 1.0, -1.0)


def require_classes(classes: int) -> None:
    if _checks.numbers("classes", classes, ndim=0) not in (2, 10):
        raise ValueError(f"classes must be 2, for labels ±1, or 10, for one-hot rows, but got {classes!r}.")


def digits(seed: int = 0, *, classes: int = 2) -> Dataset:
    """Return scikit-learn's 8 × 8 handwritten digits as a :class:`Dataset`.

    The label is +1 for 0-4 and −1 for 5-9 or, with `classes=10`, a one-hot row.
    `seed` chooses which 1,200 of the 1,797 images are for training. All pixels are shifted and scaled by
    the same two numbers, to mean 0 and variance 1 over the training set.
    """
    from sklearn.datasets import load_digits  # slow to import, and a Dataset does not need it

    require_classes(classes)
    images, digit = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(seed).permutation(len(digit)), [1200])
    X = (images - images[train].mean()) / images[train].std()
    y = class_targets(digit, classes, positive=[0, 1, 2, 3, 4])
    return Dataset(X[train], y[train], X[test], y[test])
