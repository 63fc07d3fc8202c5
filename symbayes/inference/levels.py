"""The level of an interval, the size of a test and the power that is wanted."""

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.signs import Fact, sign
from symbayes.derivation.builder import Builder
from symbayes.errors import SymbayesError
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Node
from symbayes.syntax.walk import literal, mentions


def tails(work: Builder, asked: Call) -> tuple[Node, Node, Node]:
    """What the interval is for, and the probabilities at its two ends."""
    if len(asked.args) != 2:
        raise SymbayesError(f"{asked.name} takes a parameter and a level, as in {asked.name}(theta, 95%).")
    level = chance(work, asked, asked.args[1], "95% or 0.95")
    return asked.args[0], share(work, (1 - level) / 2), share(work, (1 + level) / 2)


def chance(work: Builder, asked: Call, typed: Node, example: str, noun: str = "level") -> Node:
    """A probability that a question is given. In symbols, it is a condition that it lies between 0 and 1."""
    context = work.context
    level, model = context.problem.defined(typed), context.model
    gaps = to_sympy(level), to_sympy(1 - level)
    if mentions(level, (*model.unknown_names, *model.observed)):
        raise SymbayesError(f"The {noun} {plain(typed)} of {asked.name} must be a constant. Give it another name.")
    if any(sign(gap, context.facts).nonpositive for gap in gaps):
        raise SymbayesError(f"The {noun} {plain(typed)} of {asked.name} must lie between 0 and 1. Type {example}.")
    work.require((Fact(gap, ">") for gap in gaps), context.facts)
    return level


def share(work: Builder, formula: Node) -> Node:
    """A probability as a table gives it: 0.975, or 1 - alpha/2."""
    value = work.context.tree(to_sympy(formula).expand())
    return value if (number := literal(value)) is None else as_decimal(number)
