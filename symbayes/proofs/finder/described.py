"""A finite distribution written out as equations."""

from fractions import Fraction

from symbayes.proofs.finder.joint import Joint
from symbayes.syntax.evaluation import Environment, Value, as_node
from symbayes.syntax.tree import Indexed, Logic, Name, Node, Operator, equal, node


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
