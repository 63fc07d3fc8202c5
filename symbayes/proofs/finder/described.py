"""A finite world written out as equations, and read back from them."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.syntax.evaluation import Environment, Value, as_node, value
from symbayes.syntax.evaluation.joint import Joint
from symbayes.syntax.tree import Indexed, Logic, Name, Node, Operator, Rel, equal, node
from symbayes.syntax.walk import literal, names


def outcomes_in(env: Environment) -> list[tuple[dict[Node, Value], Fraction]]:
    """In order, with each element of a sample in a column of its own."""
    found = []
    for outcome, weight in env.measure.outcomes if isinstance(env.measure, Joint) else ():
        cells: dict[Node, Value] = {}
        for name, each in outcome.items():
            if isinstance(each, tuple):
                cells |= {Indexed(name, node(k)): one for k, one in enumerate(each, 1)}
            else:
                cells[Name(name)] = each
        found += [(cells, weight)] if cells else []
    return sorted(found, key=lambda pair: [not each if isinstance(each, bool) else each for each in pair[0].values()])


def chance_of(outcome: dict[Node, Value]) -> Operator:
    def event(cell: Node, each: Value) -> Node:
        if isinstance(each, bool):
            return cell if each else Logic("not", (cell,))
        return equal(cell, as_node(each))

    return Operator("P", tuple(event(*pair) for pair in outcome.items()))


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
