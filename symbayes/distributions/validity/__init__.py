"""The check that a typed sampling law is one: never negative, and of total 1, for all values of its parameters.

On the way its constant is solved for, and the range of its parameters inferred. Priors may be improper.
"""

from symbayes.distributions.validity.completion import Completion, completed, with_factors_signed
from symbayes.distributions.validity.draw import NotALaw

__all__ = ["Completion", "NotALaw", "completed", "with_factors_signed"]
