"""Why valid input can still give no number."""

from symbayes.errors import SymbayesError
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Node


class Inexpressible(SymbayesError):
    """Numeric code, or one target, has no exact way to compute something."""


class CannotStream(Inexpressible):
    """A result needs all the rows at once."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"There is no accumulator for this problem: {reason}.")


class NoValue(SymbayesError):
    """No formula at hand holds for these data, or the numeric search reached no verdict."""


class ConditionFails(NoValue):
    """A formula's condition fails, or rounding leaves it in doubt."""


class Inaccurate(NoValue):
    """A formula holds, but rounding would leave too few of its digits."""


def demand(fact: Node) -> str:
    """What follows "the model needs"."""
    if isinstance(fact, Call) and fact.name == "integer":
        return f"{plain(fact.args[0])} to be a whole number"
    return plain(fact)
