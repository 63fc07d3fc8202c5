"""Maximum likelihood and maximum a posteriori estimates, with the proof that each is the global maximum."""

from symbayes.estimation.likelihood import LogLikelihood, log_likelihood
from symbayes.estimation.normalised import check_normalised
from symbayes.estimation.solution import HEEDED, estimate, rerun

__all__ = ["HEEDED", "LogLikelihood", "check_normalised", "estimate", "log_likelihood", "rerun"]
