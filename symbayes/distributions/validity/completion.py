"""A goal's view of a problem, completed by what its typed laws leave unsaid."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace

from symbayes.derivation.result import Result, Solution
from symbayes.derivation.step import Cue, Step, under
from symbayes.distributions.validity.draw import Draw
from symbayes.distributions.validity.totals import Repair, repaired
from symbayes.errors import SymbayesError
from symbayes.model.families.law import TYPED, Law
from symbayes.model.problem import Estimate, Find, Goal, Plot, Problem, Prove
from symbayes.model.questions import is_about_model
from symbayes.model.views import restated
from symbayes.syntax.printing import chained, plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import factor_signs, memberships, nonnegativity
from symbayes.syntax.tree import Call, Indexed, Name, Node, Operator, Pow, Reduction, equal
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import has_operator, literal, mentions, names, outermost, substitute, walk

# Questions that a constant factor of the likelihood leaves alone, or in which it stands as typed.
_UNSCALED = {
    "hat",
    "Posterior",
    "Credible",
    "Prior",
    "Score",
    "LogLikelihoodHessian",
    "Sufficient",
    "Likelihood",
    "LogLikelihood",
}


@dataclass(frozen=True, slots=True)
class Completion:
    problem: Problem  # with the constants put in, and the inferred ranges among its facts
    goal: Goal
    range: tuple[Node, ...] = ()
    steps: tuple[Step, ...] = ()
    constants: Mapping[Node, Node] = field(default_factory=dict)  # those that were put in

    def explained(self, solution: Solution, typed: Goal) -> Solution:
        """The solution of the completed goal, as one of the goal that was `typed`."""
        if not self.steps:
            return solution
        results = list(solution.results)
        if typed != self.goal and isinstance(typed, Find | Prove):
            (asked,) = _asked(typed)
            results = [replace(each, subject=asked) for each in results]
            solution = replace(solution, heading=say("{}", asked) if isinstance(typed, Find) else solution.heading)
        steps = (*self.steps, *under(self.range, solution.steps))
        return replace(solution, results=tuple(map(self._within_range, results)), steps=steps)

    def _within_range(self, result: Result) -> Result:
        """An inferred range is a condition of a formula in those parameters."""
        used = names(result.formula) if result.formula else ()
        more = (each for each in self.range if set(names(each)) <= set(used))
        return replace(result, conditions=tuple(dict.fromkeys((*more, *result.conditions))))


def completed(problem: Problem, goal: Goal) -> Completion:
    """Raises NotALaw if a typed law is negative or cannot be checked, and SymbayesError if it must be retyped."""
    done = Completion(problem, goal)
    for name in [law.names[0] for law in _typed_laws(problem)]:
        for law in (law for law in _typed_laws(done.problem) if law.names[0] == name):
            if (repair := _repair(law, done.problem, done.goal)).steps:
                done = _applied(repair, done)
    return done


def with_factors_signed(problem: Problem, goal: Goal) -> Completion:
    """For a typed likelihood with no maximum, such as p³(1 - p)², whose even power hides that 1 - p is a chance."""
    signs = [each for likelihood in problem.likelihoods for each in factor_signs(problem.defined(likelihood))]
    reason = "Over all values the likelihood has no maximum. Its factors are taken as chances or rates, so {}."
    return _applied(Repair({}, signs, (Step(say(reason, listed(signs))),)), Completion(problem, goal))


def _typed_laws(problem: Problem) -> Iterator[Law]:
    laws = problem.model.observations if problem.model else problem.symbols.laws
    return (law for law in laws if law.written.name in TYPED and not isinstance(law.variable, Pow))


def _repair(law: Law, problem: Problem, goal: Goal) -> Repair:
    table, model = problem.symbols, problem.model
    parts = (part for root in (law.subject, law.written) for part in outermost(root, (Indexed, Reduction)))
    elements = [part for part in dict.fromkeys(parts) if mentions(part, problem.scope.samples)]
    is_plain = len({names(part)[0] for part in elements}) == len(elements)  # and not y[i] beside y[i - 1]
    cells: dict[Node, Node] = {part: Name(names(part)[0] if is_plain else plain(part)) for part in elements}
    back = {name: part for part, name in cells.items()}
    variables = tuple(substitute(each, cells) for each in law.variables)
    draw = Draw(replace(law.map(lambda part: substitute(part, cells)), variables=variables, span=None), ())
    facts = (substitute(each, cells) for each in _facts(problem, goal))
    about = (each for each in facts if set(names(each)) <= set(draw.parameters))
    draw = draw.given(each for each in about if not any(outermost(each, (Indexed,))))

    asked = {*_inferred_about(problem, goal), *names(*problem.scope.samples.values())}
    solvable = [name for name in draw.parameters if Name(name) not in back and name not in asked | table.random]
    found = repaired(draw, solvable, may_round=_ignores_scale(problem, goal))
    for name, meaning in found.constants.items():
        if mentions(meaning, [*names(*back), *(asked if name in problem.supplied else ())]):
            needed = plain(equal(Name(name), substitute(meaning, back)))
            raise SymbayesError(f"{plain(law.written)} needs {needed}, which is no constant. Type that in its place.")
    inferred = [substitute(each, back) for each in found.range]
    for condition in inferred:
        if any(not model or name not in model.unknown_names for name in table.random_in(condition)):
            raise SymbayesError(f"{plain(law.written)} is a law only where {plain(condition)}, and that may fail.")
    steps = [replace(step, claim=step.claim and substitute(step.claim, back)) for step in found.steps]
    if inferred:
        where = listed(chained(inferred))
        reason = say("The formula given is a {} only where {}, so that is the range.", draw.noun, where)
        steps.append(Step(reason, cue=Cue.ONCE))
    return Repair(found.constants, inferred, tuple(steps))


def _facts(problem: Problem, goal: Goal) -> Iterator[Node]:
    """What is known of the names in the laws. A prior does not bound a parameter that is held fixed."""
    if model := problem.model:
        yield from model.facts(goal.method == "MAP" if isinstance(goal, Estimate) else not model.frequentist)
        return
    yield from (fact for fact in map(problem.defined, problem.facts) if not has_operator(fact))
    yield from memberships(problem.ranges)
    for law in problem.symbols.laws:
        unproved = nonnegativity(law.density) if law.density and not law.is_named else ()
        yield from (each for each in law.ranges if each not in unproved)
        yield from (*law.support, *law.wholeness)


def _asked(goal: Goal) -> tuple[Node, ...]:
    match goal:
        case Find(asked) | Prove(asked):
            return (asked,)
    return goal.curves if isinstance(goal, Plot) else goal.targets


def _questions(problem: Problem, goal: Goal) -> list[Call]:
    parts = (part for root in _asked(goal) for part in walk(problem.defined(root)))
    return [part for part in parts if isinstance(part, Call) and part.name in {*QUESTIONS, "hat"}]


def _inferred_about(problem: Problem, goal: Goal) -> tuple[str, ...]:
    """The parameters that the data are to tell of. The law must hold for all their values, so none is solved for."""
    if problem.model is None:
        return ()
    if any(isinstance(each, Estimate) for each in problem.goals):
        return problem.model.unknown_names
    return names(*_questions(problem, goal))


def _ignores_scale(problem: Problem, goal: Goal) -> bool:
    """Whether the result stays the same if a constant factor of the likelihood is rounded."""
    if problem.model is None or isinstance(goal, Estimate):
        return isinstance(goal, Estimate) and goal.method != "moments"
    averages = [part for root in _asked(goal) for part in walk(problem.defined(root)) if isinstance(part, Operator)]
    data = {*problem.model.observed, *(f"{name}_new" for name in problem.model.observed)}
    over_data = any(mentions(arg, data) or is_about_model(arg) for each in averages for arg in each.args)
    return not over_data and all(each.name in _UNSCALED for each in _questions(problem, goal))


def _applied(repair: Repair, done: Completion) -> Completion:
    """A constant for which there are data stays in the formulas, and the data must give it its value."""
    problem, contents = done.problem, copy(done.problem.contents)
    known = {name: each for name, each in repair.constants.items() if name not in problem.supplied}
    values: dict[Node, Node] = {Name(name): each for name, each in known.items()}
    more = [*repair.range, *(equal(Name(name), each) for name, each in repair.constants.items() if name not in known)]
    contents.change(lambda part: substitute(part, values))
    contents.facts += more
    contents.fixed = contents.fixed | {name: each for name, each in known.items() if literal(each) is not None}
    contents.order = {name: None for name in contents.order if name not in known}
    view = restated(replace(problem, contents=contents), done.goal, known)
    goal = view.goals[-1] if isinstance(done.goal, Find | Prove) else done.goal
    inferred = tuple(substitute(each, values) for each in (*done.range, *more))
    return Completion(view, goal, inferred, (*done.steps, *repair.steps), {**done.constants, **values})
