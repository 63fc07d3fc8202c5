"""A plan's lines as a person would write them in Python: with no name for what is said once and briefly."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import dropwhile

from symbayes.numeric.naming import is_vague
from symbayes.numeric.plan import Check, Instruction, Let, Maximise
from symbayes.numeric.rounding import is_bound
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Add, Call, Indexed, IndexRange, Logic, Name, Neg, Node, Num, Rel, add, equal
from symbayes.syntax.walk import mentions, names, rewrite, walk

_MINOR = re.compile(
    r"(sum|mean|all|abs|log|inverse|error_part|noise)(_.*)?|(weighted_)?S_.*|\w+_(minus|plus|over)_\w+|\w+_squared"
)
_LONGEST_NAME = 25  # of a value that is used once, and is worth a name though its line must then be broken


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
    """A minor value that is used once goes where it is used, if that line still `fits`. With `keep`, no output does.

    One with no good name goes into any formula.
    """
    steps, outputs = list(lines), list(outputs)
    for let in filter(_is_trifle, lines):
        if isinstance(let, Let) and let.name not in names(*outputs, *roots_of(filter(_is_search, lines))):
            steps = [_with_inserted(let, line) for line in steps if getattr(line, "name", "") != let.name]
    uses = Counter(name for root in (*roots_of(steps), *outputs) for name in printed_names(root))
    once = [line.name for line in steps if isinstance(line, Let) and uses[line.name] == 1]
    for name in sorted(once, key=lambda name: not _is_poor(name)):
        let = next(line for line in steps if isinstance(line, Let) and line.name == name)
        is_output = Name(name) in outputs
        if is_output or not (_is_poor(name) or _MINOR.fullmatch(name)):
            continue
        host = next((k for k, line in enumerate(steps) if name in names(*roots_of([line]))), None)
        if host is None:
            changed = [_inserted(let, output) for output in outputs]
            if _is_poor(name) or fits(changed):
                outputs = changed
                steps.remove(let)
        elif not isinstance(line := steps[host], Maximise):
            line = _with_inserted(let, line)
            if fits(line) or (isinstance(line, Let) and _is_poor(name)):
                steps[host] = line
                steps.remove(let)
    last = [line for line in steps if isinstance(line, Let) and Name(line.name) in outputs and line.name in once]
    returned = [reduce(lambda root, let: _inserted(let, root), last, output) for output in outputs]
    if not keep and (not outputs[1:] or fits(returned)):
        return [line for line in steps if line not in last], returned
    return steps, outputs


def with_normaliser(lines: Sequence[Instruction], total: Node) -> tuple[list[Instruction], list[Node]]:
    """A log-likelihood with its log-gamma terms, such as a binomial coefficient's, on a line of their own."""

    def has_gamma(root: Node) -> bool:
        return any(isinstance(part, Call) and part.name == "lgamma" for part in walk(root))

    named = [line.name for line in lines if isinstance(line, Let) and has_gamma(line.value)]
    terms = total.terms if isinstance(total, Add) else ()
    gammas = [term for term in terms if has_gamma(term) or mentions(term, named)]
    if not 1 < len(gammas) < len(terms):
        return [*lines], [total]
    normaliser = Let("#log_norm", add(sorted(gammas, key=lambda term: isinstance(term, Neg))))
    return [*lines, normaliser], [add((*(term for term in terms if term not in gammas), Name(normaliser.name)))]


def _is_search(line: Instruction) -> bool:
    return isinstance(line, Maximise)


def _is_trifle(line: Instruction) -> bool:
    """Whether it is a single number such as abs(b) or k - 1, which is shorter than its name."""
    match line:
        case Let(name, Call("abs", (Name(),)) | Add((Name(), Neg(Num()) | Num())), None):
            return bool(_MINOR.fullmatch(name))
    return False


def _with_inserted(let: Let, line: Instruction) -> Instruction:
    if isinstance(line, Let):
        return replace(line, value=_inserted(let, line.value))
    return replace(line, holds=_inserted(let, line.holds)) if isinstance(line, Check) else line


def _is_poor(name: str) -> bool:
    return is_vague(name) or len(name) > _LONGEST_NAME


def rounding_last(lines: Sequence[Instruction], outputs: Sequence[Node]) -> tuple[list[Instruction], list[Instruction]]:
    """The formulas, and apart from them the checks on rounding with all that only those need.

    NumPy gives NaN where a condition fails, so nothing is lost by checking it late. A search must wait for its checks.
    """
    start = max((place + 1 for place, line in enumerate(lines) if isinstance(line, Maximise)), default=0)
    bounds = [line.name for line in lines if isinstance(line, Let) and is_bound(line.value)]
    checks = [line for line in lines[start:] if isinstance(line, Check)]

    def is_plain(check: Check) -> bool:
        return bool(check.inputs) or not (mentions(check.holds, bounds) or any(map(is_bound, walk(check.holds))))

    late = [*dropwhile(is_plain, checks)]
    if any(check.inputs for check in late):
        return [*lines], []
    needed, early, rest = {*names(*outputs)}, list[Instruction](), list[Instruction]()
    for line in reversed(lines[start:]):
        is_early = line.name in needed if isinstance(line, Let) else line not in late
        needed.update(names(*roots_of([line])) if is_early else ())
        (early if is_early else rest).append(line)
    return [*lines[:start], *reversed(early)], rest[::-1]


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
                value == same
                and bool(low.inputs) == bool(high.inputs)
                and {*low.inputs, *high.inputs}.isdisjoint(optional)
            ):
                if high.text.startswith(f"{(middle := low.text.rpartition(' ')[2])} <"):
                    both, text = Logic("and", (low.holds, high.holds)), low.text + high.text.removeprefix(middle)
                    steps[-1] = Check(both, text, low.span or high.span, (*dict.fromkeys(low.inputs + high.inputs),))
                    continue
        steps.append(line)
    return [*_with_whole_numbers(steps, optional)]


def _with_whole_numbers(lines: list[Instruction], optional: Collection[str]) -> Iterator[Instruction]:
    """The check that a number is whole as part of the one on its range, which stands beside it."""
    while lines:
        for whole, bounds in (lines[:2], lines[1::-1]) if lines[1:] else ():
            both = isinstance(whole, Check) and isinstance(bounds, Check) and _whole_within(whole, bounds)
            if both and (len(both.inputs) == 1 or {*both.inputs}.isdisjoint(optional)):
                lines = [both, *lines[2:]]
        yield lines.pop(0)


def _whole_within(whole: Check, bounds: Check) -> Check | None:
    match whole.holds, bounds.holds:
        case Rel((Call("floor"), value), ("=",)), Rel() | Logic("and") if whole.inputs and bounds.inputs:
            subject = plain(value)
            parts = bounds.holds.children() if isinstance(bounds.holds, Logic) else [bounds.holds]
            if bounds.text == f"0 <= {subject} <= 1":
                either = Logic("or", (equal(value, ZERO), equal(value, ONE)))
                return replace(whole, holds=either, text=f"{subject} to be 0 or 1")
            if re.fullmatch(rf"\w+ <= {re.escape(subject)} <= \w+|{re.escape(subject)} >=? \w+", bounds.text):
                both = Logic("and", (whole.holds, *parts))
                return replace(bounds, holds=both, text=f"{bounds.text} in whole numbers")
    return None
