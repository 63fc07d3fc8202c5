"""Last touches to an answer's steps: the user's own names for statistics, and a decimal for a number."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.decimals import with_decimal
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, real
from symbayes.syntax.evaluation import value as value_of
from symbayes.syntax.tree import Alias, Call, Name, Node, Num, Reduction, Rel, equal
from symbayes.syntax.walk import names, walk

_LONGEST = 10**9  # of the numbers in an exact value that is still worth reading


def with_users_names(context: Context, asked: Node, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """M for max xᵢ, where the goal calls it so. A sum keeps its form, which linearity works on."""
    meanings = ((Name(name), context.problem.defined(Name(name))) for name in names(asked))
    own = {each: name for name, each in meanings if isinstance(each, Reduction) and each.op in ("min", "max", "median")}

    def named(part: Node) -> Node:
        if isinstance(part, Alias):
            return replace(part, shown=named(part.shown))
        return Alias(own[part], part) if part in own else part.map(named)

    return tuple(step.map(named) for step in steps) if own else steps


def with_its_decimal(asked: Node, value: Node, steps: tuple[Step, ...]) -> tuple[Node | None, tuple[Step, ...]]:
    """The statement of a result that is a number, unless that is a short fraction; and the steps, ending likewise."""
    is_long = any(isinstance(each, Num) and each.value > _LONGEST for each in walk(value))
    if {*names(value)} - {"pi"} or not steps:
        return None, steps
    exact = to_sympy(value)
    if any(isinstance(each, Call) and each.name == "quantile" for each in walk(value)):
        with suppress(Undefined, Unevaluable):
            exact = sympy.Float(float(real(value_of(value, Environment({}, calls=CALLS)))))
    if not exact.is_number or (exact.is_Rational and not is_long) or not (number := exact.evalf(20)).is_Float:
        return None, steps
    if not 0 < abs(float(number)) < _LONGEST:
        return None, steps
    rounded = Fraction(exact.p, exact.q) if exact.is_Rational else float(number)

    def ended(claim: Rel) -> Rel:
        return with_decimal(Rel(claim.terms[:-1], claim.ops[:-1]) if is_long else claim, rounded)

    *earlier, last = steps
    if isinstance(last.claim, Rel) and last.claim.terms[-1] == value:
        last = replace(last, claim=ended(last.claim))
    return ended(equal(asked, value)), (*earlier, last)
