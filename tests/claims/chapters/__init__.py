"""`hold(page, c)` in each module states one chapter's claims. `c` holds the chapter's names."""

import numpy as np

import rfe_utils as rfe
from rfe_utils import symbolic as sym

# The expressions on which the chapters' proofs run, under the names of their typeset symbols.
SYMBOLS = {name: getattr(sym, name) for name in ["b", "d", "U", "V", "P", "N", "K", "B", "C", "N_0", "rho"]}
SYMBOLS |= dict(
    E_1=sym.single, E_K=sym.ensemble, Bias2=sym.bias, Var=sym.single - sym.bias, Df_1=sym.b + sym.d
)


def gap(measured, predicted):
    """As `verify` prints it."""
    return np.abs(np.asarray(predicted) / np.asarray(measured) - 1)


def tuned_risk(task):
    """E_*(P, N, K)."""
    return lambda P, N, K: rfe.optimal_risk(task, P=P, N=N, K=K).total
