"""From a goal to its solution."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.errors import SymbayesError
from symbayes.estimation.conclusion import Conclusion
from symbayes.estimation.constraints import cannot_impose
from symbayes.estimation.context import EstimationContext, NoFeasiblePoint, Stuck, ValueOf
from symbayes.estimation.likelihood import log_likelihood
from symbayes.estimation.mirror import in_own_terms
from symbayes.estimation.profile import Profile
from symbayes.estimation.profiling import maximised
from symbayes.model.optimisation import VERBS, worded
from symbayes.model.premises import Kind, Premise, in_likelihood
from symbayes.model.problem import Estimate, Problem
from symbayes.syntax.chances import both
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import CONST, Alias, Name, Node, call, equal
from symbayes.syntax.walk import has_operator, names, outermost

# A fact about the observations only limits the data that may be given.
HEEDED: frozenset[Kind | Premise] = frozenset(
    {Kind.LAW, Kind.LIKELIHOOD, Kind.CONSTRAINT, Kind.TRUNCATION, Kind.OUTCOME, Kind.DATA}
)


def estimate(problem: Problem, goal: Estimate) -> Solution:
    """The MLE or the MAP estimate, in symbols."""
    return _in_own_terms(_solution(problem, goal, None), problem)


def rerun(problem: Problem, goal: Estimate, value_of: ValueOf) -> Solution:
    """The same maximisation with the numbers in, for data on which the formula's conditions fail.

    `value_of` gives the value of a statistic or a known constant, or nan where there is none. It is asked for a
    handful, so the algebra does not grow with the data. Data that no value of the unknowns fits raise SymbayesError.
    """
    solution = _solution(problem, goal, value_of)
    reason = next((result.reason for result in solution.results if result.reason), say("The maximum is as follows."))
    steps = (Step(say("Maximise again with the numbers in. {}", reason)),)
    return _in_own_terms(replace(solution, steps=steps), problem)


def _in_own_terms(solution: Solution, problem: Problem) -> Solution:
    if not (model := problem.model) or not model.sense:
        return solution
    heading = say("{} {} over {}", VERBS[model.sense], model.objective, listed(model.unknowns))
    return in_own_terms(replace(solution, heading=heading), model.sense, EstimationContext(problem, False).letter)


def _solution(problem: Problem, goal: Estimate, value_of: ValueOf | None) -> Solution:
    kind = "Maximum a posteriori estimate" if goal.method == "MAP" else "Maximum likelihood estimate"
    heading = say(f"{kind}{'s' * (len(goal.targets) > 1)} of {{}}", listed(goal.targets))
    asked = list(zip(goal.names, goal.targets, strict=True))
    reached: tuple[Step, ...] = ()
    heeded = HEEDED | in_likelihood(problem) | {Kind.MOMENT}  # a refusal gives its own reason
    try:
        _refuse_definitions(problem)
        source = log_likelihood(problem, goal.method == "MAP", value_of)
        reached = under(source.restrictions, source.steps)
        end = Conclusion(maximised(Profile.first(source)))
        results = [end.result(name, target) for name, target in asked]
    except NoFeasiblePoint:
        raise _no_value_fits(problem, on_data=value_of is not None) from None
    except Stuck as stuck:
        unsolved = (Result(name, Status.UNSOLVED, call("hat", target), reason=stuck.reason) for name, target in asked)
        return Solution(heading, tuple(unsolved), reached or (Step(stuck.reason),), heeded=heeded)
    conditions = end.conditions()
    steps = under((*conditions, *source.restrictions), _with_definitions((*source.steps, *end.steps)))
    results = [replace(each, conditions=conditions) for each in results]
    return Solution(heading, tuple(results), steps, end.search, HEEDED.union(source.moments, in_likelihood(problem)))


def _refuse_definitions(problem: Problem) -> None:
    """An equation that was read as a definition is no constraint, so it must not define what is random or estimated."""
    typed, model = problem.contents, problem.model
    assert model is not None
    meanings: dict[Node, Node] = {Name(name): meaning for name, meaning in problem.definitions.items()}
    for defined, meaning in (meanings | typed.elementwise).items():
        if names(defined)[0] in typed.places:
            raise cannot_impose(equal(defined, meaning))
    # A question about the estimator takes `mu = 3` as the true value.
    for name in model.unknown_names if all(isinstance(goal, Estimate) for goal in problem.goals) else ():
        if name in typed.definitions:
            fixed = equal(Name(name), typed.definitions[name])
            raise Stuck(say("{} leaves nothing to estimate. If it is the true value, type data {}.", fixed, fixed))


def _no_value_fits(problem: Problem, on_data: bool) -> SymbayesError:
    assert problem.model is not None
    unknowns = ", ".join(map(plain, problem.model.unknowns))
    facts = ", ".join(map(plain, (*problem.model.domain(), *filter(has_operator, problem.facts))))
    needs = worded("the model needs", problem.model.sense)
    return SymbayesError(f"No value of {unknowns} is possible{' on these data' * on_data}: {needs} {facts}.")


def _with_definitions(steps: Iterable[Step]) -> Iterator[Step]:
    """Says what each abbreviation such as S_xy means, just before its first use."""
    seen: set[Node] = set()
    for step in steps:
        used = (each for inner in step.flattened() if inner.claim for each in _abbreviations(inner.claim))
        if new := [each for each in dict.fromkeys(used) if each.shown not in seen]:
            seen.update(each.shown for each in new)
            meanings = [equal(each, each.meaning) for each in new]
            yield (
                Step(say("For short, write:"), both(meanings))
                if len(new) < 3
                else Step(say("Write {}.", listed(meanings)))
            )
        yield step


def _abbreviations(root: Node) -> Iterator[Alias]:
    for part in outermost(root, (Alias,)):
        if isinstance(part, Alias) and isinstance(part.shown, Name) and part.shown != CONST:
            yield part
