import numpy as np

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order
from ..page import drawn
from ..search import ALPHAS, NOISES, sizes
from ..tex import Over, upto


def functions(columns):
    """Each column as a function of the row's number."""
    return [column.__getitem__ for column in columns.T]


def wave(rng, rows, columns=1):
    """Gaussian inputs with a constant beside them, and a noisy wave in the first."""
    X = np.c_[rng.standard_normal((rows, columns)), np.ones(rows)]
    return X, np.sin(2.5 * X[:, 0]) + 0.2 * rng.standard_normal(rows)


def hold(page, c):
    members(page, c)
    spectrum(page, c)
    sentences(page, c)
    universality(page, c)
    concentration(page, c)
    page.names("kernel ridge regression", "the dimension-free bound is not proved for $K > 1$")

    page.says("# × # images", *2 * [np.sqrt(c.D)])
    page.says("predicting zero has risk #", np.mean(c.data.y_test**2))
    page.says("fails once in # runs", 1 / verify.FALSE_ALARM)
    K = c.result.K.values[1]
    page.says("# members beat one by every measure, but they also cost # times", K, K)
    page.says("one member # times as wide", K)
    page.shows("members beat one", c.result.mean("trial").to_dataarray().diff("ensemble") < 0)
    page.says("right to #% at each size and to #% on average", *c.bars.values())
    page.says("and for # (right)", c.real.K.max())
    page.says("grows by # and $\\Phi^\\top\\Phi$ by #", c.stretch, c.stretch**2)
    page.says("all inputs by #", c.stretch)
    page.says("**# times as large**", np.linalg.norm(c.stretched) ** 2 / np.linalg.norm(c.plain) ** 2)
    gaps = abs(1 / c.ratio.mean("trial") - 1)
    page.says("digits against the Gaussian model: median gap #%, largest #%", gaps.median(), gaps.max())

    explorer(page, c)


def explorer(page, c):
    def unbroken(curve):
        return curve.y.reshape(-1, c.grid.size + 1)[:, :-1]

    def spread(N, K):
        return unbroken(drawn(c.explorer, N=N, K=K)[0][0]).std(axis=0).mean()

    def gain(N, K):
        each, mean, _ = drawn(c.explorer, N=N, K=K)[0]
        truth = np.sin(2.5 * mean.x)
        return 1 - np.mean((mean.y - truth) ** 2) / np.mean((unbroken(each) - truth) ** 2)

    move = in_order(c.explorer)
    for (each, mean, _), (apart,) in (move(), move(N=200)):
        page.shows(
            "The second chart subtracts the average",
            np.allclose(unbroken(apart), unbroken(each) - mean.y),
            np.ptp(unbroken(apart)) > np.ptp(apart.ylim) / 25,  # enough to see
        )
    # Beyond the last stops there are more members, and wider ones.
    wider, more = (c.draw_members(N, K)[0].curves[0] for N, K in [(1000, 16), (200, 24)])
    assert len(np.unique(unbroken(more), axis=0)) == 24
    assert unbroken(wider).std(axis=0).mean() < 0.7 * spread(200, 16)

    counts = c.explorer._sliders["K"].values[1:]
    page.says("At $N = #$ the members are crude", c.explorer._sliders["N"].start)
    page.concludes(
        "their average is better than the typical member", lambda K: gain(6, K) > 0.25 * (1 - 1 / K), K=counts
    )
    page.concludes(
        "they draw together", lambda K: np.diff([spread(N, K) for N in (6, 12, 20, 50, 200)]) < 0, K=counts
    )
    page.concludes("almost nothing left to do", lambda K: gain(200, K) < 0.03, K=counts)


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
    page.concludes(
        "large $r$ is an easy task",
        lambda alpha, noise_var, P, N: (
            np.diff(
                [
                    rfe.optimal_risk(rfe.power_law(alpha, r, noise_var=noise_var), P=P, N=N).total
                    for r in (0.1, 0.4, 1.2)
                ]
            )
            < 0
        ),
        alpha=ALPHAS,
        noise_var=NOISES,
        P=sizes(),
        N=sizes(),
        examples=15,
    )
    page.says("scaled to sum to #", law.eigenvalues.sum() * (law.eigenvalues @ law.weights**2))

    Theta, noise, Z, y, psi = c.gaussian_sample(2, 30)
    eta = c.standard.eigenvalues
    sample = dict(theta=Theta[0], noise=noise[0], Z=Z, Z_jt=Z, y=y[0], psi=psi[0])
    page.formula("2.7", **sample, eta=eta, Lambda=np.diag(eta), w_bar=c.standard.weights)


