"""A plan's checks as C and SQL make them, and the words for what failed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from symbayes.numeric.plan import Check, Instruction, Plan
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Indexed, Logic, Name, Node, Rel, call, equal, relation
from symbayes.syntax.walk import literal

_MEANINGS = {
    r"\berror_\w": "error_X bounds the error of X in {unit}.",
    r"\bnoise_\w": "X counts as 0 up to noise_X.",
    r"\bshift_\w": "shift_X is the error that all its rows share.",
    r"\bresidual_of_minima\b": "Residuals are taken about the columns' minima, so that large values lose no digits.",
}


def glossary(code: str, unit: str) -> list[str]:
    """What the names in the code's bounds on rounding stand for."""
    return [meaning.format(unit=unit) for pattern, meaning in _MEANINGS.items() if re.search(pattern, code)]


def complaint(check: Check) -> str:
    """What is wrong where the check fails."""
    if check.rounding:
        return f"rounding leaves fewer than 9 digits of {check.text}"
    return f"the {'model' if check.inputs else 'formula'} needs {check.text}"


def with_joined_bounds(plan: Plan) -> Plan:
    """With one check for the two ends of an input's range, and one for a value that is 0 or 1."""
    ends = {(end[0], end[1]): (check, *end[2:]) for check in plan.checks if check.inputs for end in _ends(check.holds)}
    changes: dict[Instruction, Check | None] = {
        check: replace(check, text=re.sub(r"^0 <(=?) (\S+)$", r"\2 >\1 0", check.text)) for check, *_ in ends.values()
    }
    for cell in (cell for cell, is_lower in ends if is_lower and (cell, False) in ends):
        (lower, above, low), (upper, below, high) = ends[cell, True], ends[cell, False]
        shown = next(iter(re.findall(rf"\b{re.escape(plain(cell))}\[\w+\]", lower.text)), plain(cell))
        whole = [check for check in plan.checks if check.holds == equal(call("floor", cell), cell)]
        if whole and (low, above, below, high) == (ZERO, "<=", "<=", ONE):
            holds, text = Logic("or", (equal(cell, ZERO), equal(cell, ONE))), f"{shown} to be 0 or 1"
            changes |= dict.fromkeys(whole)
        else:
            holds = Logic("and", (relation(low, above, cell), relation(cell, below, high)))
            text = f"{plain(low)} {above} {shown} {below} {plain(high)}"
        changes |= {lower: replace(lower, holds=holds, text=text), upper: None}
    lines = (changes.get(line, line) if isinstance(line, Check) else line for line in plan.lines)
    return replace(plan, lines=tuple(filter(None, lines)))


def _ends(holds: Node) -> Iterator[tuple[Node, bool, str, Node]]:
    """If it bounds an input by a number: the input, whether from below, < or <=, and the number."""
    match holds:
        case Rel((left, right), ("<" | "<=" | ">" | ">=" as op,)):
            lesser, greater = (left, right) if "<" in op else (right, left)
            for cell, is_lower, bound in ((greater, True, lesser), (lesser, False, greater)):
                if isinstance(cell, Name | Indexed) and literal(bound) is not None:
                    yield cell, is_lower, op.replace(">", "<"), bound
