"""What defined names stand for, and letters for new ones."""

from collections.abc import Container, Mapping, Sequence
from itertools import chain, count

from symbayes.model.symbols import ancestors
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Name, Node, Values
from symbayes.syntax.walk import mentions, names, rewrite, substitute, walk


def with_definitions(root: Node, definitions: Mapping[str, Node]) -> Node:
    """With each definition put in. A definition comes after those that it uses."""
    if not definitions or not mentions(root, definitions):
        return root
    used, meanings = ancestors(names(root), lambda name: names(definitions.get(name, ONE))), dict[Node, Node]()
    for name in filter(used.__contains__, definitions):
        meanings[Name(name)] = substitute(definitions[name], meanings)
    return substitute(root, meanings)


def with_elements(root: Node, element: Node, meaning: Node) -> Node:
    """With `meaning` put in for `element`. If that is `y[i]`, it is put in for `y[1]` and `y[j]` too."""
    if not isinstance(element, Indexed):
        return substitute(root, {element: meaning})

    def put_in(part: Node) -> Node:
        is_element = isinstance(part, Indexed) and part.base == element.base and not part.ranked
        return substitute(meaning, {element.index: part.index}) if is_element and isinstance(part, Indexed) else part

    return rewrite(root, put_in)


def bound_indices(*roots: Node) -> set[str]:
    return {part.index for root in roots for part in walk(root) if isinstance(part, IndexRange | Values)}


def unused(wanted: Sequence[str], taken: Container[str]) -> str:
    """The first wanted name that is not taken, or else the first with a number after it."""
    numbered = (f"{wanted[0]}{k}" for k in count(1))
    return next(name for name in chain(wanted, numbered) if name not in taken)
