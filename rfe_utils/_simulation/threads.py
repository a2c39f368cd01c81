"""Share a trial's rows among the threads that BLAS would use.

BLAS spreads only large products over the cores, and NumPy's and SciPy's copies of it spin against each other.
A trial of many rows and narrow members is faster if each thread takes a share of the rows through all steps.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from threadpoolctl import threadpool_info, threadpool_limits

_MOST_THREADS = 8  # with more, the shares would be short and the fits would leave most cores idle


class Threads(NamedTuple):
    """`start(function, *arguments)` begins a call, and returns a function that waits for its value."""

    shares: int
    start: Callable[..., Callable[[], Any]]


def _at_once(function: Callable, *arguments: Any) -> Callable[[], Any]:
    value = function(*arguments)
    return lambda: value


ONE_THREAD = Threads(1, _at_once)


@contextmanager
def borrowed_threads(wanted: bool) -> Iterator[Threads]:
    """Hold BLAS to one thread, and give as many as it had. So a limit that the user has set on it holds."""
    libraries = threadpool_info() if wanted else []
    count = min((one["num_threads"] for one in libraries if one["user_api"] == "blas"), default=1)
    if not 1 < count <= _MOST_THREADS:
        yield ONE_THREAD
        return
    pool = ThreadPoolExecutor(count + 1)  # the spare one fits, while the rest compute the next features
    try:
        with threadpool_limits(1, "blas"):
            yield Threads(count, lambda *call: pool.submit(*call).result)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C returns at once
