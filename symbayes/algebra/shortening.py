"""Equal forms that factoring undoes, and that books prefer: (1 - c/t)^n, 1 - e^(-λx), 1 - x² and a soft threshold.

They are for a reader. The calculus works better on the factored forms.
"""

from itertools import combinations, permutations

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.equality import canonical_in_sums
from symbayes.algebra.factoring import factored
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.sums import rebuilt


def shortened(expr: Expr, facts: Facts) -> Expr:
    if isinstance(expr, Aggregate) or not expr.args or expr.is_number:
        return expr
    if expr.is_Piecewise:
        cases = ((shortened(value, facts.in_case(case)), case) for value, case in expr.args)
        return sympy.Piecewise(*cases, evaluate=False)
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        expr = rebuilt(expr, lambda arg: shortened(arg, facts))
    if expr.is_Mul:
        expr = _with_decay_inside(expr)
        for change in (_in_means, _upright, _with_brackets_multiplied, _with_ratios):
            expr = change(expr, facts) if expr.is_Mul else expr
    return _over_one_denominator(_with_complement(expr)) if expr.is_Add else expr


def _with_decay_inside(product: Expr) -> Expr:
    """(e^x - 1)^n e^(-nx) as (1 - e^(-x))^n: a bracket is divided by the growing exponential that leads it."""
    outside = [each for each in product.args if isinstance(each, sympy.exp)]
    for factor in product.args if outside else ():
        bracket, power = factor.as_base_exp()
        terms = sympy.Add.make_args(bracket)
        if not bracket.is_Add or not (growths := [each for term in terms for each in _exponentials(term)]):
            continue
        exponent, forms = sum_of(*(each.exp for each in outside)), []
        for rate in (*([-exponent] * (power == 1)), *(each.exp for each in growths)):
            inside = sum_of(*(_times_exp(term, -rate) for term in terms))
            forms.append(inside**power * _times_exp(sympy.S.One, exponent + power * rate))
        if power == 1 and terms[2:] and (whole := sympy.exp(-exponent)) in terms:
            forms.insert(0, 1 - product_of(whole - bracket, *outside))
        best = min(forms, key=size)
        if size(best) <= size(product_of(factor, *outside)) and _is_decay(exponent):
            return product_of(best, *(each for each in product.args if each not in (factor, *outside)))
    return product


def _is_decay(exponent: Expr) -> bool:
    return all(term.as_coeff_Mul()[0].is_negative for term in sympy.Add.make_args(sympy.expand_mul(exponent)))


def _exponentials(term: Expr) -> list[Expr]:
    return [each for each in sympy.Mul.make_args(term) if isinstance(each, sympy.exp)]


def _times_exp(term: Expr, exponent: Expr) -> Expr:
    own = _exponentials(term)
    rest = (each for each in sympy.Mul.make_args(term) if each not in own)
    return product_of(*rest, sympy.exp(factored(sympy.expand_mul(sum_of(exponent, *(each.exp for each in own))))))


def _with_brackets_multiplied(product: Expr, facts: Facts) -> Expr:
    """(x + 1)(1 - x) as 1 - x², and then (y³ - 1)/y³ as 1 - 1/y³."""
    brackets = [each for each in product.args if each.as_base_exp()[0].is_Add and not each.has(Aggregate)]
    for first, second in combinations(brackets, 2):
        (one, power), (other, same) = first.as_base_exp(), second.as_base_exp()
        are_real = power.is_Integer or (sign(one, facts).nonnegative and sign(other, facts).nonnegative)
        if power == same and are_real and _is_one_and_a_term(both := sympy.expand_mul(one * other)):
            product = product_of(both**power, *(each for each in product.args if each not in (first, second)))
            break
    for bracket, factor in permutations(sympy.Mul.make_args(product), 2):
        is_below = factor.is_Pow and factor.exp != -1 and bracket.is_Add and len(bracket.args) == 2
        if is_below and any(term * factor in (1, -1) for term in bracket.args):
            inside = sum_of(*(shortened(term * factor, facts) for term in bracket.args))
            return product_of(inside, *(each for each in product.args if each not in (bracket, factor)))
    return product


