"""Claims about named laws, where a world is a choice of the parameters."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import follows
from symbayes.derivation.result import Counterexample
from symbayes.derivation.step import Step
from symbayes.model.symbols import SymbolTable
from symbayes.proofs.counterexamples import Trials, counterexample_of, steps_for
from symbayes.proofs.equations import rewriter_of
from symbayes.proofs.finder import Cast, constant_worlds, drafts
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import conjuncts
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Name, Node, Reduction, Rel, equal
from symbayes.syntax.walk import mentions, names, substitute, walk

_TRIALS = 40
_ATTEMPTS = 200


Refutation: TypeAlias = tuple[Counterexample, list[Step], Prose]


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
        # Independent variables are one way to satisfy a tie, for some values of its constants.
        problem = self.cast.problem
        untied = replace(problem, facts=tuple(self.cast.constant_facts), symbols=SymbolTable(problem.symbols.values()))
        bare = rewriter_of(untied, self.cast.claims[0])
        worked = [fact.map(bare.normal) for fact in facts if not follows(fact, bare.setting.signs)]
        return None if any(map(self.cast.is_about_chance, worked)) else worked

    def exist(self) -> bool:
        """Whether some satisfy the facts, along with a distribution of the variables without named laws."""
        problem = self.cast.problem
        others = [each for each in problem.structures if self.named.isdisjoint(names(*each.members, *each.given))]
        if self.conditions is None or any(
            "independent" not in each.kind for each in problem.structures if each not in others
        ):
            return False
        facts = [fact for fact in problem.facts if not mentions(problem.defined(fact), self.named)]
        rest = replace(
            problem,
            laws=tuple(law for law in problem.laws if law.density is None and not mentions(law.written, self.named)),
            facts=(*facts, *self.conditions, *self.cast.constant_facts),
            structures=tuple(others),
        )
        return any(drafts(Cast(rest, []), _ATTEMPTS))

    def refutation(self) -> Refutation | None:
        """Where different indices may coincide, the case in which they are all 1 is tried too."""
        cast = self.cast
        links = [link for link in conjuncts(cast.claims) if isinstance(link, Rel) and self.conditions is not None]
        places = names(*(part.index for link in links for part in walk(link) if isinstance(part, Indexed)))
        free = [name for name in places if name in names(*links) and name not in cast.random]
        cases = [[], free] if free and not cast.index_conditions else [[]]
        return next(filter(None, (self._refuting(link, ones) for ones in cases for link in links)), None)

    def _refuting(self, link: Rel, ones: list[str]) -> Refutation | None:
        """Each side is worked out in closed form, and the two are compared where the claim is defined."""
        cast, rewriter = self.cast, self.rewriter
        case = substitute(link, {Name(name): ONE for name in ones})
        closed, sides = case.map(rewriter.normal), list(case.children())
        needed = [need.map(rewriter.normal) for need in rewriter.setting.needs(case) if not cast.depends(need)]
        if any(map(cast.is_about_chance, (closed, *needed))):
            return None
        needed += [each for side in sides for move in rewriter.simplified(side) for each in move.conditions()]
        needed += [equal(Name(name), ONE) for name in ones if name not in cast.indices]
        worlds = constant_worlds(cast, [*(self.conditions or ()), *needed, *self._elements_exist(case)])
        if not (failure := Trials(closed, cast).failure(islice(worlds, _TRIALS))):
            return None
        failure = failure._replace(link=link, at=failure.at | dict.fromkeys(cast.indices & {*ones}, ONE.value))
        truths = {side: self._tidied(side) for side in sides if cast.is_about_chance(side)}
        paths = (rewriter.chain(side, truth) or rewriter.simplified(side) for side, truth in truths.items())
        steps = [*(move.step() for path in paths for move in path), *steps_for(failure, cast)]
        remark = say("In fact {}.", listed([equal(*pair) for pair in truths.items()])) if truths else ()
        return counterexample_of(failure, cast), steps, remark

    def _elements_exist(self, claim: Node) -> Iterator[Node]:
        """A claim that speaks of `x[2]`, or sums up to `x[m]`, says nothing of a shorter sample."""
        for part in walk(claim):
            if isinstance(part, Reduction) and isinstance(part.span, IndexRange) and self.cast.is_about_chance(part):
                for end in part.span.children():
                    yield from self._elements_exist(substitute(part.body, {Name(part.span.index): end}))
            elif isinstance(part, Indexed) and set(names(part.index)) <= set(self.cast.constants):
                span = self.cast.samples[part.base]
                yield Rel((span.low, part.index, span.high), ("<=", "<="))

    def _tidied(self, side: Node) -> Node:
        setting = self.rewriter.setting
        return setting.node(tidy(setting.expr(self.rewriter.normal(side)), setting.signs))
