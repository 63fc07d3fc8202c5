"""A long run of numbered terms as a person would write it: D₁, D₂, …, D₆₀₀."""

import re
from collections.abc import Sequence
from itertools import groupby

from symbayes.syntax.tree import Name, Neg, Node
from symbayes.syntax.walk import names, substitute

DOTS = Name("...")
_LONGEST = 20  # terms of a run that is written out
_NUMBERED = re.compile(r"(.*?)(0|[1-9]\d{0,8})")


def with_runs_cut(terms: Sequence[Node]) -> tuple[Node, ...]:
    """In a run, each term is the one before it with every numbered name moved on by one."""
    if len(terms) <= _LONGEST:
        return tuple(terms)
    found: list[Node] = []
    for _, alike in groupby(enumerate(terms), lambda pair: _pattern(*pair)):
        run = [term for _, term in alike]
        dots = Neg(DOTS) if isinstance(run[0], Neg) else DOTS
        found += run if len(run) <= _LONGEST else (*run[:2], dots, run[-1])
    return tuple(found)


def _pattern(place: int, term: Node) -> Node | int:
    """The term with its numbers counted from its place."""
    numbered = filter(None, map(_NUMBERED.fullmatch, names(term)))
    moved: dict[Node, Node] = {Name(each[0]): Name(f"{each[1]}#{int(each[2]) - place}") for each in numbered}
    return substitute(term, moved) if moved else place
