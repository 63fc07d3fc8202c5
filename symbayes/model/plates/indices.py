"""Arithmetic on index letters and their ranges."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import count

from symbayes.model.letters import unused
from symbayes.syntax.tree import Add, IndexRange, Name, Node, Reduction, node
from symbayes.syntax.walk import literal, names, walk


def shift_of(index: Node) -> tuple[str, int] | None:
    """The letter and the whole number in `t` or `t - 1`."""
    first, *rest = index.terms if isinstance(index, Add) else (index,)
    shift = literal(rest[0]) if len(rest) == 1 else None if rest else 0
    return (first.id, int(shift)) if isinstance(first, Name) and shift is not None and shift % 1 == 0 else None


def shifted(index: Node) -> tuple[str, int]:
    """The same, with no letter and 0 for any other index."""
    return shift_of(index) or ("", 0)


def run_of(values: Sequence[Node]) -> IndexRange | None:
    """Their range, if they are whole numbers in a row."""
    numbers = [number for each in values if (number := literal(each)) is not None and number % 1 == 0]
    is_run = len(numbers) == len(values) and max(numbers) - min(numbers) == len(values) - 1
    return IndexRange("", node(min(numbers)), node(max(numbers))) if is_run else None


def fresh_letter(taken: Container[str], liked: Sequence[str] = "klrsuv") -> str:
    return unused(liked, taken)


def fresh_name(stem: str, taken: Container[str]) -> str:
    return next(each for each in (stem + str(k) * (k > 1) for k in count(1)) if each not in taken)


def put(formula: Node, values: Mapping[str, Node]) -> Node:
    """With values for free names. A sum whose index would capture one of them takes another letter."""
    match formula:
        case Name(name):
            return values.get(name, formula)
        case Reduction(op, body, IndexRange(index) as span):
            inner = {name: each for name, each in values.items() if name != index and name in names(body)}
            if index in names(*inner.values()):
                letters = {part.span.index for part in walk(body) if isinstance(part, Reduction)}
                index = fresh_letter({*names(body, span, *values.values()), *letters}, "lrsuv")
                inner[span.index] = Name(index)
            return Reduction(op, put(body, inner), replace(span.map(lambda end: put(end, values)), index=index))
    return formula.map(lambda child: put(child, values))
