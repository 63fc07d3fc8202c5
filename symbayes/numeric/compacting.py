"""A plan's lines as a person would write them in Python: with no name for what is said once and briefly."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from symbayes.numeric.plan import Check, Instruction, Let, Maximise
from symbayes.syntax.tree import Indexed, IndexRange, Logic, Name, Node, Rel
from symbayes.syntax.walk import names, rewrite

_MINOR = re.compile(
    r"(sum|mean|S|abs|log|inverse|slope)_.*|(total|average|product|ratio|power|difference|all_hold)(_\d+)?"
)


def roots_of(lines: Iterable[Instruction]) -> Iterator[Node]:
    for line in lines:
        if isinstance(line, Maximise):
            yield from (*line.lower, *line.upper, *line.constants.values(), *map(Name, line.columns))
        else:
            yield line.value if isinstance(line, Let) else line.holds


def printed_names(root: Node) -> Iterator[str]:
    """Each time that one is printed, which those in the range of a sum are not."""
    if isinstance(root, Name | Indexed):
        yield root.id if isinstance(root, Name) else root.base
    yield from (name for child in root.children() if not isinstance(child, IndexRange) for name in printed_names(child))


def compacted(
    lines: Sequence[Instruction],
    outputs: Sequence[Node],
    fits: Callable[[Instruction | Sequence[Node]], bool],
    keep: bool,
) -> tuple[list[Instruction], list[Node]]:
    """A minor value that is used once goes where it is used, if that line still `fits`. With `keep`, no output does."""
    steps, outputs = list(lines), list(outputs)
    uses = Counter(name for root in (*roots_of(steps), *outputs) for name in printed_names(root))
    for let in [line for line in steps if isinstance(line, Let) and uses[line.name] == 1]:
        let = next(line for line in steps if isinstance(line, Let) and line.name == let.name)
        is_output = Name(let.name) in outputs
        if keep if is_output else not _MINOR.fullmatch(let.name):
            continue
        host = next((k for k, line in enumerate(steps) if let.name in names(*roots_of([line]))), None)
        if host is None:
            if fits(changed := [_inserted(let, output) for output in outputs]) or (is_output and not outputs[1:]):
                outputs = changed
                steps.remove(let)
        elif not isinstance(line := steps[host], Maximise):
            value = _inserted(let, *roots_of([line]))
            if fits(line := replace(line, value=value) if isinstance(line, Let) else replace(line, holds=value)):
                steps[host] = line
                steps.remove(let)
    return steps, outputs


def _inserted(let: Let, root: Node) -> Node:
    def change(part: Node) -> Node:
        return let.value if isinstance(part, Name | Indexed) and names(part)[:1] == (let.name,) else part

    return rewrite(root, change)


def _ascending(line: Instruction) -> Instruction:
    """A check of p >= 0 as 0 <= p."""
    match line:
        case Check(Rel((value, end), (">" | ">=" as op,)), text) if len(words := text.split()) == 3:
            mirrored = op.replace(">", "<")
            return replace(line, holds=Rel((end, value), (mirrored,)), text=f"{words[2]} {mirrored} {words[0]}")
    return line


def with_ranges(lines: Sequence[Instruction], optional: Collection[str]) -> list[Instruction]:
    """Checks of 0 <= p and then p <= 1 as one, unless one of them is to be made without the other."""
    steps: list[Instruction] = []
    for line in lines:
        match [*map(_ascending, steps[-1:])], line:
            case [Check(Rel((_, value), ("<" | "<=",))) as low], Check(Rel((same, _), ("<" | "<=",))) as high if (
                value == same and low.inputs and high.inputs and {*low.inputs, *high.inputs}.isdisjoint(optional)
            ):
                if high.text.startswith(f"{(middle := low.text.rpartition(' ')[2])} <"):
                    both, text = Logic("and", (low.holds, high.holds)), low.text + high.text.removeprefix(middle)
                    steps[-1] = Check(both, text, low.span or high.span, (*dict.fromkeys(low.inputs + high.inputs),))
                    continue
        steps.append(line)
    return steps
