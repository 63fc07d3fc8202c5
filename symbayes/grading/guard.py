"""One student's text must never stop the marking of the rest."""

import os
from collections.abc import Callable
from typing import TypeVar

from symbayes.errors import absence
from symbayes.grading.verdict import Verdict
from symbayes.limits import LIMITS, within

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
