"""The verdict on a claim: proved, refuted, inconsistent or unsolved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import facts_in, holds
from symbayes.errors import SymbayesError
from symbayes.language.problem import Problem, Prove
from symbayes.notation.evaluation import World
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import Node, Rel, equal
from symbayes.notation.walk import mentions, names
from symbayes.proofs.claims import proof_of, rewriter_of
from symbayes.proofs.contradictions import contradiction
from symbayes.proofs.counterexamples import Failure, Trials, can_be_tried, counterexample_of, steps_for
from symbayes.proofs.mending import mending
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import conjuncts
from symbayes.steps.result import Result, Solution, Status
from symbayes.steps.step import Step
from symbayes.worlds.assumed import Cast, constant_worlds, drafts

_FIRST_TRIALS = 4  # before a proof is looked for
_ATTEMPTS, _MOST_TRIALS = 400, 130
_PLAINER_ATTEMPTS, _PLAIN_ENOUGH = 25, 48
_PARAMETER_TRIALS = 40


def prove(problem: Problem, goal: Prove) -> Solution:
    return _Inquiry(problem, goal).solution()


class _Inquiry:
    def __init__(self, problem: Problem, goal: Prove) -> None:
        self.problem, self.goal = problem, goal
        self.cast = Cast(problem, [goal.claim])
        (self.claim,) = self.cast.claims
        if both := self.cast.events & self.cast.variables:
            name = min(both)
            raise SymbayesError(
                f"{name} is used both as an event and as a random variable. Write 1({name}) for the indicator of an event, or {name} = 1 for an event about a variable."
            )
        self.named = {
            name for law in problem.laws if law.density is not None for name in names(*law.variables)
        } & self.cast.random
        self.trials = Trials(self.claim, self.cast)
        self.consistent = self.unlisted = False

    def solution(self) -> Solution:
        if any(len(self.cast.indices.intersection(names(each))) != 2 for each in self.cast.index_conditions):
            return self._unsolved(say("Only a comparison of two indices, such as i != j, can narrow an assumption."))
        if any(self.cast.is_about_chance(span) for span in self.cast.samples.values()):
            return self._unsolved(
                say(
                    "For a random number of terms, say what is assumed of the whole sequence: assume X[i], N independent."
                )
            )
        try:
            return self._decided(rewriter_of(self.problem, self.goal.claim))
        except ZeroDivisionError:
            return self._unsolved(
                say("The assumptions leave a denominator or a condition with the value 0, so the claim says nothing.")
            )

    def _decided(self, rewriter: Rewriter) -> Solution:
        worlds = self._worlds() if not self.named else iter(())
        failure = self.trials.failure(islice(worlds, _FIRST_TRIALS)) if not self.named else None
        if failure:
            return self._refuted(failure, rewriter)
        if not self.consistent and not (self.named and self._laws_allow(rewriter)):
            if steps := contradiction(rewriter):
                return self._result(
                    Status.INCONSISTENT,
                    steps,
                    say("The assumptions contradict each other, so they prove nothing. {}", steps[-1].reason),
                )
        if self.named and (refutation := self._refuted_by_laws(rewriter)):
            return refutation
        proof = proof_of(self.claim, rewriter)
        if self.named and not (proof and self.consistent):
            worlds = self._worlds()
        for world in worlds if not proof or not self._has_content() else ():
            if failure := self.trials.failure([world]):
                return self._refuted(failure, rewriter)
            if proof and self._has_content():
                break
        if not self.consistent:
            return self._unsolved(
                say("No distribution was found that satisfies all the assumptions. They may contradict each other.")
            )
        if proof and not self._has_content():
            return self._unsolved(say("No case was found in which both sides are defined."))
        return self._proved(proof, rewriter) if proof else self._undecided(rewriter)

    def _has_content(self) -> bool:
        """Whether the assumptions can hold with the claim defined, as far as that can be tried."""
        return self.consistent and bool(self.trials.defined or self.trials.beyond_reach or self.named or self.unlisted)

    def _worlds(self) -> Iterator[World]:
        tried = can_be_tried(self.claim, self.cast)
        for draft in islice(drafts(self.cast, _ATTEMPTS), _MOST_TRIALS):
            self.consistent = True
            if tried and (world := draft.world()):
                yield world
            else:
                self.unlisted = True
                return

    def _conditions_on_parameters(self, rewriter: Rewriter) -> list[Node] | None:
        """What the facts about variables with named laws come to. None if that cannot be worked out."""
        bare = (
            rewriter_of(replace(self.problem, facts=tuple(self.cast.constant_facts)), self.goal.claim)
            if self.cast.facts
            else rewriter
        )
        found = []
        for fact in self.cast.facts:
            if mentions(fact, self.named) and not all(
                holds(each, bare.setting.signs) for each in facts_in(fact) or [None]
            ):
                worked = fact.map(bare.normal)
                if self.cast.is_about_chance(worked):
                    return None
                found.append(worked)
        return found

    def _laws_allow(self, rewriter: Rewriter) -> bool:
        """Looks for parameters that satisfy the facts, and for a distribution of the variables without named laws."""
        problem, needed = self.problem, self._conditions_on_parameters(rewriter)
        if needed is None or any(
            each.kind in ("exclusive", "partition") and mentions(equal(*each.members, *each.members), self.named)
            for each in problem.structures
        ):
            return False
        others = [fact for fact in problem.facts if not mentions(self.cast.defined(fact), self.named)]
        laws = tuple(law for law in problem.laws if law.density is None and not mentions(law.written, self.named))
        rest = replace(
            problem,
            laws=laws,
            facts=(*others, *needed, *self.cast.constant_facts),
            structures=tuple(
                each for each in problem.structures if self.named.isdisjoint(names(*each.members, *each.given))
            ),
        )
        self.consistent = any(drafts(Cast(rest, []), _ATTEMPTS))
        return self.consistent

    def _refuted_by_laws(self, rewriter: Rewriter) -> Solution | None:
        """Each side is worked out in closed form, and the parameters are the counterexample."""
        needed = self._conditions_on_parameters(rewriter)
        for link in conjuncts((self.claim,)) if self.consistent and needed is not None else ():
            if not isinstance(link, Rel) or self.cast.is_about_chance(closed := link.map(rewriter.normal)):
                continue
            moves = [move for side in link.terms for move in rewriter.simplified(side)]
            conditions = [*(needed or ()), *(each for move in moves for each in move.conditions())]
            worlds = islice(constant_worlds(self.cast, conditions), _PARAMETER_TRIALS)
            if failure := Trials(closed, self.cast).failure(worlds):
                setting = rewriter.setting
                tidied = closed.map(lambda side, setting=setting: setting.node(tidy(setting.expr(side), setting.signs)))  # type: ignore[misc]
                steps, truths = [], []
                for side, worked, short in zip(link.terms, closed.terms, tidied.terms, strict=True):
                    if self.cast.is_about_chance(side):
                        steps += [move.step() for move in rewriter.chain(side, short) or rewriter.simplified(side)]
                        truths.append(equal(side, short))
                example = counterexample_of(failure, self.cast)
                steps += steps_for(failure._replace(link=link), self.cast)
                return self._result(
                    Status.REFUTED, steps, say("In fact {}.", listed(truths)) if truths else (), counterexample=example
                )
        return None

    def _refuted(self, failure: Failure, rewriter: Rewriter) -> Solution:
        for draft in drafts(self.cast, _PLAINER_ATTEMPTS, seed=1, plain=True):
            if failure.intricacy() <= _PLAIN_ENOUGH:
                break
            other = self.trials.failure(filter(None, [draft.world()]))
            failure = min(filter(None, (failure, other)), key=Failure.intricacy)
        remark, more = mending(failure.link, rewriter)
        steps = [*steps_for(failure, self.cast), *more]
        return self._result(Status.REFUTED, steps, remark, counterexample=counterexample_of(failure, self.cast))

    def _proved(self, proof: list[Step], rewriter: Rewriter) -> Solution:
        """The result's conditions are those under which the moments used exist."""
        needed = self._conditions_on_parameters(rewriter) if self.named else None
        given = (
            *(needed or ()),
            *(each for each in self.cast.index_conditions if set(names(each)) <= set(names(self.claim))),
        )
        proof = [replace(step, conditions=(*step.conditions, *given)) for step in proof]
        if self.cast.defined(self.goal.claim) != self.goal.claim:
            proof = [Step(say("With the definitions put in, the claim is {}.", self.claim)), *proof]
        used = {each for step in proof for each in step.conditions}
        return self._result(
            Status.PROVED, proof, conditions=tuple(each for each in rewriter.setting.convergence if each in used)
        )

    def _undecided(self, rewriter: Rewriter) -> Solution:
        held = (
            f"It held in {self.trials.defined} trials, but trials are no proof, and none was found."
            if self.trials.defined
            else "Neither a proof nor a counterexample was found."
        )
        sides = self.claim.terms if isinstance(self.claim, Rel) else ()
        steps = [move.step() for side in sides for move in rewriter.simplified(side)]
        return self._unsolved(say("{}", " ".join((held, *rewriter.setting.obstacles[:1]))), steps)

    def _unsolved(self, reason: Prose, steps: Sequence[Step] = ()) -> Solution:
        return self._result(Status.UNSOLVED, [*steps, Step(reason)], reason)

    def _result(self, status: Status, steps: Sequence[Step], reason: Prose = (), **fields: object) -> Solution:
        result = Result(self.goal.name, status, self.goal.claim, reason=reason, **fields)  # type: ignore[arg-type]
        return Solution(say("Claim: {}", self.goal.claim), (result,), tuple(steps))
