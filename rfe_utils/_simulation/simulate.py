"""Measure the risk by training real ensembles."""

from __future__ import annotations

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._data.dataset import Dataset
from .._models.features import FeatureMap, Fourier, Linear, ReLU, feature_map
from .._models.ridge import NARROW
from .._models.threads import Threads, borrowed_threads
from . import draws, ensembles
from .draws import FiniteTask
from .losses import count_classes, evaluate, measured_parts

_DIMS = ("trial", "P", "ensemble", "ridge")


def simulate(
    data: Dataset | FiniteTask,
    *,
    P: ArrayLike,
    N: ArrayLike,
    K: ArrayLike = 1,
    ridge: ArrayLike,
    trials: ArrayLike = 10,
    seed: int = 0,
    features: FeatureMap | str = "relu",
    bag: int | None = None,
    bias_variance: bool = False,
) -> xr.Dataset:
    """Train ensembles of ridge models on random features, and measure their test error.

    Each trial draws fresh training rows and a fresh pool of features, which all its ensembles share. So
    trials are independent, while differences within a trial are less noisy than the errors themselves.
    A request that would not fit in the available memory is refused before it starts. So is one in which
    a ridge is small enough to fit modes below 10⁻²⁵ of a task's total, since rounding would decide it.

    Args:
        data: A :class:`Dataset`, for features of its inputs; or a task of finite rank, for linear features
            of Gaussian inputs, whose test error is computed exactly.
        P: The number of training samples, or a list. Smaller training sets are part of larger ones.
        N: The features of each member: a number or a list.
        K: The number of members. N and K pair up, and a single number pairs with every entry of the other.
        ridge: λ, a number or a list, as in :func:`risk`.
        trials: The number of trials, or a list of trial numbers. A trial's result does not depend on
            which other trials are run.
        seed: A whole number, at least 0.
        features: For a :class:`Dataset`, a :class:`FeatureMap` or its name.
        bag: How many of the P rows each member trains on, drawn for it without replacement. By default all.
            With a bag, all P rows' features are held in memory.
        bias_variance: Whether to measure `bias` and `variance` too. It changes no other variable.

    Returns:
        An `xarray.Dataset` with dimensions (trial, ensemble, ridge), or (trial, P, ensemble, ridge) for a
        list of P, and with N and K as coordinates along `ensemble`. `mse` is the mean squared error, over
        all targets. If the target is ±1, or one-hot with a column for each class, `zero_one_average` and
        `zero_one_vote` are the error rates of the mean score and of the members' vote. A tie counts as a
        guess among those tied.

        `bias` and `variance` are those of :class:`Risk`: the error of infinitely many members, noise
        included, and the variance of one member over its features and its bag, at the trial's training set.
        Both are unbiased estimates from the ensemble's own members, so `mse` is `bias + variance / K` in each
        trial, and one trial's `bias` can be negative. A lone member shows no spread, so K = 1 gives the
        estimates of two members, and that sum holds in the mean over trials.

    Example:
        >>> import rfe_utils as rfe
        >>> result = rfe.simulate(rfe.digits(classes=10), P=300, N=[256, 64], K=[1, 4], ridge=0.1, trials=3)
        >>> result["zero_one_average"].mean("trial").values.ravel().round(2)
        array([0.05, 0.06])
        >>> task = rfe.power_law(1.5, 0.5, modes=300, noise_var=0.1)
        >>> mean = rfe.simulate(task, P=200, N=64, K=4, ridge=0.01, trials=30, bias_variance=True).mean()
        >>> print(f"{mean['bias']:.2f} + {mean['variance']:.2f} / 4")
        0.12 + 0.04 / 4
    """
    samples = _checks.as_list("P", _checks.whole("P", P))
    widths, members = _paired(N, K)
    ridges = _checks.as_list("ridge", _checks.at_least("ridge", ridge, 0, infinite=True))
    trial_numbers = _trial_numbers(trials)
    seed = int(_checks.whole("seed", seed, 0, ndim=0))
    if not isinstance(bias_variance, bool | np.bool_):
        raise ValueError(f"bias_variance must be True or False, but got {bias_variance!r}.")
    if bag is not None:
        _checks.bag_fits(seen := _checks.whole("bag", bag, ndim=0), samples)
        bag = None if (seen == samples).all() else int(seen)
    if isinstance(data, Dataset):
        if samples.max() > len(data.X):
            raise ValueError(f"P is {samples.max()}, but data has only {len(data.X)} training rows; lower P.")
        chosen, classes = feature_map(features, data.X), count_classes(np.concatenate([data.y, data.y_test]))
    elif not isinstance(data, FiniteTask):
        raise ValueError(
            "data must be a Dataset or a task of finite rank, such as power_law(..., modes=2000)."
        )
    elif features in ("relu", ReLU()):
        chosen, classes = ReLU(), 0
        draws.require_resolved(data, samples if bag is None else np.array([bag]), widths, ridges.min())
    else:
        raise ValueError("features needs a Dataset; a task is simulated with linear features. Leave it out.")

    rising, position = np.unique(samples, return_inverse=True)
    sizes = list(zip(widths.tolist(), members.tolist(), strict=True))
    layout = dict(sorted(sizes))  # the largest K of each N is the last
    pool = max(width * count for width, count in sizes)
    # Wide members keep BLAS's own threads busy, and a reader's map need not be safe to call from several.
    many_rows = isinstance(data, Dataset) and rising[-1] + len(data.X_test) >= 4096
    in_shares = many_rows and pool <= NARROW and isinstance(chosen, ReLU | Fourier | Linear) and bag is None

    # A width that has only one member is trained again as a pair, since a larger pool would change the draws.
    pairs = {width: 2 for width, count in layout.items() if count == 1 and bias_variance}
    names = ["mse", "zero_one_average", "zero_one_vote"][: 3 if classes else 1]
    names += ["bias", "variance"] if bias_variance else []

    def train(trial: int, layout: ensembles.Layout, threads: Threads) -> tuple[draws.Draw, ensembles.Fitted]:
        pool = max(width * count for width, count in layout.items())
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(trial,)))
        if isinstance(data, Dataset):
            draw = draws.data_draw(data, chosen, rising, pool, rng)
        else:
            draw = draws.gaussian_draw(data, rising, pool, rng, each_row=bag is not None)
        if bag is None:
            return draw, ensembles.train(draw, layout, ridges, threads)
        return draw, ensembles.train_on_bags(draw, layout, ridges, bag, rng)

    def run(trial: int, threads: Threads) -> NDArray:
        trained = train(trial, layout, threads)
        losses = evaluate(*trained, sizes, classes, threads)
        if bias_variance:
            parts, lone = np.empty((2, *losses.shape[1:])), np.isin(widths, list(pairs))
            if several := [(width, max(count, 2)) for width, count in sizes if width not in pairs]:
                parts[:, :, ~lone] = measured_parts(*trained, several, threads)
            del trained  # before the pairs take their memory
            if twos := [(width, 2) for width, _ in sizes if width in pairs]:
                parts[:, :, lone] = measured_parts(*train(trial, pairs, threads), twos, threads)
            losses = np.concatenate([losses, parts])
        return losses[:, position]

    with borrowed_threads(bool(in_shares)) as threads:
        needed = _bytes_needed(data, chosen, rising, layout | pairs, ridges.size, bag, threads.shares)
        needed += (80 if bias_variance else 48) * len(trial_numbers) * samples.size * len(sizes) * ridges.size
        request = f"Simulating P = {rising[-1]:,} with N × K = {pool:,} features"
        _checks.require_memory(needed, request, "Lower N, K, P or the number of ridges or trials.")
        losses = np.stack([run(trial, threads) for trial in trial_numbers], axis=1)
    by_ensemble = {"N": ("ensemble", widths), "K": ("ensemble", members)}
    coords = {"trial": list(trial_numbers), "P": samples, **by_ensemble, "ridge": ridges}
    attrs = {"seed": seed} | ({} if bag is None else {"bag": bag})
    result = xr.Dataset(
        {name: (_DIMS, loss) for name, loss in zip(names, losses, strict=True)}, coords, attrs
    )
    return result if np.ndim(P) else result.squeeze("P")


