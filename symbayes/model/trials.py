"""Small worlds of data and constants that satisfy a problem's facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Problem
from symbayes.model.symbols import Role
from symbayes.syntax.evaluation import Environment, Value
from symbayes.syntax.evaluation.search import SIZES, satisfying
from symbayes.syntax.tree import Indexed, Name, Node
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
        {**{label: label for label in problem.symbols.having(Role.VALUE)}, **problem.definitions, **(fixed or {})},
        calls=CALLS,
    )
    facts = [fact for fact in (*stated, *conditions) if is_about_numbers(fact, random)]
    samples = problem.scope.samples
    indices = ({span.index for span in samples.values()} | element_indices(*facts)) - {*_sizes(problem)}
    wanted += [name for name in (*names(*facts), *also) if name not in random]
    return satisfying(facts, [name for name in wanted if name not in indices], samples, base, sizes, seed)


def random_names(problem: Problem) -> frozenset[str]:
    """The events and random variables, and what is defined from them. In a model, data and unknowns have values."""
    if problem.model is not None:
        return frozenset()
    random = problem.symbols.random
    return random.union(name for name in problem.definitions if mentions(problem.defined(Name(name)), random))


def is_about_numbers(fact: Node, random: Iterable[str]) -> bool:
    return not mentions(fact, random) and not has_operator(fact)


def element_indices(*nodes: Node) -> set[str]:
    """The `i` of each `x[i]`."""
    elements = (part for root in nodes for part in walk(root) if isinstance(part, Indexed))
    return {each.index.id for each in elements if isinstance(each.index, Name)}


def _sizes(problem: Problem) -> tuple[str, ...]:
    return names(*problem.scope.samples.values())
