"""A plan's columns: measured where that is affordable, with the theory's forecast beside them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..estimators.members import member_bytes, member_operations
from ..tables.wording import spelled
from .forecast import GAINS, forecast
from .holdout import Holdout
from .measure import FOLDS, MOST_OPERATIONS, RIDGES, Losses, measure, operations, refit
from .prepared import Problem, Split
from .splits import Measurement
from .tuning import tuned

_TOLERATED = 0.1  # the theory disagrees if it is off by this share, and by two standard errors
_ROUNDING = 1e-9  # as a share of the target's variance, an error that counts as none
_FEW_BLOCKS = 0.632  # Efron's weight, since a resample of five blocks searches on only about three
_MOST_TESTED = 20_000  # rows, past the limit


class Assessment(NamedTuple):
    table: pd.DataFrame
    measurement: Measurement
    baseline: float  # the risk of a constant guess
    baseline_error_rate: float | None


class _Measured(NamedTuple):
    splits: pd.Index  # their places in the list of all splits
    ridges: NDArray
    losses: Losses
    trained: int  # the most rows that any fit had


def assess(
    problem: Problem, holdout: Holdout, splits: list[Split], sample: NDArray, tolerance: float, check: bool
) -> Assessment:
    (K, N), P = np.transpose(splits), len(problem.target)
    theory = forecast(problem, sample, K, N).assign(K=K, N=N)
    folds = [count for count in FOLDS if operations(problem, splits, holdout.kind, count) <= MOST_OPERATIONS]
    if measures_all := bool(folds or check):
        losses = measure(problem, splits, P * RIDGES, holdout, max(folds, default=FOLDS[-1]))
        measured = _Measured(theory.index, P * RIDGES, losses, P)
    else:
        _require_forecast(theory, P, len(sample), N)
        theory = theory.dropna(subset="risk")
        measured = _measure_the_theorys_choice(problem, holdout, theory, tolerance)

    disagrees = _disagreement(problem, theory, measured)
    table, rate_errors = _table(problem, holdout, theory, measured, disagrees, check)
    how = Measurement(
        kind=holdout.kind,
        units=int(holdout.units.max()) + 1,
        tested=int(measured.losses.rows[0].sum()),
        trained=measured.trained,
        measured_all=measures_all,
        K=K[measured.splits].tolist(),
        disagreeing=table["K"][disagrees].tolist(),
        rate_errors=rate_errors,
    )
    return Assessment(table.reset_index(drop=True), how, *_baselines(problem, holdout, measured.losses))


def _measure_the_theorys_choice(
    problem: Problem, holdout: Holdout, theory: pd.DataFrame, tolerance: float
) -> _Measured:
    """For a table on which measuring every split would take too long."""
    chosen = theory[theory["risk"] <= (1 + tolerance) * theory["risk"].min()].tail(1)
    split, P = (chosen["K"].item(), chosen["N"].item()), len(problem.target)
    if holdout.kind == "rows":
        ridges = chosen["ridge"].to_numpy()
        return _Measured(chosen.index, ridges, *_on_one_fold(problem, holdout, split, ridges))
    # The theory's ridge is for independent rows, so here the ridge is tuned too.
    return _Measured(chosen.index, P * RIDGES, measure(problem, [split], P * RIDGES, holdout, FOLDS[-1]), P)


def _disagreement(problem: Problem, theory: pd.DataFrame, measured: _Measured) -> pd.Series:
    """Whether the theory misses each split. One that was not measured goes by the nearest that was."""
    forecasts, losses = theory.loc[measured.splits], measured.losses
    # The theory knows nothing of bounds on a prediction, so it is compared with the error without them.
    unbounded = losses.unbounded.sum(axis=2).min(axis=1) / losses.rows[0].sum()
    luck = 2 / np.sqrt((theory["K"] * theory["N"]).max())  # the theory averages over draws; we have one
    allowed = np.maximum(2 * forecasts["std_error"], max(_TOLERATED, luck) * unbounded) + _rounding(problem)
    return (abs(forecasts["risk"] - unbounded) > allowed).reindex(theory.index, method="nearest")


def _table(
    problem: Problem,
    holdout: Holdout,
    theory: pd.DataFrame,
    measured: _Measured,
    disagrees: pd.Series,
    check: bool,
) -> tuple[pd.DataFrame, dict[int, float]]:
    """The plan's columns, and the standard error of each K's error rate."""
    at, ridges, losses, _ = measured
    share = _FEW_BLOCKS if holdout.kind == "time" else 1
    best = tuned(losses, problem.seed, share)
    # A row that is not measured takes the theory's figure, corrected as the measured row's was.
    relative = theory["risk"] / theory["risk"][at[0]]
    table = theory[["K", "N", "ridge"]].copy()
    table["risk"], table["std_error"] = relative * best.error[0], relative * best.std_error[0]
    found = {"ridge": ridges[best.place], "risk": best.error, "std_error": best.std_error}
    table.loc[at, list(found)] = pd.DataFrame(found, at)
    lowest = table["risk"].min()
    table["split_cost"] = (table["risk"] - lowest) / max(lowest, _rounding(problem))
    P, D = len(problem.target), problem.table.encoding.dimension
    table["member_mb"] = member_bytes(P, table["N"].to_numpy(), D) / 1e6
    table["theory_risk"] = theory["risk"]
    table[GAINS] = theory[GAINS].mask(disagrees)

    rates = None if problem.codes is None else tuned(losses, problem.seed, share, classes=True)
    if rates:
        table["error_rate"], table["class_ridge"] = pd.Series(rates.error, at), table["ridge"]
        table.loc[at, "class_ridge"] = ridges[rates.place]
    if check:
        table["loo_risk"], table["agrees"] = best.measured, ~disagrees
        if rates:
            table["loo_error_rate"] = rates.measured
    return table, dict(zip(table["K"][at].tolist(), rates.std_error.tolist(), strict=True)) if rates else {}


def _baselines(problem: Problem, holdout: Holdout, losses: Losses) -> tuple[float, float | None]:
    """The risk of predicting the mean, and the error rate of naming the commonest class."""
    codes = problem.codes
    if holdout.kind == "rows":
        risk = float(problem.target.var(axis=0).mean())
        return risk, None if codes is None else float(1 - np.bincount(codes).max() / len(codes))
    # At the last ridge a model ignores its inputs.
    totals = losses.squared[0, -1].sum(), losses.mistakes[0, -1].sum()
    risk, rate = (float(total / losses.rows[0].sum()) for total in totals)
    return risk, None if codes is None else rate


def _rounding(problem: Problem) -> float:
    return _ROUNDING * problem.target.var(axis=0).mean()


def _on_one_fold(problem: Problem, holdout: Holdout, split: Split, ridges: NDArray) -> tuple[Losses, int]:
    """Test on a tenth of the rows. Train on the rest, or on as many as the operations allow."""
    (K, N), P = split, len(problem.target)
    order, tested = np.random.default_rng(problem.seed).permutation(P), min(P // 10, _MOST_TESTED)
    per_row = K * member_operations(P, N, problem.table.encoding.dimension) / P
    train, test = order[tested:][: max(int(MOST_OPERATIONS / per_row), 10 * N)], order[:tested]
    losses = Losses(problem, holdout.units, 1, 1)
    refit(losses, problem, [split], ridges, [(np.sort(train), test)])
    return losses, len(train)


def _require_forecast(theory: pd.DataFrame, P: int, n: int, N: NDArray) -> None:
    if theory["risk"].notna().any():
        return
    if N[-1] > n:
        raise ValueError(
            f"A sample of {n:,} rows cannot forecast members of more than {n:,} features. Lower the budget, "
            f"or raise K or the sample size ({spelled(sample_size=int(min(P, N[-1])))})."
        )
    more = spelled(sample_size=min(P, 2 * n))
    raise ValueError(f"The target is constant on the sample of {n:,} rows. Raise its size, as by {more}.")
