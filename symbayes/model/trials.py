"""Small data and simple constants that satisfy a problem's facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Generic, TypeVar

from symbayes.model.families.densities import total_of
from symbayes.model.families.law import TYPED, Law
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Problem, Prove
from symbayes.model.symbols import Role
from symbayes.syntax.evaluation import Environment, Value
from symbayes.syntax.evaluation.search import SIZES, satisfying
from symbayes.syntax.tree import Indexed, Name, Node, Operator, Rel, equal, relation
from symbayes.syntax.walk import has_operator, mentions, names, walk

T = TypeVar("T")


def trials(
    problem: Problem,
    conditions: Sequence[Node] = (),
    *,
    fixed: Mapping[str, Value] | None = None,
    also: Iterable[str] = (),
    with_prior: bool = True,
    sizes: Sequence[int] = SIZES,
    seed: int = 0,
    outcomes: bool = False,
) -> Iterator[Environment]:
    """An endless, repeatable stream, unless nothing satisfies the facts and `conditions`, or nothing is left to choose.

    Constants, sizes, samples and a model's unknowns get values, as do the names in `conditions` and `also`.
    The random variables of a probability problem or an identity do not: they belong to a measure.
    With `outcomes` they do, within their supports.
    """
    random = random_names(problem)
    if outcomes and random:
        supports = (fact for law in problem.symbols.laws for fact in (*law.support, *law.wholeness))
        conditions, random = (*conditions, *supports), frozenset()
    if problem.model is None:
        wanted = [name for name in problem.order if name not in random]
    else:
        wanted = [*problem.model.knowns, *problem.model.unknown_names, *problem.model.observed]
    base = Environment(
        {**{label: label for label in problem.symbols.having(Role.VALUE)}, **problem.definitions, **(fixed or {})},
        calls=CALLS,
    )
    facts = [*numeric_facts(problem, with_prior), *(each for each in conditions if is_about_numbers(each, random))]
    samples = problem.scope.samples
    indices = indices_of(problem) | (element_indices(*facts) - {*_sizes(problem)})
    wanted += [name for name in (*names(*facts), *also) if name not in random]
    return satisfying(facts, [name for name in wanted if name not in indices], samples, base, sizes, seed)


def indices_of(problem: Problem) -> set[str]:
    """The names that run over a sample wherever they stand free."""
    claims = (goal.claim for goal in problem.goals if isinstance(goal, Prove))
    running = {span.index for span in problem.scope.samples.values()}
    return (running | element_indices(*problem.facts, *claims)) - {*_sizes(problem)}


def numeric_facts(problem: Problem, with_prior: bool = True) -> tuple[Node, ...]:
    """What the constants, and a model's data and unknowns, must satisfy. Its laws and probabilities imply some."""
    laws, random = problem.symbols.laws, random_names(problem)
    if problem.model is None:
        stated = [*problem.stated, *(fact for law in laws for fact in law.ranges)]
        stated += [bound for fact in problem.facts for bound in _bounds_from(fact)]
    else:
        stated = list(problem.model.facts(with_prior))
    totals = (total_of(law) for law in laws if law not in problem.symbols.priors and _has_open_constant(law, problem))
    stated += [equal(total, 1) for total in totals if total and not mentions(total, problem.symbols.random)]
    indices = indices_of(problem)
    return tuple(fact for fact in stated if is_about_numbers(fact, random) and not is_about_indices(fact, indices))


def _bounds_from(fact: Node) -> Iterator[Node]:
    match fact:
        case Rel((Operator("P" | "Var" as name), level), ("=",)) if names(level):
            yield relation(level, ">=", 0)
            yield from [relation(level, "<=", 1)] * (name == "P")


def _has_open_constant(law: Law, problem: Problem) -> bool:
    """One that a typed density's total must fix. In a model, where the test would be slow, only a plain factor is."""
    if law.written.name not in TYPED or law.density is None:
        return False
    constants = {*names(law.written)} - {*law.names}
    return bool(constants) and (problem.model is None or any(each.id in constants for each in law.lone_factors))


class Replay(Generic[T]):
    """A stream whose items are each made when first reached. `source` must give the same ones every time."""

    def __init__(self, source: Callable[[], Iterator[T]]) -> None:
        self._source = source
        self._made: dict[int, T | None] = {}
        self._paused: dict[int, Iterator[T]] = {}

    def __iter__(self) -> Iterator[T]:
        for place in count():
            if place not in self._made:
                # Taken out while it runs, so that a reader who is cut short leaves nothing half made for the next.
                rest = self._paused.pop(place, None) or islice(self._source(), place, None)
                self._made[place], self._paused[place + 1] = next(rest, None), rest
            if (item := self._made[place]) is None:
                return
            yield item


def is_about_indices(fact: Node, indices: Iterable[str]) -> bool:
    """As `i != j` is."""
    return mentions(fact, indices) and not any(isinstance(part, Indexed) for part in walk(fact))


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
