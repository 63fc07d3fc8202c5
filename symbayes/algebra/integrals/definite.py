"""Integrals and series: split at kinks, then bring each piece to a standard shape."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from typing import NoReturn

import sympy
from sympy import oo

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, piecewise, settled, symbol, symbols_of
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals.incomplete import incomplete_integrals, of_cdf, recentred
from symbayes.algebra.integrals.kernel import ONE, ZERO, Kernel, kernel_of, merged
from symbayes.algebra.integrals.kinks import Kink, comparisons_in, first_kink
from symbayes.algebra.integrals.last_resort import rational_integral, rational_series, refuse_growth, refuse_heavy_ends
from symbayes.algebra.integrals.shapes import is_count, standard_integral
from symbayes.algebra.integrals.substitutions import substitutions
from symbayes.algebra.integrals.terms import MOST_TERMS, as_gammas, standard_series
from symbayes.algebra.integrals.tidying import cancel_gammas
from symbayes.algebra.integrals.waves import with_waves
from symbayes.algebra.integrals.worked import Diverges, Standard, Unworkable, Worked, fact_of, given, total
from symbayes.algebra.signs import Fact, Facts, holds, is_integer, sign
from symbayes.algebra.sums import outside_sums, statistics_in

# Facts about the caller's own variable must not follow it through a substitution, so the work is done in this one.
_U = symbol("_u")
_MOST_SUBSTITUTIONS = 4
_FEW_TERMS = 3
_Method = Callable[[Expr, Expr, Expr, Facts], Worked]


def integral(body: Expr, x: Expr, low: Expr, high: Expr, facts: Facts) -> Worked:
    """The integral from `low` up to `high`, which is not below it. Raises Diverges or Unworkable."""
    return _by_cases(_integral, cancel_gammas(_in_own_variable(body, x)), sympy.S(low), sympy.S(high), facts)


def series(body: Expr, k: Expr, low: Expr, high: Expr, facts: Facts) -> Worked:
    """The sum over the integers from `low` up to `high`. Raises Diverges or Unworkable."""
    body, low, high = _in_own_variable(body, k), sympy.S(low), sympy.S(high)
    try:
        return _by_cases(_series, body, low, high, facts)
    except Unworkable:
        if found := _whichever_ends(body, low, high, facts):
            return found
        raise


def _whichever_ends(body: Expr, low: Expr, high: Expr, facts: Facts) -> Worked | None:
    """A sum from a maximum or to a minimum, where its value is the same whichever argument that is."""
    lows, highs = (end.args if isinstance(end, kind) else (end,) for end, kind in ((low, sympy.Max), (high, sympy.Min)))
    if not (lows[1:] or highs[1:]):
        return None
    parts = []
    for first, last in product(lows, highs):
        gaps = (*(first - each for each in lows), *(each - last for each in highs))
        try:
            parts.append(_by_cases(_series, body, first, last, facts.plus(Fact(gap, ">=") for gap in gaps if gap != 0)))
        except (Diverges, Unworkable):
            return None
    values = [factored(cancel_gammas(each.value)) for each in parts]
    return replace(total(parts), value=values[0]) if all(is_zero(each - values[0]) for each in values) else None


def _in_own_variable(body: Expr, x: Expr) -> Expr:
    body = sympy.S(body)
    if any(x in symbols_of(each) for each in statistics_in(body)):
        raise Unworkable("the variable does not come out of the sum over the sample")
    return outside_sums(body, {x: _U})


def _by_cases(work: _Method, body: Expr, low: Expr, high: Expr, facts: Facts) -> Worked:
    """A choice between formulas that the constants make is the same choice between their integrals."""
    choices = (each for each in sympy.preorder_traversal(body) if each.is_Piecewise and each.has(_U))
    tests = (each for choice in choices for _, case in choice.args for each in comparisons_in(case))
    if (test := next((each for each in tests if not each.has(_U)), None)) is None:
        return work(body, low, high, facts)
    if (known := holds(fact_of(test), facts)) is not None:
        return _by_cases(work, body.xreplace({test: sympy.S(known)}), low, high, facts)
    try:
        parts = [
            _by_cases(work, body.xreplace({test: truth}), low, high, given(facts, case))
            for truth, case in ((sympy.true, test), (sympy.false, test.negated))
        ]
    except Diverges:
        raise Unworkable("it converges in some cases only") from None
    return replace(total(parts), value=sympy.Piecewise((parts[0].value, test), (parts[1].value, True)))


def _inside(low: Expr, high: Expr, facts: Facts, kind: type = sympy.Lt) -> Facts:
    bounds = [(low, _U)] * (low != -oo) + [(_U, high)] * (high != oo)
    return given(facts, *(kind(*pair, evaluate=False) for pair in bounds))


def _integral(body: Expr, low: Expr, high: Expr, facts: Facts) -> Worked:
    if body == 0 or low == high:
        return Worked(ZERO)
    if (kink := first_kink(body, _U, _inside(low, high, facts))) is None:
        return _closed(body, low, high, facts) or _no_closed_form("integral", body, low, high, facts)
    if kink.point is None:
        return _by_cases(_integral, kink.at, low, high, facts)
    return _around(kink, kink.point, kink.point, ZERO, low, high, facts, _integral)


def _series(body: Expr, low: Expr, high: Expr, facts: Facts) -> Worked:
    count = oo if low == -oo or high == oo else high - low
    if body == 0 or count.is_negative:
        return Worked(ZERO)
    if count.is_Integer and count < MOST_TERMS:
        if count > _FEW_TERMS and (found := _in_closed_form(body, low, count, facts)):
            return found
        value = sum_of(*(settled(body, {_U: low + k}) for k in range(count + 1)))
        if value.has(sympy.nan):
            raise Unworkable("a term of the sum has no value")
        _require_finite(value)
        return Worked(value, kernel="adding up the terms")
    inside = _inside(low, high, facts, sympy.Le)
    if kink := first_kink(body, _U, inside):
        return _kinked_series(kink, low, high, facts)
    if low == -oo:
        mirrored = body.xreplace({_U: -_U})
        if high == oo:
            return total([_series(body, ZERO, oo, facts), _series(mirrored, ONE, oo, facts)])
        return _series(mirrored, -high, oo, facts)
    if low.is_Integer:
        _require_finite(body.xreplace({_U: low}))
    kernel = kernel_of(as_gammas(body.xreplace({_U: _U + low}), _U), _U, _inside(ZERO, count, facts, sympy.Le))
    if found := _from_zero(kernel, count, facts):
        return found
    scale, shape = body.as_independent(_U, as_Add=False)
    found = _telescoped(shape, low, high, facts) or rational_series(shape, _U, low, high, facts)
    found = found or _no_closed_form("sum", body, low, high, facts)
    return replace(found, value=scale * found.value)


def _in_closed_form(body: Expr, low: Expr, count: Expr, facts: Facts) -> Worked | None:
    """A long sum in symbols, of stated length, by the binomial theorem or its kin, where that needs no condition."""
    inside = _inside(ZERO, count, facts, sympy.Le)
    if symbols_of(body) <= {_U} or not body.has(sympy.binomial) or first_kink(body, _U, inside):
        return None
    kernel = kernel_of(as_gammas(body.xreplace({_U: _U + low}), _U), _U, inside)
    found = _from_zero(kernel, count, facts)
    if not found or found.conditions or found.value.has(Cdf):
        return None
    terms = sympy.Add.make_args(sympy.expand_mul(found.value))  # in each of which the high powers cancel
    return replace(found, value=sum_of(*map(factored, terms)))


def _telescoped(body: Expr, low: Expr, high: Expr, facts: Facts) -> Worked | None:
    """A finite sum of g(k) - g(k - 1) for a positive power g, as the masses of a sample's maximum are."""
    for term in body.args if body.is_Add and len(body.args) == 2 and high != oo else ():
        base, power = term.as_independent(_U, as_Add=False)[1].as_base_exp()
        if body == term - term.xreplace({_U: _U - 1}) and base.is_polynomial(_U) and sign(power, facts).positive:
            first = term.xreplace({_U: low - 1}).xreplace({ZERO**power: ZERO})
            return Worked(term.xreplace({_U: high}) - first, kernel="cancelling neighbouring terms")
    return None


