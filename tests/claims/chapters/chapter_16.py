import numpy as np
from scipy.linalg import hadamard
from sklearn.linear_model import Ridge, RidgeCV

import rfe_utils as rfe
from rfe_utils import verify

from ..explorers import in_order, opening, trains_as_drawn
from ..prose import Up
from ..tex import Over

HELD_OUT = "mse_at_chosen_ridge"


def hold(page, c):
    linear_features(page, c)
    pretrained(page, c)
    linear_or_relu(page, c)
    trap(page, c)
    explorer(page, c)
    limits(page, c)
    solutions(page, c)
    reach_of_the_trap(page, c)


def every(c, *names):
    """All that the stored sweeps vary."""
    return {name: c.means[name].values.tolist() for name in names}


def linear_features(page, c):
    # These directions have exactly the second moments of Gaussian ones, which are all that the mean uses.
    D, linear = 8, rfe.Linear()
    directions, (x, x_prime) = hadamard(D) / np.sqrt(D), np.random.default_rng(0).standard_normal((2, D))
    page.formula(
        "16.1",
        **dict(x=x, x_prime=x_prime, D=D, j=2, v=Over(list(directions)), v_j=directions[1]),
        psi_j=lambda x: linear.apply(np.ravel(x)[None], directions)[0, 1],
        H=lambda x, other: linear.kernel(np.ravel(x)[None], np.ravel(other)[None]).item(),
    )
    squares = linear.draw(np.random.default_rng(0), 2000, D).ravel() ** 2
    page.shows("with variance $1/D$", abs(squares.mean() - 1 / D) < verify.margin(squares))

    def same_as_plain(ridge):
        H, H_test = linear.kernel(c.few.X), linear.kernel(c.few.X_test, c.few.X)
        plain = Ridge(alpha=c.few.X.shape[1] * ridge, fit_intercept=False).fit(c.few.X, c.few.y)
        limit = H_test @ np.linalg.solve(H + ridge * np.eye(len(H)), c.few.y)
        return np.allclose(limit, plain.predict(c.few.X_test))

    page.concludes(r"is plain ridge with the penalty $D\lambda$", same_as_plain, ridge=[0.01, 1, 30])


def pretrained(page, c):
    images, sentences = (c.stored[name].attrs for name in ("images", "sentences"))
    for attrs in (images, sentences):
        page.says("embeds # rows of each", attrs["parameters"]["rows"])
        page.says("also has $P = #$", attrs["parameters"]["P"][0])
    page.cites("labels ±1 in about equal numbers, so a risk of 1 means")
    page.shows("ResNet-18", images["parameters"]["model"] == "microsoft/resnet-18")
    page.shows("all-MiniLM-L6-v2", sentences["parameters"]["model"].endswith("/all-MiniLM-L6-v2"))
    page.says("trained on ImageNet | # |", images["D"] - 1)
    page.says("pairs of texts | # |", sentences["D"] - 1)
    for run in c.runs.values():
        page.says("Each of # trials", run.trial.size)
        page.shows(
            "a list that starts at zero", run.ridge[0] == 0, run["mse"].mean("trial").argmin("ridge") < 17
        )
    page.says("Here $P = #$.", c.means.P.max())

    def holds(data, features, P, M):
        run = c.runs[data].sel(features=features, P=P, M=M)
        gap = run["forecast"] - run[HELD_OUT]
        conditions = [abs(gap.mean("trial")) < verify.margin(gap) + 0.01 * run[HELD_OUT].mean("trial")]
        for risks in (run[HELD_OUT], verify.at_best_ridge(run["mse"])):
            lead = risks.drop_sel(K=1) - risks.sel(K=1, drop=True)
            conditions += [lead.mean("trial") > -verify.margin(lead), lead.sel(K=32).min() > 0]
        return tuple(each.values for each in conditions)

    page.concludes(
        "On these embeddings the forecast holds, and no split beats one model.",
        holds,
        **every(c, "data", "features", "P", "M"),
    )
    shown = c.means.sel(P=1000)
    page.shows(
        "splitting raises the risk", (shown[["forecast", HELD_OUT]].diff("K") > 0).to_dataarray().values
    )
    page.says("forecast is within #% of", Up(abs(c.means["forecast"] / c.means[HELD_OUT] - 1).max()))
    page.says("costs under #% more", Up((c.means[HELD_OUT] / c.means["mse"].min("ridge") - 1).max()))

    changes, widths = [], []
    for name, step in c.steps.items():
        rise = step.mean("trial")
        unclear = rise.values < verify.margin(step)
        changes += list(abs(rise / c.runs[name]["mse"].mean("trial").min("ridge")).values[unclear])
        widths += list((rise.M / rise.K).broadcast_like(rise).values[unclear])
    page.says("change the risk by under #%", Up(max(changes)))
    page.shows("Most are among wide members", np.mean(np.array(widths) >= 128) > 0.5)


