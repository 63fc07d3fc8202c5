"""A problem with one draw's numbers in it: as its data, and in its wording."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import Any

from symbayes.errors import LimitError, TextError
from symbayes.model.data import as_short_fraction, checked
from symbayes.model.problem import Problem
from symbayes.model.variants.choices import Rejected
from symbayes.model.variants.drawing import Draw
from symbayes.model.wording import Wording
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.evaluation import Environment, Undefined, value
from symbayes.syntax.tree import Add, Alias, Div, Indexed, Mul, Name, Neg, Node, Pow, Reduction, Rel, add, multiply
from symbayes.syntax.walk import literal, names, without_aliases

_ARITHMETIC = (Name, Add, Neg, Mul, Div, Pow, Reduction, Indexed)
_LONG = 10**9  # a power as large as this is clearer as a power


def shaped(problem: Problem, sizes: Mapping[str, Fraction]) -> Problem:
    """The problem without its `vary`, and with these numbers for the names that it cannot be read without."""
    assert problem.variation is not None
    if not sizes:
        return replace(problem, variation=None)
    try:
        return replace(problem.variation.reread(sizes), text=problem.text, data=problem.data)
    except TextError as error:
        raise Rejected(error.cause) from None


def data_of(problem: Problem, draw: Draw) -> dict[str, Any]:
    """With the problem's own. A name that only `vary` and the wording have is no datum."""
    known = {*problem.order, *problem.scope.points}
    data = {name: each for name, each in draw.data if name in known or name.removesuffix("_new") in known}
    data |= problem.data
    return data if problem.plates or problem.matrices else checked(data, problem.scope)


def filled(formula: Node, values: Mapping[str, Any]) -> Node:
    """With a number for each part that the `values` make a plain fraction."""
    if isinstance(formula, _ARITHMETIC) and (inside := names(formula)) and values.keys() >= {*inside}:
        with suppress(Undefined, LimitError):
            found = value(formula, Environment(values))
            number = as_short_fraction(found) if isinstance(found, Fraction) else None
            if number is not None and (isinstance(formula, Name) or abs(number.numerator) + number.denominator < _LONG):
                return as_decimal(number)
    if isinstance(formula, Alias) or (own := formula.map(lambda part: filled(part, values))) == formula:
        return formula
    if not isinstance(own, Add | Mul):
        return own
    # Numbers that now stand side by side become one: 2*b*t is 10*t.
    join, parts = add if isinstance(own, Add) else multiply, list[Node]()
    for is_number, run in groupby(own.children(), lambda part: literal(part) is not None):
        together = join(run)
        parts.append(as_decimal(value(together, Environment({}))) if is_number else together)
    return join(parts)


def worded(problem: Problem, draw: Draw) -> Wording:
    """In `$...$`, a number stands for each name that varies. Left of `=` the name stays, so `$a = a$` is a = 2.

    An observed variable is its number only where it stands alone, and not in `$k ~ Binomial(n, p)$` or `$P(k > 1)$`.
    """
    numbers = {name: each for name, each in draw.data if isinstance(each, Fraction)}
    constants = {name: each for name, each in numbers.items() if name not in problem.symbols.random}
    statistics = {statistic: as_decimal(number) for statistic, number in draw.summaries.items()}

    def alone(formula: Node) -> Node | None:
        number = statistics.get(without_aliases(formula)) or filled(problem.defined(formula), numbers)
        return number if names(formula) and literal(number) is not None else None

    def whole(formula: Node) -> Node:
        if isinstance(formula, Rel) and formula.ops == ("=",) and alone(formula.terms[0]):
            return Rel((formula.terms[0], whole(formula.terms[1])), formula.ops)
        return alone(formula) or filled(formula, constants)

    return problem.wording.map(whole)