def _require_finite(terms: Expr) -> None:
    """A pole inside a function, as in exp(-1/k) at 0, may be no pole of the term."""
    if any(each.has(sympy.zoo, oo) for each in terms.atoms(sympy.Function, sympy.Pow)):
        raise Unworkable("a term of the sum has no value")
    if terms.has(sympy.zoo, oo):
        raise Diverges("a term of the sum is not finite")


def _no_closed_form(what: str, body: Expr, low: Expr, high: Expr, facts: Facts) -> NoReturn:
    kernel = kernel_of(body, _U, _inside(low, high, facts))
    refuse_growth(kernel, low, high, facts)
    raise Unworkable(f"the {what} has no closed form that symbayes can find")


def _from_zero(kernel: Kernel, count: Expr, facts: Facts) -> Worked | None:
    standard = standard_series(kernel, count, facts)
    inside = _inside(ZERO, count, facts, sympy.Le)
    found = (standard and standard.under(facts)) or _term_by_term(
        kernel, lambda body: _from_zero(kernel_of(body, _U, inside), count, facts), inside
    )
    return found and replace(found, value=product_of(kernel.constant, found.value))


def _kinked_series(kink: Kink, low: Expr, high: Expr, facts: Facts) -> Worked:
    point = kink.point
    if point is None:
        return _by_cases(_series, kink.at, low, high, facts)
    whole = is_integer(point, facts)
    if kink.at == kink.before or (point.is_number and not whole):
        last = point if whole else sympy.floor(point)
        return _around(kink, last, last + 1, ZERO, low, high, facts, _series)
    if kink.at == kink.after:
        first = point if whole else -sympy.floor(-point)
        return _around(kink, first - 1, first, ZERO, low, high, facts, _series)
    if not whole:
        raise Unworkable("symbayes cannot tell whether the sum reaches the point where its formula changes")
    return _around(kink, point - 1, point + 1, kink.at.xreplace({_U: point}), low, high, facts, _series)


