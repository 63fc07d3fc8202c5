"""A few values for each cell, chosen so that the facts have a chance to hold and the claim's events to matter."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from math import ceil, isqrt
from random import Random

from symbayes.proofs.finder.unrolling import Unrolled
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds, value
from symbayes.syntax.evaluation.evaluator import kinks
from symbayes.syntax.tree import Group, Name, Node, Operator, Rel
from symbayes.syntax.walk import has_operator, walk

_MOST_OUTCOMES = 128


def values_for(
    cell: str, count: int, pool: Sequence[Fraction], unrolled: Unrolled, claims: Sequence[Node], random: Random
) -> list[Value]:
    base = unrolled.base
    own = [fact for fact in unrolled.pointwise if unrolled.cells_in(fact) == [cell]]
    if unrolled.cells[cell] in unrolled.cast.events:
        return random.sample([True, False], min(count, 2))
    for fact in own:
        if isinstance(fact, Rel) and fact.terms[0] == Name(cell) and _is_set(fact.terms[1]):
            return list(value(fact.terms[1], base))
    stated = [fact for fact in unrolled.averaged if cell in unrolled.cells_in(fact)]
    bounds, named, asked = (_breaks(nodes, cell, base) for nodes in (own, stated, claims))
    near = [
        *(point + step for point in (*bounds, *named) for step in (1, -1, 2)),
        *((a + b) / 2 for a, b in pairwise(bounds)),
    ]
    ranked = [
        _around_moments(cell, stated, base, random),
        named,
        random.sample(asked, min(len(asked), random.randint(1, max(1, count - 1)))),
        random.sample([*pool, *bounds], len(pool) + len(bounds)),
        random.sample(near, len(near)),
    ]
    allowed = (v for batch in ranked for v in batch if all(holds(fact, base.given({cell: v})) for fact in own))
    if ranked[0] and asked and random.random() < 0.5:
        ranked[0] += [*asked, *bounds]
    needed = len(ranked[0]) + len(named) + 2 * bool(named)
    return sorted(list(dict.fromkeys(allowed))[: max(count, needed)])


def outcomes_of(
    values: dict[str, list[Value]], unrolled: Unrolled, random: Random, most: int = _MOST_OUTCOMES
) -> list[dict[str, Value]]:
    """The combinations that the facts allow. An equation such as `Y = 2X` adds the values that it needs."""
    found: list[dict[str, Value]] = [{}]
    facts = [(fact, set(unrolled.cells_in(fact))) for fact in unrolled.pointwise]
    done: set[str] = set()
    for cell in values:
        done.add(cell)
        due = [fact for fact, cells in facts if cell in cells and cells <= done]
        equations = [fact for fact in due if isinstance(fact, Rel) and fact.ops[0] in ("=", "<=", ">=")]
        longer = []
        for outcome in found:
            env = unrolled.base.given(outcome)
            for options in (values[cell], _breaks(equations, cell, env)):
                kept = [v for v in options if all(holds(fact, env.given({cell: v})) for fact in due)]
                if kept:
                    break
            longer += [{**outcome, cell: v} for v in kept]
        found = random.sample(longer, most) if len(longer) > most else longer
    return found


def _is_set(node: Node) -> bool:
    return isinstance(node, Group) and node.brackets == "{}"


def _breaks(nodes: Sequence[Node], cell: str, base: Environment) -> list[Fraction]:
    relations = (part for node in nodes for part in walk(node) if isinstance(part, Rel))
    plain = (each for each in relations if not has_operator(each))
    return sorted({point for each in plain for point in kinks(Name(cell), [each], base) if isinstance(point, Fraction)})


def _around_moments(cell: str, stated: Sequence[Node], base: Environment, random: Random) -> list[Fraction]:
    """Points on both sides of a stated mean, far enough out for a stated variance."""
    mean, spread = None, Fraction(0)
    for fact in stated:
        for operator, other in (fact.terms, fact.terms[::-1]) if isinstance(fact, Rel) else ():
            if isinstance(operator, Operator) and operator.name != "P":
                with suppress(Undefined):
                    if isinstance(level := value(other, base), Fraction):
                        if operator.name == "E" and operator.args == (Name(cell),):
                            mean = level
                        else:
                            spread = max(spread, abs(level))
    if mean is None and not spread:
        return []
    reach, centre = isqrt(max(ceil(spread) - 1, 0)) + 1, mean or Fraction(0)
    below, above = (reach * random.choice((1, 1, 2)) for _ in range(2))
    return [centre - below, centre + above, *[centre] * bool(spread)]
