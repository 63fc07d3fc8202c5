"""One student's text must never stop the marking of the rest."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar

from symbayes.errors import SymbayesError, absence
from symbayes.grading.verdict import Verdict
from symbayes.limits import LIMITS, within
from symbayes.syntax.evaluation import Undefined

T = TypeVar("T")


def guarded(subject: str, work: Callable[[], T], seconds: float | None = None) -> T | Verdict:
    """Running out of time, or a fault of the checker's own, is for a person. With SYMBAYES_DEBUG, a fault is raised."""
    seconds = seconds or LIMITS.answer_seconds
    try:
        return within(seconds, work)
    except TimeoutError:
        return Verdict("undecided", f"{subject} could not be checked in {seconds:g} seconds.")
    except ModuleNotFoundError as error:
        return Verdict("undecided", f"{subject} could not be checked. {absence(error)}")
    except Exception as fault:
        if os.environ.get("SYMBAYES_DEBUG"):
            raise
        return Verdict("undecided", f"{subject} could not be checked ({type(fault).__name__}).")


def deferred(work: Callable[[], T], otherwise: T) -> Callable[[], T]:
    """Work on the feedback, to be done at most once. If it fails, the verdict stands, with less said about it."""

    def attempt() -> T:
        with suppress(Undefined, SymbayesError):
            return work()
        return otherwise

    @cache
    def done() -> T:
        found = guarded("It", attempt)
        return otherwise if isinstance(found, Verdict) else found

    return done