def _around(
    kink: Kink, last: Expr, first: Expr, middle: Expr, low: Expr, high: Expr, facts: Facts, work: _Method
) -> Worked:
    """The part up to `last`, then `middle`, then the part from `first`; by cases where that may be out of range."""
    outside, work = [], partial(_by_cases, work)
    # With one point between the two parts, the range misses it only by passing it.
    for end, mark, body in ((low, first, kink.after), (last, high, kink.before)):
        gap = end - mark
        known = None if gap.has(-oo) else sign(gap, facts)
        if known and known.nonnegative:
            return work(body, low, high, facts)
        if known and not (known.negative or (known.nonpositive and first == last)):
            outside.append((sympy.Ge(end, mark, evaluate=False), body))
    between = given(facts, *(sympy.Lt(*case.args, evaluate=False) for case, _ in outside))
    try:
        cases = [(work(body, low, high, given(facts, case)), case) for case, body in outside]
        split = total([work(kink.before, low, last, between), Worked(middle), work(kink.after, first, high, between)])
    except Diverges:
        if outside:
            raise Unworkable("whether it converges depends on where its formula changes") from None
        raise
    value = piecewise(*((part.value, case) for part, case in cases), (split.value, sympy.true))
    return replace(total([*(part for part, _ in cases), split]), value=value)


def _closed(body: Expr, low: Expr, high: Expr, facts: Facts, may_move: bool = True) -> Worked | None:
    """In elementary functions if that can be done, and otherwise with distribution functions."""
    if found := _smooth(body, low, high, facts, _MOST_SUBSTITUTIONS):
        return found
    inside = _inside(low, high, facts)
    kernel = kernel_of(body, _U, inside)
    found = next(filter(None, (each.under(facts) for each in incomplete_integrals(kernel, low, high, inside))), None)
    found = found or _term_by_term(
        kernel, lambda part: _closed(part, low, high, facts, may_move), _inside(low, high, facts, sympy.Le)
    )
    if not found and may_move and (moved := of_cdf(kernel, low, high, inside) or recentred(kernel, low, high, inside)):
        found = _closed(*moved, facts, may_move=False)
    return found and replace(found, value=product_of(kernel.constant, found.value))


def _smooth(body: Expr, low: Expr, high: Expr, facts: Facts, moves: int) -> Worked | None:
    if body == 0:
        return Worked(ZERO)
    inside = _inside(low, high, facts)
    kernel = kernel_of(body, _U, inside)
    found = _unscaled(kernel.shape, low, high, facts, moves)
    return found and replace(found, value=product_of(kernel.constant, found.value))


@lru_cache(maxsize=512)
def _unscaled(shape: Expr, low: Expr, high: Expr, facts: Facts, moves: int) -> Worked | None:
    inside = _inside(low, high, facts)
    kernel = kernel_of(shape, _U, inside)
    _refuse_poles(kernel, low, high, facts)
    found = _standard(kernel, low, high, inside)
    worked = (found and found.under(facts)) or _term_by_term(
        kernel, lambda body: _smooth(body, low, high, facts, moves), _inside(low, high, facts, sympy.Le)
    )
    for parts in substitutions(kernel, low, high, inside) if moves and not worked else ():
        done = [_smooth(*part, facts, moves - 1) for part in parts]
        if all(done):
            worked = total(filter(None, done))
            break
    worked = worked or rational_integral(kernel.shape, _U, low, high, facts)
    if not worked and moves:
        worked = _by_parts(kernel, low, high, facts, moves - 1)
    if not worked:
        refuse_heavy_ends(kernel, low, high, inside)
    return worked and replace(worked, value=kernel.constant * worked.value)


