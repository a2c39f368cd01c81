"""The risk in SymPy, written once for the chapters' proofs. Chapters 3 to 5 derive and check each line.

The symbols are positive: the four sums `b`, `d`, `U` and `V`, and the sizes `P`, `N` and `K`. In them are
written `rho`, `gamma_1` and `single`, of eq. (3.11); `bias`, of eq. (4.3); `ensemble`, of eq. (4.2); and `B`,
`C` and `N_0`, of eq. (5.2).
"""

import sympy as sp

b, d, U, V, P, N, K = sp.symbols("b d U V P N K", positive=True)

rho = (N - (b + d)) / (N - b)
gamma_1 = (b + (1 - rho) * d) / P
single = (U + (1 - rho) * V) / (1 - gamma_1)
bias = U / (1 - b / P)
ensemble = bias + (single - bias) / K

B = P * U / (P - b)
C = d * (P * V + d * B) / (P - b)
N_0 = b + d**2 / (P - b)


def with_spare(expression: sp.Expr) -> sp.Expr:
    """Write P and N as Df₁ plus a positive spare, and K as 1 plus one, so that signs can be read off."""
    P_spare, N_spare, K_spare = sp.symbols("P_spare N_spare K_spare", positive=True)
    return expression.subs({P: b + d + P_spare, N: b + d + N_spare, K: 1 + K_spare})
