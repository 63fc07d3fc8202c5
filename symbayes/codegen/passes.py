"""Groups a plan's lines by how many passes over the data they need. C and SQL keep no array between passes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from symbayes.notation.tree import Indexed, Node, Over
from symbayes.notation.walk import names
from symbayes.numeric.plan import Check, Let, Plan


@dataclass(slots=True)
class Pass:
    statistics: list[Let] = field(default_factory=list)  # gathered from the data
    lines: list[Let | Check] = field(default_factory=list)  # what can be worked out or checked after them


def passes_of(plan: Plan) -> list[Pass]:
    """The first gathers nothing. Values for each observation are left out: a pass works out those that it needs."""
    passes = [Pass()]
    depth: dict[str, int] = {}
    for line in plan.lines:
        assert isinstance(line, Let | Check)
        value = line.value if isinstance(line, Let) else line.holds
        gathers = isinstance(line, Let) and (isinstance(value, Over) or (isinstance(value, Indexed) and value.ranked))
        level = max((depth.get(name, 0) for name in names(value)), default=0) + gathers
        passes += [Pass() for _ in range(level + 1 - len(passes))]
        if isinstance(line, Let):
            depth[line.name] = level
        if isinstance(line, Let) and gathers:
            passes[level].statistics.append(line)
        elif isinstance(line, Check) or not line.span:
            passes[level].lines.append(line)
    return passes


def columns_for(plan: Plan, *roots: Node) -> Iterator[Let]:
    """The values for each observation that `roots` use, each after those that it uses."""
    wanted, found = set(names(*roots)), []
    for let in reversed(list(plan.lets)):
        if let.span and let.name in wanted:
            wanted.update(names(let.value))
            found.append(let)
    return reversed(found)
