"""Assumed equations, each turned round so that it gives the value of one thing."""

from collections.abc import Callable, Hashable
from itertools import combinations, product
from typing import NamedTuple

from symbayes.derivation.step import Step
from symbayes.proofs.matching import subtrees
from symbayes.proofs.polynomials import key
from symbayes.proofs.theory import Theory
from symbayes.syntax.tree import Indexed, Name, Node
from symbayes.syntax.walk import names, substitute


class Substitution(NamedTuple):
    subject: Node
    value: Node
    fact: Node
    steps: tuple[Step, ...] = ()  # from the fact as typed to `subject = value`


class Substitutions:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.particular: dict[Hashable, Substitution] = {}
        self.general: list[Substitution] = []  # for every index
        self.left_over: list[Substitution] = []  # equations `subject = 0` that could be solved for nothing
        self.undefined: list[Node] = []  # facts in which the others make a denominator 0

    def add(self, found: Substitution) -> None:
        if not (indices := self.theory.indices.intersection(names(found.fact))):
            self.particular.setdefault(key(found.subject), found)
        elif indices <= set(names(found.subject)):
            self.general.append(found)

    def of(self, node: Node, differ: Callable[[Node, Node], bool]) -> Substitution | None:
        if self.particular and (found := self.particular.get(key(node))):
            return found
        for each in (each for each in self.general if type(each.subject) is type(node)):
            own = [Name(name) for name in names(each.subject) if name in self.theory.indices]
            for chosen in product(dict.fromkeys(part.index for part in subtrees(Indexed, node)), repeat=len(own)):
                moved: dict[Node, Node] = dict(zip(own, chosen, strict=True))
                are_apart = all(differ(*pair) for pair in combinations(chosen, 2))
                allowed = are_apart or not self.theory.is_narrowed(each.fact)
                if allowed and key(substitute(each.subject, moved)) == key(node):
                    return each._replace(value=substitute(each.value, moved))
        return None
