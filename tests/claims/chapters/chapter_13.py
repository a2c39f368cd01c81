import numpy as np

import rfe_utils as rfe
from rfe_utils import verify

from ..page import drawn, settings
from ..prose import Up
from ..tex import Over, upto


def hold(page, c):
    formulas(page, c)

    for setting in settings(c.explorer):
        average, vote, line = drawn(c.explorer, **setting)[0]
        page.shows("the vote's curve never gets below the average's", vote.y >= average.y - 1e-9)
        page.shows("neither gets below the single model's best", average.y > line.y)
    (two, two_votes), (three, three_votes) = (
        [curve.y.min() for curve in drawn(c.explorer, K=K)[0][:2]] for K in (2, 3)
    )
    page.shows("With two members the vote is plainly worse", two_votes > 1.15 * two)
    page.shows(
        "it is much closer, and better than with two",
        three_votes - three < (two_votes - two) / 2,
        three_votes < two_votes,
    )

    cifar = [c.rates["figure2-cifar10", rule] for rule in ("average", "vote")]
    page.shows("run a little high throughout", [each.predicted > each.trials.mean("trial") for each in cifar])
    page.says("we hold them to # points", c.bar)
    s3, s6 = (
        Up(c.points[files].max())
        for files in (["figure1a", "figure1b"], ["figure2-cifar10", "figure2-mnist"])
    )
    small = c.rates["figure1a", "average"]
    page.says("goes down to # examples", small.P.min())
    page.says("there it misses by up to # points", s3)
    page.shows(
        "far too few for a theory",
        abs(small.trials.mean("trial") - small.predicted).max("ensemble").idxmax("P") < 32,
    )
    page.says("figure S6 within # points and figure S3 within #", s6, s3)
    for file in c.stored:
        run = rfe.load_result(verify.stored(file))
        lead = run.zero_one_average - run.zero_one_vote
        page.shows(
            "the vote never beat the average by more than chance", lead.mean("trial") <= verify.margin(lead)
        )

    page.says("a digit is an #", *c.problems["8 against the rest"])
    rare = c.measured["8 against the rest"]
    is_eight = np.array([data.y_test > 0 for data in c.splits["8 against the rest"]])
    page.shows("nearly all its errors fall on the rare one", is_eight[rare < 0].mean() > 0.9)
    page.says("should be within # points, beyond chance", c.row_bar)
    run = c.classes["MNIST"]
    page.says("$n = P = #$ and $M = #$", run.P, run.attrs["parameters"]["M"])
    page.says("the mean of # draws to # points", run.trial.size, c.row_bar)
    page.says("at least # features", c.wide.N.min())
    for words in (" # classes\n", "error rates of # |", "For the # digits", "among # classes"):
        page.says(words, c.Y.shape[1])
    means = {name: abs(miss.mean("trial")).max("ridge") for name, miss in c.misses.items()}
    page.says(
        "of only # features it misses by at most # points",
        run.N.min(),
        Up(max(each[-1] for each in means.values())),
    )
    page.says(
        "within # points on MNIST and # on CIFAR-10, for N ≥ #",
        *(Up(means[name][:-1].max()) for name in ("MNIST", "CIFAR-10")),
        c.wide.N.min(),
    )

    page.says("**# times as many members**", 1001 / 637)
    page.says("one model of # features on CIFAR-10, with $P = #$", c.one_model["N"], c.one_model["P"])
    page.says(
        r"least at $\lambda = #$ and the error rate at $\lambda = #$",
        c.for_squares,
        c.candidates[c.by_ridge.argmin()],
    )
    page.formula(r"E = \frac", E=c.rescaled[0], E_K=c.at_candidates.total[0], m_bar=1 - c.missed[0])
    factors = [
        rfe.mixture_risk(c.tasks["cifar10"], **c.one_model, ridge=c.candidates[0], weights=factor)
        for factor in range(3)
    ]
    parabola = np.polynomial.Polynomial.fit(range(3), factors, 2)
    page.shows("whose lowest value is", np.isclose(parabola(parabola.deriv().roots()), c.rescaled[0]))
    page.says("the variance is #% larger", c.scatter["ReLU"].mean() - 1)


def formulas(page, c):
    parts = dict(
        U=c.U, V=c.V, m_bar=c.m_bar, E_K=c.parts.total, B=c.parts.bias, Var=c.parts.variance, tail=c.tail
    )
    # Real margins, scaled to have the predicted mean, and their own squared error.
    y, margins = c.splits["0-4 against 5-9"][0].y_test, c.measured["0-4 against 5-9"][0]
    f = y * margins * c.m_bar / margins.mean()
    page.formula(
        "13.1",
        **parts | dict(E_K=np.mean((y - f) ** 2)),
        y=y.__getitem__,
        f=f.__getitem__,
        x=Over(range(y.size)),
    )
    page.formula("13.2", **parts, R=c.average)
    page.formula("13.3", **parts, R_prime=c.vote, nu=Over(c.medians))
    page.formula("13.3", **parts, R_prime=c.by_median[0], nu=Over(c.medians[:1]))  # the mean hides ν's sign

    G = np.linalg.inv(c.H + c.z * np.eye(c.P))
    rows = dict(H=c.H, G=G, Y=c.Y, z=c.z, N=c.M // 2, K=2, ridge=0.1, I=np.eye(c.P), i=upto(c.P))
    for name in ("13.4", "13.5", "13.6"):
        page.formula(name, **rows, f_bar=c.means, S=c.covariances)
