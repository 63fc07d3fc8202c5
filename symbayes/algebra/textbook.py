"""Formulas as a textbook prints them: x̄ for Σx/n, S_ty for Σ(t - t̄)(y - ȳ), and brackets the positive way round."""

from collections.abc import Sequence

import sympy

from symbayes.algebra.arithmetic import (
    difference_of,
    has_minus,
    opposite_of,
    product_of,
    quotient_of,
    raised_to,
    signed,
    sum_of,
    unevaluated,
)
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Aggregate, Expr, Opaque, opaque
from symbayes.algebra.equality import oriented
from symbayes.algebra.factoring import factors, squares_in
from symbayes.algebra.forms import without_means
from symbayes.algebra.logarithms import size
from symbayes.algebra.shortening import shortened
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sums import outside_sums, rebuilt, statistics_in
from symbayes.syntax import tree
from symbayes.syntax.tree import Alias, Name, Node
from symbayes.syntax.walk import walk


def textbook(expr: Expr, facts: Facts, order: Sequence[str] = ()) -> Node:
    """The tree of `expr` at its tidiest, with centred sums of products under their usual names."""
    return from_sympy(abbreviated(shortened(tidy(expr, facts), facts), order), order)


def tidy(expr: Expr, facts: Facts, keep: bool = True) -> Expr:
    """The shortest of a few equal forms: factored, in sums or in means, or, if `keep`, as given."""
    expr = _insides_tidied(expr, facts)
    if not expr.args or isinstance(expr, Aggregate):
        return expr
    in_sums = without_means(expr)
    forms = [as_fraction(in_sums, facts, whole) for whole in dict.fromkeys((frozenset[Expr](), squares_in(in_sums)))]
    best = min(forms, key=size)
    sums = [each for each in statistics_in(best) if each.op == "sum"]
    sizes = {each.size for each in sums}
    if any(each.body.is_Symbol for each in sums) and (_shows(best, sizes) or any(each.is_number for each in sizes)):
        # Only a sample's own mean has a short spelling; other sums may follow it, for the sake of a like form.
        means = {each: product_of(each.size, each.taking("mean", each.body)) for each in sums}
        own = {each: mean for each, mean in means.items() if each.body.is_Symbol}
        for chosen in (own, means) if own != means else (own,):
            form = as_fraction(outside_sums(best, chosen), facts, squares_in(best))
            forms.insert(0 if chosen is own and not _shows(form, sizes) else len(forms), form)
    return min(
        [*forms, *(each for each in map(_divided, forms) if each is not None), *([expr] if keep else [])], key=size
    )


def _shows(expr: Expr, wanted: set[Expr]) -> bool:
    """Whether one of these stands in the formula, outside its sums."""
    return expr in wanted or (not isinstance(expr, Aggregate) and any(_shows(arg, wanted) for arg in expr.args))


def _divided(expr: Expr) -> Expr | None:
    """(N - k)/N as 1 - k/N."""
    parts = sympy.Mul.make_args(expr)
    brackets = [part for part in parts if part.as_base_exp()[0].is_Add]
    if len(brackets) != 1 or not brackets[0].is_Add or not any(part.is_Pow and part.exp == -1 for part in parts):
        return None
    rest = product_of(*(part for part in parts if part not in brackets))
    if {1, -1} & {*brackets[0].args} and rest.as_numer_denom()[0].as_coeff_Mul()[1].is_Symbol:  # as r (1 - p)/p is
        return None
    return sum_of(*(product_of(term, rest) for term in brackets[0].args))


def _insides_tidied(expr: Expr, facts: Facts) -> Expr:
    if isinstance(expr, Aggregate) or expr.is_Piecewise or not expr.args:
        return expr
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return rebuilt(expr, lambda arg: _insides_tidied(arg, facts))
    if isinstance(expr, sympy.Max | sympy.Min):
        return expr.func(*(tidy(arg, facts) for arg in expr.args), evaluate=False)
    return rebuilt(expr, lambda arg: tidy(arg, facts))


def as_fraction(expr: Expr, facts: Facts, whole: frozenset[Expr]) -> Expr:
    """Factored, over one denominator, with a leading minus moved into a bracket that can take it."""
    scale, rest = oriented(expr, facts, whole).as_coeff_Mul()
    parts = list(sympy.Mul.make_args(rest))
    for place, part in enumerate(parts):
        base, power = part.as_base_exp()
        if base.is_Add and power.is_Integer and not sign(base, facts).side:
            minuses = sum(map(has_minus, base.args))
            if (scale < 0 and power % 2 and minuses) or (power != 1 and 2 * minuses > len(base.args)):
                parts[place], scale = raised_to(opposite_of(base), power), scale * (-1) ** (power % 2)
    return product_of(scale, *parts)


