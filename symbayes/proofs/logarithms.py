"""A sum of logarithms as a few terms w ln r, which is how Gibbs' and the log-sum inequality are seen."""

from collections.abc import Iterator

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Aggregate, Expr, moves
from symbayes.algebra.equality import canonical
from symbayes.algebra.factoring import factored
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.statistics import is_aggregate


def weighted_logarithms(expr: Expr, facts: Facts) -> Iterator[tuple[Expr, Expr]]:
    """Each w and r. Where the formula sums over a sample, they are those of one term of that sum.

    The weights of a mixture are kept apart, with 1 as λ + (1 − λ), which shows convexity.
    """
    logs: dict[Expr, dict[Expr, Expr]] = {}  # for each monomial, the factor of each logarithm
    whole = canonical(expr, facts)
    held = {each: sympy.Dummy() for each in whole.atoms(sympy.log, Aggregate)}
    back = {letter: each for each, letter in held.items()}
    form, mixing = sympy.expand(whole.xreplace(held)), dict[Expr, Expr]()
    for share in sorted(form.free_symbols - back.keys(), key=str):
        if sign(share, facts).nonnegative and sign(1 - share, facts).nonnegative and _is_share(whole, form, share):
            mixing |= {share: share, (rest := sympy.Dummy()): 1 - share}
            form = sympy.expand(share * form.xreplace({share: 1}) + rest * form.xreplace({share: 0}))
    for term in (each.xreplace(back) for each in sympy.Add.make_args(form)):
        sums = [each for each in sympy.Mul.make_args(term) if is_aggregate(each, "sum")]
        parts = sympy.Mul.make_args(term / sums[0] * sums[0].body if sums else term)
        match [each for each in parts if isinstance(each, sympy.log)]:
            case [log]:
                own = [e for e in parts if e != log and (moves(e, sums[0].index) if sums else not e.is_number)]
                own += [e for e in parts if sums and e in mixing]
                factors = logs.setdefault(product_of(*own).xreplace(mixing), {})
                factors[log] = factors.get(log, 0) + product_of(*parts) / product_of(log, *own)
    for monomial, factors in logs.items():
        unit = factored(next(iter(factors.values())))
        unit = unit if sign(unit * monomial, facts).nonnegative else -unit
        powers = {log.args[0]: factored(each / unit) for log, each in factors.items()} if unit != 0 else {}
        if powers and all(each.is_Rational for each in powers.values()):
            yield unit * monomial, product_of(*(base**power for base, power in powers.items()))


def _is_share(whole: Expr, form: Expr, letter: Expr) -> bool:
    """Whether it is inside a logarithm of a sum, and linear outside."""
    is_linear = form.is_polynomial(letter) and not form.diff(letter).has(letter)
    return is_linear and any(each.args[0].is_Add and each.has(letter) for each in whole.atoms(sympy.log))
