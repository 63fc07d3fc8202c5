"""A fact about one observation, such as E[x[i]] >= 3, as the constraint on the parameters that it comes to."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.bridge import Expr, indicator, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.signs import Facts, sign
from symbayes.distributions.integration import expectation
from symbayes.model.premises import Kind, Premise, premises_of
from symbayes.model.problem import Problem
from symbayes.syntax.chances import operators
from symbayes.syntax.tree import Indexed, Name, Node, Operator, Reduction
from symbayes.syntax.walk import mentions, substitute, walk


def moment_constraints(problem: Problem) -> Iterator[tuple[Premise, Node]]:
    """Each fact in P, E, Var and Cov that can be worked out, with what it says of the parameters."""
    model = problem.model
    assert model is not None
    for premise in premises_of(problem):
        if premise.kind == Kind.MOMENT and isinstance(premise.statement, Node):
            fact = problem.defined(premise.statement)
            known = Facts.of(each for each in model.facts() if not mentions(each, model.observed))
            with suppress(Unworkable, Diverges, NotExpressible):
                yield premise, substitute(fact, {each: _moment(each, problem, known) for each in operators(fact)})


def _moment(operator: Operator, problem: Problem, known: Facts) -> Node:
    """Raises Unworkable unless it is about one draw from one law, and has a formula wherever the `known` facts hold."""
    table, random = problem.symbols, problem.symbols.random_in(operator)
    law = table[random[0]].law if random else None
    cells = {part for part in walk(operator) if isinstance(part, Indexed | Name) and mentions(part, random)}
    if law and law.span and (indices := [cell.index for cell in cells if isinstance(cell, Indexed)]):
        law = law.element(indices[0])
    is_single = law and cells <= set(law.variables) and not any(map(table.parents, random))
    if not law or not is_single or any(isinstance(part, Reduction | Operator) for part in list(walk(operator))[1:]):
        raise Unworkable("it is not about one observation")
    given = indicator(*map(to_sympy, operator.given))

    def integral(expr: Expr) -> Expr:
        found = expectation(expr * given, law, known)
        if found.conditions:
            raise Unworkable("it has a formula for some values of the parameters only")
        return found.value

    if not sign(mass := integral(sympy.S.One) if operator.given else sympy.S.One, known).positive:
        raise Unworkable("what is given may be impossible")
    args = [to_sympy(arg) for arg in operator.args]
    if operator.name in ("P", "E"):
        value = integral(indicator(*args) if operator.name == "P" else args[0]) / mass
    elif operator.name in ("Var", "Cov"):
        value = integral(args[0] * args[-1]) / mass - integral(args[0]) * integral(args[-1]) / mass**2
    else:
        raise Unworkable("it is not a moment")
    return from_sympy(tidy(value, known), problem.order)
