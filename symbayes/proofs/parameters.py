"""Claims about named laws, where a world is a choice of the parameters."""

from dataclasses import replace
from functools import cached_property
from itertools import islice

from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import facts_in, holds
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import Node, Rel, equal
from symbayes.notation.walk import mentions, names
from symbayes.proofs.claims import rewriter_of
from symbayes.proofs.counterexamples import Trials, counterexample_of, steps_for
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import conjuncts
from symbayes.steps.result import Counterexample
from symbayes.steps.step import Step
from symbayes.worlds.assumed import Cast, constant_worlds, drafts

_TRIALS = 40
_ATTEMPTS = 200


class Parameters:
    def __init__(self, cast: Cast, rewriter: Rewriter) -> None:
        self.cast, self.rewriter = cast, rewriter
        with_density = (name for law in cast.laws if law.density is not None for name in names(*law.variables))
        self.named = cast.random.intersection(with_density)

    @cached_property
    def conditions(self) -> list[Node] | None:
        """What the facts about variables with named laws come to. None if that cannot be worked out."""
        facts = [fact for fact in self.cast.facts if mentions(fact, self.named)]
        if not facts:
            return []
        bare = rewriter_of(replace(self.cast.problem, facts=tuple(self.cast.constant_facts)), self.cast.claims[0])

        def is_implied(fact: Node) -> bool:
            stated = list(facts_in(fact))
            return bool(stated) and all(holds(each, bare.setting.signs) for each in stated)

        worked = [fact.map(bare.normal) for fact in facts if not is_implied(fact)]
        return None if any(map(self.cast.is_about_chance, worked)) else worked

    def exist(self) -> bool:
        """Whether some satisfy the facts, along with a distribution of the variables without named laws."""
        problem = self.cast.problem
        others = [each for each in problem.structures if self.named.isdisjoint(names(*each.members, *each.given))]
        if self.conditions is None or any(
            "independent" not in each.kind for each in problem.structures if each not in others
        ):
            return False
        facts = [fact for fact in problem.facts if not mentions(self.cast.defined(fact), self.named)]
        rest = replace(
            problem,
            laws=tuple(law for law in problem.laws if law.density is None and not mentions(law.written, self.named)),
            facts=(*facts, *self.conditions, *self.cast.constant_facts),
            structures=tuple(others),
        )
        return any(drafts(Cast(rest, []), _ATTEMPTS))

    def refutation(self) -> tuple[Counterexample, list[Step], Prose] | None:
        """Each side is worked out in closed form, and the two are compared."""
        rewriter = self.rewriter
        for link in conjuncts(self.cast.claims) if self.conditions is not None else ():
            if not isinstance(link, Rel) or self.cast.is_about_chance(closed := link.map(rewriter.normal)):
                continue
            needed = [each for side in link.terms for move in rewriter.simplified(side) for each in move.conditions()]
            worlds = constant_worlds(self.cast, [*(self.conditions or ()), *needed])
            if failure := Trials(closed, self.cast).failure(islice(worlds, _TRIALS)):
                truths = [equal(side, self._tidied(side)) for side in link.terms if self.cast.is_about_chance(side)]
                paths = (
                    rewriter.chain(side, value) or rewriter.simplified(side)
                    for side, value in (each.terms for each in truths)
                )
                steps = [
                    *(move.step() for path in paths for move in path),
                    *steps_for(failure._replace(link=link), self.cast),
                ]
                return (
                    counterexample_of(failure, self.cast),
                    steps,
                    say("In fact {}.", listed(truths)) if truths else (),
                )
        return None

    def _tidied(self, side: Node) -> Node:
        setting = self.rewriter.setting
        return setting.node(tidy(setting.expr(self.rewriter.normal(side)), setting.signs))
