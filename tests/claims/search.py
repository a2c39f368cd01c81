"""Seeded cases for a search for counterexamples, and strategies that reach the edges of the theory."""

from itertools import chain, islice, product

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

import rfe_utils as rfe

RUN_LENGTH = 10


def short_run(strategy, run):
    """The simplest case, and then independent ones. A longer run would mostly vary those that it has."""
    found = []

    @seed(run)
    @settings(
        max_examples=RUN_LENGTH,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def keep(case):
        found.append(case)

    keep()
    return found


def sample(strategy, count):
    """Drawn once and kept, so that any number of readings of a page can be tried on the same cases."""
    runs = (short_run(strategy, run)[bool(run) :] for run in range(count))
    return list(islice(chain.from_iterable(runs), count))


def varied(choices, count):
    """Every combination if all choices are lists, and otherwise `count` draws."""
    if not any(isinstance(each, st.SearchStrategy) for each in choices.values()):
        return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    strategies = {
        name: each if isinstance(each, st.SearchStrategy) else st.sampled_from(list(each))
        for name, each in choices.items()
    }
    return sample(st.fixed_dictionaries(strategies), count)


def decades(low, high):
    """From `low` to `high`, evenly in the logarithm, and often one of the ends."""
    return st.sampled_from([low, high, *np.geomspace(low, high, 21)[1:-1]]).map(float) | st.floats(
        np.log(low), np.log(high)
    ).map(lambda log: float(np.exp(log)))


def sizes(low=1, high=2000):
    return decades(low, high).map(round)


def blocks(levels, noise_var):
    counts, eigenvalues, powers = map(np.array, zip(*levels, strict=True))
    weights = np.sqrt(powers / counts / eigenvalues)
    return rfe.spectrum(np.repeat(eigenvalues, counts), np.repeat(weights, counts), noise_var)


ALPHAS = st.floats(1.1, 3)
SOURCES = st.floats(0.05, 1.5)
NOISES = st.just(0.0) | decades(1e-4, 3)
RIDGES = decades(1e-8, 100)
POWER_LAWS = st.builds(rfe.power_law, ALPHAS, SOURCES, noise_var=NOISES)  # of infinite rank
BLOCKS = st.builds(
    blocks,
    st.lists(st.tuples(sizes(1, 300), decades(1e-6, 1), decades(1e-3, 1)), min_size=1, max_size=4),
    NOISES,
)
TASKS = POWER_LAWS | BLOCKS
