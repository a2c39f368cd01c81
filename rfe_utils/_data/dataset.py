"""Training and test examples, and the one real data set that needs no download."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import _validate


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Examples to train on and examples to test on, used as given: no scaling and no intercept.

    Attributes:
        X: Training inputs of shape (n, D). A simulation draws its P rows from these.
        y: Their targets, of shape (n,). For classification, use −1 and +1.
        X_test: Test inputs of shape (m, D).
        y_test: Their targets, of shape (m,).
    """

    X: NDArray
    y: NDArray
    X_test: NDArray
    y_test: NDArray

    def __post_init__(self) -> None:
        for names in [("X", "y"), ("X_test", "y_test")]:
            arrays = _validate.examples(getattr(self, names[0]), getattr(self, names[1]), names)
            for name, array in zip(names, arrays, strict=True):
                largest = max(abs(float(array.min())), abs(float(array.max())))
                if largest and not 1e-15 <= largest <= 1e15:
                    raise ValueError(
                        f"{name} has entries of size {largest:g}, and features are computed in single "
                        "precision. Rescale it so that its largest entry is between 1e-15 and 1e15."
                    )
                object.__setattr__(self, name, array)
        if self.X.shape[1] != self.X_test.shape[1]:
            raise ValueError(
                f"X has {self.X.shape[1]} columns but X_test has {self.X_test.shape[1]}; they must match."
            )

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self.X)} training and {len(self.X_test)} test rows, {self.X.shape[1]} columns>"
        )


def digits(seed: int = 0) -> Dataset:
    """Return scikit-learn's 8 × 8 handwritten digits, labelled +1 for 0-4 and −1 for 5-9.

    `seed` chooses which 1,200 of the 1,797 images are for training. All pixels are shifted and scaled by
    the same two numbers, to mean 0 and variance 1 over the training set.
    """
    from sklearn.datasets import load_digits  # slow to import, and a Dataset does not need it

    images, digit = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(seed).permutation(len(digit)), [1200])
    X = (images - images[train].mean()) / images[train].std()
    y = np.where(digit < 5, 1.0, -1.0)
    return Dataset(X[train], y[train], X[test], y[test])