def _paired(N: ArrayLike, K: ArrayLike) -> tuple[NDArray[np.int64], ...]:
    _checks.same_axes(N=N, K=K)
    widths = _checks.as_list("N", _checks.whole("N", N))
    members = _checks.as_list("K", _checks.whole("K", K))
    if widths.size != members.size and 1 not in (widths.size, members.size):
        raise ValueError(f"N and K pair up, but N has {widths.size} values and K has {members.size}.")
    return tuple(array.copy() for array in np.broadcast_arrays(widths, members))


def _trial_numbers(trials: ArrayLike) -> range | list[int]:
    if _checks.numbers("trials", trials).ndim == 0:
        return range(int(_checks.whole("trials", trials)))
    numbers = _checks.whole("trials", trials, 0, ndim=1).tolist()
    if len(set(numbers)) < len(numbers):
        raise ValueError("trials repeats a trial number, which would count one draw twice.")
    return numbers


def _bytes_needed(
    data: Dataset | FiniteTask,
    features: FeatureMap,
    P: NDArray[np.int64],
    layout: dict[int, int],
    ridges: int,
    bag: int | None,
    shares: int,
) -> float:
    """An estimate of one trial's peak memory, from its largest arrays."""
    entry_bytes = 4.0 if features == ReLU() else 16.0  # a feature's cost
    row_size = data.X.shape[1] if isinstance(data, Dataset) else data.eigenvalues.size
    pool, largest = max(N * K for N, K in layout.items()), int(P[-1])
    if isinstance(data, Dataset):
        kept_rows = int(P[np.less(P, max(layout))].max(initial=0))
        draw = entry_bytes * ((pool + kept_rows) * row_size + pool * kept_rows)
        draw += 8.0 * max(layout) * kept_rows
        ridges *= data.y[0].size
    else:
        dimension = 1 + (pool if draws.is_condensed(data, P, pool) else row_size)
        rows = float(np.minimum(np.diff(P, prepend=0), dimension).sum())
        draw = 16.0 * dimension * (pool + rows) + 8.0 * rows * pool
    grams = 8.0 * sum(K * N**2 for N, K in layout.items() if largest >= N)
    factorisation = 32.0 * min(max(layout), largest) ** 2
    weights = 8.0 * P.size * (1 + shares) * ridges * sum(N * K for N, K in layout.items())
    block_rows = shares * ensembles.fewest_rows(row_size if isinstance(data, Dataset) else 0)
    blocks = (8.0 + entry_bytes) * max(ensembles.BLOCK_ENTRIES, block_rows * pool)
    scores = 40.0 * shares * 256 * P.size * ridges
    bags = 0 if bag is None else 16.0 * largest * (2 * pool + row_size)
    return draw + (2 * shares - 1) * (grams + factorisation) + weights + blocks + scores + bags
