import numpy as np

import rfe_utils as rfe
from rfe_utils import verify

from ..page import drawn
from ..prose import Up
from ..tex import Over, upto


def functions(columns):
    """Each column as a function of the row's number."""
    return [column.__getitem__ for column in columns.T]


def hold(page, c):
    members(page, c)
    spectrum(page, c)

    page.says("# × # images", *2 * [np.sqrt(c.D)])
    page.says("predicting zero has risk #", np.mean(c.data.y_test**2))
    page.says("fails once in # runs", 1 / verify.FALSE_ALARM)
    K = c.result.K.values[1]
    page.says("# members beat one, but they also cost # times", K, K)
    page.says("one member # times as wide", K)
    page.shows("members beat one", c.result.mean("trial").to_dataarray().diff("ensemble") < 0)
    page.says("right to #% at each size and to #% on average", *c.bars.values())
    page.says("and for # (right)", c.real.K.max())
    page.says("grows by # and $\\Phi^\\top\\Phi$ by #", c.stretch, c.stretch**2)
    page.says("all inputs by #", c.stretch)
    page.says("**# times as large**", np.linalg.norm(c.stretched) ** 2 / np.linalg.norm(c.plain) ** 2)
    gaps = abs(1 / c.ratio.mean("trial") - 1)
    page.says("digits against the Gaussian model: median gap #%, largest #%", gaps.median(), Up(gaps.max()))

    spread, gain = [], []
    for N in (6, 12, 20, 50, 200):
        mean, _, each = drawn(c.explorer, N=N)[0]
        fits, truth = each.y.reshape(-1, mean.x.size + 1)[:, :-1], np.sin(2.5 * mean.x)
        spread.append(fits.std(axis=0).mean())
        gain.append(1 - np.mean((mean.y - truth) ** 2) / np.mean((fits - truth) ** 2))
    page.says("At $N = #$ the members are crude", c.explorer._sliders["N"].start)
    page.shows("their average is better than the typical member", gain[0] > 0.3)
    page.shows("they draw together", np.diff(spread) < 0)
    page.shows("almost nothing left to do", gain[-1] < 0.03)


def members(page, c):
    N, psi = len(c.w), c.Phi_test * np.sqrt(len(c.w))
    member = dict(N=N, w=c.w, Phi=c.Phi, y=c.y, ridge=c.ridge, x=3, x_prime=7)
    page.formula("2.1", **member, f=c.primal.__getitem__, psi=psi.__getitem__, I=np.eye(N))
    page.formula(
        "2.2",
        **member,
        f=c.kernel_form.__getitem__,
        h_hat=lambda x: c.Phi @ c.Phi_test[x],
        H_hat=lambda x, other: c.Phi_test[x] @ c.Phi_test[other],
        psi=functions(psi),
        I=np.eye(c.P),
    )

    # The digits have no known noise, so a part of the labels that is orthogonal to the error stands for it.
    scores = c.member_scores(N=20, K=3)
    noise = np.where(np.arange(scores.shape[1]) % 2, c.data.y_test - scores.mean(axis=0), 0)
    truth = dict(f_star=(c.data.y_test - noise).__getitem__, noise_var=np.mean(noise**2))
    ensemble = dict(E_K=c.losses(scores)[0], f=functions(scores.T), K=3, k=upto(3), x=Over(range(noise.size)))
    page.formula("2.3", **truth, **ensemble)

    def kernel(x, other):
        return rfe.relu_kernel(x.T, other.T)

    page.formula("2.4", H=kernel, x=c.X[0], x_prime=c.X[1], vartheta=c.angle[0, 1], D=c.D)
    page.formula(r"\sum_t \eta_t", eta=c.eta, t=upto(c.n), H=kernel, x=Over(list(c.data.X)), D=c.D)


def spectrum(page, c):
    modes = dict(theta=functions(c.theta), t=upto(c.n), x=0, x_prime=1)
    page.formula("2.5", **modes, H=lambda x, other: c.H[x, other], w_bar=c.w_bar, f_star=c.data.y.__getitem__)
    psi = c.Phi_world[:, :9] * np.sqrt(c.Phi_world.shape[1])
    Z = psi.T @ c.theta / (c.n * c.eta)
    page.formula(r"\psi_j(x)", **modes, psi=functions(psi), Z=Z, j=1 + int(psi[0].argmax()))
    page.shows("The modes are **orthogonal**", np.allclose(c.theta.T @ c.theta / c.n, np.diag(c.eta)))
    page.shows("nearly constant", c.theta[:, 0].std() < 0.15 * abs(c.theta[:, 0].mean()))
    page.shows("do not even have mean zero", abs(c.Z[:, 0].mean()) > verify.margin(c.Z[:, 0]))
    page.says("each has mean square #", np.mean(c.Z**2))
    page.says("our # training images", c.n)
    page.says("divided by #", c.n)
    page.says("ends at # images", c.n)
    page.shows("spread over hundreds of modes", np.sum((c.w_bar**2 * c.eta)[200:]) > 0.05)
    page.says("a mean square of #, so their eigenvalues add up to #", np.mean(c.data.X**2), c.eta.sum())

    law = rfe.power_law(1.3, 0.7, 50)
    page.formula("2.6", dict(t=1), dict(t=40), eta=law.eigenvalues, w_bar=law.weights, alpha=1.3, r=0.7)
    page.says("scaled to sum to #", law.eigenvalues.sum() * (law.eigenvalues @ law.weights**2))

    Theta, noise, Z, y, psi = c.gaussian_sample(2, 30)
    eta = c.standard.eigenvalues
    sample = dict(theta=Theta[0], noise=noise[0], Z=Z, Z_jt=Z, y=y[0], psi=psi[0])
    page.formula("2.7", **sample, eta=eta, Lambda=np.diag(eta), w_bar=c.standard.weights)
