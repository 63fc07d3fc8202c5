"""`arg max_θ f`, in the many ways that it is typed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbayes.syntax.reading import atoms
from symbayes.syntax.tree import ArgMax, Group, Node, Rel

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

WORDS = ("arg", "argmax", "argmin")


def maximiser(parser: Parser) -> Node:
    """It reaches to the end of the sum that follows. Limits on a variable, as in θ > 0, are left to the problem."""
    below = atoms.bracketed(parser) if parser.take("below") else None
    braced = below is not None and parser.take("{")
    word = parser.take_word(*WORDS) or ""
    word += parser.take_word("max", "min") or ""
    if word not in WORDS[1:]:
        raise parser.expected("arg max")
    if braced:
        parser.expect("}")
    if parser.take("_"):
        below = atoms.bracketed(parser) if parser.token.kind in "({" else atoms.script(parser)
    items = () if below is None else below.items if isinstance(below, Group) else (below,)
    variables = tuple(item.terms[len(item.ops) - 1] if isinstance(item, Rel) else item for item in items)
    objective = parser.numeric(parser.sum())
    return ArgMax(objective if word == "argmax" else -objective, tuple(map(parser.numeric, variables)))
