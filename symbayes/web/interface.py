"""The one way from the page to the engine: a request in JSON, and a reply in JSON."""

import json
import os
from importlib import import_module

from symbayes.errors import SymbayesError, TextError, absence
from symbayes.web.request import Request

# Each job is the function of its name in this module, which loads on first use: a browser compiles all that it imports.
JOBS = {
    **dict.fromkeys(("derive", "download"), "documents"),
    **dict.fromkeys(("exercise", "read", "check", "hints", "solution"), "exercises"),
    **dict.fromkeys(("mark", "download_marks"), "marking"),
}


def respond(text: str) -> str:
    """Every request gets a reply. One that fails has an `error`, with its `position` if that is in the problem."""
    request = Request()
    try:
        request = Request.read(text)
        if request.job not in JOBS:
            raise SymbayesError(f"There is no job {request.job!r}. The jobs are {', '.join(JOBS)}.")
        reply = getattr(import_module(f"{__package__}.{JOBS[request.job]}"), request.job)(request)
    except SymbayesError as error:
        reply = {"error": str(error)}
        if isinstance(error, TextError) and error.text == request.text:
            reply = {"error": error.cause, "position": error.position}
    except ModuleNotFoundError as error:
        reply = {"error": absence(error)}
    except Exception as fault:
        if os.environ.get("SYMBAYES_DEBUG"):
            raise
        reply = {"error": f"symbayes met a fault of its own here ({type(fault).__name__}). Please report the problem."}
    return json.dumps(reply)
