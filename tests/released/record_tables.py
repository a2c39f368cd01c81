"""Models of an untidy table, as commit 7cba8fc pickled them. Run at that commit, this rewrites the record."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from own_features import Signs

import rfe_utils as rfe

RECORD = Path(__file__).parent / "tables.pickle"


def table():
    rng, rows = np.random.default_rng(0), 120
    days = pd.Series(pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.permutation(9000)[:rows], "D"))
    X = pd.DataFrame(
        {
            "id": np.arange(rows),
            "gappy": np.where(rng.random(rows) < 0.2, np.nan, rng.standard_normal(rows)),
            "padded": rng.choice([" yes", "no", "?"], rows),
            "fare": rng.choice(["$5", "$10"], rows),
            "flag": rng.choice(["True", "False"], rows),
            "term": rng.choice(["13/01/2020", "01/06/2020", "01/09/2020"], rows),
            "born": days.dt.strftime("%d/%m/%y"),
            "seen": days,
            "town": [f"t{i}" if i % 3 else "ab"[i % 2] for i in range(rows)],
            "invoice": [f"INV-{i}" for i in range(rows)],
        }
    )
    return X, X["id"] / 50 + (X["fare"] == "$5") + (X["term"] > "1") + rng.standard_normal(rows) / 5


def objects():
    X, y = table()
    labels = np.array(list("abc"))[y.rank().astype(int) * 3 // 121]
    return {
        "regressor": rfe.RandomFeatureEnsemble(2, 16, 0.05, 3).fit(X, y),
        "Fourier": rfe.RandomFeatureEnsemble(2, 16, 0.05, 3, rfe.Fourier(0.1)).fit(X, np.c_[y, y**2]),
        "own map": rfe.RandomFeatureEnsemble(1, 16, 0.05, 3, Signs()).fit(X, y),
        "classifier": rfe.RandomFeatureClassifier(2, 16, 0.05, 3).fit(X, labels),
        "plan": rfe.plan(X, labels, budget=64, check=True, tolerance=0.3, seed=2),
    }


def behaviour(thing, X):
    if isinstance(thing, rfe.Plan):
        return str(thing)
    return thing.predict_proba(X) if hasattr(thing, "classes_") else thing.predict(X)


if __name__ == "__main__":
    assert hasattr(rfe.RandomFeatureEnsemble, "coef_"), "this is a later release"
    RECORD.write_bytes(
        pickle.dumps({name: (each, behaviour(each, table()[0])) for name, each in objects().items()})
    )
