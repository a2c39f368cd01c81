"""Each split's lowest error rate, and the ridge that gives it.

If the sample is the whole table, that is the row-by-row form of chapter 13. No such form is known for
training on more rows than were diagonalised. So on a larger table the members are solved at several ridges,
from Gram matrices no larger than the sample's kernel, and eq. (10.1) counts their mistakes.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from .._checks import Array
from .._estimation.rows import left_out_scores, raised_ridge
from .._estimators.members import LARGEST_RIDGE, SMALLEST_RIDGE, Members
from .._models.left_out import LeftOut
from .._models.ridge import Moments

COUNTED_ROWS = 10_000  # of a larger table
_DRAWS = 20_000  # over all rows; every ridge and K has the same, so their noise cancels in a comparison
_STEP = 0.75  # in log z
_FAINTEST = 10  # z over the largest eigenvalue; beyond it, nearly every row gets the commonest class
_MULTIPLES = np.array([0.03, 0.3, 1, 3, 10])  # of the best ridge for the risk
_WEAK_RIDGE = 1e-5  # times P
_BLOCK_ROWS = 1_000


def row_by_row(eigenvalues: Array, vectors: Array, codes: NDArray, N: NDArray, K: NDArray) -> Array:
    """The rates and the ridges, for members trained on the kernel's rows."""
    one_hot = np.eye(codes.max() + 1)[codes]
    (P, classes), shares = one_hot.shape, one_hot.mean(axis=0)
    floors = raised_ridge(eigenvalues, N.astype(float), np.full(len(N), SMALLEST_RIDGE * P))
    z = np.union1d(
        floors, np.exp(np.arange(np.log(floors.min()), np.log(_FAINTEST * eigenvalues[-1]), _STEP))
    )

    draws = np.random.default_rng(0).standard_normal((classes, -(-_DRAWS // P), P), np.float32)
    rates, squared_errors, ridges = np.full((3, len(z), len(K)), np.inf)
    parts = left_out_scores(eigenvalues, vectors, one_hot - shares, z)
    for i, (kept, centred, remainder, root) in enumerate(parts):
        means = _leads((centred + shares).T[:, None], codes).astype(np.float32)
        noise = _leads(np.tensordot(root.astype(np.float32), draws, 1), codes)
        ridges[i] = np.where(floors < z[i], z[i] * (1 - kept.sum() / N), 0)  # eq. (13.4)
        for k in np.flatnonzero(floors <= z[i]):
            variance = remainder / (K[k] * max(N[k] - kept @ kept, 1e-16))
            rates[i, k] = np.mean((means + noise * np.sqrt(variance, dtype=np.float32)).max(axis=0) > 0)
            squared_errors[i, k] = np.sum((centred + shares - one_hot) ** 2) + variance.sum() * np.sum(
                root**2
            )
    ridges = ridges.clip(SMALLEST_RIDGE * P, LARGEST_RIDGE * P)
    return np.transpose([_best(*each) for each in zip(rates.T, squared_errors.T, ridges.T, strict=True)])


def counted(pool: Members, codes: NDArray, N: NDArray, K: NDArray, guesses: Array, seed: int) -> Array:
    """The rates and the ridges of splits of the pool's features. `guesses` are the risk's best ridges."""
    one_hot, P = np.eye(codes.max() + 1)[codes], pool.P
    centred, parameters = one_hot - one_hot.mean(axis=0), np.concatenate(pool.parameters)
    splits = [[(k * width, (k + 1) * width) for k in range(count)] for width, count in zip(N, K, strict=True)]
    moments = Moments(span for spans in splits for span in spans)
    for block, features in pool.blocks():
        moments.add(features, centred[block])

    rows = np.sort(np.random.default_rng(seed).permutation(P)[:COUNTED_ROWS])
    inputs, best = pool.inputs(rows), []
    for width, spans, guess in zip(N, splits, guesses, strict=True):
        ridges = np.append(SMALLEST_RIDGE * P, np.clip(guess, _WEAK_RIDGE * P, P) * _MULTIPLES)
        residuals = np.zeros((len(rows), len(ridges), one_hot.shape[1]))
        for start, stop in spans:
            member = LeftOut(moments.grams[start, stop], moments.cross[start:stop], width * ridges)
            for part in gen_batches(len(rows), _BLOCK_ROWS):
                features = pool.features(inputs[part], parameters[start:stop])
                residuals[part] += member.residuals(features, centred[rows[part]]) / len(spans)
        wrong = (one_hot[rows, None] - residuals).argmax(axis=2) != codes[rows, None]
        best.append(_best(wrong.mean(axis=0), np.sum(residuals**2, axis=(0, 2)), ridges))
    return np.transpose(best)


def _best(rates: Array, squared_errors: Array, ridges: Array) -> tuple[float, float]:
    """Where several ridges are equally good, the squared error decides."""
    best = np.lexsort([squared_errors, rates])[0]
    return rates[best], ridges[best]


def _leads(scores: NDArray, codes: NDArray) -> NDArray:
    """Each class's lead over the right one, for scores of shape (class, draw, row)."""
    return scores - np.take_along_axis(scores, codes[None, None], axis=0)
