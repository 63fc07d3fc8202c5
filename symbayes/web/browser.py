"""The engine's start under Pyodide."""

import gc
import sys
from collections.abc import Callable

from symbayes import limits
from symbayes.web.without_scipy import stand_in

_SLOWER = 3  # WebAssembly is, and there the time limits are on the wall clock and include compiling each import


def start(tick: int, on_import: Callable[[], object]) -> Callable[[str], str]:
    """`tick` is the signal that the worker sends many times a second, in place of the clock's thread.

    `on_import` tells the page that the engine is still loading, and is not stuck in a slow problem.
    """

    class Watcher:
        def find_spec(self, *_: object, **__: object) -> None:
            on_import()

    sys.meta_path.insert(0, Watcher())
    gc.set_threshold(100_000)  # importing SymPy makes many objects and no garbage
    stand_in()
    limits.advise("Only the installed symbayes can raise it.")
    limits.watch_on(tick)
    limits.LIMITS.seconds *= _SLOWER
    limits.LIMITS.answer_seconds *= _SLOWER
    from symbayes.web.interface import respond

    return respond
