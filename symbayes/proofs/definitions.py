"""Proofs of equations that keep the user's names, and put a definition in only when it is needed."""

from collections.abc import Iterator
from typing import TypeAlias

from symbayes.derivation.step import Step
from symbayes.model.letters import bound_indices
from symbayes.proofs.deviations import in_deviations, is_centred
from symbayes.proofs.equational import prove_equal
from symbayes.proofs.matching import contains
from symbayes.proofs.polynomials import key, look, same
from symbayes.proofs.rewriting import Move, Rewriter
from symbayes.proofs.squares import by_splitting_a_square
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Add, Name, Node, Rel, add, equal
from symbayes.syntax.walk import has_operator, mentions, names, substitute

Advance: TypeAlias = tuple[int, Prose, tuple[Node, ...]]  # a side, the reason, and the forms that it goes through


def in_own_names(claim: Node, rewriter: Rewriter) -> list[Step] | None:
    """None leaves the claim to be proved with every definition put in."""
    context, meanings = rewriter.context, rewriter.context.problem.definitions
    if not (isinstance(claim, Rel) and claim.ops == ("=",)) or (context.named and has_operator(context.claim)):
        return None
    # A name must not hide the variable of a sum or a derivative.
    if contains(context.claim, "Derivative", "Limit") or context.claim != context.problem.defined(claim):
        return None
    if not bound_indices(context.claim).isdisjoint(names(*meanings.values())):
        return None
    named = _Definitions(rewriter)
    if split := by_splitting_a_square(claim, named.opened, named.equate, named.is_random):
        return split
    left, right = claim.terms if mentions(claim.terms[0], meanings) else claim.terms[::-1]
    return named.equate(left, right, is_whole_claim=True) if mentions(claim, meanings) else None


def _backwards(step: Step) -> Step:
    assert isinstance(step.claim, Rel)
    return Step(step.reason, equal(*step.claim.terms[::-1]))


class _Definitions:
    """A problem's definitions, and the ways to use them in an equation."""

    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter, self.context, self.problem = rewriter, rewriter.context, rewriter.context.problem
        self.meanings = self.problem.definitions
        self.centred = {key(each): Name(name) for name, each in self.meanings.items() if is_centred(each)}

    def is_random(self, formula: Node) -> bool:
        return self.context.is_random(self.problem.defined(formula))

    def opened(self, formula: Node) -> Node:
        """With its meaning for each name that is a term of the formula."""
        if isinstance(formula, Add):
            return add(map(self.opened, formula.terms))
        return self.meanings.get(formula.id, formula) if isinstance(formula, Name) else formula

    def equate(self, left: Node, right: Node, is_whole_claim: bool = False) -> list[Step] | None:
        """Each side is worked on until the two meet. A whole claim may not quote the rule that it states."""
        ends = [left, right]
        working: tuple[list[Step], list[Step]] = [], []
        while not same(*ends) and (advances := list(self._centrings(ends)) or list(self._put_in(ends))):
            for side, reason, forms in advances:
                working[side].append(Step(reason, equal(ends[side], *forms)))
                ends[side] = forms[-1]
        first, last = ends
        if any(working) and same(first, last):
            rest = [Move(None, first, last).step()] * (look(first) != look(last))
        elif found := prove_equal(first, last, self.rewriter) if is_whole_claim else self._chain(first, last):
            rest = found
        else:
            return None
        return [*working[0], *rest, *map(_backwards, working[1][::-1])]

    def _chain(self, left: Node, right: Node) -> list[Step] | None:
        path = self.rewriter.chain(left, right)
        return None if path is None else [move.step() for move in path]

    def _centrings(self, ends: list[Node]) -> Iterator[Advance]:
        for side, formula in enumerate(ends):
            if found := in_deviations(formula, self.centred):
                yield side, *found

    def _put_in(self, ends: list[Node]) -> Iterator[Advance]:
        """The outermost definitions, and centred sums last of all. Nothing, if the rules can do without them."""
        present = [name for name in names(*ends) if name in self.meanings]
        # The rules take a name for a constant.
        is_safe = not (has_operator(add(ends)) and any(self.is_random(Name(name)) for name in present))
        if not present or (is_safe and self.rewriter.through_normal_forms(ends[0], ends[1])):
            return
        wanted = [name for name in present if Name(name) not in self.centred.values()] or present
        outermost = [name for name in wanted if not any(self._uses(other, name) for other in wanted)]
        for side, formula in enumerate(ends):
            values: dict[Node, Node] = {Name(name): self.meanings[name] for name in outermost if name in names(formula)}
            if values:
                reason = say("By the definition{} of {}.", "s" * (len(values) > 1), listed(values))
                yield side, reason, (substitute(formula, values),)

    def _uses(self, name: str, other: str) -> bool:
        inner = [each for each in names(self.meanings[name]) if each in self.meanings]
        return other in inner or any(self._uses(each, other) for each in inner)
