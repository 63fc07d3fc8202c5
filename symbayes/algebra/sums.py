"""Sums over a sample of symbolic size, taken apart by linearity into statistics."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

import sympy

from symbayes.algebra.arithmetic import applied, opposite_of, parts_of, product_of, raised_to, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, Opaque, moves, symbols_of, unfolded, varies_with
from symbayes.algebra.forms import split_off
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import absolute, by_indicators, log_of, power_of
from symbayes.algebra.signs import Facts, sign
from symbayes.syntax.tree import Indexed


def total(body: Expr, over: Aggregate, facts: Facts, powers: bool = True) -> Expr:
    """Σ body over the indices of `over`, with every constant outside. Squares stay whole unless `powers`."""
    terms = []
    for core, coefficient in linear_parts(body, lambda atom: varies_with(atom, over.index), powers).items():
        fixed, moving = _apart(core, over.index, facts)
        terms.append(
            product_of(product_of(coefficient, fixed), over.size if moving == 1 else over.taking("sum", moving))
        )
    return sum_of(*terms)


def centred_total(over: Aggregate, facts: Facts) -> Expr:
    """A sum multiplied out, in deviations u - ū wherever its body holds the mean ū: Σ(t - t̄)(y - ȳ) stays whole."""
    body, index = over.body, over.index
    means = {each.body: each for each in _outer(body) if each.op == "mean" and each.args[1:] == over.args[1:]}
    if not means:
        return total(body, over, facts)
    deviations = {element: sympy.Dummy(real=True) for element in means}

    def shifted(part: Expr) -> Expr:
        fixed, moving = split_off(part, index)
        if moving in means:
            return fixed * (deviations[moving] + means[moving])
        return rebuilt(part, shifted) if moving != 1 and not isinstance(part, Aggregate) else part

    back = {deviations[element]: element - mean for element, mean in means.items()}
    terms = []
    for core, coefficient in linear_parts(shifted(body), lambda atom: atom in back or varies_with(atom, index)).items():
        if any(
            symbols_of(part) & back.keys() and part.as_base_exp()[0] not in back for part in sympy.Mul.make_args(core)
        ):
            return total(body, over, facts)
        if core not in back:  # deviations sum to zero
            terms.append(coefficient * (over.size if core == 1 else over.of(core.xreplace(back))))
    return sum_of(*terms)


def normal_form(expr: Expr, unknowns: Collection[Expr], facts: Facts) -> dict[Expr, Expr]:
    """A log-likelihood as {function of the unknowns: its coefficient in the data}; the constant has the key 1.

    Logarithms are split and sums taken apart. A square such as Σ(x - μ)² stays whole, so that its sign stays plain.
    """
    unknown = frozenset(unknowns).__contains__

    def opened(part: Expr) -> Expr:
        if not any(map(unknown, symbols_of(part))):
            return part
        if isinstance(part, Aggregate) and part.op in ("sum", "mean"):
            whole = _separated(opened(part.body), part, unknown, facts)
            return whole if part.op == "sum" else whole / part.size
        if isinstance(part, sympy.log):
            return log_of(opened(part.args[0]), facts)
        if part.is_Piecewise and _may_be_counted(part, unknown, facts):
            return by_indicators(part, opened)
        if isinstance(part, sympy.Abs):
            return absolute(part.args[0], facts)
        if part.is_Pow and part.exp == 2 and part.base.is_Add:
            return raised_to(collected(rebuilt(part.base, opened), unknown), 2)
        if part.is_Pow and not part.exp.is_Integer:
            return power_of(opened(part.base), part.exp, facts)
        return rebuilt(part, opened) if part.is_Add or part.is_Mul or part.is_Pow else part

    return linear_parts(opened(expr), unknown, powers=False)


def _may_be_counted(choice: Expr, unknown: Callable[[Expr], bool], facts: Facts) -> bool:
    """Whether the data alone pick its cases, and each piece is defined also in the rows that take another."""
    tested = [atom for _, case in choice.args for atom in symbols_of(case)]
    if any(map(unknown, tested)) or not any(isinstance(atom, Opaque) for atom in tested):
        return False
    parts = [each for piece, _ in choice.args for each in parts_of(piece, sympy.Function, sympy.Pow)]
    return all(
        type(each) is sympy.exp
        or (each.is_Pow and each.exp.is_Integer and each.exp > 0)
        or ((each.is_Pow or type(each) is sympy.log) and sign(each.args[0], facts).positive)
        for each in parts
    )


def collected(expr: Expr, unknown: Callable[[Expr], bool]) -> Expr:
    """Each bracket of a product by functions of the unknowns: T - (T + H) θ."""
    parts = []
    for part in sympy.Mul.make_args(expr):
        if part.is_Add and any(map(unknown, symbols_of(part))):
            terms = linear_parts(part, unknown, powers=False).items()
            part = sum_of(*(value if core == 1 else product_of(*upright(value), core) for core, value in terms))
        parts.append(part)
    return product_of(*parts)


def upright(expr: Expr) -> tuple[Expr, Expr]:
    """A number, and a bracket the way round that people write it: x - μ and not μ - x, n + b and not -n - b."""
    if not expr.is_Add:
        return sympy.S.One, expr
    scale, bracket = expr.primitive()
    terms = [term.as_coeff_Mul() for term in bracket.args]
    elements = [number for number, rest in terms if isinstance(rest, Opaque) and isinstance(rest.node, Indexed)]
    positive = any(number > 0 for number, rest in terms if rest == 1) or any(number > 0 for number in elements)
    minuses = sum(bool(number < 0) for number, _ in terms)
    if minuses == len(terms) or (not positive if elements else minuses > 2):
        return -scale, opposite_of(bracket)
    return scale, bracket


def joined(form: dict[Expr, Expr]) -> Expr:
    return sum_of(*(product_of(coefficient, core) for core, coefficient in form.items()))


def rebuilt(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """`expr` with `change` applied to each argument."""
    args = tuple(map(change, expr.args))
    return expr if args == expr.args else unfolded(applied(expr.func, args))


def outside_sums(expr: Expr, replacements: Mapping[Any, Expr]) -> Expr:
    """`xreplace` that leaves the insides of aggregates alone."""
    if expr in replacements:
        return replacements[expr]
    if isinstance(expr, Aggregate) or not (replacements and expr.args):
        return expr
    return rebuilt(expr, lambda arg: outside_sums(arg, replacements))


def statistics_in(expr: Expr) -> list[Aggregate]:
    """The aggregates that are inside no other, each once."""
    return list(_outer(expr))


@lru_cache(maxsize=4096)
def _outer(expr: Expr) -> tuple[Aggregate, ...]:
    if isinstance(expr, Aggregate):
        return (expr,)
    return tuple({each: None for arg in expr.args for each in _outer(arg)})


def _separated(body: Expr, over: Aggregate, unknown: Callable[[Expr], bool], facts: Facts) -> Expr:
    terms = []
    for core, weight in linear_parts(body, unknown, powers=False).items():
        fixed, moving = _apart(core, over.index, facts)
        if moving == 1:
            terms.append(product_of(fixed, total(weight, over, facts, powers=False)))
        else:
            scale, varying = split_off(weight, over.index)
            terms.append(product_of(product_of(fixed, scale), over.taking("sum", product_of(varying, moving))))
    return sum_of(*terms)


def _apart(core: Expr, index: Expr, facts: Facts) -> tuple[Expr, Expr]:
    """Like `split_off`, but it also parts (x/s)^k and exp(a + b x)."""
    parts = []
    for part in sympy.Mul.make_args(core):
        if moves(part, index) and (isinstance(part, sympy.exp) or part.is_Pow):
            base, exponent = part.base, part.exp
            if not moves(base, index):
                terms = linear_parts(exponent, lambda atom: varies_with(atom, index), powers=False)
                if 1 in terms:
                    part = product_of(raised_to(base, terms.pop(sympy.S.One)), raised_to(base, joined(terms)))
            elif base.is_Mul:
                part = power_of(base, exponent, facts)
        parts.append(part)
    return split_off(product_of(*parts), index)
