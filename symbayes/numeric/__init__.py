"""Results as numbers: one plan of the computation, which `evaluate` runs and every back end prints."""

from symbayes.numeric.evaluation import evaluate
from symbayes.numeric.worked import with_data

__all__ = ["evaluate", "with_data"]
