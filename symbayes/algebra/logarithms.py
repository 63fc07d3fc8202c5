"""Logarithms of products as sums, and powers of products as products, wherever the signs allow it."""

from collections.abc import Callable
from functools import lru_cache

import sympy

from symbayes.algebra.arithmetic import opposite_of, parts_of, product_of, raised_to, sum_of, unevaluated
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.factoring import factors
from symbayes.algebra.lemmas import are_exclusive
from symbayes.algebra.signs import Facts, sign

_LARGEST_FACTORED = 10**12


def log_of(expr: Expr, facts: Facts) -> Expr:
    """The logarithm of a positive expression, in as many terms as its factors' signs allow. Π becomes Σ."""
    if isinstance(expr, sympy.exp):
        return expr.exp
    if isinstance(expr, Aggregate) and expr.op == "prod" and sign(expr.body, facts).nonnegative:
        body = log_of(expr.body, facts)
        return expr.taking("sum", body) if body != 0 else body
    if expr.is_Rational and expr.q > 1 and expr.p > 0:
        return _log(sympy.Integer(expr.p)) - _log(sympy.Integer(expr.q))
    if isinstance(expr, sympy.Abs) and (side := sign(expr.args[0], facts).side):
        return log_of(side * expr.args[0], facts)
    if expr.is_Mul:
        return _log_of_product(_with_roots_whole(expr.args), facts)
    if expr.is_Pow:
        return _log_of_power(expr.base, expr.exp, facts)
    if expr.is_Add and sum(bool(parts_of(term, sympy.exp)) for term in expr.args) < 2:  # a mixture stays whole
        scale, found = factors(expr)
        parts = [raised_to(factor, power) for factor, power in found]
        if scale and (len(found) > 1 or abs(scale) != 1 or not parts or not parts[0].is_Add):
            brackets = [factor for factor, _ in found if factor.is_Add]
            if sum(map(size, brackets)) <= size(expr):
                return _log_of_product((scale, *parts), facts)
    if expr.is_Piecewise and all(piece != 0 for each in expr.atoms(sympy.Piecewise) for piece, _ in each.args):
        return by_indicators(expr, lambda piece: log_of(piece, facts))
    return _log(expr)


def _log(expr: Expr) -> Expr:
    return sympy.log(expr) if expr is sympy.S.One or expr is sympy.E else unevaluated(sympy.log, expr)


def log_in_primes(number: Expr) -> Expr:
    """ln 12 as 2 ln 2 + ln 3, so that equal sums look the same. Any other logarithm stays as it is."""
    if not (number.is_Rational and number > 0 and number.p * number.q < _LARGEST_FACTORED):
        return _log(number)
    return sum_of(*(power * _log(sympy.Integer(prime)) for prime, power in sympy.factorrat(number).items()))


def _with_roots_whole(parts: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """√2/4 as one power of 2, so that its logarithm is one term."""
    scale, *rest = parts
    for place, part in enumerate(rest if scale.is_Rational and scale.q > 1 else ()):
        if part.is_Pow and part.base.is_Integer and part.base > 1 and part.exp.is_Rational:
            times = sympy.multiplicity(part.base, scale.q)
            scale, rest[place] = scale * part.base**times, sympy.Pow(part.base, part.exp - times, evaluate=False)
    return (scale, *rest)


def _log_of_product(parts: tuple[Expr, ...], facts: Facts) -> Expr:
    terms, undecided, turn = [], [], 1
    for part in parts:
        if side := sign(part, facts).side:
            terms.append(log_of(part, facts) if side == 1 else _log_of_opposite(part, facts))
            turn *= side
        else:
            undecided.append(part)
    if len(undecided) == 1:
        terms.append(log_of(undecided[0], facts) if turn == 1 else _log_of_opposite(undecided[0], facts))
    elif undecided or turn == -1:
        terms.append(_log(turn * product_of(*undecided)))
    return sum_of(*terms)


def _log_of_opposite(part: Expr, facts: Facts) -> Expr:
    if part.is_Pow and part.exp.is_Integer and part.exp % 2:
        return part.exp * _log_of_opposite(part.base, facts)
    return log_of(opposite_of(part), facts) if part.is_Add or part.is_Rational else _log(-part)


def _log_of_power(base: Expr, exponent: Expr, facts: Facts) -> Expr:
    side = sign(base, facts).side
    even = exponent.is_Integer and exponent % 2 == 0
    if side == 1 or (exponent.is_Rational and not even):
        return product_of(exponent, log_of(base, facts))
    if even:
        return exponent * _log_of_opposite(base, facts) if side else exponent / 2 * _log(base**2)
    return _log(base**exponent)


def by_indicators(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Each piece, changed, times the indicator of its case, so that a sum over a sample counts the cases."""
    terms, left = [], sympy.S.One
    cases = expr.args
    while (rest := cases[-1].expr).is_Piecewise and all(are_exclusive(c, rest.args[0].cond) for _, c in cases[:-1]):
        cases = (*cases[:-1], *rest.args)
    for place, (piece, own) in enumerate(cases[:-1]):
        rivals = (case for _, case in cases[:place] if not are_exclusive(case, own))
        chosen = sympy.Piecewise(*((0, case) for case in rivals), (1, own), (0, True))
        terms.append(chosen * change(piece))
        left -= chosen
    return sum_of(*terms, left * change(cases[-1].expr))


def power_of(base: Expr, exponent: Expr, facts: Facts) -> Expr:
    """`base^exponent`, with each factor of the base that is not negative raised by itself."""
    if exponent.is_Integer:
        return raised_to(base, exponent)
    raised, rest = [], []
    for part in sympy.Mul.make_args(base):
        inner, power = part.as_base_exp()
        whole = product_of(power, exponent)
        if sign(inner, facts).nonnegative:
            raised.append(power_of(inner, whole, facts) if inner.is_Mul else raised_to(inner, whole))
        elif inner.is_Add and power.is_Integer and sign(inner, facts).nonpositive:
            raised.append(raised_to(opposite_of(inner), whole))
            rest.append(sympy.S.NegativeOne**power)
        else:
            rest.append(part)
    return product_of(*raised, *([raised_to(product_of(*rest), exponent)] if rest else []))


@lru_cache(maxsize=4096)
def size(expr: Expr) -> int:
    """How much there is to read: the symbols, numbers and functions, with a mean or a sum as one more."""
    if isinstance(expr, Aggregate):
        return size(expr.body) + 1
    if not expr.args:
        return int(expr != -1)
    return sum(map(size, expr.args)) + (not (expr.is_Add or expr.is_Mul or expr.is_Pow))


def absolute(expr: Expr, facts: Facts) -> Expr:
    """|expr|, with bars only round the factors whose sign is not known."""
    scale, found = factors(expr)
    parts = []
    for factor, power in found:
        side = sign(factor, facts).side
        plain = -factor if factor.could_extract_minus_sign() else factor
        parts.append((side * factor if side else sympy.Abs(plain, evaluate=False) if power % 2 else factor) ** power)
    return product_of(abs(scale), *parts)
