"""Derivatives of distribution functions and generating functions."""

import sympy

from symbayes.algebra.bridge import Opaque, symbol, to_sympy
from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import threshold
from symbayes.proofs.polynomials import product
from symbayes.proofs.rules.moments import like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.syntax.chances import chance
from symbayes.syntax.prose import listed
from symbayes.syntax.tree import Derivative, Name, Node, Operator, add, equal
from symbayes.syntax.walk import has_operator, mentions, outermost, substitute


@rule("Derivative", "Differentiate, by the product and chain rules", "This is a derivative")
def of_chances(site: Derivative, context: ProofContext) -> Rewrite | None:
    letter = site.variable
    if not (isinstance(letter, Name) and has_operator(site.of) and context.moves_alone(letter)):
        return None
    moving = dict.fromkeys(each for each in outermost(site.of) if mentions(each, [letter.id]))
    slopes = {each: slope for each in moving if (slope := _slope(each, letter, context))}
    if len(slopes) < len(moving):
        return None
    # Each operator in turn is a variable of the formula, and the others are constants.
    marks: dict[Node, Node] = {each: Name(f"#{k}") for k, each in enumerate(dict.fromkeys(outermost(site.of)))}
    form, back = substitute(site.of, marks), {mark: each for each, mark in marks.items()}
    outer = [_plain_slope(form, each, context) for each in (letter, *map(marks.__getitem__, moving))]
    if None in outer:
        return None
    parts = [substitute(each, back) for each in outer if each]
    found = add((parts[0], *(product(*pair) for pair in zip(parts[1:], slopes.values(), strict=True))))
    why = listed(equal(Derivative(each, letter), slope) for each, slope in slopes.items() if each != site.of)
    return Rewrite(Derivative(found, letter, site.order - 1) if site.order > 1 else found, why)


def _plain_slope(formula: Node, letter: Node, context: ProofContext) -> Node | None:
    slope = to_sympy(Derivative(formula, letter))
    return None if isinstance(slope, Opaque) and isinstance(slope.node, Derivative) else context.node(slope)


def _slope(part: Node, letter: Name, context: ProofContext) -> Node | None:
    if not isinstance(part, Operator) or part.args[1:] or mentions(chance(part.given), [letter.id]):
        return None
    if part.name == "E":
        inner = _is_generating(part.args[0], letter, context) and _plain_slope(part.args[0], letter, context)
        return like(part, "E", inner) if inner else None
    if part.name != "P" or part.given or not (found := threshold(part.args[0], context.is_random)):
        return None
    variable, level, above = found
    inner = (
        context.is_continuous(variable) and not mentions(variable, [letter.id]) and _plain_slope(level, letter, context)
    )
    return product(-inner if above else inner, like(part, "pdf", equal(variable, level))) if inner else None


def _is_generating(inside: Node, letter: Name, context: ProofContext) -> bool:
    """A polynomial in the letter, in exponentials of its multiples and in its powers.

    These are convex in it or in its logarithm, so a mean that exists nearby may be differentiated inside.
    """
    t, expr = symbol(letter.id), context.expr(inside)
    growing = (each for each in expr.atoms(sympy.exp) if each.args[0].diff(t, 2) == 0)
    powers = (each for each in expr.atoms(sympy.Pow) if each.base == t and not each.exp.has(t))
    return bool(expr.xreplace({each: sympy.Dummy() for each in (*growing, *powers)}).is_polynomial(t))
