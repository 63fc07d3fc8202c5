"""What a student's claims are tried against: the problem's worlds, and what the working has established so far."""

from collections.abc import Sequence
from functools import cache, partial

from symbayes.grading.answers.key import Key
from symbayes.grading.working.estimates import AtEstimate
from symbayes.grading.working.glossary import Glossary
from symbayes.grading.working.labels import with_meanings
from symbayes.grading.working.rounding import with_rounded_inputs
from symbayes.syntax.evaluation import as_node
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Logic, Name, Node, Num, Rel, call, equal
from symbayes.syntax.walk import is_hat, mentions, without_aliases, without_hats
from symbayes.verify import Finding, check
from symbayes.verify.choice import Worlds, worlds_of
from symbayes.verify.meanings import explained


class Setting:
    def __init__(self, key: Key, glossary: Glossary) -> None:
        self.key, self.problem, self.glossary = key, key.problem, glossary
        self.worlds = worlds_of(self.problem, key.goal)
        self.hats: dict[Node, Node] = {call("hat", target): formula for target, formula in key.estimators.items()}
        results = (*(result for _, result in key.estimates), key.result)
        self.needs = tuple(dict.fromkeys(each for result in results for each in result.conditions))
        self.data = tuple(equal(Name(name), as_node(given, 40)) for name, given in self.problem.data.items())
        self.solved: set[str] = set()  # the unknowns that the student has found so far
        self.rounded: set[Num] = set()  # the numbers that have followed ≈
        self.is_maximising = False  # whether the student has taken a derivative
        self._at_estimate = cache(partial(AtEstimate, key, self.worlds))

    def at_estimate(self, held: tuple[Node, ...] = (), *, inside: bool) -> Worlds:
        lagrangian = self.glossary.lagrangian and without_aliases(self.meant(self.glossary.lagrangian))
        return self._at_estimate(held or self.worlds.unknowns, inside, lagrangian)

    def fault(
        self, claim: Node, conditions: Sequence[Node] = (), worlds: Worlds | None = None, about: Sequence[Node] = ()
    ) -> Finding | None:
        """None if it holds in general or, failing that, on the problem's own data."""
        meant, assumed = self.meant(claim), (*self.needs, *map(self.meant, conditions))
        tried = partial(check, worlds=worlds or self.worlds, about=about or self.worlds.unknowns)
        finding = with_rounded_inputs(meant, self.rounded, partial(tried, conditions=assumed))
        if finding and self.data:
            return with_rounded_inputs(meant, self.rounded, partial(tried, conditions=(*self.data, *assumed)))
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
