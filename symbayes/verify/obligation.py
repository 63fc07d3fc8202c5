"""What goes with a claim that is to be tried, and the cases into which it falls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, pairwise
from typing import TYPE_CHECKING, TypeVar

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import MP, Environment, Number, Unbound, Undefined, holds, real, value
from symbayes.syntax.evaluation.evaluator import at, kinks, switches
from symbayes.syntax.tree import Name, Node, Operator
from symbayes.syntax.walk import has_operator, mentions, names, walk
from symbayes.verify.findings import unless_undefined

if TYPE_CHECKING:
    from symbayes.verify.semantics import Semantics

T = TypeVar("T")

_MOST_CASES = 30


@dataclass(frozen=True, slots=True)
class Obligation:
    """A claim must hold wherever the problem and the `conditions` do. It is `about` some variables."""

    semantics: Semantics
    conditions: tuple[Node, ...] = ()
    about: tuple[Node, ...] = ()

    def meets_conditions(self, env: Environment) -> bool:
        return all(holds(condition, env) for condition in self.conditions)

    def allows(self, env: Environment) -> bool:
        """For an environment that has been changed by hand, and so may break the problem's facts too."""
        return all(holds(fact, env) for fact in self.semantics.facts) and self.meets_conditions(env)

    def moved(self, env: Environment, count: int) -> Iterator[Environment]:
        return islice(self.semantics.moved(env, self.about, self.conditions), count)


def cases(work: Callable[[Environment], T], env: Environment) -> Iterator[tuple[Environment, T]]:
    """A free index runs over its sample, and a random variable outside every operator over its values."""
    try:
        yield env, work(env)
        return
    except Unbound as free:
        if free.size is None:
            narrower: Iterable[Environment] = env.measure.cases(free.name, env)
        else:
            narrower = [env.given({free.name: Fraction(k + 1)}) for k in range(free.size)]
    is_tried = False
    for _, results in where_defined(lambda case: list(cases(work, case)), narrower):
        is_tried = True
        yield from results
    if not is_tried:
        raise Undefined("it is undefined wherever it was tried")


def in_every_case(link: Node, obligation: Obligation, env: Environment) -> Iterator[Environment]:
    """With the points of its operators, such as the t of `P(T <= t)`, on and between the bounds of its cases."""
    formulas = [side for side in link.children() if not has_operator(side)]
    asked = (side for side in link.children() if has_operator(side))
    letters = (name for name in names(*asked) if type(env.values.get(name)) is Fraction)
    found = [env]
    for letter in (Name(each) for each in letters if each not in obligation.semantics.in_laws):
        found = [at(letter, point, each) for each in found for point in _around(kinks(letter, formulas, each))] or found
        found = found[:: 1 + len(found) // _MOST_CASES**2]
    tests = [each for formula in formulas for each in switches(formula)]
    # What is given a continuous value is settled for almost all of them only.
    given = names(*(each for part in walk(link) if isinstance(part, Operator) for each in part.given))
    by_case: dict[object, Environment] = {}
    for there in (each for each in found if each is not env):
        with suppress(Undefined, LimitError):
            if obligation.allows(there) and all(_side_of(each, there) for each in tests if mentions(each, given)):
                by_case.setdefault(tuple(_side_of(each, there) for each in tests), there)
    return islice(by_case.values(), _MOST_CASES)


def _around(bounds: list[Number]) -> list[Fraction]:
    ends = sorted({Fraction(float(each)).limit_denominator(10**6) for each in bounds})
    exact = [each for each in ends if each in bounds]
    return [*((a + b) / 2 for a, b in pairwise(ends)), *exact, *(each + way for each in ends for way in (1, -1))]


def _side_of(test: Node, env: Environment) -> object:
    with suppress(Undefined):
        return MP.sign(real(value(test, env)))
    return None


def where_defined(work: Callable[[Environment], T], among: Iterable[Environment]) -> Iterator[tuple[Environment, T]]:
    """Each environment with its result, passing over those that have none."""
    for env in among:
        with unless_undefined():
            yield env, work(env)