def _standard(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    for base, power in kernel.powers.items():
        if isinstance(base, sympy.log) and is_count(power):
            return _with_logarithm(kernel, base, low, high, facts)
    if any(isinstance(base, sympy.sin | sympy.cos) for base in kernel.powers):
        return with_waves(kernel, low, high, facts)
    return standard_integral(kernel, low, high, facts)


def _with_logarithm(kernel: Kernel, logarithm: Expr, low: Expr, high: Expr, facts: Facts) -> Standard | None:
    """A factor log(g)^m is the m-th derivative of g^t at t = 0, and differentiating passes under the integral."""
    t, (base,) = sympy.Dummy(real=True), logarithm.args
    rest = replace(kernel.with_power(logarithm, ZERO), constant=ONE)
    plain = merged(rest.with_power(base, kernel.powers.get(base, ZERO) + t), facts)
    if (found := _standard(plain, low, high, facts)) is None:
        return None
    # At an end that the exponent t does not govern, the logarithm may vanish and so rescue the integral.
    exact = [each for each in found.converges if each.has(t)]
    sides = (exact, (*found.positive, *(each for each in found.converges if each not in exact)), found.nonzero)
    conditions = [tuple(each.xreplace({t: ZERO}) for each in side) for side in sides]
    value = (plain.constant * found.value).diff(t, kernel.powers[logarithm]).xreplace({t: ZERO})
    name = found.name.partition(",")[0]
    how = "integration by parts" if name == "the power rule" else f"{name}, differentiated in its parameter"
    return Standard(how, value, *conditions)


def _by_parts(kernel: Kernel, low: Expr, high: Expr, facts: Facts, moves: int) -> Worked | None:
    """A power of the variable times a function that differentiating makes simpler, and that is finite at both ends."""
    if list(kernel.brackets.values()) != [1] or kernel.exponent or not is_count(kernel.degree):
        return None
    (function,), primitive = kernel.brackets, _U ** (kernel.degree + 1) / (kernel.degree + 1)
    if not isinstance(function, sympy.log | sympy.atan | sympy.erf) or not function.args[0].is_polynomial(_U):
        return None
    is_finite = (
        not isinstance(function, sympy.log) or sign(function.args[0], _inside(low, high, facts, sympy.Le)).positive
    )
    if (
        low == -oo
        or high == oo
        or not is_finite
        or not (rest := _smooth(primitive * function.diff(_U), low, high, facts, moves))
    ):
        return None
    start, stop = ((primitive * function).xreplace({_U: end}) for end in (low, high))
    return replace(rest, value=stop - start - rest.value, kernel="integration by parts")


def _refuse_poles(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> None:
    """Dividing by something that vanishes inside the range, with nothing above the line that could vanish too."""
    lines = {base: kernel.line(base) for base in kernel.powers}
    for base, power in kernel.powers.items():
        if power.is_Integer and power < 0 and (line := lines[base]) and all(lines.values()):
            root = -line[0] / line[1]
            gaps = [root - low] * (low != -oo) + [high - root] * (high != oo)
            if line[1].is_number and all(sign(gap, facts).positive for gap in gaps):
                raise Diverges("the integrand has a pole inside the range")


def _term_by_term(kernel: Kernel, work: Callable[[Expr], Worked | None], closed: Facts) -> Worked | None:
    """Multiplies out the bracket with the lowest whole power."""
    brackets = [(power, base) for base, power in kernel.powers.items() if base.is_Add and is_count(power)]
    if not brackets:
        return None
    power, base = min(brackets, key=lambda pair: pair[0])
    rest = kernel.with_power(base, ZERO).shape
    parts, done, diverging = kernel.parts(base**power), [], {}
    for core, coefficient in parts.items():
        try:
            found = work(core * rest)
        except Diverges as error:
            diverging[core] = error
            continue
        if found is None:
            return None
        done.append(replace(found, value=coefficient * found.value))
    if not diverging:
        return total(done)
    # Infinities may cancel, unless there is only one, or they arise at 0 or infinity from different powers.
    tame = all(is_count(power) or sign(other, closed).nonzero for other, power in kernel.brackets.items())
    if len(diverging) == 1 or (tame and kernel.terms(dict.fromkeys(diverging, ONE))):
        raise next(iter(diverging.values()))
    return None
