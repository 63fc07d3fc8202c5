"""Whether stated probabilities in symbols fit together, at one set of values after another."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy

from symbayes.algebra.bridge import Expr, symbol
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.regions import Region, has_point, solutions
from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem
from symbayes.probability.credal.credal_set import credal_set, sample_space_of
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.tree import ONE, Node


def consistency(problem: Problem, asked: Node) -> Callable[[Mapping[str, object]], bool | None] | None:
    """A test of values for the constants, unless the facts are too hard to have one.

    It is True if they fit and all that `asked` is given can happen, False if they do not fit, and otherwise None.
    """
    with suppress(Unworkable, Diverges, Undefined, SymbayesError):
        space = sample_space_of(problem, asked)
        credal = credal_set(space)
        zero, nonnegative, nonzero, whole = map(tuple, credal.constraints.kept.values())
        given = tuple(sympy.S(credal.mean(ONE, each.given)) for each in operators(space.asked) if each.given)
        if not space.vague:
            return partial(
                _fits, zero, Region(frozenset(credal.constraints.unknowns), nonnegative, nonzero, whole), given
            )
    return None


def _fits(zero: tuple[Expr, ...], region: Region, given: tuple[Expr, ...], values: Mapping[str, object]) -> bool | None:
    numbers = {symbol(name): sympy.S(each) for name, each in values.items() if isinstance(each, Fraction)}

    def put_in(constraints: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return tuple(each.xreplace(numbers) for each in constraints)

    own = Region(region.unknowns, put_in(region.nonnegative), put_in(region.nonzero), put_in(region.whole))
    with suppress(Unworkable):
        if not (found := solutions(put_in(zero), own)):
            return False
        possible = (replace(each, nonzero=(*each.nonzero, *put_in(given))).simplified() for each in found)
        return any(each and not each.pinned and has_point(each) for each in possible) or None
    return None
