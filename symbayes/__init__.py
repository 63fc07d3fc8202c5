"""Derives estimators, solves probability problems and proves identities, step by step."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symbayes.errors import LeftOut, LimitError, NoEstimate, SymbayesError
from symbayes.limits import LIMITS

if TYPE_CHECKING:
    from symbayes.api import (
        Derivation,
        Result,
        Verdict,
        check,
        check_working,
        derive,
        export,
        load_network,
        map_estimate,
        mle,
    )

__version__ = "0.1.0"
__all__ = [
    "LIMITS",
    "Derivation",
    "LeftOut",
    "LimitError",
    "NoEstimate",
    "Result",
    "SymbayesError",
    "Verdict",
    "check",
    "check_working",
    "derive",
    "export",
    "load_network",
    "map_estimate",
    "mle",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    """The engines load on first use, so that `symbayes --help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'symbayes' has no attribute {name!r}")
    globals()[name] = getattr(import_module("symbayes.api"), name)
    return globals()[name]
