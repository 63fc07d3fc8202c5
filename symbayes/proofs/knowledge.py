"""Assumed equations, each turned round so that it gives the value of one thing."""

from collections.abc import Callable
from itertools import combinations, product
from typing import NamedTuple

from symbayes.derivation.step import Step
from symbayes.proofs.finder import Cast
from symbayes.proofs.terms import Key, key
from symbayes.syntax.tree import Indexed, Name, Node
from symbayes.syntax.walk import names, substitute, walk


class Known(NamedTuple):
    subject: Node
    value: Node
    fact: Node
    steps: tuple[Step, ...] = ()  # from the fact as typed to `subject = value`
    narrowed: bool = False  # its indices must differ


class Knowledge:
    def __init__(self, cast: Cast) -> None:
        self.indices = cast.indices
        self.particular: dict[Key, Known] = {}
        self.general: list[Known] = []  # for every index
        self.left_over: list[Known] = []  # equations `subject = 0` that could be solved for nothing
        self.undefined: list[Node] = []  # facts in which the others make a denominator 0

    def __bool__(self) -> bool:
        return bool(self.particular or self.general)

    def add(self, known: Known) -> None:
        if self.indices.isdisjoint(names(known.fact)):
            self.particular.setdefault(key(known.subject), known)
        elif self.indices.intersection(names(known.fact)) <= set(names(known.subject)):
            self.general.append(known)

    def about(self, node: Node, differ: Callable[[Node, Node], bool]) -> Known | None:
        if found := self.particular.get(key(node)):
            return found
        for known in self.general:
            if type(known.subject) is type(node):
                own = [Name(name) for name in names(known.subject) if name in self.indices]
                places = dict.fromkeys(part.index for part in walk(node) if isinstance(part, Indexed))
                for chosen in product(places, repeat=len(own)):
                    moved: dict[Node, Node] = dict(zip(own, chosen, strict=True))
                    allowed = not known.narrowed or all(differ(*pair) for pair in combinations(chosen, 2))
                    if allowed and key(substitute(known.subject, moved)) == key(node):
                        return known._replace(value=substitute(known.value, moved))
        return None
