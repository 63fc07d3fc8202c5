"""`⇒` and `⇔` between relations in some variables: they are compared where each equation is solved."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from symbayes.notation.evaluation import Undefined, World, value
from symbayes.notation.evaluation.calculus import TOLERANCE
from symbayes.notation.evaluation.evaluator import at
from symbayes.notation.evaluation.numbers import Real
from symbayes.notation.tree import Logic, Node, Rel, equal
from symbayes.notation.walk import mentions, names, walk
from symbayes.steps.audit.findings import Breach
from symbayes.steps.audit.trial import Trial, where_defined
from symbayes.worlds.solutions import solutions


def same_solutions(link: Logic, trial: Trial, world: World) -> Breach | None:
    witnessed, points = False, _telling_points(link, trial, world)
    for there, (before, after) in where_defined(lambda here: [bool(value(side, here)) for side in link.args], points):
        if before != after and (before or link.op == "iff"):
            return Breach(there, before, after)
        witnessed = witnessed or before
    if not witnessed:
        raise Undefined("no point was found at which the first side holds")
    return None


def _telling_points(link: Logic, trial: Trial, world: World) -> Iterator[World]:
    yield world
    yield from trial.moved(world, 4)
    for side in link.args:
        boundaries = [each for part in walk(side) if isinstance(part, Rel) for each in part.links()]
        for boundary in (each for each in boundaries if each.ops[0] != "in"):
            for variable in (each for each in trial.about if mentions(boundary, names(each))):
                yield from filter(trial.allows, solved(equal(*boundary.terms), variable, world))
        if len(trial.about) > 1 or any(each.ops[0] == "in" for each in boundaries):
            yield from islice(trial.worlds.moved(world, trial.about, (*trial.conditions, side), patience=6), 1)


def solved(equation: Rel, variable: Node, world: World) -> Iterator[World]:
    """`world` with `variable` at each solution that can be found."""
    for point in dict.fromkeys(solutions(equation, variable, world)):
        try:
            there = at(variable, point, world)
        except Undefined:
            continue
        there.tolerance = TOLERANCE if type(point) is Real else world.tolerance
        yield there
