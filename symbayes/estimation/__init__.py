"""Maximum likelihood and maximum a posteriori estimates, with the proof that each is the global maximum."""

from symbayes.estimation.context import Stuck
from symbayes.estimation.likelihood import LogLikelihood, log_likelihood
from symbayes.estimation.maximum import Maximum, maximum_of
from symbayes.estimation.opening import show_form
from symbayes.estimation.solution import HEEDED, estimate, rerun
from symbayes.estimation.univariate import Ties

__all__ = [
    "HEEDED",
    "LogLikelihood",
    "Maximum",
    "Stuck",
    "Ties",
    "estimate",
    "log_likelihood",
    "maximum_of",
    "rerun",
    "show_form",
]
