"""Take BLAS's threads away where they would lose time.

NumPy and SciPy each have a copy of BLAS, whose threads spin for a while after a call. A small job in one copy
can then wait 40 times as long for a core as it computes, so SciPy gets one thread for small matrices. And a
trial of many rows and narrow members is faster if each thread takes a share of the rows through all steps.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

_SMALL = 1536  # rows; on larger matrices the threads gain more than the wait costs
_MOST_THREADS = 8  # with more, the shares would be short and the fits would leave most cores idle


@cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController  # the theory needs only NumPy and SciPy

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_thread(rows: float = 0) -> Iterator[None]:
    """If a matrix of so many rows is small. A limit of 1 is left alone, since another thread may lift it."""
    with ExitStack() as afterwards:
        for library in _libraries():
            if rows <= _SMALL and (count := library.num_threads or 1) > 1:
                afterwards.callback(library.set_num_threads, count)
                library.set_num_threads(1)
        yield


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
    count = min((library.num_threads or 1 for library in _libraries()), default=1)
    if not (wanted and 1 < count <= _MOST_THREADS):
        yield ONE_THREAD
        return
    pool = ThreadPoolExecutor(count + 1)  # the spare one fits, while the rest compute the next features
    try:
        with one_thread():
            yield Threads(count, lambda *call: pool.submit(*call).result)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C returns at once
