"""The maximiser, lent to any positive formula in one variable, such as a density whose mode is wanted."""

from dataclasses import dataclass, replace

from symbayes.algebra.bridge import Expr
from symbayes.algebra.signs import Fact
from symbayes.derivation.result import Search
from symbayes.derivation.step import Step, under
from symbayes.estimation.context import Decline, Stuck
from symbayes.estimation.implicit import left_to_search
from symbayes.estimation.likelihood import log_likelihood
from symbayes.estimation.opening import show_form
from symbayes.estimation.profile import Profile
from symbayes.estimation.profiling import maximised
from symbayes.estimation.univariate import Ties
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.model.problem import Problem
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Call, Name, Node, equal


@dataclass(frozen=True, slots=True)
class Maximum:
    """With no `place`, either there is none, for the `reason`, or it is left to the `search`."""

    steps: tuple[Step, ...]
    conditions: tuple[Fact, ...]
    place: Expr | None = None
    ties: Ties | None = None
    reason: Prose = ()
    search: Search | None = None
    equation: Node | None = None


def maximum_of(problem: Problem, formula: Node, variable: Name, facts: tuple[Node, ...], noun: str) -> Maximum:
    """Where the `facts` hold, which bound the variable and the constants. Raises Stuck."""
    law = Law((Name("_observed"),), Call("density", (formula,)), {}, formula, (), (), False)
    model = Model((variable,), (), (), (law,), (), (), facts, (), (), ())
    scope = replace(problem.scope, names=(*problem.order, variable.id))
    source = log_likelihood(replace(problem, model=model, facts=(), scope=scope))
    source.context.objective = noun
    try:
        end = maximised(Profile.first(source))
    except Decline:
        raise Stuck(say("The maximum of the {} was not found.", noun)) from None
    reason = say("The logarithm of the {} has its maximum in the same place.", noun)
    opening = Step(reason, equal(source.label, show_form(source.form, source.context, brief=True)))
    found = Maximum(under(source.restrictions, (opening, *end.steps)), end.conditions, reason=end.no_maximum)
    if end.no_maximum:
        return found
    if end.unknowns:
        search, equations, steps = left_to_search(end, end.estimates(free=end.unknowns))
        return replace(found, steps=(*found.steps, *steps), search=search, equation=equations.get(end.unknowns[0]))
    return replace(found, place=end.solved[0].value, ties=end.solved[0].ties)