def linear_or_relu(page, c):
    page.says("one model at $P = #$, as its", c.means.P.max())

    def clearly_positive(lead):
        return lead.mean("trial").values > verify.margin(lead)

    def linear_wins(data, P, M):
        risks = c.runs[data][HELD_OUT].sel(P=P, M=M)
        return clearly_positive(risks.sel(features="relu") - risks.sel(features="linear"))

    page.concludes(
        "At small budgets, linear features beat ReLU features on both data sets.",
        linear_wins,
        **every(c, "data", "P"),
        M=[64, 256],
    )

    def the_second_part_hurts(N):
        """On a linear target. With each direction beside its opposite, a model can cancel that part."""
        rng = np.random.default_rng(N)
        X, directions = rng.standard_normal((2000, 16)), rng.standard_normal((16, N))
        linear = X @ directions
        relu, paired = np.maximum(linear, 0), np.maximum(np.c_[linear, -linear], 0)
        y = X.sum(axis=1) / 4
        errors = [np.mean((F @ rfe.ridge_path(F, y, 0) - y) ** 2) for F in (relu, paired, linear)]
        return np.allclose(relu, (linear + abs(linear)) / 2), errors[0] > 0.05, max(errors[1:]) < 1e-9

    page.concludes("the rest acts as noise", the_second_part_hurts, N=[16, 32])

    images, sentences = c.single.loc["images"], c.single.loc["sentences"]
    page.says("the ReLU kernel ends #% below", 1 - images.loc["relu", "∞"] / images.loc["linear", "∞"])
    ahead = c.runs["images"].sel(P=1000, K=1, M=1024)
    page.shows(
        "1,024 ReLU features are already ahead of it",
        clearly_positive(ahead["limit_mse"].sel(features="linear") - ahead[HELD_OUT].sel(features="relu")),
    )
    page.says(
        "limits are within #% of", Up(abs(sentences.loc["relu", "∞"] / sentences.loc["linear", "∞"] - 1))
    )

    def plain_wins(data, P, features="linear"):
        run = c.runs[data].sel(P=P)
        risks = verify.at_best_ridge(run["mse"].sel(features=features))
        return (risks - run["limit_mse"].sel(features="linear")).mean("trial").values > 0

    page.concludes("Plain ridge beat every ensemble of linear features.", plain_wins, **every(c, "data", "P"))
    page.concludes(
        "every ReLU ensemble of the sweep loses to plain ridge",
        plain_wins,
        **dict(data=["sentences"], features=["relu"], **every(c, "P")),
    )

    def components_lead(N, P):
        """Each random draw's risk, less that of the top components. Each side has its best ridge."""
        data = rfe.Dataset(c.digits.X[:P], c.digits.y[:P], c.digits.X_test, c.digits.y_test)
        top, ridges = np.linalg.svd(data.X, full_matrices=False)[2][:N].T, np.logspace(-2, 4, 13)
        weights = [top @ rfe.ridge_path(data.X @ top, data.y, ridge) for ridge in ridges]
        components = min(np.mean((data.X_test @ w - data.y_test) ** 2) for w in weights)
        random = rfe.simulate(data, P=P, N=N, ridge=ridges, features="linear", trials=20)["mse"]
        return verify.at_best_ridge(random).squeeze() - components

    page.concludes(
        "16 of them beat 16 random directions",
        lambda P: clearly_positive(components_lead(16, P)),
        P=[300, 1200],
    )


