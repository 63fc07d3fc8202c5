"""The verdict on a claim by rules and counterexamples: proved, refuted, inconsistent or unsolved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.model.premises import Kind
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.context import ProofContext
from symbayes.proofs.contradictions import contradiction
from symbayes.proofs.counterexamples import Refuter, Violation, written_out
from symbayes.proofs.definitions import in_own_names
from symbayes.proofs.density_counterexamples import density_violation
from symbayes.proofs.equational import rewriter_for
from symbayes.proofs.matching import contains, subtrees
from symbayes.proofs.model_finder import density_models, finite_models, given_densities, has_finite_stand_in
from symbayes.proofs.parametric import parameter_conditions, parametric_refutation
from symbayes.proofs.repairs import repair_hint
from symbayes.proofs.tactics import proof_of
from symbayes.syntax.evaluation import Environment
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Add, Indexed, Name, Node, Operator, Rel, call
from symbayes.syntax.walk import has_operator, mentions, names, rewrite

UNDECIDED = say("Neither a proof nor a counterexample was found.")
_ONLY_TRIALS = say("No proof was found, and no counterexample among the small finite cases that were tried.")
NO_MODEL = say("No distribution was found that satisfies the assumptions. They may contradict each other.")
_FIRST_TRIALS = 4  # before a proof is looked for
_ATTEMPTS, _MOST_TRIALS = 400, 130
_PLAINER_ATTEMPTS, _PLAIN_ENOUGH = 25, 48


def prove(problem: Problem, goal: Prove) -> Solution:
    context = ProofContext(problem, goal.claim)
    if reason := refusal(context):
        return unsolved(goal, reason)
    try:
        return _Prover(context, goal).solution()
    except ZeroDivisionError:
        return unsolved(goal, say("A denominator or a condition is always 0 here, so the claim says nothing."))


def refusal(context: ProofContext) -> Prose | None:
    """Why the rules must not be tried, as they would take the problem to mean something else."""
    if any(len(context.indices.intersection(names(each))) != 2 for each in context.index_conditions):
        return say("Only a comparison of two indices, such as i != j, can narrow an assumption.")
    if any(map(context.is_about_chance, context.samples.values())):
        return say("For a random number of terms, say what is assumed: assume X[i], N independent.")
    # Only `find` knows that an estimator is random, that a bound cuts a prior down, and that a bar can set a parameter.
    priors = [name for law in context.problem.symbols.priors for name in law.names if name in context.named]
    cuts_prior = any(mentions(fact, priors) and not has_operator(fact) for fact in context.chance_facts)
    conditions = (each for part in subtrees(Operator, context.claim) for each in part.given)
    sets_parameter = any(names(each) and not context.is_about_chance(each) for each in conditions)
    return UNDECIDED if context.problem.model or cuts_prior or sets_parameter else None


def _running_values(context: ProofContext) -> Iterator[tuple[Node, Name]]:
    """Each equation between functions of a law, as F_X(t) = F_Y(t) is, with a point that nothing else speaks of."""
    for fact in (each for each in context.chance_facts if isinstance(each, Rel) and each.ops == ("=",)):
        elsewhere = names(context.claim, *(each for each in context.chance_facts if each != fact))
        functions = (each for each in subtrees(Operator, fact) if each.name != "E" or contains(each, "exp"))
        for name in names(*(each for each in functions if each.name in ("P", "pdf", "E"))):
            if name in context.constants and name not in elsewhere and all(name in names(e) for e in fact.terms):
                yield fact, Name(name)


def _with_endless_sequences(context: ProofContext) -> Node:
    """The claim, where a sequence of constants repeats beyond its ends, if a sum reaches there as `a[k + 1]` does."""
    inner = subtrees(Indexed, *(each.body for each in context.reductions))
    shifted = {each.base for each in inner if isinstance(each.index, Add)} - context.random

    def repeating(part: Node) -> Node:
        if isinstance(part, Indexed) and part.base in shifted:
            return replace(part, index=call("mod", part.index - 1, context.samples[part.base].high) + 1)
        return part

    return rewrite(context.claim, repeating)


class _Prover:
    """Nothing is proved until some model is seen to satisfy the assumptions and to give the claim a value."""

    def __init__(self, context: ProofContext, goal: Prove) -> None:
        self.goal, self.context, self.claim, self.rewriter = goal, context, context.claim, rewriter_for(context)
        self.refuter = Refuter(self.claim, self.context)
        self.unending = Refuter(_with_endless_sequences(self.context), self.context)  # only to show it has a value
        self.conditions = parameter_conditions(self.context) if self.context.named else None
        self.consistent = self.conditions is not None
        self.untried = bool(self.context.named)  # its models cannot be listed

    def solution(self) -> Solution:
        environments, context = self._environments(), self.context
        is_lawless = context.stated_continuous or context.continuous - context.named
        if is_lawless and not has_finite_stand_in(context) and (settled := self._with_densities()):
            return settled
        if self.context.named:
            if settled := self._under_laws():
                return settled
        elif found := next(filter(None, map(self.refuter.violation, islice(environments, _FIRST_TRIALS))), None):
            return self._refuted_plainly(found)
        if not self.consistent and (settled := self._inconsistent()):
            return settled
        proof = self._proof()
        while not (proof and self._has_content()) and (env := next(environments, None)):
            if found := self.refuter.violation(env):
                return self._refuted_plainly(found)
        if not self.consistent:
            return unsolved(self.goal, NO_MODEL)
        if not self._has_content():
            return unsolved(self.goal, say("No case was found in which both sides are defined."))
        return self._proved(proof) if proof else self._undecided()

    def _inconsistent(self) -> Solution | None:
        if not (clash := contradiction(self.rewriter)):
            return None
        reason = say("The assumptions contradict each other, so they prove nothing. {}", clash)
        return verdict(self.goal, Status.INCONSISTENT, [Step(clash)], reason)

    def _with_densities(self) -> Solution | None:
        """Continuous variables must have densities that fit the facts. None leaves the other variables to be tried."""
        context, covered = self.context, given_densities(self.context)
        models = density_models(context, context.domain)
        if not (first := next(models, None)):
            return self._inconsistent() or unsolved(self.goal, NO_MODEL)
        if not context.random.issubset(covered):
            return None
        if proof := self._proof():
            return self._proved(proof)
        if not (found := density_violation(chain([first], models), self.rewriter)):
            return self._undecided()
        example, steps = written_out(found, context)
        return self._refuted(steps, (), counterexample=example)

    def _under_laws(self) -> Solution | None:
        """The rules take means to exist. Under named laws one may not, though a factor 0 hides that, as in E[Y/X]."""
        self.claim.map(self.rewriter.normal)
        for failure in (each for each in self.context.failures if each.status == Status.UNDEFINED):
            return unsolved(self.goal, say("{} So the claim says nothing.", failure.reason))
        if self.conditions is None or not (found := parametric_refutation(self.rewriter, self.conditions)):
            return None
        violation, working, remark = found
        example, steps = written_out(violation, self.context)
        return self._refuted(self._conditioned([*working, *steps]), remark, counterexample=example)

    def _has_content(self) -> bool:
        return self.consistent and (
            self.refuter.defined or self.unending.defined or self.refuter.beyond_reach or self.untried
        )

    def _environments(self) -> Iterator[Environment]:
        tried = has_finite_stand_in(self.context)
        for model in islice(finite_models(self.context, _ATTEMPTS), _MOST_TRIALS):
            self.consistent = True
            if not (tried and (env := model.environment())):
                self.untried = True
                return
            if self.unending.claim != self.claim:
                self.unending.violation(env)
            yield env

    def _refuted_plainly(self, found: Violation) -> Solution:
        """With a smaller counterexample, if one comes to hand."""
        for model in finite_models(self.context, _PLAINER_ATTEMPTS, seed=1, plain=True):
            if found.intricacy() <= _PLAIN_ENOUGH:
                break
            if (env := model.environment()) and (other := self.refuter.violation(env)):
                found = min(found, other, key=Violation.intricacy)
        (remark, more), (example, steps) = repair_hint(found.link, self.rewriter), written_out(found, self.context)
        return self._refuted([*steps, *more], remark, counterexample=example)

    def _refuted(self, steps: Sequence[Step], remark: Prose, **details: Any) -> Solution:
        """A proof stands whatever else is given, but a counterexample ignores a file's tables and observed values."""
        for fact, letter in _running_values(self.context):
            reason = "The claim fails if {} holds for just one {}. symbayes cannot assume it for every {}."
            return unsolved(self.goal, say(reason, fact, letter, letter))
        solution = verdict(self.goal, Status.REFUTED, steps, remark, **details)
        observed = [Kind.DATA] * bool(self.context.random & self.context.problem.data.keys())
        smooth = [Kind.CONTINUITY] * bool(self.context.stated_continuous and self.context.named)
        return replace(solution, heeded=solution.heeded - {Kind.FILE, Kind.LIKELIHOOD, *observed, *smooth})

    def _proved(self, proof: list[Step]) -> Solution:
        """The result's conditions are those under which the moments used exist."""
        conditions = tuple(each for each in self.context.convergence if any(each in step.conditions for step in proof))
        return verdict(self.goal, Status.PROVED, self._conditioned(proof), conditions=conditions)

    def _proof(self) -> list[Step] | None:
        """In the user's own names, if it can be."""
        if named := in_own_names(self.goal.claim, self.rewriter):
            return named
        proof = proof_of(self.claim, self.rewriter)
        if proof and self.context.problem.defined(self.goal.claim) != self.goal.claim:
            return [Step(say("With the definitions put in, the claim is {}.", self.claim)), *proof]
        return proof

    def _conditioned(self, steps: Sequence[Step]) -> list[Step]:
        apart = (each for each in self.context.index_conditions if set(names(each)) <= set(names(self.claim)))
        return list(under((*(self.conditions or ()), *apart), steps))

    def _undecided(self) -> Solution:
        reason = _ONLY_TRIALS if self.refuter.defined and not self.refuter.beyond_reach else UNDECIDED
        for failure in self.context.failures[:1]:
            reason = say("{} {}", reason, failure.reason)
        sides = self.claim.terms if isinstance(self.claim, Rel) else ()
        reached = [move.step() for side in sides for move in self.rewriter.simplified(side)]
        return unsolved(self.goal, reason, self._conditioned(reached))


def unsolved(goal: Prove, reason: Prose, reached: Sequence[Step] = ()) -> Solution:
    return verdict(goal, Status.UNSOLVED, [*reached, Step(reason)], reason)


def verdict(goal: Prove, status: Status, steps: Sequence[Step], reason: Prose = (), **details: Any) -> Solution:
    """A solution that heeds every statement. `details` are further fields of its result."""
    result = Result(goal.name, status, goal.claim, reason=reason, **details)
    return Solution(say("Claim: {}", goal.claim), (result,), tuple(steps), heeded=frozenset(Kind))
