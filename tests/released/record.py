"""What release 0.1.0 computed and pickled. Run with that release installed, this rewrites the records."""

import json
import pickle
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

import rfe_utils as rfe

HERE = Path(__file__).parent


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((60, 3)) * [1, 10, 100], columns=list("uvw"))
    X = X.assign(kind=rng.choice(list("abc"), 60), rare=np.arange(60) % 20 == 0)
    return X, 5 + np.abs(X["u"]) + (X["kind"] == "b") + 0.1 * rng.standard_normal(60)


def objects():
    """One of each thing that a reader may have pickled."""
    (X, y), digits = table(), rfe.digits()
    task = rfe.power_law(1.5, 0.8, 40, noise_var=0.1)
    return {
        "unfitted": rfe.RandomFeatureEnsemble(2, 16, 0.05, 3),
        "fitted": rfe.RandomFeatureEnsemble(2, 16, 0.05, 3).fit(X, y),
        "wide": rfe.RandomFeatureEnsemble(2, 70, 0.05, 3).fit(X, y),
        "ridgeless": rfe.RandomFeatureEnsemble(1, 8, 0, 3).fit(X, y),
        "labelled": rfe.RandomFeatureEnsemble(1, 8, 0.1, 0).fit(X, np.where(y > 6, "high", "low")),
        "plan": rfe.plan(X, y, budget=128, check=True, tolerance=0.1, seed=2),
        "spectrum": task,
        "power law": rfe.power_law(1.5, 0.8, noise_var=0.1),
        "estimate": rfe.estimate_task(digits.X[:50], digits.y[:50]),
        "plug-in": rfe.plug_in_spectrum(digits.X[:50], digits.y[:50]),
        "dataset": rfe.Dataset(digits.X[:40, 18:22], digits.y[:40], digits.X[40:60, 18:22], digits.y[40:60]),
        "risk": rfe.optimal_risk(task, P=30, N=[8, 64], K=2),
        "sums": task.sums([0.01, 1]),
        "function": rfe.relu_kernel,
    }


def behaviour(thing):
    """The numbers that an object gives when it is put to use."""
    X, y = table()
    if isinstance(thing, rfe.RandomFeatureEnsemble):
        model = thing if hasattr(thing, "intercept_") else thing.fit(X, y)
        return np.r_[model.predict(X[:8]), model.intercept_, model.directions_[-1, -1]]
    if isinstance(thing, rfe.Plan):
        numbers = np.nan_to_num(thing.to_numpy(float)).ravel()
        return np.r_[numbers, thing.baseline, thing.recommended_K, behaviour(thing.estimator())]
    if isinstance(thing, rfe.Task):
        return rfe.risk(thing, P=30, N=[[10], [np.inf]], K=2, ridge=[0, 0.1, np.inf]).total
    if isinstance(thing, rfe.Dataset):
        return rfe.simulate(thing, P=30, N=8, K=3, ridge=0.1, trials=2).to_dataarray()
    if isinstance(thing, rfe.Risk):
        return astuple(thing)
    return thing(X.iloc[:3, :3]) if callable(thing) else thing


def seeded_results():
    sizes = {"P": [40, 300], "N": [100, 20], "K": [1, 4], "ridge": [0, 0.1, np.inf], "trials": 2, "seed": 5}
    digits = rfe.digits(seed=1)
    results = {
        "simulated digits": rfe.simulate(digits, **sizes).to_dataarray(),
        "simulated few modes": rfe.simulate(rfe.power_law(1.5, 0.8, 60, 0.1), **sizes)["mse"],
        "simulated many modes": rfe.simulate(rfe.power_law(1.5, 0.8, 3000), **sizes)["mse"],
        "tall ridge path": rfe.ridge_path(digits.X[:200], digits.y[:200], [0.1, 10])[20:24],
        "wide ridge path": rfe.ridge_path(digits.X[:20], digits.y[:20], 0.1)[20:24],
    }
    results |= {name: behaviour(thing) for name, thing in objects().items()}
    return {name: np.ravel(numbers).tolist() for name, numbers in results.items()}


if __name__ == "__main__":
    assert not hasattr(rfe, "FeatureMap"), "this is a later release than 0.1.0"
    lines = [f"{json.dumps(name)}: {json.dumps(numbers)}" for name, numbers in seeded_results().items()]
    (HERE / "results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (HERE / "objects.pickle").write_bytes(pickle.dumps(objects()))
