"""The plain ways to do each benchmarked job, written as efficiently as their method allows."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.optimize import bisect
from sklearn.compose import make_column_transformer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale


def bisection_risk(task, P, N, K, ridge) -> float:
    """Eq. 20 at one point, summing over every mode."""
    eta, power = task.eigenvalues, task.weights**2 * task.eigenvalues

    def excess(kappa):
        df1 = np.sum(eta / (eta + kappa))
        return kappa * max(P - df1, 0) * max(N - df1, 0) - ridge * N

    kappa = bisect(excess, 0, 10, xtol=1e-300, rtol=1e-11)
    q = eta / (eta + kappa)
    df1, df2, unlearned = q.sum(), q @ q, power @ (1 - q) ** 2
    rho = (N - df1) / (N - df2)
    single = (rho * unlearned + (1 - rho) * (power @ (1 - q))) / (1 - ((1 - rho) * df1 + rho * df2) / P)
    bias = unlearned / (1 - df2 / P)
    return bias + (single - bias) / K


def member_scores(train, y, test, K, ridges) -> Iterator[np.ndarray]:
    """Each member's predictions at all ridges. With one ridge for each copy of y, `Ridge` takes one SVD."""
    N, copies = train.shape[1] // K, np.tile(y[:, None], ridges.size)
    for columns in (slice(k * N, (k + 1) * N) for k in range(K)):
        model = Ridge(N * ridges, fit_intercept=False, solver="svd").fit(train[:, columns], copies)
        yield model.predict(test[:, columns])


def scikit_learn_trial(train, y, test, y_test, members, ridges) -> np.ndarray:
    """The three losses, with shape (loss, ensemble, ridge), from features that all ensembles share."""
    train, test, labels, losses = train.astype(float), test.astype(float), y_test[:, None], []
    for K in members:
        total = votes = 0
        for score in member_scores(train, y, test, K, ridges):
            total, votes = total + score, votes + np.sign(score)
        errors = [(total / K - labels) ** 2, *((1 - np.sign(each) * labels) / 2 for each in (total, votes))]
        losses.append(np.mean(errors, axis=1))
    return np.swapaxes(losses, 0, 1)


def plain_gaussian_trial(task, P, pool) -> Callable[[int], float]:
    """Draw and project the data. Returns a function that gives the ridgeless risk on N of the features."""
    rng, roots = np.random.default_rng(0), np.sqrt(task.eigenvalues)
    mixing = np.c_[task.weights, rng.standard_normal((roots.size, pool))] * roots[:, None]
    blocks = np.array_split(np.arange(P), 10)
    samples = np.vstack([rng.standard_normal((rows.size, roots.size)) @ mixing for rows in blocks])

    def risk(N):
        features = samples[:, 1 : N + 1]
        weights = np.linalg.solve(features.T @ features, samples[:, 0] @ features)
        return np.sum((mixing[:, 1 : N + 1] @ weights - mixing[:, 0]) ** 2)

    return risk


def ridge_cv_on_every_member(X, y, M, members, ridges) -> np.ndarray:
    """The leave-one-out error, with shape (ensemble, ridge), on features computed once."""
    inputs, y = np.c_[scale(X), np.ones(len(X))], y - y.mean()
    directions = np.random.default_rng(0).normal(0, np.sqrt(2 / inputs.shape[1]), (inputs.shape[1], M))
    features, errors = np.maximum(inputs @ directions, 0), []
    # With a scorer, RidgeCV keeps each row's left-out prediction, which an ensemble needs, and not its error.
    model = RidgeCV(ridges, fit_intercept=False, scoring="neg_mean_squared_error", store_cv_results=True)
    for K in members:
        total = sum(model.fit(F / np.sqrt(M // K), y).cv_results_ for F in np.split(features, K, axis=1))
        errors.append(np.mean((total / K - y[:, None]) ** 2, axis=0))
    return np.array(errors)


def rbf_pipeline(X: pd.DataFrame, N: int, ridge: float) -> Pipeline:
    """One model of N Fourier features, as scikit-learn builds it."""
    labels, scaler = X.select_dtypes(exclude="number").columns, StandardScaler()
    if len(labels):
        scaler = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), labels), remainder=scaler)
    return make_pipeline(
        scaler, RBFSampler(gamma=1 / X.shape[1], n_components=N, random_state=0), Ridge(ridge)
    )