def sentences(page, c):
    Theta, noise, _, y, _ = c.gaussian_sample(2, 30)
    target = dict(f_star=lambda x: c.standard.weights @ x, x=list(Theta), y=y, noise=noise[0], i=1)
    page.scope("We have $P$ examples", **target)

    model = rfe.ReLU()
    directions = model.draw(np.random.default_rng(0), 400, c.D)
    psi = model.apply(c.X[:2], directions)
    either_sign = [dict(j=1 + int(j)) for j in (psi[0].argmax(), psi[0].argmin())]
    page.scope(
        "Each gives a", *either_sign, psi=[lambda _, at=at: at for at in psi[0]], v=directions, x=c.X[0]
    )

    # At its minimum, the loss has a closed form.
    lowest = c.ridge * c.y @ np.linalg.solve(c.Phi @ c.Phi.T + c.ridge * np.eye(c.P), c.y)
    page.scope("it minimises", y=c.y, Phi=c.Phi, w=c.w, ridge=c.ridge, values=[lowest])
    digit = rfe.digits(c.seed, classes=10).y.argmax(axis=1)
    page.scope("with the label", values=[c.data.y[digit < 5].mean()])
    page.scope("for 0 to 4 and", values=[c.data.y[digit >= 5].mean()])
    both_sides = c.Phi.T @ c.Phi @ c.Phi.T + c.ridge * c.Phi.T
    page.scope("is the **primal form**", Phi=c.Phi, ridge=c.ridge, I=np.eye(len(c.w)), values=[both_sides])
    page.scope("$ equals $", Phi=c.Phi, ridge=c.ridge, I=np.eye(c.P), values=[both_sides])
    page.scope(
        "It spends a", M=sum(Phi.shape[1] for (Phi,) in [c.features(20, c.X) for _ in range(3)]), K=3, N=20
    )

    plane, heights = np.linalg.qr(c.X[:2].T)
    plane = plane * np.sign(heights.diagonal())  # x at angle zero, and x′ above it
    angles = np.arctan2(*(directions @ plane).T[::-1])[psi.all(axis=0)]
    along, across = c.X[1] @ plane
    edge = np.arctan2(-along, across)  # the direction at a right angle to x′
    extremes = dict(beta=angles.min()), dict(beta=angles.max())
    page.scope("both features are non-zero", *extremes, vartheta=c.angle[0, 1], values=[edge])

    page.scope("There are **eigenvalues**", dict(t=1), dict(t=c.n), eta=c.eta)
    fading, thinning = -np.diff(
        np.log([c.standard.eigenvalues, c.standard.eigenvalues * c.standard.weights**2])
    )[:, 0] / np.log(2)
    page.scope("The **capacity** exponent", alpha=fading, r=(thinning - 1) / (2 * fading))
    page.scope("There are always", *[dict(N=run.N.item(), P=run.P.item()) for run in c.runs])
    exponent = round(-2 * np.log2(c.shrinking)) / 2
    page.scope("Their scatter falls as", P=c.P, values=[c.P**exponent])
    page.scope("As of the paper", K=c.real.K.max().item())
    page.scope("in eq. (2.5) and average", x=c.X[0], D=c.D, H=lambda x, other: rfe.relu_kernel(x.T, other.T))


def real_over_gaussian(X, y, trials, **setting):
    """Trial by trial, in the world whose only rows are these."""
    world = rfe.Dataset(np.tile(X, (20, 1)), np.tile(y, 20), X, y)
    real, gaussian = (
        rfe.simulate(source, **setting, trials=trials, seed=seed).mse.squeeze().values
        for seed, source in enumerate([world, rfe.plug_in_spectrum(X, y)])
    )
    return 1 + (real - gaussian) / gaussian.mean(axis=0)


def universality(page, c):
    def meets_the_bar(data, P):
        ratio = real_over_gaussian(*data, 40, P=P, N=[P // 4, 2 * P], K=[3, 1], ridge=[0.01, 1, 10])
        return abs(ratio.mean(axis=0) - 1) < c.bars["each"] + verify.margin(ratio)

    rng = np.random.default_rng(0)
    other_digits = rfe.digits(1)
    worlds = [(other_digits.X[:500], other_digits.y[:500]), wave(rng, 500, columns=30)]
    page.concludes("data with many inputs often behaves like", meets_the_bar, data=worlds, P=[40, 120])

    setting = dict(N=25, P=100, ridge=[1e-3, 10])
    small, large = np.transpose(
        [real_over_gaussian(*wave(rng, 400), 100, **setting).mean(axis=0) for _ in range(3)]
    )
    page.says(
        "with # features on # examples. At a ridge of #", setting["N"], setting["P"], setting["ridge"][0]
    )
    page.shows("the real risk is over 1.5 times that of its Gaussian model", small > 1.5)
    page.says("at a ridge of # they", setting["ridge"][1])
    page.shows("they agree to 5%", abs(large - 1) < 0.05)


def concentration(page, c):
    def scatter(task, **setting):
        """The ratio of the quartiles, less one. It exists even where the variance does not."""
        low, high = np.percentile(rfe.simulate(task, **setting, trials=100, seed=0).mse, [25, 75])
        return high / low - 1

    def shrinks(width, K, ridge):
        small, large = (
            scatter(c.proportional_task(P), P=P, N=int(width * P), K=K, ridge=ridge) for P in (8, 96)
        )
        return large < small / 2

    page.concludes(
        "as all sizes grow together the test error stops being random",
        shrinks,
        width=[0.5, 2],
        K=[1, 3],
        ridge=[0.01, 1],
    )
    narrow = 8
    page.says("a member with # features depends on their luck", narrow)
    page.concludes(
        "however many examples it sees",
        lambda P: scatter(c.standard, P=P, N=narrow, ridge=c.ridge) > 0.25,
        P=[30, 1000],
    )
    page.scope("Nor is size enough", N=128, P=128)
    page.concludes(
        "where single trials differ by a factor of two or more",
        lambda P: scatter(c.proportional_task(P), P=P, N=P, ridge=0) > 1,
        P=[16, 128],
    )
