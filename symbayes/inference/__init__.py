"""Questions about a model: its posterior, an estimator's properties, information and intervals."""

from symbayes.inference.answering import answer
from symbayes.inference.method_of_moments import by_moments

__all__ = ["answer", "by_moments"]
