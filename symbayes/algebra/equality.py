"""Proving two formulas equal for every sample size, by bringing both to one form."""

from math import prod

import sympy

from symbayes.algebra.arithmetic import parts_of, product_of, raised_to, signed, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, at_index, moves, symbol, to_sympy, varies_with
from symbayes.algebra.cdf import Cdf, cdf
from symbayes.algebra.factoring import factored, factors, is_zero
from symbayes.algebra.forms import without_means
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import absolute, log_in_primes, log_of, power_of
from symbayes.algebra.signs import Fact, Facts, is_integer, sign
from symbayes.algebra.sums import rebuilt, total
from symbayes.syntax.tree import Node

_MOST_WRITTEN_OUT = 60


def provably_equal(first: Node | Expr, second: Node | Expr, facts: Facts) -> bool:
    """True only if the two, trees or SymPy expressions, agree wherever both are defined and the facts hold.

    False means that no proof was found, not that they differ.
    """
    a, b = (to_sympy(each) if isinstance(each, Node) else each for each in (first, second))
    if a == b or is_zero(without_means(a - b)):
        return True
    typed, (a, b) = (a, b), (canonical(a, facts), canonical(b, facts))
    if is_zero(a - b):
        return True
    side = sign(a, facts).side
    are_alike = side != 0 and side == sign(b, facts).side
    agree_in_sign = are_alike or any(_differ_in_roots(*pair, facts) for pair in (typed, (a, b)))
    if agree_in_sign and is_zero(canonical(a**2 - b**2, facts)):
        return True
    if not (are_alike and a.has(sympy.exp) and all(sign(side * each, facts).positive for each in (a, b))):
        return False
    return is_zero(canonical(log_of(factored(side * a), facts) - log_of(factored(side * b), facts), facts))


def _differ_in_roots(a: Expr, b: Expr, facts: Facts) -> bool:
    """Whether they are alike but for positive factors and square roots, and so have one sign."""
    own = [product_of(*(f for f in sympy.Mul.make_args(each) if not _is_root(f))) for each in (a, b)]
    return own != [a, b] and not is_zero(own[1]) and sign(factored(own[0] / own[1]), facts).nonnegative


def _is_root(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp.q == 2)


def canonical(expr: Expr, facts: Facts) -> Expr:
    """Sums multiplied out into sums of monomials, logarithms and powers split, and functions' arguments factored."""
    if not expr.args:
        return expr
    if isinstance(expr, Aggregate):
        return _statistic(expr, facts)
    expr = rebuilt(expr, lambda arg: canonical(arg, facts))
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer) or not expr.args:
        return expr
    if expr.is_Pow or isinstance(expr, sympy.exp):
        base = oriented(expr.base, facts)
        if not sign(base, facts).nonnegative:
            return power_of(base, expr.exp, facts)
        return product_of(*(power_of(base, term, facts) for term in sympy.Add.make_args(sympy.expand_mul(expr.exp))))
    if isinstance(expr, Cdf):
        return _standard_cdf(expr, facts)
    first = expr.args[0]
    match type(expr).__name__:
        case "log":
            found = log_of(oriented(first, facts), facts)
            return found.xreplace({each: log_in_primes(each.args[0]) for each in found.atoms(sympy.log)})
        case "sinh" | "cosh" | "tanh":
            return canonical(expr.rewrite(sympy.exp, deep=False), facts)
        case "Abs":
            return absolute(first, facts)
        case "factorial":
            return _gamma(first + 1)
        case "gamma":
            return _gamma(first)
        case "binomial" if sign(first + 1, facts).positive:
            return _gamma(first + 1) / (_gamma(expr.args[1] + 1) * _gamma(first - expr.args[1] + 1))
        case "Max" | "Min" if len(expr.args) == 2:
            gap = canonical(sympy.Abs(first - expr.args[1], evaluate=False), facts)
            return (first + expr.args[1] + (gap if isinstance(expr, sympy.Max) else -gap)) / 2
    return rebuilt(expr, factored) if isinstance(expr, sympy.Function) and not expr.is_Piecewise else expr


def _standard_cdf(function: Cdf, facts: Facts) -> Expr:
    """By a gamma law of rate 1, a beta law or a standard t, where the bound is known to allow it."""
    t, family = function.bound, function.law.written.name
    slots = function.slots
    is_count = is_integer(t, facts) and sign(t, facts).nonnegative

    def of_gamma(shape: Expr, z: Expr) -> Expr:
        return cdf("Gamma", factored(z), shape=factored(shape), rate=sympy.S.One)

    def of_beta(a: Expr, b: Expr, z: Expr) -> Expr:
        a, b = factored(a), factored(b)
        is_turned = sympy.default_sort_key((b, factored(1 - z))) < sympy.default_sort_key((a, factored(z)))
        return 1 - cdf("Beta", factored(1 - z), a=b, b=a) if is_turned else cdf("Beta", factored(z), a=a, b=b)

    match family, function.args[:-1]:
        case "Gamma", (shape, spread):
            return of_gamma(shape, t * spread if "rate" in slots else t / spread)
        case "ChiSquared", (df,):
            return of_gamma(df / 2, t / 2)
        case "InverseGamma", (shape, scale) if sign(t, facts).positive:
            return 1 - of_gamma(shape, scale / t)
        case "Poisson", (rate,) if is_count:
            return 1 - of_gamma(t + 1, rate)
        case "Beta", (a, b):
            return of_beta(a, b, t)
        case "F", (d1, d2) if sign(t, facts).nonnegative:
            return of_beta(d1 / 2, d2 / 2, d1 * t / (d1 * t + d2))
        case "Binomial", (m, p) if is_count and sign(m - t, facts).positive:
            return of_beta(m - t, t + 1, 1 - p)
        case "NegativeBinomial", (r, p) if is_count:
            return of_beta(r, t + 1, p)
        case "StudentT", (df, *_):
            return cdf(family, factored((t - slots.get("loc", 0)) / slots.get("scale", 1)), df=factored(df))
    return rebuilt(function, factored)


