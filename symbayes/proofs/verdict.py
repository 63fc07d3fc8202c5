"""The verdict on a claim: proved, refuted, inconsistent or unsolved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from symbayes.derivation.result import Counterexample, Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.model.premises import Kind
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.claims import proof_of
from symbayes.proofs.contradictions import contradiction
from symbayes.proofs.counterexamples import Failure, Trials, can_be_tried, counterexample_of, steps_for
from symbayes.proofs.equations import rewriter_for
from symbayes.proofs.finder import Cast, drafts
from symbayes.proofs.mending import mending
from symbayes.proofs.parameters import Parameters
from symbayes.proofs.setting import Setting
from symbayes.proofs.values import Ask
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import Environment
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Group, Node, Rel
from symbayes.syntax.walk import names

_FIRST_TRIALS = 4  # before a proof is looked for
_ATTEMPTS, _MOST_TRIALS = 400, 130
_PLAINER_ATTEMPTS, _PLAIN_ENOUGH = 25, 48


def prove(problem: Problem, goal: Prove, ask: Ask | None = None) -> Solution:
    cast = Cast(problem, [goal.claim])
    if any(len(cast.indices.intersection(names(each))) != 2 for each in cast.index_conditions):
        return _unsolved(goal, "Only a comparison of two indices, such as i != j, can narrow an assumption.")
    if any(map(cast.is_about_chance, cast.samples.values())):
        return _unsolved(goal, "For a random number of terms, say what is assumed: assume X[i], N independent.")
    try:
        return _Inquiry(Setting(cast, ask), goal).solution()
    except ZeroDivisionError:
        return _unsolved(goal, "A denominator or a condition is always 0 here, so the claim says nothing.")


class _Inquiry:
    """Nothing is proved until some world is seen to satisfy the assumptions and to give the claim a value."""

    def __init__(self, setting: Setting, goal: Prove) -> None:
        cast = setting.cast
        self.cast, self.goal, self.claim = cast, goal, cast.claims[0]
        self.rewriter = rewriter_for(setting)
        self.parameters, self.trials = Parameters(cast, self.rewriter), Trials(self.claim, cast)
        self.consistent = False
        self.untried = bool(self.parameters.named)  # its worlds cannot be listed

    def solution(self) -> Solution:
        worlds = self._worlds()
        if self.parameters.named:
            self.consistent = self.parameters.exist()
            if self.consistent and (refutation := self.parameters.refutation()):
                example, steps, remark = refutation
                return _solution(self.goal, Status.REFUTED, self._conditioned(steps), remark, example)
        elif failure := self.trials.failure(islice(worlds, _FIRST_TRIALS)):
            return self._refuted(failure)
        if not self.consistent and (clash := contradiction(self.rewriter)):
            reason = say("The assumptions contradict each other, so they prove nothing.")
            return _solution(self.goal, Status.INCONSISTENT, [Step(clash)], say("{} {}", reason, clash))
        proof = proof_of(self.claim, self.rewriter)
        while not (proof and self._has_content()) and (env := next(worlds, None)):
            if failure := self.trials.failure([env]):
                return self._refuted(failure)
        if not self.consistent:
            return _unsolved(
                self.goal, "No distribution was found that satisfies the assumptions. They may contradict each other."
            )
        if not self._has_content():
            return _unsolved(self.goal, "No case was found in which both sides are defined.")
        if proof and (missing := self._missing_mean()):
            return _unsolved(self.goal, f"{plain(missing)} does not exist, so the claim says nothing.")
        return self._proved(proof) if proof else self._undecided()

    def _missing_mean(self) -> Node | None:
        """The rules take means to exist. Under named laws one may not, though a factor 0 hides that, as in E[Y/X]."""
        ask, cast = self.rewriter.setting.ask, self.cast
        for mean in operators(self.claim):
            is_of_several = mean.name != "P" and len(cast.depends(Group("()", mean.args))) > 1
            has_laws = self.parameters.named >= cast.random.intersection(names(mean))
            if ask and is_of_several and has_laws and ask(mean, {}).results[0].status == Status.UNDEFINED:
                return mean
        return None

    def _has_content(self) -> bool:
        return self.consistent and bool(self.trials.defined or self.trials.beyond_reach or self.untried)

    def _worlds(self) -> Iterator[Environment]:
        tried = can_be_tried(self.claim, self.cast)
        for draft in islice(drafts(self.cast, _ATTEMPTS), _MOST_TRIALS):
            self.consistent = True
            if not (tried and (env := draft.env())):
                self.untried = True
                return
            yield env

    def _refuted(self, failure: Failure) -> Solution:
        for draft in drafts(self.cast, _PLAINER_ATTEMPTS, seed=1, plain=True):
            if failure.intricacy() <= _PLAIN_ENOUGH:
                break
            other = self.trials.failure(filter(None, [draft.env()]))
            failure = min(filter(None, (failure, other)), key=Failure.intricacy)
        remark, more = mending(failure.link, self.rewriter)
        steps = [*steps_for(failure, self.cast), *more]
        return _solution(self.goal, Status.REFUTED, steps, remark, counterexample_of(failure, self.cast))

    def _proved(self, proof: list[Step]) -> Solution:
        """The result's conditions are those under which the moments used exist."""
        steps = self._conditioned(proof)
        if self.cast.problem.defined(self.goal.claim) != self.goal.claim:
            steps.insert(0, Step(say("With the definitions put in, the claim is {}.", self.claim)))
        used = {each for step in steps for each in step.conditions}
        conditions = tuple(each for each in self.rewriter.setting.convergence if each in used)
        return _solution(self.goal, Status.PROVED, steps, conditions=conditions)

    def _conditioned(self, steps: Sequence[Step]) -> list[Step]:
        apart = (each for each in self.cast.index_conditions if set(names(each)) <= set(names(self.claim)))
        given = (*(self.parameters.conditions or ()), *apart)
        return [replace(step, conditions=(*step.conditions, *given)) for step in steps]

    def _undecided(self) -> Solution:
        reason = "Neither a proof nor a counterexample was found."
        if self.trials.defined:
            reason = "It held in every trial, but trials are no proof, and none was found."
        sides = self.claim.terms if isinstance(self.claim, Rel) else ()
        reached = self._conditioned([move.step() for side in sides for move in self.rewriter.simplified(side)])
        return _unsolved(self.goal, " ".join((reason, *self.rewriter.setting.obstacles[:1])), reached)


def _unsolved(goal: Prove, reason: str, reached: Sequence[Step] = ()) -> Solution:
    return _solution(goal, Status.UNSOLVED, [*reached, Step((reason,))], (reason,))


def _solution(
    goal: Prove,
    status: Status,
    steps: Sequence[Step],
    reason: Prose = (),
    counterexample: Counterexample | None = None,
    conditions: tuple[Node, ...] = (),
) -> Solution:
    result = Result(goal.name, status, goal.claim, conditions=conditions, reason=reason, counterexample=counterexample)
    # A proof stands whatever else is given, but a counterexample pays no regard to data or to a file's tables.
    heeded = frozenset(Kind) - ({Kind.DATA, Kind.FILE, Kind.LIKELIHOOD} if status == Status.REFUTED else set())
    return Solution(say("Claim: {}", goal.claim), (result,), tuple(steps), heeded=heeded)
