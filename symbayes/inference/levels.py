"""The level of an interval."""

from symbayes.errors import SymbayesError
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Node
from symbayes.syntax.walk import literal


def tails(asked: Call) -> tuple[Node, Node, Node]:
    """What the interval is for, and the probabilities at its two ends."""
    if len(asked.args) != 2:
        raise SymbayesError(f"{asked.name} takes a parameter and a level, as in {asked.name}(theta, 95%).")
    target, level = asked.args
    if (number := literal(level)) is None:
        return target, (1 - level) / 2, (1 + level) / 2
    if not 0 < number < 1:
        raise SymbayesError(f"The level {plain(level)} of {asked.name} must lie between 0 and 1. Type 95% or 0.95.")
    return target, as_decimal((1 - number) / 2), as_decimal((1 + number) / 2)
