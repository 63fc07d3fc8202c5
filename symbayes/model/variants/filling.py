"""A problem with one draw's numbers in it: as its data, and in its wording."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symbayes.model.data import checked
from symbayes.model.problem import Problem
from symbayes.model.variants.drawing import Draw
from symbayes.model.wording import Wording
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.evaluation import Environment, Undefined, value
from symbayes.syntax.tree import Add, Alias, Div, Mul, Name, Neg, Node, Num, Pow, Rel
from symbayes.syntax.walk import names, walk, without_aliases

_ARITHMETIC = (Num, Name, Add, Neg, Mul, Div, Pow)


def with_draw(problem: Problem, draw: Draw) -> Problem:
    """A name that only `vary` and the wording have is no datum."""
    own = {
        name: each for name, each in draw.data if name.removesuffix("_new") in (*problem.order, *problem.scope.points)
    }
    data = own | {**problem.data}
    return replace(
        problem,
        data=data if problem.plates or problem.matrices else checked(data, problem.scope),
        summaries={**problem.summaries, **dict(draw.summaries)},
    )


def worded(problem: Problem, draw: Draw) -> Wording:
    """In `$...$`, a number stands for each name that varies. Left of `=` or `~` the name stays: `$a = a$` is a = 2."""
    numbers = {name: each for name, each in draw.data if isinstance(each, Fraction)}
    statistics = {statistic: as_decimal(number) for statistic, number in draw.summaries}
    constants = {name: each for name, each in numbers.items() if name not in problem.symbols.random}

    def filled(formula: Node, known: Mapping[str, Fraction]) -> Node:
        meaning = problem.defined(formula)
        if (statistic := without_aliases(formula)) in statistics:
            return statistics[statistic]
        if (
            names(meaning)
            and known.keys() >= {*names(meaning)}
            and all(isinstance(e, _ARITHMETIC) for e in walk(meaning))
        ):
            with suppress(Undefined):
                if isinstance(number := value(meaning, Environment(known)), Fraction):
                    return as_decimal(number)
        return formula if isinstance(formula, Alias) else formula.map(lambda part: filled(part, constants))

    def whole(formula: Node) -> Node:
        if isinstance(formula, Rel) and formula.ops[0] in ("=", "~"):
            first, *rest = formula.terms
            is_label = not names(filled(first, numbers))
            known = numbers if is_label else constants
            return Rel(
                (first if is_label else filled(first, known), *(filled(each, known) for each in rest)), formula.ops
            )
        return filled(formula, numbers)

    return problem.wording.map(whole)