def trap(page, c):
    page.shows("a risk of 1 still means", np.isclose(np.mean(c.labels**2), 1), abs(c.labels.mean()) < 1e-9)
    said, found = c.said.mean(axis=0), c.found.mean(axis=0)
    page.shows("the lower the forecast", np.diff(said) < 0)
    page.shows("the held-out risk hardly moves", np.ptp(found) < np.ptp(said) / 5)
    page.shows("less than a quarter of the true risk", said[-1] < found[-1] / 4)
    page.shows("almost perfectly", said[-1] < 0.05)

    def too_low(P, hidden, decay):
        """With the chapter's readout, and with an ensemble of ReLU features in its place."""
        rows, test = np.split(c.rng.permutation(len(c.labels)), [P])
        X = c.learn_embeddings(rows, c.labels, hidden, decay)
        forecast, held_out = c.read_out(X, c.labels, rows, test)
        data, sizes = rfe.Dataset(X[rows], c.labels[rows], X[test], c.labels[test]), dict(P=P, N=32, K=4)
        best = rfe.optimal_risk(rfe.estimate_task(data.X, data.y), **sizes)
        trained = rfe.simulate(data, **sizes, ridge=best.ridge, trials=2)["mse"].mean().item()
        return forecast < 0.7 * held_out, best.total < 0.7 * trained

    page.concludes(
        "A layer that has fitted the same rows makes the forecast too low.",
        too_low,
        **dict(P=[100, 400], hidden=[12, 48], decay=[0.01, 3]),
    )
    page.shows("no model can have a risk much below 1", c.shuffled[:, 1] > 0.95)
    page.shows("promises to predict pure noise", c.shuffled[:, 0] < 0.5)
    page.shows("worse than always predicting zero", c.shuffled[:, 1] > 1)
    page.cites("tell 0–4 from 5–9")

    def removed(setting):
        estimate, held_out = np.mean([c.remedies(*setting) for _ in range(3)], axis=0).T
        return estimate[0] < held_out[0] / 2, estimate[1:] > held_out[1:] / 2

    page.concludes(
        "Either remedy removes the false promise.", removed, setting=[(120, 16, 0.1), (150, 48, 3)]
    )
    page.cites("into five folds", "five more networks")
    (_, of_all), (_, of_halves), _ = c.outcomes.mean(axis=0)
    page.shows("its model is worse", of_halves > of_all)

    # A fold's error estimates the risk of a model with fewer rows, which many test rows measure far better.
    def risk_with(rows, test):
        return c.read_out(c.learn_embeddings(rows, c.labels, 16, c.decay), c.labels, rows, test)[1]

    orders = [c.rng.permutation(len(c.labels)) for _ in range(15)]
    costs = [risk_with(order[:80], order[100:]) - risk_with(order[:100], order[100:]) for order in orders]
    page.shows("tends to run high", np.mean(costs) > 0)

    # On pure noise nothing beats predicting 0, so a forecast below the labels' mean square is too low.
    gaps = []
    for _ in range(40):
        X, y = c.rng.standard_normal((30, 20)), c.rng.standard_normal(30)
        task = rfe.estimate_task(X, y, "linear")
        gaps.append(rfe.optimal_risk(task, P=30, N=np.inf).total - np.mean(y**2))
    page.shows("on few rows it runs a little low", np.max(gaps) < 1e-6, -0.2 < np.mean(gaps) < -0.005)


