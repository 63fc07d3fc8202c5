"""`⇒` and `⇔` between relations in some variables: they are compared where each equation is solved."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from symbayes.syntax.evaluation import Environment, Undefined, value
from symbayes.syntax.evaluation.calculus import TOLERANCE
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.evaluation.numbers import Real
from symbayes.syntax.evaluation.solutions import solutions
from symbayes.syntax.tree import Logic, Node, Rel, equal
from symbayes.syntax.walk import mentions, names, walk
from symbayes.verify.findings import Breach
from symbayes.verify.obligation import Obligation, where_defined


def same_solutions(link: Logic, obligation: Obligation, env: Environment) -> Breach | None:
    witnessed, points = False, _telling_points(link, obligation, env)
    for there, (before, after) in where_defined(lambda here: [bool(value(side, here)) for side in link.args], points):
        if before != after and (before or link.op == "iff"):
            return Breach(there, before, after)
        witnessed = witnessed or before
    if not witnessed:
        raise Undefined("no point was found at which the first side holds")
    return None


def _telling_points(link: Logic, obligation: Obligation, env: Environment) -> Iterator[Environment]:
    yield env
    yield from obligation.moved(env, 4)
    for side in link.args:
        boundaries = [each for part in walk(side) if isinstance(part, Rel) for each in part.links()]
        for boundary in (each for each in boundaries if each.ops[0] != "in"):
            for variable in (each for each in obligation.about if mentions(boundary, names(each))):
                yield from filter(obligation.allows, solved(equal(*boundary.terms), variable, env))
        if len(obligation.about) > 1 or any(each.ops[0] == "in" for each in boundaries):
            yield from islice(
                obligation.semantics.moved(env, obligation.about, (*obligation.conditions, side), patience=6), 1
            )


def solved(equation: Rel, variable: Node, env: Environment) -> Iterator[Environment]:
    """`env` with `variable` at each solution that can be found."""
    for point in dict.fromkeys(solutions(equation, variable, env)):
        try:
            there = at(variable, point, env)
        except Undefined:
            continue
        there.tolerance = TOLERANCE if type(point) is Real else env.tolerance
        yield there
