"""A finite distribution, read from the equations that describe it."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.syntax.evaluation import Environment, Value, value
from symbayes.syntax.evaluation.joint import Joint
from symbayes.syntax.tree import Indexed, Logic, Name, Node, Operator, Rel
from symbayes.syntax.walk import literal, names


def described_world(equations: Sequence[Node]) -> Environment | None:
    """From `a = 2` and `P(X = 0, not A) = 1/2`, where those probabilities add up to 1."""
    constants, outcomes = {}, []
    for equation in equations:
        match equation:
            case Rel((Name(name), number), ("=",)) if not names(number):
                constants[name] = value(number, Environment({}))
            case Rel((Operator("P", events, ()), weight), ("=",)) if literal(weight):
                outcomes.append((_outcome(events), literal(weight) or Fraction(0)))
            case _:
                return None
    if sum(weight for _, weight in outcomes) != 1 or not all(outcome for outcome, _ in outcomes):
        return None
    return Environment({name: each for name, each in constants.items() if name not in outcomes[0][0]}, Joint(outcomes))


def _outcome(events: Sequence[Node]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for event in events:
        match event:
            case Rel((cell, number), ("=",)) if not names(number):
                each = value(number, Environment({}))
            case Logic("not", (cell,)):
                each = False
            case _:
                cell, each = event, True
        if not isinstance(cell, Name | Indexed):
            return {}
        found |= {cell.id: each} if isinstance(cell, Name) else {cell.base: (*found.get(cell.base, ()), each)}
    return found
