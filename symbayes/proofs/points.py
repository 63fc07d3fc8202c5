"""Events that fix a variable at a point, as `X = x` does, and the solutions of those that fix a formula."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factors
from symbayes.algebra.roots import domain_of, roots
from symbayes.algebra.signs import holds, sign
from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import simple_events
from symbayes.proofs.matching import subtrees
from symbayes.proofs.theory import Theory
from symbayes.syntax.chances import clauses
from symbayes.syntax.tree import Name, Node, Operator, Reduction, Rel, Values
from symbayes.syntax.walk import names

_SMOOTH = (sympy.Symbol, sympy.Number, sympy.NumberSymbol, sympy.Add, sympy.Mul, sympy.Pow, sympy.exp, sympy.log)


class Branch(NamedTuple):
    """One solution of some equations, and the size of the Jacobian of the inverse map there."""

    values: dict[Node, Node]
    stretch: Node


def point_of(event: Node, theory: Theory) -> tuple[Node, Node] | None:
    """The random side of an equation, and the side that is not random."""
    if not (isinstance(event, Rel) and event.ops == ("=",)):
        return None
    formula, point = event.terms if theory.is_random(event.terms[0]) else event.terms[::-1]
    return (formula, point) if theory.is_random(formula) and not theory.is_random(point) else None


def points_of(site: Operator, theory: Theory) -> list[tuple[Node, Node]]:
    """Those of a density or a mass, or none unless all its events are such equations."""
    found = [point_of(each, theory) for each in clauses(site.args)]
    return [] if None in found else [each for each in found if each]


def pinned(over: Reduction, theory: Theory) -> list[Node]:
    """The variables whose values the index runs over, as it does those of X in a sum of P(X = k)."""
    weight = "pdf" if over.op == "integral" else "P"
    own = (each for each in subtrees(Operator, over.body) if each.name == weight)
    found = (variable for each in own for variable, point in points_of(each, theory) if point == Name(over.span.index))
    listed = [over.span.variable] if isinstance(over.span, Values) else sorted({*found}, key=repr)
    return [each for each in listed if theory.is_variable(each)]


def as_written(point: Node, context: ProofContext) -> Node:
    """In the claim's own spelling, where one of its events has an equal formula."""
    events = (event for each in context.operators for event in simple_events(*each.args) if isinstance(event, Rel))
    written = (side for event in events for side in event.terms if {*names(side)} == {*names(point)})
    plain = (each for each in written if not context.is_about_chance(each))
    return next((each for each in plain if provably_equal(each, point, context.signs)), point)


def branches_of(points: Sequence[tuple[Node, Node]], variables: Sequence[Node], context: ProofContext) -> list[Branch]:
    """Every solution of `formula = point` for as many variables, or none unless each is sure to be a regular one.

    A density is fixed only at almost every point, so the points may avoid the zeros of a formula in their own letters.
    """
    unknowns, facts = list(map(context.expr, variables)), context.signs
    formulas, levels = ([context.expr(pair[k]) for pair in points] for k in (0, 1))
    signed = [each.args[0] if isinstance(each, sympy.Abs) else each for each in formulas]
    if not all(isinstance(part, _SMOOTH) for each in signed for part in sympy.preorder_traversal(each)):
        return []
    free = sympy.Tuple(*levels).free_symbols - sympy.Tuple(*formulas).free_symbols
    determinant = sympy.Matrix(signed).jacobian(unknowns).det(method="berkowitz")

    def is_nonzero(expr: Expr) -> bool:
        scale, parts = factors(expr)
        sure = (
            sign(each, facts).nonzero or each.free_symbols & free or abs(each) in facts.nonzero for each, _ in parts
        )
        return not expr.has(sympy.zoo, sympy.nan) and scale != 0 and all(sure)

    found = []
    for solution in _solutions(list(zip(formulas, levels, strict=True)), unknowns, context):
        if solution is None or not is_nonzero(slope := determinant.xreplace(solution)):
            return []
        there = [each.xreplace(solution) for each in formulas]
        needs = (need for each in (*solution.values(), *there) for need in domain_of(each))
        is_real = all(is_nonzero(need.expr) if need.op == "!=" else holds(need, facts) for need in needs)
        if not (is_real and all(provably_equal(*pair, facts) for pair in zip(there, levels, strict=True))):
            return []
        values = (as_written(context.node(solution[each]), context) for each in unknowns)
        found.append(Branch(dict(zip(variables, values, strict=True)), context.node(_size(1 / slope, context))))
    return found


def _solutions(
    equations: list[tuple[Expr, Expr]], unknowns: list[Expr], context: ProofContext
) -> Iterator[dict[Expr, Expr] | None]:
    """Candidates, by eliminating one unknown after another. None stands for those that could not be found."""
    if not equations:
        yield {}
        return
    (formula, level), *rest = sorted(equations, key=lambda pair: len(pair[0].free_symbols & {*unknowns}))
    for unknown in (each for each in unknowns if formula.has(each)):
        if values := _roots(formula, level, unknown, context):
            for value in dict.fromkeys(values):
                put_in = [(sympy.factor(left.xreplace({unknown: value})), right) for left, right in rest]
                for others in _solutions(put_in, [each for each in unknowns if each != unknown], context):
                    yield None if others is None else {unknown: sympy.factor(value.xreplace(others)), **others}
            return
    yield None


def _roots(formula: Expr, level: Expr, unknown: Expr, context: ProofContext) -> list[Expr] | None:
    facts = context.signs
    if isinstance(formula, sympy.Abs):
        above, below = (roots(formula.args[0], way * level, unknown, facts) for way in (1, -1))
        return above and below and above + below
    if formula.is_Pow and formula.exp.is_odd and sign(level, facts).nonnegative:
        facts = facts.assuming(formula.base, ">=")
    return roots(formula, level, unknown, facts)


def _size(expr: Expr, context: ProofContext) -> Expr:
    """The absolute value, with bars only round the factors whose sign is not known."""
    scale, parts = factors(expr)
    sizes = ((sign(each, context.signs).side * each or sympy.Abs(each)) ** power for each, power in parts)
    return abs(scale) * sympy.Mul(*sizes)
