"""Why valid input can still give no number."""

from symbayes.errors import SymbayesError


class Inexpressible(SymbayesError):
    """Numeric code, or one target, has no exact way to compute something."""


class NoValue(SymbayesError):
    """No formula at hand holds for these data, or the numeric search reached no verdict."""


class ConditionFails(NoValue):
    """A formula's condition fails, or rounding leaves it in doubt."""
