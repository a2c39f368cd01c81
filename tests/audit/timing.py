"""What every benchmark job uses: a clock, a check of the answers, and the row that it yields."""

import time
from collections.abc import Callable

import numpy as np

Row = tuple[str, str, float, float, str]  # job, peer, our seconds, its seconds, how well the answers agree


def timed(job: Callable, repeats: int = 3) -> tuple[float, object]:
    """The shortest wall time, as everything that disturbs a run makes it longer; and the answer."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def in_turn(*jobs: Callable, seconds: float = 0.4) -> list[float]:
    """The shortest time of each job. They take three turns, so that a change in the load falls on all."""
    best = [np.inf] * len(jobs)
    for _ in range(3):
        for at, job in enumerate(jobs):
            end = time.perf_counter() + seconds
            while time.perf_counter() < end:
                best[at] = min(best[at], timed(job, 1)[0])
    return best


def agreement(ours: np.ndarray, theirs: np.ndarray, bound: float) -> str:
    gap = np.max(np.abs(np.divide(ours, theirs) - 1))
    assert gap < bound, f"the answers differ by {gap:.1e}, where {bound:.0e} is allowed"
    return f"{gap:.0e}" if gap < 1e-3 else f"{gap:.1%}"
