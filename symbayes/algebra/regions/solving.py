"""Solves equations by substitution, with a case for each factor, and finds those that the inequalities force."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factors
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions.line import real_roots
from symbayes.algebra.regions.region import Region, by_name, defined, form_of, linear_in, linked, vanishes
from symbayes.algebra.simplex import deepest

_LARGEST_SYSTEM = 600  # operations, once what is linear has been solved
_MOST_UNKNOWNS = 8  # in a Gröbner basis


def solutions(zero: Sequence[Expr], region: Region, only_linear: bool = False) -> list[Region]:
    """Regions that together hold exactly the solutions. One that is not linear may still be empty."""
    found = list(_cases(list(zero), region, only_linear))
    fewest = min((len(each.pinned) for each in found), default=0)
    return [each for each in found if len(each.pinned) == fewest]


def _cases(zero: list[Expr], region: Region, only_linear: bool = False) -> Iterator[Region]:
    while True:
        known = len(region.solved)
        zero, region = _linear_pass(zero, region)
        if any(equation.is_number for equation in zero):
            return
        if len(region.solved) > known and zero:
            continue
        if (reduced := region.simplified()) is None or (forced := _forced(reduced.nonnegative)) is None:
            return
        region = replace(reduced, nonnegative=tuple(each for each in reduced.nonnegative if each not in forced))
        if not forced:
            break
        zero += forced
    if only_linear and (zero or any(linear_in(each, region.unknowns) is None for each in region.nonnegative)):
        raise Unworkable("the facts are not linear")
    if not zero:
        yield region
        return
    for equation in sorted(zero, key=lambda each: (len(each.free_symbols), sympy.count_ops(each))):
        if (branches := _branches(equation, region)) is not None:
            rest = [other for other in zero if other is not equation]
            for more, narrowed in branches:
                sizes = (sympy.count_ops(narrowed.reduce(each)) for each in (*rest, *region.nonnegative))
                if sum(sizes) > _LARGEST_SYSTEM:
                    raise Unworkable("the facts are a system of polynomial equations, and not a small one")
                yield from _cases([*more, *rest], narrowed)
            return
    basis = _triangular(zero, region)
    if all(_branches(equation, region) is None for equation in basis):
        raise Unworkable("the facts are equations that symbayes cannot solve")
    yield from _cases(basis, region)


def _triangular(zero: Sequence[Expr], region: Region) -> list[Expr]:
    """A Gröbner basis, whose last equations have the fewest unknowns."""
    names = sorted({name for each in zero for name in each.free_symbols} & region.unknowns, key=by_name)
    if not 0 < len(names) <= _MOST_UNKNOWNS or not all(each.is_polynomial(*names) for each in zero):
        return []
    return list(sympy.groebner(zero, *names, order="lex", field=True).exprs)


def _linear_pass(zero: Iterable[Expr], region: Region) -> tuple[list[Expr], Region]:
    """Each equation that is linear in the unknowns gives one of them. The others are returned, unless they hold."""
    solved, left = {name: region.reduce(name) for name in region.solved}, []
    region = replace(region, solved=solved)
    for equation in map(region.reduce, zero):
        terms = linear_in(equation, region.unknowns) if defined(equation) else {}
        movers = [name for name, scale in (terms or {}).items() if name is not None and not vanishes(scale)]
        if terms and movers:
            pivot = max(movers, key=lambda name: (terms[name].is_Rational, name.name))
            others = (-terms[name] / terms[pivot] * name for name in movers if name != pivot)
            found = {pivot: sum_of(-terms.get(None, 0) / terms[pivot], *others)}
            solved |= {name: value.xreplace(found) for name, value in solved.items()} | found
        elif not defined(equation):
            left.append(sympy.S.One)
        elif not vanishes(equation):
            left.append(terms.get(None, equation) if terms else equation)
    return left, region


def _forced(nonnegative: Sequence[Expr]) -> list[Expr] | None:
    """Constraints that can only hold as equations, as far as their linear parts show; None if they clash."""
    forced = []
    for _, group in linked(nonnegative, {name for each in nonnegative for name in each.free_symbols}):
        best = deepest([form_of(each) for each in group])
        if best.value < 0:
            return None
        if best.value == 0:
            forced += [group[k] for k in best.binding]
    return forced


def _branches(equation: Expr, region: Region) -> list[tuple[list[Expr], Region]] | None:
    """Simpler problems whose solutions are together those of the equation."""
    powers = [(factor, power) for factor, power in factors(equation)[1] if not factor.is_number]
    region = replace(region, nonzero=(*region.nonzero, *(factor for factor, power in powers if power < 0)))
    above = [factor for factor, power in powers if power > 0]
    above = [factor for factor in above if factor.free_symbols & region.unknowns] or above
    branches = []
    for factor in above:
        if (found := _roots(factor, region)) is None:
            return None
        branches += found
        region = replace(region, nonzero=(*region.nonzero, factor))
    return branches


def _roots(factor: Expr, region: Region) -> list[tuple[list[Expr], Region]] | None:
    def with_value(name: Expr, value: Expr, *nonzero: Expr) -> Region:
        return replace(region, solved={**region.solved, name: value}, nonzero=(*region.nonzero, *nonzero))

    names = sorted(factor.free_symbols & region.unknowns or factor.free_symbols, key=by_name)
    lines = [(name, terms) for name in reversed(names) if (terms := linear_in(factor, {name}))]
    if lines:
        name, terms = min(lines, key=lambda line: len(line[1][line[0]].free_symbols))
        slope, rest = terms[name], terms.get(None, sympy.S.Zero)
        flat = [([slope, rest], region)] if slope.free_symbols & set(names) else []
        return [([], with_value(name, -rest / slope, slope)), *flat]
    if factor.is_zero is False:
        return []
    if len(factor.free_symbols) == 1:
        return [([], with_value(names[0], root)) for root in real_roots(factor, names[0])]
    return None
