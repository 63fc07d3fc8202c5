"""Whether a likelihood that is out by a constant has only dropped some of its own, or has a wrong one."""

from sympy import Add, Expr, expand

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.equality import canonical
from symbayes.algebra.signs import Facts
from symbayes.model.problem import Problem
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import without_aliases


def only_drops(logarithm: Node, whole: Node, problem: Problem) -> bool:
    """Whether each term of the `logarithm` that is free of the unknowns is one of the `whole` logarithm's."""
    assert problem.model is not None
    facts = Facts.of(problem.model.facts(), problem.scope.samples.values())
    unknowns = {*problem.model.unknown_names}

    def constants(formula: Node) -> set[Expr]:
        expanded = expand(canonical(to_sympy(without_aliases(formula)), facts), power_exp=False, log=False)
        return {term for term in Add.make_args(expanded) if unknowns.isdisjoint(map(str, term.free_symbols))}

    return constants(logarithm) <= constants(whole)
