"""A goal's view of a problem, restated in the laws of what is observed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from symbayes.algebra.signs import Facts, follows
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step
from symbayes.model.cases import possible_rows
from symbayes.model.families.collection import weight_ranges
from symbayes.model.families.law import TRUNCATED, Law
from symbayes.model.problem import Estimate, Goal, Problem, asked_in
from symbayes.model.questions import is_about_model
from symbayes.model.resolving import resolve
from symbayes.solving.collected import hidden
from symbayes.solving.collected.tails import with_tails
from symbayes.syntax.relations import closed
from symbayes.syntax.walk import mentions


@dataclass(frozen=True, slots=True)
class Observed:
    problem: Problem
    steps: tuple[Step, ...] = ()

    def explained(self, solution: Solution) -> Solution:
        return replace(solution, steps=(*self.steps, *solution.steps))

    def with_law(self, old: Sequence[Law], new: Law | None, steps: Sequence[Step]) -> "Observed":
        return Observed(_replaced(self.problem, old, new), (*self.steps, *steps))


def as_observed(problem: Problem, goal: Goal) -> Observed:
    """Raises NoAnswer where a sum or an integral has no closed form."""
    done = Observed(problem)
    if isinstance(goal, Estimate) and goal.method == "EM":
        return done
    if problem.model and problem.hidden:
        asked = [problem.defined(each) for each in asked_in(goal)]
        if any(mentions(each, problem.hidden) for each in asked):
            # A chance or a mean of a hidden variable is the same as if it could be seen.
            is_plain = not problem.model.priors and not any(map(is_about_model, asked))
            done = Observed(replace(problem, hidden=frozenset())) if is_plain else done
        else:
            done = _without_hidden(done)
    for law in done.problem.symbols.laws:
        if not law.is_worked_out and (problem.model or not law.censorings):
            done = done.with_law([law], *with_tails(law, done.problem))
    return done


def _without_hidden(done: Observed) -> Observed:
    names = done.problem.hidden
    for law in done.problem.symbols.laws:
        if law.names[0] in names and [clause.name for clause in law.clauses] == [TRUNCATED]:
            done = done.with_law([law], *with_tails(law, done.problem))
    problem, model = done.problem, done.problem.model
    assert model is not None
    anyway = Facts.of((*model.implied, *model.supports))
    for fact in model.assumed:
        is_continuous = not any(law.discrete for law in model.observations if mentions(fact, law.names))
        if mentions(fact, names) and not follows(closed(fact) if is_continuous else fact, anyway):
            raise unsolved("{} speaks of what is hidden. To cut its law down, type truncated to after that law.", fact)
    for unseen, seen in hidden.groups(problem):
        found, steps = hidden.marginal(unseen, seen, problem) if seen else (None, [])
        done = done.with_law([*unseen, *seen], found, steps)
    if not (done.problem.laws or model.likelihoods):
        raise unsolved("Every variable is hidden, so there are no data.")
    return done


def _replaced(problem: Problem, old: Sequence[Law], new: Law | None) -> Problem:
    """With one law, or none, in place of several. A name that has lost its law is no longer in the problem."""
    firsts = [law.names[0] for law in old]
    gone = {name for law in old for name in law.names} - {*(new.names if new else ())}

    def swapped(laws: Sequence[Law]) -> tuple[Law, ...]:
        found = (new if law.names[0] == firsts[-1] else law for law in laws if law.names[0] not in firsts[:-1])
        return tuple(filter(None, found))

    model = problem.model
    if model:
        observations, priors = swapped(model.observations), swapped(model.priors)
        dropped = {each for law in old for each in law.ranges if new and closed(each) in {*new.ranges} - {each}}
        model = replace(
            model,
            observed=tuple(name for name in model.observed if name not in gone),
            observations=observations,
            priors=priors,
            assumed=tuple(each for each in model.assumed if not mentions(each, gone)),
            supports=tuple(closed(each) for law in observations for each in law.support),
            prior_supports=tuple(closed(each) for law in priors for each in law.support),
        )
        implied = [each for each in model.implied if each not in dropped and not mentions(each, gone)]
        for law in (*observations, *priors):
            implied += (*model.ranges_of(law), *weight_ranges(law, model.unknown_names))
        implied += possible_rows(model.cases(new), new.weight) if new else ()
        model = replace(model, implied=tuple(dict.fromkeys(implied)))
    samples = {name: span for name, span in problem.scope.samples.items() if name not in gone}
    scope = replace(problem.scope, samples=samples, names=tuple(name for name in problem.order if name not in gone))
    facts = tuple(
        each
        for each in problem.facts
        if each not in (problem.model.assumed if problem.model else ()) or not mentions(each, gone)
    )
    laws = swapped(problem.symbols.laws)
    problem = replace(
        problem, laws=swapped(problem.laws), model=model, scope=scope, facts=facts, hidden=problem.hidden - gone
    )
    return replace(problem, symbols=resolve(problem, {name: law for law in laws for name in law.names}))
