"""A result that is a law, on data, as a frozen distribution of `scipy.stats`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from symbayes.derivation.result import Result
from symbayes.errors import SymbayesError
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.numeric.evaluation import gathered
from symbayes.numeric.scipy_laws import frozen_twin
from symbayes.numeric.unnamed_laws import frozen_density
from symbayes.solving.dispatch import Solved
from symbayes.solving.evaluating import evaluate
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, Call, Group, Keyword, Name, Node, Reduction, Rel, call
from symbayes.syntax.walk import mentions, names, substitute, without_keyword

_OF_VECTORS = ("Categorical", "Dirichlet", "Wishart", "InverseWishart")


def frozen(solved: Solved, result: Result, data: Any) -> Any:
    pairs = zip(solved.problem.goals, solved.solutions, strict=True)
    goal, solution = next(pair for pair in pairs if any(each.name == result.name for each in pair[1].results))
    alone = replace(solved, problem=replace(solved.problem, goals=(goal,)), solutions=(solution,))
    if written := _family(result):
        return _named(written, _numbers(alone, result, [*_arguments(written)], data), bool(solved.problem.matrices))
    if (law := result.law or _by_its_density(result, solved.problem.for_goal(goal).model)) is None:
        raise SymbayesError(
            f"{result.name} is not a law. To get one, ask for Law(...), as in find Law(X + Y)."
            if result.formula
            else f"{result.name} has no law: it is {result.status}."
        )
    _numbers(alone, replace(result, law=law), [ONE], data)  # for the checks on the data
    return frozen_density(law, gathered(solved.problem, data))


def _named(written: Call, arguments: list[Any], has_vectors: bool) -> Any:
    if written.name == "Dirichlet":
        return stats.dirichlet(np.hstack(arguments))
    if written.name == "Categorical":
        masses = np.hstack(arguments)
        return stats.rv_discrete(values=(np.arange(1, len(masses) + 1), masses))()
    if written.name in ("Wishart", "InverseWishart"):
        return (stats.wishart if written.name == "Wishart" else stats.invwishart)(*arguments)
    if has_vectors and written.name == "Normal" and np.ndim(arguments[1]) == 2:
        mean, spread = arguments
        is_precision = isinstance(written.args[1], Keyword) and written.args[1].name == "precision"
        covariance = stats.Covariance.from_precision(spread) if is_precision else spread
        return stats.multivariate_normal(np.broadcast_to(mean, len(spread)), covariance)
    slots = build_law(written, (Name("x"),)).parameters
    by_formula = dict(zip(_arguments(written), arguments, strict=True))
    if (twin := frozen_twin(written.name, {slot: by_formula[each] for slot, each in slots.items()})) is None:
        raise SymbayesError(f"scipy.stats has no law {plain(written)}.")
    return twin


def _family(result: Result) -> Call | None:
    """With its arguments, where the law has a name."""
    stated = result.statement.terms[-1] if isinstance(result.statement, Rel) else None
    # Beside a law of its own, the statement may give that of a simpler formula: X ~ Poisson(2), for X/2.
    forms = (result.law.written,) if result.law else (result.formula, stated)
    calls = (each for each in forms if isinstance(each, Call))
    return next((each for each in calls if each.name in (*FAMILIES, *_OF_VECTORS)), None)


def _by_its_density(result: Result, model: Model | None) -> Law | None:
    """Of a posterior or a predictive, whose formula is its density where the model allows the point."""
    if not (model and result.formula and isinstance(asked := result.subject, Call) and len(asked.args) == 1):
        return None
    if asked.name == "Posterior":
        variable, facts = asked.args[0], model.facts()
    elif asked.name == "Predictive":
        variable = Name(f"{names(asked)[0]}_new")
        sampled = [law for law in model.observations if law.names == names(asked)[:1]]
        bounds = ((each, law.variable) for law in sampled for each in (*law.support, *law.wholeness))
        facts = tuple(substitute(each, {element: variable}) for each, element in bounds)
    else:
        return None
    others = {*model.unknown_names, *model.observed} - {*names(variable)}
    own = [each for each in facts if mentions(each, names(variable)) and not mentions(each, others)]
    own += (each for each in result.conditions if mentions(each, names(variable)))
    is_whole = call("integer", variable) in own
    return Law((variable,), call("pmf" if is_whole else "density"), {}, result.formula, tuple(own), (), is_whole)


def _arguments(written: Call) -> Iterator[Node]:
    for each in written.args:
        if isinstance(each, Reduction) and each.op == "each":
            yield each.body
        elif isinstance(each, Group) and written.name in ("Categorical", "Dirichlet"):
            yield from each.items
        else:
            yield without_keyword(each)


def _numbers(alone: Solved, result: Result, formulas: list[Node], data: Any) -> list[Any]:
    """Evaluates the formulas as results of the one goal, so that the data must meet the same conditions."""
    points = result.law.names if result.law else ()
    conditions = tuple(each for each in result.conditions if not mentions(each, points))
    parts = [
        Result(f"argument {place} of {result.name}", result.status, formula, formula, conditions)
        for place, formula in enumerate(formulas, 1)
    ]
    found = evaluate(replace(alone, solutions=(replace(alone.solutions[0], results=tuple(parts)),)), data)
    if any(part.name not in found for part in parts):
        raise SymbayesError(f"The formula for {result.name} does not cover these data. Put them in the problem.")
    return [[*each.values()] if isinstance(each := found[part.name], Mapping) else each for part in parts]
