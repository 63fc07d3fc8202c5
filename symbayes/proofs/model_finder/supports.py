"""A few values for each cell, chosen so that the facts have a chance to hold and the claim's events to matter."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from math import ceil, isqrt
from random import Random

from symbayes.proofs.matching import subtrees
from symbayes.proofs.model_finder.grounding import Grounding
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds, value
from symbayes.syntax.evaluation.evaluator import kinks
from symbayes.syntax.tree import Group, Name, Node, Operator, Rel
from symbayes.syntax.walk import has_operator

_MOST_OUTCOMES = 128


def values_for(cell: str, count: int, pool: Sequence[Fraction], grounding: Grounding, random: Random) -> list[Value]:
    """About `count` of them: first those that the facts and the claims single out, and then some from the pool."""
    if grounding.cells[cell] in grounding.theory.events:
        return random.sample([True, False], min(count, 2))
    base, own = grounding.base, [fact for fact in grounding.pointwise if grounding.cells_in(fact) == [cell]]
    for fact in own:
        match fact:
            case Rel((Name(), Group("{}") as listed)):
                return list(value(listed, base))
    stated = [fact for fact in grounding.averaged if cell in grounding.cells_in(fact)]
    bounds, named, asked = (_thresholds(nodes, cell, base) for nodes in (own, stated, grounding.claims))
    near = [point + step for point in (*bounds, *named) for step in (1, -1, 2)]
    near += [(a + b) / 2 for a, b in pairwise(bounds)]
    first = _around_moments(cell, stated, base, random)
    later = random.sample(asked, min(len(asked), random.randint(1, max(1, count - 1))))
    later += random.sample([*pool, *bounds], len(pool) + len(bounds)) + random.sample(near, len(near))
    if first and asked and random.random() < 0.5:
        first += [*asked, *bounds]
    candidates = dict.fromkeys((*first, *named, *later))
    allowed = (v for v in candidates if all(holds(fact, base.given({cell: v})) for fact in own))
    return sorted(list(allowed)[: max(count, len(first) + len(named) + 2 * bool(named))])


def outcomes_of(values: dict[str, list[Value]], grounding: Grounding, random: Random) -> list[dict[str, Value]]:
    """The combinations that the facts allow. An equation such as `Y = 2X` adds the values that it needs."""
    found: list[dict[str, Value]] = [{}]
    facts, done = [(fact, set(grounding.cells_in(fact))) for fact in grounding.pointwise], set()
    for cell in values:
        done.add(cell)
        due, longer = [fact for fact, cells in facts if cell in cells and cells <= done], []
        for outcome in found:
            env = grounding.base.given(outcome)
            for options in (values[cell], _thresholds(due, cell, env)):
                if kept := [v for v in options if all(holds(fact, env.given({cell: v})) for fact in due)]:
                    longer += [{**outcome, cell: v} for v in kept]
                    break
        found = random.sample(longer, _MOST_OUTCOMES) if len(longer) > _MOST_OUTCOMES else longer
    return found


def _thresholds(nodes: Sequence[Node], cell: str, base: Environment) -> list[Fraction]:
    """The values of the cell at which a comparison in the formulas changes."""
    plain = (each for each in subtrees(Rel, *nodes) if not has_operator(each))
    return sorted({point for each in plain for point in kinks(Name(cell), [each], base) if isinstance(point, Fraction)})


def _around_moments(cell: str, stated: Sequence[Node], base: Environment, random: Random) -> list[Fraction]:
    """Points on both sides of a stated mean, far enough out for a stated variance."""
    levels: dict[Node, Fraction] = {}
    for fact in stated:
        for operator, other in (fact.terms, fact.terms[::-1]) if isinstance(fact, Rel) else ():
            if isinstance(operator, Operator) and operator.name != "P":
                with suppress(Undefined):
                    levels[Operator(operator.name, operator.args)] = value(other, base)
    levels = {operator: level for operator, level in levels.items() if isinstance(level, Fraction)}
    mean = levels.pop(Operator("E", (Name(cell),)), None)
    spread = max(map(abs, levels.values()), default=0)
    if mean is None and not spread:
        return []
    reach, centre = isqrt(max(ceil(spread) - 1, 0)) + 1, mean or Fraction(0)
    below, above = (reach * random.choice((1, 1, 2)) for _ in range(2))
    return [centre - below, centre + above, *[centre] * bool(spread)]
