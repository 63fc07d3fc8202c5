"""Sets vectors and matrices in bold, lists of blocks or numbers as grids, and a divisor as a fraction in front."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import TypeVar

from symbayes.syntax.matrices import Shape
from symbayes.syntax.printing.printer import whole_sample
from symbayes.syntax.records import formulas_in, with_formulas
from symbayes.syntax.shapes import Mismatch, Shapes
from symbayes.syntax.tree import (
    Alias,
    Call,
    Div,
    Group,
    Indexed,
    Mul,
    Name,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    call,
    multiply,
)
from symbayes.syntax.walk import names, walk

T = TypeVar("T")


def in_bold(record: T, shapes: Mapping[str, Shape], known: object) -> T:
    """Short names, such as a gain K, take their shapes from what they stand for anywhere in `known`."""
    own = {name for name, shape in shapes.items() if not shape.is_scalar}
    bold = {*own, *(f"{name}_new" for name in own), *_short_names(known, Shapes(shapes))}

    def is_bold(part: Node) -> bool:
        match part:
            case Name(name) | Indexed(name):
                return name in bold
            case Call("hat", (inside,)) | Alias(inside):
                return is_bold(inside)
        return isinstance(part, Reduction) and part.op == "mean" and whole_sample(part) in bold

    def has_bold(part: Node) -> bool:
        inside = (part.shown,) if isinstance(part, Alias) else part.children()
        is_constant = isinstance(part, Call) and part.name in ("identity", "ones", "unit")
        return is_constant or is_bold(part) or any(map(has_bold, inside))

    def shown(part: Node) -> Node:
        match part:
            case Alias(short, meaning):
                return Alias(shown(short), meaning)
            case Call("entry", (inside, *_)) if is_bold(inside):
                return part
            case Rel((member, Group() as interval), ("in",)):
                return Rel((shown(member), interval), part.ops)
            case Div(top, bottom) if has_bold(top) and not has_bold(bottom):
                factors = top.factors if isinstance(top, Mul) else (top,)
                numbers = list(takewhile(lambda own: isinstance(own, Num | Name | Pow) and not has_bold(own), factors))
                return multiply((_share(numbers, shown(bottom)), *map(shown, factors[len(numbers) :])))
            case Group("[]", items) if items:
                rows = (each.items if isinstance(each, Group) else (each,) for each in items)
                return Call("grid", tuple(Group("[]", tuple(map(shown, row))) for row in rows))
        return call("bold", part) if is_bold(part) else part.map(shown)

    return with_formulas(record, shown)


def _share(above: list[Node], below: Node) -> Node:
    """1/σ² for 2/(2σ²)."""
    first, *rest = below.factors if isinstance(below, Mul) else (below,)
    return multiply(above[1:]) / multiply(rest) if above[:1] == [first] else Div(multiply(above), below)


def _short_names(known: object, shapes: Shapes) -> Iterator[str]:
    for part in (part for formula in formulas_in(known) for part in walk(formula)):
        if isinstance(part, Alias) and isinstance(part.shown, Name | Indexed):
            with suppress(Mismatch):
                yield from names(part.shown)[: not shapes.of(part.meaning).is_scalar]
