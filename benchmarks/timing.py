"""What every benchmark shares."""

import gc
import time
import tracemalloc
from collections.abc import Callable
from functools import _lru_cache_wrapper
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    megabytes: float | None = None


def seconds(work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter) -> float:
    """The best time of `repeats` runs, by default on the wall clock."""
    gc.collect()  # or the work pays for a sweep of what came before it
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cold(work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """The best time of runs that each start with the caches of symbayes and SymPy empty."""
    from sympy.core.cache import clear_cache

    everything = (each for each in gc.get_objects() if isinstance(each, _lru_cache_wrapper))
    caches = [each for each in everything if getattr(each, "__module__", "").startswith("symbayes")]

    def run() -> float:
        clear_cache()
        for cache in caches:
            cache.cache_clear()
        return seconds(work, 1, clock)

    return min(run() for _ in range(repeats))


def megabytes(work: Callable[[], object]) -> float:
    """The peak of what `work` allocates, in a run of its own because tracing slows it."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
