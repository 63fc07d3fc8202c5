"""The stated limits, and the clock that stops work which runs past its time."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import partial
from itertools import count
from math import inf, log10
from typing import TypeVar

from symbayes.errors import LimitError, SymbayesError

T = TypeVar("T")

_advice = "Raise it with --limit {}=N."


def advise(sentence: str) -> None:
    """For a front end with no command line: what to say, in place of the option, where a limit is met."""
    global _advice
    _advice = sentence


def how_to_raise(limit: str) -> str:
    return _advice.format(limit)


@dataclass(slots=True)
class Limits:
    """Change one with `symbayes.LIMITS.seconds = 60`, or `--limit seconds=60` on the command line.

    >>> symbayes.LIMITS.seconds > 0
    True
    """

    characters: int = 500_000  # in a problem
    answer_characters: int = 5_000  # in one answer or one line of working
    nesting: int = 60  # brackets, powers and functions inside each other
    digits: int = 4_000  # in one number, typed or computed from a power or a factorial
    cells: int = 5_000_000  # in one table of exact inference
    drawn: int = 1_000  # values in a sample that `vary` draws
    attempts: int = 500  # at a variant's numbers
    seconds: float = 20  # for one goal
    answer_seconds: float = 3  # for one answer or one line of working

    def change(self, setting: str) -> None:
        """`setting` is as in `seconds=60`."""
        name, _, number = setting.partition("=")
        known = [field.name for field in fields(self)]
        if name not in known or not re.fullmatch(r"\d*\.?\d+(e\d\d?)?", number):
            raise SymbayesError(f"Cannot read --limit {setting}. Type NAME=N with one of {', '.join(known)}.")
        setattr(self, name, float(number) if name.endswith("seconds") else int(float(number)))

    def refuse(self, limit: str, what: str) -> LimitError:
        return LimitError(f"{what}, past the limit {limit}={getattr(self, limit)}. {how_to_raise(limit)}")

    def require(self, limit: str, size: float | Fraction, what: str) -> None:
        if size > getattr(self, limit):
            raise self.refuse(limit, what)


LIMITS = Limits()


def counted(size: int) -> str:
    """A size for a message: in full, or as a power of ten."""
    return f"{size:,}" if size < 10**15 else f"about 10^{round(log10(size))}"


class _Expired(BaseException):
    """Not an Exception, so that no handler inside SymPy swallows it."""


class _Clock:
    """The last guard: it raises `_Expired` inside any thread that has worked past its deadline.

    One daemon thread watches, since signals reach only the main thread. A browser has no thread, and sends a
    signal at each tick instead. With neither, the work polls the clock at each function call, which is slower. None of
    them can stop one huge integer operation, which is why `digits` is checked before powers are computed.
    """

    TICK = 0.05

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.deadlines: dict[int, float] = {}
        self.lock = threading.Lock()
        self.busy = threading.Event()
        self.has_watcher: bool | None = None

    def set(self, thread: int, deadline: float | None) -> None:
        with self.lock:
            if self.has_watcher is None:
                self.has_watcher = self.start()
            if deadline is None:
                self.deadlines.pop(thread, None)
            else:
                self.deadlines[thread] = deadline
                if not self.busy.is_set():
                    self.busy.set()
        if not self.has_watcher:
            sys.setprofile(None if deadline is None else partial(self.poll, count(1)))

    def start(self) -> bool:
        try:
            threading.Thread(target=self.watch, name="symbayes-clock", daemon=True).start()
        except RuntimeError:
            return False
        return True

    def poll(self, calls: Iterator[int], *_: object) -> None:
        if next(calls) % 1000 == 0:
            self.look()

    def look(self, *_: object) -> None:
        if _now(thread := threading.get_ident()) > self.deadlines.get(thread, inf) and not _is_importing(thread):
            raise _Expired

    def watch(self) -> None:
        import ctypes

        while self.busy.wait():
            time.sleep(self.TICK)
            with self.lock:
                for thread, deadline in self.deadlines.items():
                    if (now := _now(thread)) > deadline and not _is_importing(thread):
                        # Raised again later only if something swallows it; the pause lets the thread clean up.
                        self.deadlines[thread] = now + 1
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Expired))
                if not self.deadlines:
                    self.busy.clear()


def _now(thread: int) -> float:
    """The thread's own processor time where the system keeps it, so that other work on the machine does not count."""
    if sys.platform == "linux":
        return time.clock_gettime(time.pthread_getcpuclockid(thread))
    return time.monotonic()


def _is_importing(thread: int) -> bool:
    """Whether its timed work is loading a module. One that is interrupted, such as SciPy, may stay broken for good."""
    frame = sys._current_frames().get(thread)
    while frame and frame.f_code is not within.__code__:
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False


_CLOCK = _Clock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_CLOCK.reset)


def watch_on(tick: int) -> None:
    """Looks at the clock whenever the signal `tick` comes, which the caller undertakes to send many times a second."""
    import signal

    signal.signal(tick, _CLOCK.look)
    _CLOCK.has_watcher = True


def is_timed() -> bool:
    return threading.get_ident() in _CLOCK.deadlines


def within(seconds: float, work: Callable[[], T]) -> T:
    """Runs `work`, or raises TimeoutError after `seconds`. Calls may nest: the earlier deadline holds."""
    thread = threading.get_ident()
    outer = _CLOCK.deadlines.get(thread)
    deadline = _now(thread) + seconds
    if outer is not None and outer <= deadline:
        return work()
    try:
        try:
            _CLOCK.set(thread, deadline)
            return work()
        finally:
            _CLOCK.set(thread, outer)
    except _Expired:
        _CLOCK.set(thread, outer)
        raise TimeoutError from None
