"""Maximum likelihood and maximum a posteriori estimates, with the proof that each is the global maximum."""

from symbayes.estimation.likelihood import LogLikelihood, log_likelihood
from symbayes.estimation.solution import HEEDED, estimate, rerun

__all__ = ["HEEDED", "LogLikelihood", "estimate", "log_likelihood", "rerun"]
