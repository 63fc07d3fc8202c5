"""Folds `x_1 + x_2 + ... + x_n` and its kin into one aggregate, by finding what changes from term to term."""

from collections.abc import Sequence

from symbayes.errors import TextError
from symbayes.limits import LIMITS
from symbayes.syntax.information import MEASURES
from symbayes.syntax.reading.drafts import DOTS, Gather, Subscript
from symbayes.syntax.tree import INFINITY, Add, Call, Group, IndexRange, Leaf, Logic, Mul, Name, Node, Operator, node
from symbayes.syntax.walk import literal, mentions, rewrite, substitute

_HOLE = Name("?")
_CONNECTIVES = {"and": "all", "or": "any"}


def without_dots(root: Node, text: str, at: int) -> Node:
    def folded(items: Sequence[Node], op: str) -> tuple[Node, ...]:
        return tuple(fold(items, op, text, at))

    def change(part: Node) -> Node:
        if DOTS not in part.children():
            return part
        match part:
            case Add(terms):
                return _or_single(Add(items := folded(terms, "sum")), items)
            case Mul(factors):
                return _or_single(Mul(items := folded(factors, "prod")), items)
            case Logic(op, args) if op in _CONNECTIVES:
                return _or_single(Logic(op, items := folded(args, _CONNECTIVES[op])), items)
            case Call(name, args):
                is_aggregate = name.islower()
                items = folded(args, name if is_aggregate else "list")
                return _or_single(Call(name, items), items) if is_aggregate else Call(name, items)
            case Operator(name, args, given):
                op = "list" if name in (*MEASURES, "Law") else "all"
                return Operator(name, folded(args, op), folded(given, op))
            case Group(brackets, items):
                items = (*items, INFINITY) if items[-1] == DOTS else items
                return Group(brackets, folded(items, "list"))
        raise _unclear(text, at)

    return rewrite(root, change)


def fold(items: Sequence[Node], op: str, text: str, at: int) -> list[Node]:
    items = list(items)
    while DOTS in items:
        dots = items.index(DOTS)
        if not 0 < dots < len(items) - 1:
            raise _unclear(text, at)
        ends: set[tuple[Node, Node]] = set()
        pattern = _pattern(items[dots - 1], items[dots + 1], ends)
        if pattern is None or len(ends) != 1 or (low := literal(next(iter(ends))[0])) is None or low.denominator != 1:
            raise _unclear(text, at)
        high, first = ends.pop()[1], dots - 1
        while first and _pattern(items[first - 1], items[dots + 1], ends := set()) == pattern:
            if ends != {(node(low - 1), high)}:
                raise _unclear(text, at)
            first, low = first - 1, low - 1
        index = "j" if high == Name("m") or mentions(high, "i") else "i"
        body = substitute(pattern, {_HOLE: Name(index)})
        items[first : dots + 2] = [Gather(op, body, index, IndexRange(index, node(low), high), at)]
    return items


def unrolled(body: Node, span: IndexRange) -> list[Node] | None:
    """Each term, when the limits are whole numbers."""
    low, high = literal(span.low), literal(span.high)
    if low is None or high is None or low.denominator != 1 or high.denominator != 1:
        return None
    LIMITS.require("characters", 10 * (high - low), "A range has too many values to write out")
    return [substitute(body, {Name(span.index): node(k)}) for k in range(int(low), int(high) + 1)]


def _pattern(early: Node, late: Node, ends: set[tuple[Node, Node]]) -> Node | None:
    """What two terms share, with a hole where a number in `early` has become something else in `late`."""
    if early == late:
        return early
    if literal(early) is not None:
        ends.add((early, late))
        return _HOLE
    if isinstance(early, Name) and isinstance(late, Name):
        base = early.id.rstrip("0123456789")
        if base == early.id or not late.id.startswith(base) or late.id == base:
            return None
        last = late.id.removeprefix(base)
        ends.add((node(int(early.id.removeprefix(base))), node(int(last)) if last.isdecimal() else Name(last)))
        return Subscript(base, _HOLE)
    if isinstance(early, Leaf) or early.map(lambda _: _HOLE) != late.map(lambda _: _HOLE):
        return None
    parts = [_pattern(a, b, ends) for a, b in zip(early.children(), late.children(), strict=True)]
    known = [part for part in parts if part is not None]
    return early.map(lambda _: known.pop(0)) if len(known) == len(parts) else None


def _or_single(whole: Node, items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else whole


def _unclear(text: str, at: int) -> TextError:
    return TextError("cannot tell what the dots stand for. Type it as x_1 + ... + x_n, or as sum(x[i]).", text, at)
