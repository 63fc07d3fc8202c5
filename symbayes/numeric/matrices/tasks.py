"""What there is to compute for each goal about vectors and matrices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from symbayes.derivation.result import Guard, Result, Search, Solution
from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.matrices.laws import FAMILIES, matrix_law
from symbayes.model.problem import Estimate, Goal, Problem
from symbayes.numeric.tasks import COMPUTABLE, NO_ESTIMATE
from symbayes.syntax.matrices import zeros
from symbayes.syntax.printing import prose_text
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import ZERO, Alias, Call, Group, Name, Node, Operator, Rel, call
from symbayes.syntax.walk import names, without_hats


@dataclass(frozen=True)
class Task:
    outputs: Mapping[str, Node]
    subjects: Mapping[str, Node] = field(default_factory=dict)  # which say what an output's free indices run over
    conditions: tuple[Node, ...] = ()
    guards: tuple[Guard, ...] = ()
    search: Search | None = None
    unknowns: tuple[str, ...] = ()  # for which data are not read
    points: tuple[str, ...] = ()  # at which the density of a law is taken


def task_of(problem: Problem, goal: Goal, solution: Solution) -> Task:
    """A law is its density at its variable. One whose variable has no name has no output."""
    assert problem.matrices is not None
    shapes, targets = Shapes(problem.matrices.shapes), dict[str, Node]()
    if isinstance(goal, Estimate):
        targets = dict(zip(goal.names, goal.targets, strict=True))
    outputs, subjects, points = dict[str, Node](), dict[str, Node](), list[str]()
    for result in solution.results:
        if result.status in NO_ESTIMATE:
            raise NoEstimate(result.status, prose_text(result.reason))
        if result.status not in COMPUTABLE:
            raise SymbayesError(f"{result.name} has no value: it is {result.status}. {prose_text(result.reason)}")
        subjects[result.name] = subject = targets.get(result.name, without_hats(result.subject))
        formula = result.formula or (Group("()", result.bounds) if result.bounds else None)
        if is_law(result):
            for variable, density in _density(result, shapes):
                outputs[result.name] = density
                points.append(variable.id)
        elif formula or solution.search:
            outputs[result.name] = zeros(shapes.of(subject)) if formula == ZERO else formula or subject
    conditions = dict.fromkeys(each for result in solution.results for each in result.conditions)
    conditions |= dict.fromkeys(guard.condition for guard in solution.guards)
    unknowns = tuple(names(each)[0] for each in targets.values())
    return Task(outputs, subjects, (*conditions,), solution.guards, solution.search, unknowns, (*points,))


def is_law(result: Result) -> bool:
    is_family = isinstance(result.formula, Call) and result.formula.name in FAMILIES
    return is_family or result.law is not None


def _density(result: Result, shapes: Shapes) -> Iterator[tuple[Name, Node]]:
    match result.statement, result.subject:
        case (Rel((variable, *_), ops), _) if "~" in ops:
            pass
        case _, Operator(_, (variable,)) | Call(_, (variable,)):
            pass
        case _:
            return
    while isinstance(variable, Operator | Alias):
        variable = variable.shown if isinstance(variable, Alias) else variable.args[0]
    if not isinstance(variable, Name) or variable.id in names(result.formula or ZERO):
        return
    if result.law and result.law.density and result.law.variable == variable:
        yield variable, result.law.density
    elif isinstance(result.formula, Call):
        yield variable, call("exp", matrix_law((variable,), result.formula, None, shapes).log_density)