def reach_of_the_trap(page, c):
    def promised(decay):
        """The forecast as a share of the held-out risk."""
        said, found = np.vstack([c.overlaps(c.labels, c.P, c.hidden, decay, np.ones(1)) for _ in range(3)]).T
        return said.mean() / found.mean()

    usual = c.said[:, -1].mean() / c.found[:, -1].mean()
    page.concludes(
        "narrows the gap, but does not close it",
        lambda decay: 2 * usual < promised(decay) < 0.9,
        decay=[10, 30],
    )

    rows, test = np.split(c.rng.permutation(len(c.labels)), [c.P])
    X = c.learn_embeddings(rows, c.labels, c.hidden, c.decay)
    seen = rfe.Dataset(X[rows], c.labels[rows], X[test], c.labels[test])

    def one_model_wins(features, M):
        sizes = dict(P=c.P, N=[M, M // 16], K=[1, 16], ridge=[0, *np.logspace(-4, 1, 6)], trials=3)
        one, split = rfe.simulate(seen, **sizes, features=features)["mse"].mean("trial").min("ridge")
        return one.item() < split.item()

    page.concludes(
        "one model still beats 16 members", one_model_wins, features=["linear", "relu"], M=[32, 128]
    )


def explorer(page, c):
    page.says("come from # unseen rows, where the table's come from #,", len(c.pools["relu"]), len(c.mine))
    page.shows("opens at the table's sizes", opening(c.explorer) == dict(P=len(c.mine), M=64))
    move = in_order(c.explorer)
    small, large = (np.array([curve.y / curve.y[0] for curve in move(M=M)[0][:2]]) for M in (64, 1024))
    page.says("Raise the budget to #, and", 1024)
    page.shows("how much later splitting starts to hurt", small[:, 3] > 1.3, large[:, 3] < 1.05)
    # The allowance is the bar to which the chapter holds the sweep.
    page.shows("tests them on the others", trains_as_drawn(c.explorer, 0.03, 24, P=500, M=100))


def limits(page, c):
    one = c.runs["images"].sel(features="linear", K=1, M=1024)
    miss = np.sqrt(((one["forecast"] / one[HELD_OUT] - 1) ** 2).mean("trial"))
    page.says(
        "one model of # linear features, a single forecast from # images misses its held-out risk by #% "
        "in root mean square, and one from # by #%",
        *(one.M, one.P[0], miss[0], one.P[1], miss[1]),
    )
    misses = []
    for run in c.runs.values():
        relu, plain = run.sel(features="relu", K=1, M=1024), run.sel(features="linear")
        gap = relu["forecast"] / plain["limit_forecast"] - relu[HELD_OUT] / plain["limit_mse"]
        misses.append(np.sqrt((gap**2).mean("trial")).max().item())
    page.says("the risk of # ReLU features by", relu.M)
    page.says("misses that ratio by under #", Up(max(misses)))

    split = c.means.sel(data="sentences", features="linear", P=1000, M=64, K=[1, 32])
    page.says(
        "splitting # linear features # ways at $P = #$ takes the risk from # to #, but the error rate "
        "only from #% to #%",
        *(split.M, split.K[1], split.P, *split[HELD_OUT], *split["zero_one_average"].min("ridge")),
    )
    rates = c.means["zero_one_average"].sel(data="images", features="linear", P=1000, M=64, K=[1, 32])
    page.says("suffers too, and goes from #% to #%", *rates.min("ridge"))

    def no_lower_rate(data):
        rates = verify.at_best_ridge(c.runs[data]["zero_one_average"])
        lead = rates.drop_sel(K=1) - rates.sel(K=1, drop=True)
        return lead.mean("trial").values > -verify.margin(lead)

    page.concludes("No split of the sweep clearly lowers it.", no_lower_rate, **every(c, "data"))

    def too_small(N):
        features = c.digits.X @ rfe.Linear().draw(np.random.default_rng(N), 64, 64).T
        members = np.split(features, 64 // N, axis=1)
        score = np.mean([own @ rfe.ridge_path(own, c.digits.y, 0) for own in members], axis=0)
        return score @ c.digits.y / (score @ score) > 1.5  # the best factor on the score

    page.concludes("whose mean score is too small", too_small, N=[2, 4])
    page.names("Rows that the network has seen.", "Members that learn.")


def solutions(page, c):
    def copies(D, K):
        rng = np.random.default_rng([D, K])
        data = rfe.Dataset(*(rng.standard_normal(shape) for shape in [(40, D), 40, (40, D), 40]))
        sizes = dict(P=40, N=[D, D, K * D], K=[1, K, 1], ridge=[0, 10], trials=1)
        ridgeless, penalised = rfe.simulate(data, **sizes, features="linear")["mse"].values[0].T
        return np.allclose(ridgeless, ridgeless[0]), np.ptp(penalised) > 1e-6

    page.concludes("Not at all.", copies, D=[2, 20], K=[2, 9])

    def sample(n, D, signal):
        rng = np.random.default_rng([n, D])
        X = rng.standard_normal((n, D)) / np.sqrt(np.arange(1, D + 1))
        return X / X.std(), signal * X[:, 0] + rng.standard_normal(n)

    def forecast(X, y):
        return rfe.optimal_risk(rfe.estimate_task(X, y, "linear"), P=len(y), N=np.inf).total

    def is_zero(n, D, signal):
        X, y = sample(n, D, signal)
        return forecast(X - X.mean(axis=0), y - y.mean()) < 1e-6

    def leak_removed(n, D, signal):
        """Leaving rows out for real, with a free intercept, has no leak. It is tuned on the same rows."""
        X, y = sample(n, D, signal)
        honest = -RidgeCV(D * np.logspace(-4, 4, 33)).fit(X, y).best_score_
        return abs(c.ask(X, y - y.mean(), M=16).loc["1 × ∞", "linear"] / honest - 1) < 3 / n

    free = dict(n=[30, 80], D=[100, 1000], signal=[0, 3])
    page.concludes("Zero, whatever the labels.", is_zero, **free)
    page.concludes("a large one all but removes the leak", leak_removed, **free)

    def no_leak_with_relu(n, D, signal):
        """Centring on many other rows has no leak."""
        X, y = sample(n + 1000, D, signal)
        y = y[:n] - y[:n].mean()
        task = rfe.estimate_task(c.prepared(X, "relu")[:n], y)
        honest = rfe.optimal_risk(task, P=n, N=np.inf).total
        return abs(c.ask(X[:n], y, M=16).loc["1 × ∞", "relu"] / honest - 1) < 3 / n

    page.concludes("ReLU features bring a large constant of their own", no_leak_with_relu, **free)

    X, y, sizes = c.pools["linear"][:400], c.labels[c.unseen][:400], dict(P=200, N=8, K=8)
    best = rfe.optimal_risk(rfe.estimate_task(X, y), **sizes)
    data = rfe.Dataset(X, y, X, y)  # testing on the training rows too can only lower the risk
    trained = rfe.simulate(data, **sizes, ridge=best.ridge, trials=40)["mse"].values.ravel()
    directions = rfe.ReLU().draw(np.random.default_rng(0), 500, X.shape[1])
    large, small = (np.mean(each @ directions.T > 0, axis=0) for each in (X, c.pools["relu"][:400]))
    page.shows("switch some of them off on nearly every row", np.mean(large < 0.1) > 0.05, small > 0.1)
    page.shows("and others on", np.mean(large > 0.9) > 0.05, small < 0.9)
    # Gaussian features with the same kernel do as well as forecast.
    mu, chi = np.linalg.eigh(rfe.relu_kernel(X))
    roots = chi * np.sqrt(mu.clip(0) * mu.size) @ chi.T
    twin = rfe.simulate(
        rfe.Dataset(roots, y, roots, y), **sizes, ridge=best.ridge, trials=40, features="linear"
    )["mse"].values.ravel()
    page.shows("Such features are far from Gaussian", abs(twin.mean() - best.total) < verify.margin(twin))
    page.shows("would then be too low", trained.mean() - best.total > verify.margin(trained))
