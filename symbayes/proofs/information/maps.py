"""Functions of one variable that lose no information, and what they do to a density."""

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, opaque, to_sympy
from symbayes.algebra.logarithms import absolute, log_of
from symbayes.algebra.signs import Facts, sign
from symbayes.proofs.context import ProofContext
from symbayes.proofs.matching import kind_of
from symbayes.syntax.tree import Indexed, Name, Node, Num, Operator, Rel
from symbayes.syntax.walk import literal, substitute


def is_smooth(formula: Node, context: ProofContext) -> bool:
    """Whether algebra sees all of how it depends on its variables."""
    if isinstance(formula, Name | Indexed | Num):
        return context.is_variable(formula) or not context.is_random(formula)
    return kind_of(formula) in ("Add", "Neg", "Mul", "Div", "Pow", "exp", "log", "sqrt") and all(
        is_smooth(each, context) for each in formula.children()
    )


def is_one_to_one(context: ProofContext, formula: Node, variable: Node, *twins: Node) -> bool:
    """By a slope of one sign, on the whole interval that plain bounds leave the variable and each of its `twins`."""
    expr, x, facts = to_sympy(formula), to_sympy(variable), _interval(context, variable, *twins)
    poles = [each.args[0] for each in expr.atoms(sympy.log, sympy.Pow) if not each.is_polynomial(x)]
    if not all(sign(each, facts).positive for each in poles):
        return False
    slope = expr.diff(x)
    is_plain_polynomial = slope != 0 and slope.free_symbols == {x} and slope.is_polynomial(x)
    signs = (sign(each, facts) for each in (slope, -slope, *[slope**2] * (not slope.has(x))))
    return any(each.positive or (is_plain_polynomial and each.nonnegative) for each in signs)


def mean_stretch(context: ProofContext, formula: Node, variable: Node, events: tuple[Node, ...]) -> Expr:
    """E[ln |g′(X)|], which a one-to-one g adds to an entropy, since it divides the density by |g′|."""
    x, facts = to_sympy(variable), _interval(context, variable)
    logarithm = log_of(absolute(to_sympy(formula).diff(x), facts), facts)
    terms = (each.as_independent(x, as_Add=False) for each in sympy.Add.make_args(sympy.expand_mul(logarithm)))
    return sympy.Add(
        *(scale * (1 if core == 1 else opaque(Operator("E", (from_sympy(core),), events))) for scale, core in terms)
    )


def _interval(context: ProofContext, variable: Node, *twins: Node) -> Facts:
    bounds = [each for each in context.facts if _is_bound(each, variable)]
    shared = (each for each in bounds if all(substitute(each, {variable: twin}) in context.facts for twin in twins))
    return Facts.of((*context.constant_facts, *shared))


def _is_bound(fact: Node, variable: Node) -> bool:
    is_order = isinstance(fact, Rel) and fact.ops[0][0] in "<>"
    return is_order and variable in fact.children() and any(literal(each) is not None for each in fact.children())
