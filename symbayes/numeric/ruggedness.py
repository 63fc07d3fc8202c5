"""What in an objective's formula warns that it is rugged: kinks, narrow peaks and oscillation."""

from collections.abc import Iterator

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.terms import factors_of, terms_of
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    PI,
    ZERO,
    Add,
    Call,
    Choice,
    Indexed,
    IndexRange,
    Name,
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


def residuals(root: Node, unknowns: tuple[str, ...]) -> list[Node]:
    """The differences that go into a power, a function or a comparison, whose zeros may be narrow peaks.

    A lone unknown is tried at every datum anyway, and the residual of plain least squares makes no peak of its own.
    """
    found = [each for part in walk(root) for each in _operands(part) if isinstance(each, Add)]
    if len(unknowns) == 1:
        bodies = (part.body for part in walk(root) if isinstance(part, Reduction))
        squared = [part.base for body in bodies for part in factors_of(body).above if isinstance(part, Pow)]
        found = [each for each in found if each not in squared and not _is_from_datum(each)]
    return [each for each in dict.fromkeys(found) if mentions(each, unknowns) and not _has_moving_sum(each, unknowns)]


def _operands(root: Node) -> tuple[Node, ...]:
    match root:
        case Pow(inner) | Call("exp" | "abs" | "sign" | "atan" | "tanh" | "cosh" | "erf" | "Phi", (inner,)):
            return factors_of(inner).above
        case Rel((left, right)):
            return (left - right,)
    return ()


def _is_from_datum(gap: Add) -> bool:
    first, *rest = gap.terms
    return len(rest) == 1 and {type(first), type(-rest[0])} == {Indexed, Name}


def _has_moving_sum(root: Node, unknowns: tuple[str, ...]) -> bool:
    return any(isinstance(part, Reduction) and mentions(part, unknowns) for part in walk(root))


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
    bounded = parts._replace(above=tuple(_height(part) or part for part in parts.above)).joined()
    return INFINITY if any(phases_in(bounded, unknowns)) else call("abs", bounded)


def _height(root: Node) -> Node | None:
    """The greatest size of a sine or cosine, of a power of one, or of a sum of them over a sample."""
    match root:
        case Call("sin" | "cos"):
            return ONE
        case Reduction("sum", body, IndexRange() as span) if height := _height(body):
            return count_of(span) * height
        case Reduction("mean", inner) | Pow(Call() as inner, Num()):
            return _height(inner)
    return None
