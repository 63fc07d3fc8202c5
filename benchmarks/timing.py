"""What every benchmark shares."""

import time
import tracemalloc
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    megabytes: float | None = None


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best wall-clock time of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def megabytes(work: Callable[[], object]) -> float:
    """The peak of what `work` allocates, in a run of its own because tracing slows it."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
