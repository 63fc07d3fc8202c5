"""SciPy has no build for a browser. Plots of densities want only a few special functions from it, which are here."""

import math
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def _gammaln(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # at a pole, or past the largest float
        return math.inf


SPECIAL = {"gammaln": _gammaln, "erf": math.erf, "ndtr": lambda x: math.erfc(-x / math.sqrt(2)) / 2}


def special(name: str) -> Callable[..., Any]:
    """The function of `scipy.special`, for arrays."""
    import numpy as np

    return lambda x: np.vectorize(SPECIAL[name], otypes=[float])(x)[()]


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name == "special":
            return _StandIn("scipy.special")
        if name in SPECIAL:
            return special(name)
        raise ModuleNotFoundError(f"No module named 'scipy.{name}'", name="scipy")


def stand_in() -> None:
    """From now on, whatever asks more than that of SciPy finds it absent, and its result says so."""
    sys.modules["scipy"] = _StandIn("scipy")
