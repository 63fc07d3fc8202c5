"""What a student's claims are tried against: the problem's semantics, and what the working has established so far."""

from collections.abc import Sequence
from functools import cache, partial

from symbayes.grading.answers.key import Key
from symbayes.grading.working.estimates import AtEstimate
from symbayes.grading.working.glossary import Glossary
from symbayes.grading.working.labels import with_meanings
from symbayes.grading.working.rounding import with_rounded_inputs
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Logic, Node, Num, Rel, call
from symbayes.syntax.walk import is_hat, mentions, without_aliases, without_hats
from symbayes.verify import Finding, check
from symbayes.verify.meanings import explained
from symbayes.verify.semantics import Semantics


class WorkingContext:
    def __init__(self, key: Key, glossary: Glossary) -> None:
        self.key, self.problem, self.glossary = key, key.problem, glossary
        self.semantics = Semantics(self.problem, key.goal)
        self.hats: dict[Node, Node] = {call("hat", target): formula for target, formula in key.estimators.items()}
        results = (*(result for _, result in key.estimates), key.result)
        self.needs = tuple(dict.fromkeys(each for result in results for each in result.conditions))
        self.solved: set[str] = set()  # the unknowns that the student has found so far
        self.rounded: set[Num] = set()  # the numbers that have followed ≈
        self.is_maximising = False  # whether the student has taken a derivative
        self._at_estimate = cache(partial(AtEstimate, key, self.semantics))

    def at_estimate(self, held: tuple[Node, ...] = (), *, inside: bool) -> Semantics:
        lagrangian = self.glossary.lagrangian and without_aliases(self.meant(self.glossary.lagrangian))
        return self._at_estimate(held or self.semantics.unknowns, inside, lagrangian)

    def fault(
        self,
        claim: Node,
        conditions: Sequence[Node] = (),
        semantics: Semantics | None = None,
        about: Sequence[Node] = (),
    ) -> Finding | None:
        """None if it holds in general or, failing that, on the problem's own data."""
        meant, assumed = self.meant(claim), (*self.needs, *map(self.meant, conditions))
        tried = partial(check, semantics=semantics or self.semantics, about=about or self.semantics.unknowns)
        finding = with_rounded_inputs(meant, self.rounded, partial(tried, conditions=assumed))
        if finding and self.semantics.data:
            return with_rounded_inputs(meant, self.rounded, partial(tried, conditions=(*self.semantics.data, *assumed)))
        return finding

    def fault_at_estimate(self, link: Rel, conditions: Sequence[Node] = (), everywhere: bool = False) -> Finding | None:
        """With no hat in it, an equation is the condition for a peak inside the range, unless meant `everywhere`."""
        if not mentions(link, (*self.key.unknowns, *self.glossary.multipliers)):
            return self.fault(link, conditions)
        claim = closed(without_hats(link)) if is_inequality(link) else without_hats(link)
        if not everywhere and not any(map(is_hat, link.terms)):
            finding = self.fault(claim, conditions, self.at_estimate(inside=True))
            if finding is None or finding.fails:
                return finding
        return self.fault(claim, conditions, self.at_estimate(inside=False))

    def meant(self, claim: Node) -> Node:
        if isinstance(claim, Logic):
            return claim.map(self.meant)
        if isinstance(claim, Rel) and len(claim.ops) > 1:
            return Logic("and", tuple(map(self.meant, claim.links())))
        return explained(with_meanings(claim, self.problem), self.problem.model, self.hats)


def is_inequality(claim: Node) -> bool:
    return isinstance(claim, Rel) and claim.ops[-1] in ("<", "<=", ">", ">=")
