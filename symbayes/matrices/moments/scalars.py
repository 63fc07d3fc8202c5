"""The cumulants of functions of one random number, from the scalar calculus."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import factorial

from sympy.utilities.iterables import multiset_partitions

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result
from symbayes.errors import SymbayesError
from symbayes.inference.answering import answer
from symbayes.model.families.law import TYPED, Law
from symbayes.model.problem import Find
from symbayes.model.read import read_problem
from symbayes.syntax.printing import plain
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import Call, Keyword, Mul, Name, Node, Pow, add, multiply, node
from symbayes.syntax.walk import has_numeric_part, names, substitute, walk

_VARIABLE = Name("Z")


def from_means(factors: Sequence[Node], mean: Callable[[Node], Node]) -> Node:
    """The joint cumulant of scalars, from the `mean` of each product of them."""
    terms = []
    for split in multiset_partitions(len(factors)):
        means = (mean(multiply(factors[at] for at in block)) for block in split)
        terms.append(Mul((node((-1) ** (len(split) - 1) * factorial(len(split) - 1)), *means)))
    return add(terms)


def scalar_mean(shapes: Shapes, law: Law, formula: Node) -> tuple[Node, tuple[Node, ...]] | None:
    """The mean of a formula in the law's variable, and its conditions. Each other part is one letter meanwhile."""
    letters: dict[Node, Node] = {}

    def lowered(part: Node) -> Node:
        if part == law.variable:
            return _VARIABLE
        if isinstance(law.variable, Pow) and part == law.variable.base:
            return _VARIABLE ** (1 / law.variable.exponent)
        if not shapes.of(part).is_scalar:
            raise unsolved("symbayes found no mean of {} under the law of {}.", formula, law.variable)
        if not {law.variable, getattr(law.variable, "base", None)}.isdisjoint(walk(part)):
            return part.map(lowered)
        return letters.setdefault(part, Name(f"c{len(letters)}")) if names(part) else part

    if law.written.name in TYPED:
        return None
    written = Call(law.written.name, tuple(Keyword(slot, lowered(each)) for slot, each in law.parameters.items()))
    result = _answer(f"{plain(_VARIABLE)} ~ {plain(written)}; find E[{plain(lowered(formula))}]")
    if not (result and result.formula) or has_numeric_part(result.formula):
        return None
    meanings = {letter: part for part, letter in letters.items()}
    return substitute(result.formula, meanings), tuple(substitute(each, meanings) for each in result.conditions)


@lru_cache(maxsize=256)
def _answer(text: str) -> Result | None:
    try:
        problem = read_problem(text)
    except SymbayesError:
        return None
    (goal,) = problem.goals
    assert isinstance(goal, Find)
    return answer(problem.for_goal(goal), goal).results[0]