def abbreviated(expr: Expr, order: Sequence[str] = ()) -> Expr:
    """Names Σ(t - t̄)(y - ȳ) S_ty and, beside such a sum, Σ(t - t̄)² S_tt; writes Σ log x - n log c as Σ log(x/c)."""
    if not (statistics := _statistics(expr)):
        return expr
    found = {each: pair for each in statistics if (pair := _centred_pair(each))}
    if any(first != second for first, second in found.values()):
        expr = expr.xreplace({each: centred_name(each, order) for each in found})
    return _gathered(expr) if any(isinstance(each.body, sympy.log) for each in statistics) else expr


def sums_last(root: Node) -> Node:
    """Σ(x - x̄)²/n as (1/n) Σ(x - x̄)², in a formula or in each of its terms."""
    match root:
        case tree.Add() | tree.Neg():
            return root.map(sums_last)
        case tree.Div(tree.Reduction("sum", body) as over, bottom) if not isinstance(body, tree.Indexed):
            if not any(isinstance(part, tree.Reduction | tree.Add | Alias) for part in walk(bottom)):
                return tree.Div(tree.ONE, bottom) * over
    return root


def _statistics(expr: Expr) -> list[Aggregate]:
    return [inner for each in statistics_in(expr) for inner in (each, *_statistics(each.body))]


def _gathered(expr: Expr) -> Expr:
    if expr.is_Add and len(expr.args) == 2:
        for first, second in (expr.args, expr.args[::-1]):
            turn, over = first.as_coeff_Mul()
            of_logs = isinstance(over, Aggregate) and over.op == "sum" and isinstance(over.body, sympy.log)
            each = quotient_of(signed(-turn, second), over.size) if of_logs and abs(turn) == 1 else None
            if isinstance(each, sympy.log):
                return over.of(unevaluated(sympy.log, raised_to(quotient_of(over.body.args[0], each.args[0]), turn)))
    return expr if isinstance(expr, Aggregate) or not statistics_in(expr) else rebuilt(expr, _gathered)


def centred_name(statistic: Aggregate, order: Sequence[str]) -> Expr:
    """The symbol S_ty for a centred sum of products, or the statistic itself if it is not one."""
    if not (pair := _centred_pair(statistic)):
        return statistic
    places = {name: place for place, name in enumerate(order)}
    letters = sorted(pair, key=lambda name: (name == next(iter(order), None), places.get(name, 0), name))
    name = "S_" + "".join(letters)
    return statistic if name in places else opaque(Alias(Name(name), from_sympy(statistic, letters)))


def _centred_pair(statistic: Aggregate) -> tuple[str, str] | None:
    body = statistic.body
    brackets = (body.base,) * 2 if body.is_Pow and body.exp == 2 else sympy.Mul.make_args(body)
    found = [
        element.node.base
        for bracket in brackets
        for element in bracket.args
        if isinstance(element, Opaque)
        and isinstance(element.node, tree.Indexed)
        and bracket == difference_of(element, statistic.taking("mean", element))
    ]
    return (found[0], found[1]) if statistic.op == "sum" and len(brackets) == len(found) == 2 else None


def relation_of(fact: Fact, facts: Facts, order: Sequence[str] = ()) -> Node:
    """`T + a - 1 >= 0` as `T + a >= 1`, and `n - Σx > 0` as `x̄ < 1`."""
    if fact.op == "integer":
        return tree.equal(tree.call("mod", from_sympy(fact.expr, order), 1), 0)
    expr, op = fact.expr, fact.op
    sums = [each for each in statistics_in(expr) if each.op == "sum" and each.body.is_Symbol]
    if expr.is_Add and sums:
        scale, parts = factors(
            outside_sums(expr, {each: product_of(each.size, each.taking("mean", each.body)) for each in sums})
        )
        rest = [raised_to(factor, power) for factor, power in parts if not sign(factor, facts).positive]
        expr = min(product_of(scale, *rest), expr, key=size)
    terms = sympy.Add.make_args(abbreviated(expr, order))
    left = sum_of(*(term for term in terms if not has_minus(term) and not term.is_Rational))
    right = difference_of(left, sum_of(*terms))
    if left == 0:
        constant, rest = right.as_coeff_Add()
        left, right, op = rest, -constant, op.replace(">", "<")
    if right.is_Rational and (scale := left.as_coeff_Mul()[0]) > 0:
        left, right = quotient_of(left, scale), right / scale
    return tree.relation(from_sympy(left, order), op, from_sympy(right, order))