def canonical_in_sums(expr: Expr, facts: Facts) -> Expr:
    """As `canonical`, but a sum of stated size stays a sum and is not written out."""
    stated = {each.args[3] for each in expr.atoms(Aggregate) if each.args[3].is_Integer}
    sizes = {size: sympy.Dummy(integer=True, positive=True) for size in sorted(stated)}

    def in_symbols(part: Expr) -> Expr:
        if isinstance(part, Aggregate):
            return part.func(in_symbols(part.body), *part.args[1:3], sizes.get(part.args[3], part.args[3]))
        return rebuilt(part, in_symbols)

    return canonical(in_symbols(expr), facts).xreplace({letter: size for size, letter in sizes.items()})


def _statistic(over: Aggregate, facts: Facts) -> Expr:
    index, low, high = over.args[1:]
    if over.op in ("sum", "mean", "prod") and low.is_Integer and high.is_Integer and over.size <= _MOST_WRITTEN_OUT:
        terms = [canonical(at_index(over.body, index, sympy.Integer(k)), facts) for k in range(low, high + 1)]
        return product_of(*terms) if over.op == "prod" else sum_of(*terms) / (over.size if over.op == "mean" else 1)
    usual = symbol("i")
    if index != usual and not moves(over, usual):
        renamed = over.func(at_index(over.body, index, usual), usual, low, high)
        known = [fact for fact in facts.all if moves(fact.expr, index) and not moves(fact.expr, usual)]
        return _statistic(renamed, facts.plus(Fact(at_index(f.expr, index, usual), f.op) for f in known))
    body = canonical(over.body, facts)
    if over.op == "prod":
        return _product(body, over, facts)
    if over.op in ("sum", "mean"):
        whole = total(body, over, facts)
        if index != usual:  # inside another sum: its parts no longer hold the outer index
            inner = {each for each in whole.atoms(Aggregate) if each.index == index and not moves(each, usual)}
            whole = whole.xreplace({each: _statistic(each, facts) for each in inner})
        return whole if over.op == "sum" else whole / over.size
    return extreme_of(over.of(body), facts)


def extreme_of(over: Aggregate, facts: Facts) -> Expr:
    """A min, max or median with constants moved outside: max(c - 2x) is c - 2 min(x)."""
    parts = linear_parts(over.body, lambda atom: varies_with(atom, over.index), powers=False)
    shift = parts.pop(sympy.S.One, sympy.S.Zero)
    if not parts:
        return shift
    (core, scale), *others = parts.items()
    side = sign(scale, facts).side
    if others or not side:
        return over
    op = over.op if side == 1 else {"min": "max", "max": "min", "median": "median"}[over.op]
    return shift + scale * over.taking(op, core)


def _product(body: Expr, over: Aggregate, facts: Facts) -> Expr:
    parts = []
    for part in sympy.Mul.make_args(body):
        base, exponent = part.as_base_exp()
        if not moves(part, over.index):
            parts.append(canonical(part**over.size, facts))
        elif not moves(base, over.index) and sign(base, facts).nonnegative:
            parts.append(canonical(base ** total(exponent, over, facts), facts))
        elif sign(base, facts).nonnegative:
            parts.append(canonical(sympy.exp(over.taking("sum", exponent * sympy.log(base))), facts))
        else:
            parts.append(over.of(part))
    return product_of(*parts)


def oriented(expr: Expr, facts: Facts, whole: frozenset[Expr] = frozenset()) -> Expr:
    """Factored, with each bracket the positive way round where that is known."""
    scale, parts = factors(expr, whole)
    turned = [(factor, power, -1 if factor.is_Add and sign(factor, facts).side < 0 else 1) for factor, power in parts]
    turn = prod(side ** abs(power) for _, power, side in turned)
    return product_of(signed(turn, scale), *(raised_to(signed(side, factor), power) for factor, power, side in turned))


def gammas_cancelled(expr: Expr) -> Expr:
    """Γ(a + 2)/Γ(a) as (a + 1) a. A gamma function with no partner stays as it is."""
    kinds: dict[Expr, list[Expr]] = {}
    for each in parts_of(expr, sympy.gamma):
        shift, rest = each.args[0].as_coeff_Add()
        kinds.setdefault(rest + shift % 1, []).append(each)
    return expr.xreplace({each: _gamma(each.args[0]) for kind in kinds.values() if len(kind) > 1 for each in kind})


def _gamma(argument: Expr) -> Expr:
    """Γ(z + 2) as (z + 1) z Γ(z), so that gamma functions a whole number apart cancel."""
    shift, rest = sympy.expand_mul(argument).as_coeff_Add()
    whole = int(sympy.floor(shift)) if shift.is_Rational and rest != 0 and abs(shift) <= _MOST_WRITTEN_OUT else 0
    z = rest + shift - whole
    rising = product_of(*(z + k for k in range(whole))) / product_of(*(z + k for k in range(whole, 0)))
    return rising * sympy.gamma(z)