def _is_one_and_a_term(total: Expr) -> bool:
    return bool(total.is_Add and len(total.args) == 2 and total.as_coeff_Add()[0] in (1, -1))


def _in_means(product: Expr, facts: Facts) -> Expr:
    """Σx/n as x̄, where no bracket holds the sum too."""
    powers = product.as_powers_dict()
    for total, power in powers.items():
        if isinstance(total, Aggregate) and total.op == "sum" and total.body.is_Symbol and power.is_Integer:
            rest = product / total**power * total.size**power
            if power > 0 and powers.get(total.size, 0) == -power and not rest.has(total):
                return rest * total.taking("mean", total.body) ** power
    return product


def _upright(product: Expr, facts: Facts) -> Expr:
    """-m p (p - 1) as m p (1 - p): a leading minus goes into a bracket that is not known to be positive."""
    for factor in product.args if product.as_coeff_Mul()[0].is_negative else ():
        base, power = factor.as_base_exp()
        has_minus = base.is_Add and any(term.as_coeff_Mul()[0].is_negative for term in base.args)
        if has_minus and power in (1, -1) and not sign(base, facts).nonnegative:
            return product_of(-1, (-base) ** power, *(each for each in product.args if each != factor))
    return product


def _with_ratios(product: Expr, facts: Facts) -> Expr:
    """(t - c)^n/t^n as (1 - c/t)^n, where t is positive."""
    powers = [each for each in product.args if each.is_Pow and not each.exp.is_Rational]
    for top, bottom in permutations(powers, 2):
        if top.exp + bottom.exp == 0 and _leads_with_plus(top.exp) and sign(bottom.base, facts).positive:
            ratio, terms = top.base / bottom.base, sympy.Add.make_args(top.base)
            if len(terms) == 2 and bottom.base in terms:
                ratio = sum_of(*(term / bottom.base for term in terms))
            rest = (each for each in product.args if each not in (top, bottom))
            return product_of(sympy.Pow(ratio, top.exp, evaluate=False), *rest)
    return product


def _leads_with_plus(exponent: Expr) -> bool:
    terms = sympy.Add.make_args(exponent.as_coeff_Add()[1])
    return not any(term.as_coeff_Mul()[0].is_negative for term in terms)


def _with_complement(total: Expr) -> Expr:
    """p e^t - e^t + 1 as 1 - (1 - p) e^t."""
    for plus, minus in permutations(total.args if len(total.args) == 3 and 1 in total.args else (), 2):
        if isinstance(-minus, sympy.exp) and (chance := plus / -minus).is_Symbol:
            return 1 + product_of(1 - chance, minus)
    return total


def _over_one_denominator(total: Expr) -> Expr:
    """1/λ - e^(-λ)/λ as (1 - e^(-λ))/λ."""
    first, *others = (sympy.Mul.make_args(term) for term in sympy.Add.make_args(total))
    below = (each for each in first if each.is_Pow and each.exp.is_negative and not each.is_number)
    shared = product_of(*(each for each in below if all(each in term for term in others)))
    return total if shared == 1 or not others else shared * sum_of(*(term / shared for term in total.args))


def with_soft_thresholds(expr: Expr, facts: Facts) -> Expr:
    """max(a - λ, 0) + min(a + λ, 0) as sign(a) max(|a| - λ, 0), where λ is not negative."""
    clamped = [each for each in sympy.Add.make_args(expr) if isinstance(each, sympy.Max | sympy.Min)]
    for upper, lower in permutations((each for each in clamped if len(each.args) == 2 and 0 in each.args), 2):
        above, below = sum_of(*upper.args), sum_of(*lower.args)
        middle, reach = (factored(canonical_in_sums(each / 2, facts)) for each in (above + below, below - above))
        if isinstance(upper, sympy.Max) and isinstance(lower, sympy.Min) and sign(reach, facts).nonnegative:
            middle = _in_means(middle, facts) if middle.is_Mul else middle
            shrunk = sympy.Max(sympy.Abs(middle, evaluate=False) - reach, 0, evaluate=False)
            return expr - upper - lower + sympy.sign(middle, evaluate=False) * shrunk
    return expr
