"""Groups a plan's lines by how many passes over the data they need."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from symbayes.numeric.plan import Instruction, Let, Maximise
from symbayes.syntax.tree import Indexed, Node, Reduction
from symbayes.syntax.walk import names


@dataclass(slots=True)
class Pass:
    statistics: list[Let] = field(default_factory=list)  # gathered from the data
    lines: list[Instruction] = field(default_factory=list)  # what can be worked out or checked after them


def passes_of(lines: Sequence[Instruction], kept: Collection[Let] = ()) -> list[Pass]:
    """The first gathers nothing. Values for each observation are left out unless `kept`: a pass works out its own."""
    passes = [Pass()]
    depth: dict[str, int] = {}
    for line in lines:
        if isinstance(line, Maximise):
            depth |= dict.fromkeys(line.unknowns, len(passes) - 1)
            passes[-1].lines.append(line)
            continue
        value = line.value if isinstance(line, Let) else line.holds
        gathers = isinstance(line, Let) and (
            isinstance(value, Reduction) or (isinstance(value, Indexed) and value.ranked)
        )
        level = max((depth.get(name, 0) for name in names(value)), default=0) + gathers
        passes += [Pass() for _ in range(level + 1 - len(passes))]
        if isinstance(line, Let):
            depth[line.name] = level
        if isinstance(line, Let) and gathers:
            passes[level].statistics.append(line)
        elif not (isinstance(line, Let) and line.span) or line in kept:
            passes[level].lines.append(line)
    return passes


def columns_for(lines: Sequence[Instruction], *roots: Node) -> Iterator[Let]:
    """The values for each observation that `roots` use, each after those that it uses."""
    wanted, found = set(names(*roots)), []
    for line in reversed(lines):
        if isinstance(line, Let) and line.span and line.name in wanted:
            wanted.update(names(line.value))
            found.append(line)
    return reversed(found)
