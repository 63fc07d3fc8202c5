"""Searching and rewriting trees."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache

from symbayes.syntax.tree import (
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    Keyword,
    Leaf,
    Maximum,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Reduction,
    SetEnd,
)

CONSTANTS = frozenset({"pi", "oo", "Omega", "const"})


def walk(root: Node, closed: tuple[type[Node], ...] = (Leaf,)) -> Iterator[Node]:
    """Every node, parents first and left to right. It does not look inside those of the `closed` kinds."""
    pending = [iter((root,))]  # a stack, as nested generators would hand each node up through every level
    while pending:
        for node in pending[-1]:
            yield node
            if not isinstance(node, closed):
                pending.append(node.children())
                break
        else:
            pending.pop()


def outermost(root: Node, kinds: tuple[type[Node], ...] = (Operator, Reduction)) -> Iterator[Node]:
    """The nodes of these kinds that stand inside no other."""
    return (part for part in walk(root, (Leaf, *kinds)) if isinstance(part, kinds))


def has_operator(root: Node) -> bool:
    return any(isinstance(part, Operator) for part in walk(root))


def has_cases(root: Node) -> bool:
    return any(isinstance(part, Choice) or (isinstance(part, Call) and part.name == "indicator") for part in walk(root))


def is_numeric(part: Node) -> bool:
    """Whether it is an integral, a maximum or the end of a set, which only a numeric method turns into a number."""
    return isinstance(part, Maximum | SetEnd) or (isinstance(part, Reduction) and part.op == "integral")


def has_numeric_part(root: Node) -> bool:
    return any(map(is_numeric, walk(root)))


def rewrite(root: Node, change: Callable[[Node], Node]) -> Node:
    """Applies `change` to every node, children first."""
    return change(root if isinstance(root, Leaf) else root.map(lambda child: rewrite(child, change)))


def substitute(root: Node, replacements: Mapping[Node, Node]) -> Node:
    """Replaces whole subtrees, outermost first, leaving alone what an inner sum binds."""
    kinds = set(map(type, replacements))  # to spare hashing every subtree

    def replaced(part: Node) -> Node:
        if type(part) in kinds and part in replacements:
            return replacements[part]
        if isinstance(part, Reduction):
            free = {old: new for old, new in replacements.items() if part.span.index not in names(old)}
            return Reduction(part.op, substitute(part.body, free), part.span.map(replaced))
        if isinstance(part, Maximum | SetEnd):
            free = {old: new for old, new in replacements.items() if not mentions(old, names(*part.variables))}
            return part.map(lambda child: substitute(child, free))
        return part.map(replaced)

    return replaced(root)


def substitute_everywhere(root: Node, changes: Mapping[Node, Node]) -> Node:
    """Unlike `substitute`, also where a sum binds an index of what is replaced."""
    return changes[root] if root in changes else root.map(lambda child: substitute_everywhere(child, changes))


def without_aliases(root: Node) -> Node:
    return without_aliases(root.meaning) if isinstance(root, Alias) else root.map(without_aliases)


def without_indices(root: Node) -> Node:
    return rewrite(root, lambda part: Name(part.base) if isinstance(part, Indexed) else part)


def without_keyword(argument: Node) -> Node:
    """The b of `rate=b`, and any other argument as it is."""
    return argument.value if isinstance(argument, Keyword) else argument


def items_in(*parts: Node) -> tuple[Node, ...]:
    """The parts, with a tuple, set or list as its items."""
    return tuple(each for part in parts for each in (part.items if isinstance(part, Group) else (part,)))


def factors_in(formula: Node) -> tuple[Node, ...]:
    """Those above the line and those below it."""
    is_product = isinstance(formula, Mul | Div)
    return tuple(each for part in formula.children() for each in factors_in(part)) if is_product else (formula,)


def is_hat(part: Node) -> bool:
    return isinstance(part, Call) and part.name == "hat"


def without_hats(root: Node) -> Node:
    return without_hats(next(root.children())) if is_hat(root) else root.map(without_hats)


@lru_cache(maxsize=4096)
def names(*roots: Node) -> tuple[str, ...]:
    """The free names, samples included, in order of first appearance."""
    found: dict[str, None] = {}
    _collect(roots, CONSTANTS, found)
    return tuple(found)


def _collect(roots: Iterable[Node], bound: frozenset[str], found: dict[str, None]) -> None:
    for root in roots:
        if isinstance(root, Name):
            if root.id not in bound:
                found[root.id] = None
        elif isinstance(root, Reduction):
            _collect((root.body,), bound | {root.span.index}, found)
            _collect((root.span,), bound, found)
        elif isinstance(root, Maximum | SetEnd):
            _collect(root.children(), bound.union(names(*root.variables)), found)
        elif not isinstance(root, Leaf):
            if isinstance(root, Indexed):
                found[root.base] = None
            _collect(root.children(), bound, found)


def mentions(root: Node, wanted: Iterable[str]) -> bool:
    return not set(wanted).isdisjoint(names(root))


def literal(root: Node) -> Fraction | None:
    """The value of a plain number such as `3`, `-0.5` or `2/7`."""
    if isinstance(root, Num):
        return root.value
    if isinstance(root, Neg):
        inner = literal(root.operand)
        return None if inner is None else -inner
    if isinstance(root, Div):
        above, below = literal(root.top), literal(root.bottom)
        return above / below if above is not None and below else None
    return None


def entries_of(array: Node) -> Iterator[Node]:
    """Those of a list, or of a list of lists, row by row."""
    yield from (each for item in array.items for each in entries_of(item)) if isinstance(array, Group) else (array,)
