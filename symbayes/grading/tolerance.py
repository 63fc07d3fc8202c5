"""How far a number may be from the true one, where an instructor sets that in place of the rules of rounding."""

from dataclasses import dataclass
from fractions import Fraction

from symbayes.solving import Solved
from symbayes.syntax.evaluation import Value, close, real


@dataclass(frozen=True, slots=True)
class Tolerance:
    amount: Fraction
    is_relative: bool = False

    def allows(self, given: Value, truth: Value) -> bool:
        error, most = abs(real(given) - real(truth)), real(self.amount) * (abs(real(truth)) if self.is_relative else 1)
        return bool(error <= most or close(error, most) or close(given, truth))


@dataclass(frozen=True, eq=False)
class Tolerant(Solved):
    """A solved problem whose numbers are marked with a tolerance."""

    tolerance: Tolerance | None = None
