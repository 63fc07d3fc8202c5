"""Whether a point is a maximum, and where equations hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from symbayes.model.matrices.draws import Drawer, flattened, stacked, unflattened
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, real
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import DIFFERENCES, tolerance, value
from symbayes.syntax.tree import Node
from symbayes.verify.findings import Breach, unless_undefined

_RIVALS = 4
_SHARES = (Fraction(1), Fraction(1, 8), Fraction(1, 10**6), Fraction(-1, 10**6))  # of the way to a rival
_ITERATIONS = 40
_FAR = 60  # past which a search is taken to have no end


def nearby(free: Sequence[str], env: Environment, drawer: Drawer) -> Iterator[Environment]:
    """Other values of the `free` names that meet the conditions: far ones, and near ones on either side."""
    for _ in range(_RIVALS):
        if (rival := drawer.redrawn(free, env)) is not None:
            here, there = _point(free, env), _point(free, rival)
            for share in _SHARES:
                moved = _moved(free, la.added((la.multiplied(1 - share, here), la.multiplied(share, there))), env)
                if drawer.broken(moved) is None:
                    yield moved


def better(objective: Node, free: Sequence[str], env: Environment, drawer: Drawer) -> Breach | None:
    """A point that does better. A slope of any size shows, as some are very near."""
    if drawer.broken(env) is not None:
        return Breach(env, False, True, "(the point breaks a condition)")
    best, tried = value(objective, env), 0
    for rival in nearby(free, env, drawer):
        with unless_undefined():
            found, tried = value(objective, rival), tried + 1
            if not la.in_order(found, (-1, 0), best, tolerance(objective, env)):
                return Breach(rival, best, found, "(another point does better)")
    if not tried:
        raise Unevaluable("no other point was found to compare it with")
    return None


def solved(gaps: Sequence[Node], free: Sequence[str], env: Environment) -> Environment | None:
    """Where all the gaps vanish, by Newton's method from `env`. Slopes are floats, and kept while they serve."""

    def residual(point: la.Matrix) -> la.Matrix:
        return stacked(gaps, _moved(free, point, env))

    point, slopes = la.each_entry(real, _point(free, env)), None
    here = residual(point)
    for _ in range(_ITERATIONS):
        if la.largest(point) > _FAR:
            return None
        if slopes is None:
            moves = (residual(la.matrix(la.added((point, unit[:, None] / 10**7)))) for unit in la.eye(len(point)))
            slopes = np.hstack([la.matrix(la.subtracted(each, here)).astype(float) * 1e7 for each in moves])
        step = np.linalg.lstsq(slopes, here.astype(float), rcond=1e-6)[0]
        if max(la.largest(here), abs(step).max()) < DIFFERENCES * 1e-5:
            found = _moved(free, point, env)
            found.tolerance = DIFFERENCES
            return found
        before = _length(here)
        for share in (1, 1 / 2, 1 / 8, 1 / 64):
            with suppress(Undefined):
                trial = la.matrix(la.subtracted(point, la.matrix(step * share)))
                if _length(there := residual(trial)) < before:
                    point, here = trial, there
                    break
        else:
            return None
        slopes = slopes if _length(here) < before / 8 else None
    return None


def _length(column: la.Matrix) -> float:
    return float(np.linalg.norm(column.astype(float)))


def _point(free: Sequence[str], env: Environment) -> la.Matrix:
    return np.vstack([flattened(env.values[name]) for name in free])


def _moved(free: Sequence[str], point: la.Matrix, env: Environment) -> Environment:
    ends = np.cumsum([len(flattened(env.values[name])) for name in free])
    parts = zip(free, np.split(la.matrix(point), ends[:-1]), strict=True)
    return env.given({name: unflattened(part, env.values[name]) for name, part in parts})
