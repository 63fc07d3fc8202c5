"""What in an objective's formula warns that it is rugged: kinks, narrow peaks and oscillation."""

from collections.abc import Iterator

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.terms import factors_of, size_of, terms_of, times
from symbayes.syntax.tree import (
    INFINITY,
    PI,
    ZERO,
    Add,
    Call,
    Choice,
    IndexRange,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    add,
    call,
)
from symbayes.syntax.walk import mentions, walk


def has_corners(root: Node, unknowns: tuple[str, ...]) -> bool:
    """Whether a formula, before it is lowered, can have a kink or a jump as the unknowns move."""

    def is_corner(part: Node) -> bool:
        match part:
            case Choice(_, condition, _):
                return mentions(condition, unknowns)
            case Call("abs" | "sign" | "floor" | "ceil" | "mod" | "min" | "max" | "indicator"):
                return mentions(part, unknowns)
        return isinstance(part, Reduction) and part.op in ("min", "max", "median") and mentions(part, unknowns)

    return any(map(is_corner, walk(root)))


def residuals(root: Node, unknowns: tuple[str, ...]) -> Iterator[Node]:
    """The differences that go into a power, a function or a comparison, whose zeros may be narrow peaks."""
    for part in walk(root):
        match part:
            case Pow(inner) | Call("exp" | "abs" | "sign" | "atan" | "tanh" | "cosh" | "erf" | "Phi", (inner,)):
                found = factors_of(inner).above
            case Rel((left, right)):
                found = (left - right,)
            case _:
                continue
        for each in found:
            sums = (total for total in walk(each) if isinstance(total, Reduction))
            if (
                isinstance(each, Add)
                and mentions(each, unknowns)
                and not any(mentions(total, unknowns) for total in sums)
            ):
                yield each


def phases_in(root: Node, unknowns: tuple[str, ...]) -> Iterator[Node]:
    """The angle of each periodic function that moves with the unknowns."""
    for part in walk(root):
        match part:
            case Call("sin" | "cos" | "tan", (angle,)) if mentions(angle, unknowns):
                yield angle
            case Call("mod", (top, bottom)) if mentions(part, unknowns):
                yield 2 * PI * top / bottom


def ceiling_of(root: Node, unknowns: tuple[str, ...], domain: InputDomain) -> Node:
    """An upper bound that does not oscillate, which may be infinite."""
    if not any(phases_in(root, unknowns)):
        return root
    if isinstance(root, Add):
        return add(ceiling_of(term, unknowns, domain) for term in terms_of(root))
    if domain.sign(root).nonpositive:
        return ZERO
    parts = factors_of(root)
    rest = parts._replace(above=tuple(part for part in parts.above if not _is_wave(part, unknowns))).joined()
    counts = (
        size_of(part.span)
        for part in parts.above
        if isinstance(part, Reduction)
        and part.op == "sum"
        and isinstance(part.span, IndexRange)
        and _is_wave(part, unknowns)
    )
    return INFINITY if any(phases_in(rest, unknowns)) else times(call("abs", rest), *counts)


def _is_wave(root: Node, unknowns: tuple[str, ...]) -> bool:
    """A sine or cosine, a positive power of one, or a sum of them over a sample."""
    match root:
        case Reduction("sum" | "mean", inner) | Pow(inner, Num()):
            return _is_wave(inner, unknowns)
    return isinstance(root, Call) and root.name in ("sin", "cos") and mentions(root, unknowns)
