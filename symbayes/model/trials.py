"""Small worlds of data and constants that satisfy a problem's facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Problem, Prove, Query
from symbayes.syntax.evaluation import Environment, Value
from symbayes.syntax.evaluation.search import SIZES, satisfying
from symbayes.syntax.tree import Indexed, Name, Node, Operator, Rel, Values
from symbayes.syntax.walk import has_operator, mentions, names, walk


def trials(
    problem: Problem,
    conditions: Sequence[Node] = (),
    *,
    fixed: Mapping[str, Value] | None = None,
    also: Iterable[str] = (),
    with_prior: bool = True,
    sizes: Sequence[int] = SIZES,
    seed: int = 0,
) -> Iterator[Environment]:
    """An endless, repeatable stream, unless nothing satisfies the facts and `conditions`, or nothing is left to choose.

    Constants, sizes, samples and a model's unknowns get values, as do the names in `conditions` and `also`.
    The random variables of a probability problem or an identity do not: they belong to a measure.
    """
    random = random_names(problem)
    if problem.model is None:
        stated = (*problem.facts, *(fact for law in problem.laws for fact in law.ranges))
        wanted = [name for name in problem.order if name not in random]
    else:
        stated = problem.model.facts(with_prior)
        wanted = [*problem.model.knowns, *problem.model.unknown_names, *problem.model.observed]
    base = Environment(
        {**{label: label for label in labels(problem)}, **problem.definitions, **(fixed or {})}, calls=CALLS
    )
    facts = [fact for fact in (*stated, *conditions) if is_about_numbers(fact, random)]
    samples = problem.scope.samples
    indices = ({span.index for span in samples.values()} | element_indices(*facts)) - {*_sizes(problem)}
    wanted += [name for name in (*names(*facts), *also) if name not in random]
    return satisfying(facts, [name for name in wanted if name not in indices], samples, base, sizes, seed)


def random_names(problem: Problem) -> frozenset[str]:
    """The events and random variables. A model has none: there, data and unknowns are given values."""
    if problem.model is not None:
        return frozenset()
    found = {*problem.ranges, *names(*(variable for law in problem.laws for variable in law.variables))}
    for structure in problem.structures:
        found.update(names(*structure.members, *structure.given))
    for part in _parts(problem):
        if isinstance(part, Operator | Values):
            found.update(name for name in names(part) if name[0].isupper())
    found -= {*problem.constants, *labels(problem), *element_indices(*_parts(problem)), *_sizes(problem)}
    found -= element_indices(*(variable for law in problem.laws for variable in law.variables))
    for name, definition in problem.definitions.items():
        if name in found:
            found.update(each for each in names(definition) if each[0].isupper() and each not in problem.constants)
        elif mentions(definition, found):
            found.add(name)
    return frozenset(found)


def labels(problem: Problem) -> tuple[str, ...]:
    """The named values, such as `carrot`: each stands for itself."""
    found = [each.id for values in problem.ranges.values() for each in values if isinstance(each, Name)]
    if any(isinstance(goal, Query) for goal in problem.goals):
        numeric = names(*(variable for law in problem.laws for variable in law.variables))
        for part in (inner for outer in _parts(problem) if isinstance(outer, Operator) for inner in walk(outer)):
            match part:
                case Rel((Name(variable), Name(label)), ("=" | "!=",)) if label[0].islower():
                    if variable not in (*problem.ranges, *problem.definitions, *numeric):
                        found.append(label)
    return tuple(dict.fromkeys(found))


def is_about_numbers(fact: Node, random: Iterable[str]) -> bool:
    return not mentions(fact, random) and not has_operator(fact)


def element_indices(*nodes: Node) -> set[str]:
    """The `i` of each `x[i]`."""
    elements = (part for root in nodes for part in walk(root) if isinstance(part, Indexed))
    return {each.index.id for each in elements if isinstance(each.index, Name)}


def _sizes(problem: Problem) -> tuple[str, ...]:
    return names(*problem.scope.samples.values())


def _parts(problem: Problem) -> Iterator[Node]:
    claims = [goal.claim for goal in problem.goals if isinstance(goal, Prove)]
    queries = [goal.asked for goal in problem.goals if isinstance(goal, Query)]
    return (part for root in (*problem.facts, *claims, *queries) for part in walk(root))
